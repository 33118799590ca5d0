"""Groups, cleared units and short histories, on simulated lines."""

import numpy as np
import pytest

import qa_anomaly as qa
from qa_anomaly.core.groups import GroupLabels
from qa_anomaly.core.learning.backtest import replayed
from qa_anomaly.stats.detectors.methods import METHODS
from tests.moulding import SIGMAS, moulded


@pytest.mark.parametrize("count", [80, 2000])
def test_a_unit_that_looks_like_another_cavity_s_is_caught_in_its_own(count):
    values, cavities = moulded(count, seed=1)
    model, (new, labels) = qa.fit(values, groups=cavities), moulded(4000, seed=2)
    inner = labels < 4
    assert model.flags(new, labels).mean() <= 0.01
    assert model.flags(new[inner] + [6 * SIGMAS[0], 0, 0], labels[inner]).mean() >= 0.9


def test_a_missing_or_new_group_is_judged_among_all_groups():
    values, cavities = moulded(2000, seed=1)
    model, (new, _) = qa.fit(values, groups=cavities), moulded(1000, seed=2)
    assert model.flags(new).mean() <= 0.01
    assert np.array_equal(model.flags(new, ["9"] * 1000), model.flags(new))
    assert model.flags(new + SIGMAS * [0, 8, 0]).all()


def test_groups_that_do_not_differ_cost_nothing():
    random = np.random.default_rng(3)
    good, new = random.normal(size=(2, 1280, 5))
    labels = np.arange(1280) % 64
    plain, grouped = qa.fit(good), qa.fit(good, groups=labels)
    assert abs(grouped.flags(new, labels).mean() - plain.flags(new).mean()) <= 0.004
    assert grouped.flags(new + 5 * np.eye(5)[0], labels).mean() >= plain.flags(new + 5 * np.eye(5)[0]).mean() - 0.05


@pytest.mark.parametrize("method", [each for each in METHODS if each != "average"])
@pytest.mark.parametrize("width", [2, 8, 30])
def test_ten_cleared_units_teach_a_step_and_nothing_else(method, width):
    random = np.random.default_rng(width)
    model, step, odd = qa.fit(random.normal(size=(1000, width)), method=method), *np.eye(width)[:2]
    cleared, later = np.split(random.normal(size=(510, width)) + 10 * step, [10])
    taught = model.with_cleared(cleared)
    assert model.flags(later).all()
    assert taught.flags(later).mean() <= 0.1
    assert taught.flags(later + 8 * odd).mean() >= 0.99
    assert taught.flags(later + 10 * step).all()
    assert taught.flags(later - 20 * step).all()
    assert taught.flags(later - 10 * step).mean() <= 0.02


def test_one_cleared_unit_does_not_open_the_way_to_it():
    random = np.random.default_rng(4)
    taught = qa.fit(random.normal(size=(1000, 4))).with_cleared([[30, 0, 0, 0]])
    assert taught.flags([[30, 0, 0, 0], [10, 0, 0, 0], [30, 8, 0, 0]]).tolist() == [False, True, True]


def test_a_lesson_stays_in_its_cavity():
    values, cavities = moulded(2000, seed=1)
    new, labels = moulded(400, seed=2, shift=(0, 0, 10))
    taught = qa.fit(values, groups=cavities).with_cleared(new[labels == 2][:10], [2] * 10)
    flags = taught.flags(new, labels)
    assert flags[labels == 2].mean() <= 0.1
    assert flags[labels != 2].all()


def test_ten_cleared_units_teach_a_step_that_all_cavities_share():
    values, cavities = moulded(2000, seed=1)
    new, labels = moulded(1000, seed=2, shift=(0, 0, 10))
    assert qa.fit(values, groups=cavities).with_cleared(new[:10], labels[:10]).flags(new, labels).mean() <= 0.1


def test_the_backtest_s_replay_equals_clearing_after_every_ten_units():
    values, cavities = moulded(1000, seed=1)
    model, (later, labels) = qa.fit(values, groups=cavities), moulded(600, seed=2)
    later[333:, 1] += 7 * SIGMAS[1]
    defective, expected, taught = np.arange(600) % 7 == 0, [], model
    for rows in np.arange(600).reshape(-1, 10):
        expected += (flags := taught.flags(later[rows], labels[rows])).tolist()
        cleared = rows[flags & ~defective[rows]]
        taught = taught.with_cleared(later[cleared], labels[cleared])
    assert replayed(model, later, defective, GroupLabels.of(labels, 600)).tolist() == expected


@pytest.mark.parametrize("count", [30, 40, 60, 100])
def test_a_short_skewed_history_keeps_its_pattern_check(count):
    random, sd = np.random.default_rng(count + 1), np.sqrt(np.expm1(0.16) * np.exp(0.16))
    caught, alarms = [], []
    for _ in range(40):
        model, new = qa.fit(random.lognormal(0, 0.4, (count, 4))), random.lognormal(0, 0.4, (1000, 4))
        caught.append(model.flags(new + 4 * sd).mean())
        alarms.append(model.flags(new).mean())
    assert np.mean(caught) >= 0.8
    assert np.quantile(caught, 0.1) >= 0.5
    assert np.mean(alarms) <= 0.015


def test_a_machine_that_scatters_more_does_not_blind_the_others():
    random, machines = np.random.default_rng(5), np.arange(2000) % 2
    good, new = random.normal(size=(2, 2000, 4)) * (1 + machines[:, None])
    model = qa.fit(good, groups=machines)
    assert model.flags(new[machines == 1], [1] * 1000).mean() <= 0.01
    assert model.flags(new[machines == 0] + [6, 0, 0, 0], [0] * 1000).mean() >= 0.95
