"""Process changes keep their promises on simulated processes."""

from dataclasses import replace

import numpy as np
import pytest

from qa_anomaly.core.trends.change_detection import find_changes
from tests.benchmarks.replay import limits_of, series_of


def changes_in(values, baseline, groups=None, decided=(), held=None):
    labels = np.resize(groups or [""], len(baseline)), np.resize(groups or [""], len(values))
    return find_changes(series_of(values, labels[1], held), limits_of(baseline, labels[0]), decided)


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential"])
def test_a_stable_process_shows_at_most_one_change_in_a_thousand_units(draw):
    sample = getattr(np.random.default_rng(1), draw)
    assert sum(len(changes_in(sample((200, 20)), sample((200, 20)))) for _ in range(80)) <= 16


def test_a_one_sigma_shift_is_reported_within_25_units_at_the_median():
    random = np.random.default_rng(2)
    found = [changes_in(random.normal(np.eye(20)[3], 1, (80, 20)), random.normal(size=(200, 20))) for _ in range(60)]
    assert np.median([each[0].id if each else 80 for each in found]) <= 25


def test_a_shift_is_named_with_its_direction_and_start_and_ends_with_its_cause():
    random = np.random.default_rng(3)
    values, baseline = random.normal(size=(260, 5)), random.normal(size=(1000, 5))
    values[100:160, 2] -= 1.5
    (change,) = changes_in(values[:160], baseline)
    assert (change.characteristics, change.is_lasting) == (("x3",), True)
    assert change.shifts[0].sigmas == pytest.approx(-1.5, abs=0.4)
    assert abs(change.first_id - 101) <= 8
    (ended,) = changes_in(values, baseline)
    assert (ended.id, ended.is_lasting) == (change.id, False)
    assert abs(ended.last_id - 160) <= 8


def test_gross_defects_and_gaps_are_no_change():
    random = np.random.default_rng(4)
    values = random.normal(size=(50, 3))
    values[-3:, 0], values[::2, 1] = 1000, np.nan
    assert changes_in(values, random.normal(size=(1000, 3))) == []


def test_characteristics_that_move_together_are_one_change_and_its_group_is_named():
    random = np.random.default_rng(5)
    values, baseline = random.normal(size=(400, 6)), random.normal(size=(800, 6))
    values[202::4, :2] += [6, -4]
    (change,) = changes_in(values, baseline, list("ABCD"))
    assert (change.characteristics, change.groups, change.first_id, change.units) == (("x1", "x2"), ("C",), 203, 50)


def test_an_accepted_change_is_the_new_level_and_a_further_move_is_a_new_change():
    random = np.random.default_rng(6)
    values, baseline = random.normal(size=(600, 4)), random.normal(size=(800, 4))
    values[100:, 1] += 5
    accepted = [replace(changes_in(values[:150], baseline)[0], state="accepted")]
    assert changes_in(values, baseline, decided=accepted) == []
    values[300:400, 1] -= 5  # back to the old level, which is no news
    values[500:, 1] += 4
    (further,) = changes_in(values, baseline, decided=accepted)
    assert further.shifts[0].sigmas == pytest.approx(4, abs=0.7)


def test_a_run_of_holds_for_one_reason_is_a_change_although_the_level_has_not_moved():
    random = np.random.default_rng(7)
    values, held = random.normal(size=(100, 3)), np.zeros((100, 3), bool)
    held[[10, 40, 70, 72, 73, 74, 75, 77, 78, 80], 2] = True
    (change,) = changes_in(values, random.normal(size=(500, 3)), held=held)
    assert (change.characteristics, change.first_id, change.held) == (("x3",), 71, 8)


def test_one_wandering_characteristic_hides_no_change_in_the_others():
    random = np.random.default_rng(8)
    baseline, values = random.normal(size=(1000, 4)), random.normal([0, 2, 0, 0], 1, (60, 4))
    baseline[:, 3] += 3 * np.sin(np.arange(1000) / 50)
    assert [each.characteristics for each in changes_in(values, baseline)] == [("x2",)]


def test_groups_that_move_in_opposite_directions_are_two_changes():
    random = np.random.default_rng(9)
    values = random.normal(size=(200, 3)) + np.outer(np.resize([8, 8, -8, 0], 200), [0, 1, 0])
    found = changes_in(values, random.normal(size=(800, 3)), list("ABCD"))
    assert {each.groups: round(each.shifts[0].sigmas) for each in found} == {("A", "B"): 8, ("C",): -8}
