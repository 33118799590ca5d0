"""The drift warning keeps its promise on simulated processes."""

import numpy as np
import pytest

from qa_anomaly.stats.drift import shifts


def first_warning(values, baseline, step):
    mean, sd = baseline.mean(axis=0), baseline.std(axis=0, ddof=1)
    ends = range(step, len(values) + 1, step)
    return next((end for end in ends if shifts(values[:end], mean, sd, len(baseline))), None)


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential"])
def test_a_stable_process_raises_at_most_one_warning_in_a_thousand_units(draw):
    sample = getattr(np.random.default_rng(1), draw)
    watched = warnings = 0
    for _ in range(80):
        first = first_warning(sample((200, 20)), sample((200, 20)), step=10)
        watched, warnings = watched + (first or 200), warnings + bool(first)
    assert warnings / watched <= 0.001


def test_a_one_sigma_shift_is_reported_within_25_units_at_the_median():
    random = np.random.default_rng(2)
    shifted = np.eye(20)[3]
    delays = [first_warning(random.normal(shifted, 1, (80, 20)), random.normal(size=(200, 20)), 1) for _ in range(60)]
    assert np.median([delay or 80 for delay in delays]) <= 25


def test_a_shift_is_named_with_its_direction_and_start_and_ends_with_its_cause():
    values = np.random.default_rng(3).normal(size=(260, 5))
    values[100:160, 2] -= 1.5
    (shift,) = shifts(values[:160], np.zeros(5), np.ones(5), 1000)
    assert shift.column == 2
    assert shift.sigmas == pytest.approx(-1.5, abs=0.4)
    assert abs(shift.start - 100) <= 8
    assert shifts(values, np.zeros(5), np.ones(5), 1000) == []


def test_gross_defects_and_gaps_are_no_drift():
    values = np.random.default_rng(4).normal(size=(50, 3))
    values[-3:, 0], values[::2, 1] = 1000, np.nan
    assert shifts(values, np.zeros(3), np.ones(3), 1000) == []
