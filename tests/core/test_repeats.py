"""Histories whose units are not independent keep the false-alarm rate. All units are simulated."""

import numpy as np
import pytest
from scipy.signal import lfilter

import qa_anomaly as qa
from qa_anomaly.core.learning.training import train
from qa_anomaly.stats.dependence import copied_rows, is_serial
from tests.benchmarks.processes import GAUSSIAN, OTHERS, cavities
from tests.simulated import units_of


def measured_thrice(random, count):
    return random.normal(size=(count // 3, 6)).repeat(3, axis=0) + 0.1 * random.normal(size=(count, 6))


def drifting(random, count):
    return lfilter([0.44], [1, -0.9], random.normal(size=(count + 50, 6)), axis=0)[50:]


@pytest.mark.parametrize("method", ["auto", "neighbours", "multivariate"])
@pytest.mark.parametrize("draw", [measured_thrice, drifting])
def test_units_that_resemble_the_one_before_do_not_tighten_the_limit(draw, method):
    random = np.random.default_rng(1)
    models, new = [qa.fit(draw(random, 300), method=method) for _ in range(4)], draw(random, 1500)
    assert np.mean([model.flags(new) for model in models]) < 0.015
    assert all(model.flags([8, 0, 0, 0, 0, 0])[0] for model in models)


@pytest.mark.parametrize("method", ["auto", "neighbours"])
def test_a_file_that_was_given_twice_counts_once(method):
    values = cavities(np.random.default_rng(2), 400, 5).round(2)
    once, twice = (qa.fit(np.tile(values, (times, 1)), method=method) for times in (1, 2))
    assert twice.log_epsilon == pytest.approx(once.log_epsilon)
    assert "exact copies of other units: 400" in " ".join(twice.notes)


def test_an_outlier_among_copies_is_named_by_its_own_row():
    values = np.random.default_rng(3).normal(25.4, 0.01, (100, 3)).repeat(2, axis=0)
    values[150:152, 1] = 254
    draft = train(units_of(values, np.zeros(200, bool)), qa.FitSettings())
    assert [each.unit_id for each in draft.record.set_aside] == [151]
    assert len(draft.model.sample_serials) == 99


@pytest.mark.parametrize("name", GAUSSIAN | OTHERS)
def test_independent_units_are_neither_copies_nor_serial(name):
    random = np.random.default_rng(4)
    for count, width in (40, 1), (40, 10), (300, 2), (1000, 5):
        values = (GAUSSIAN | OTHERS)[name](random, count, width)
        assert not copied_rows(values).any()
        assert not is_serial(values)
        assert width > 1 or not is_serial(np.sort(values, axis=0))
