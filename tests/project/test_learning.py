"""Groups, lessons and process changes in a project, on each engine."""

from dataclasses import replace

import pytest

from qa_anomaly import FitSettings, Project
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.status import Status
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import InputError
from tests.moulding import entries, import_history

HEAVY = (0, 0, 10)
UNIT = {"Bore": "10.000", "Length": "30.00", "Mass": "50.50"}  # heavy, of cavity 1
FIRST = {"Cavity": "1"}


@pytest.fixture
def mould(project, tmp_path):
    import_history(project, tmp_path)
    project.approve(project.fit()[0])
    return project


def verdict(project, serial, **changed):
    return project.inspect(serial, UNIT | changed, FIRST).verdict


def statuses(project, units):
    return list(project.holds.statuses([each.serial for each in units]).values())


def test_auto_groups_by_the_cavity_and_by_no_other_tag_and_the_engineer_can_change_that(mould):
    assert mould.state().model.grouping_tags == ("Cavity",)
    assert "by Cavity" in mould.state().model.summary
    assert mould.fit(FitSettings(group_by=()))[1].model.groups is None
    assert len(mould.fit(FitSettings(group_by=("cavity", "Shift")))[1].model.groups.names) == 12
    with pytest.raises(InputError, match="Press"):
        mould.fit(FitSettings(group_by=("Press",)))
    with pytest.raises(InputError, match="not two groups"):
        mould.fit(FitSettings(baseline=UnitFilter(tags=(("Lot", "L1"),)), group_by=("Lot",)))


def test_reasons_follow_the_group_and_a_verdict_says_when_the_group_is_missing_or_new(mould):
    second = UNIT | {"Bore": "10.012", "Mass": "50"}
    (reason, *_) = mould.inspect("A", second, FIRST).reasons
    assert 9.995 < float(reason.figures[0].lower) < 10 < float(reason.figures[0].upper) < 10.005
    assert mould.inspect("B", second, {"cavity": "2"}).notes == ()
    for serial, tags, said in (("C", {}, "Cavity was not given"), ("D", {"Cavity": "7"}, "Cavity 7 is new")):
        assert mould.inspect(serial, second, tags).verdict == "OK"
        assert verdict_lines(mould.inspections.attempts(serial)[0])[-1].startswith(said)
    assert mould.verify().problems == ()


def test_a_cleared_unit_teaches_every_station_at_once_and_an_amendment_takes_that_back(mould):
    assert verdict(mould, "A") == "INSPECT"
    with Project.open(mould.database.location) as station:
        assert verdict(station, "B") == "INSPECT"
        assert mould.holds.dispose(["A"], "good", "release").taught == ("A",)
        assert [verdict(station, "C"), verdict(station, "D", Length="30.1")] == ["OK", "INSPECT"]
        assert [each.serial for each, _ in station.lessons.cleared()] == ["A"]
        mould.holds.dispose(["A"], "defective", "scrap", amend=True)
        assert (verdict(station, "E"), station.lessons.cleared()) == ("INSPECT", [])
    assert mould.verify().problems == ()


@pytest.mark.parametrize(
    ("finding", "decision", "teach"),
    [
        ("good", "release", False),
        ("good", "concession", True),
        ("good", "rework", True),
        ("measurement error", "release", True),
    ],
)
def test_no_other_disposition_teaches(mould, finding, decision, teach):
    verdict(mould, "A")
    assert mould.holds.dispose(["A"], finding, decision, "A note", teach=teach).taught == ()
    assert verdict(mould, "B") == "INSPECT"


def test_a_unit_that_was_out_of_tolerance_teaches_nothing(mould):
    verdict(mould, "A", Mass="51.5")
    verdict(mould, "A")
    assert mould.holds.dispose(["A"], "good", "release", "Measured again").taught == ()
    assert verdict(mould, "B") == "INSPECT"


@pytest.mark.parametrize("mark", ["defective", "excluded"])
def test_a_later_doubt_about_a_cleared_unit_takes_its_lesson_back(mould, mark):
    verdict(mould, "A")
    mould.holds.dispose(["A"], "good", "release")
    mould.workbench.mark(["A"], mark, "Returned by the customer")
    assert verdict(mould, "B") == "INSPECT"


def test_another_epsilon_keeps_the_lessons_and_a_new_fit_keeps_only_those_that_it_set_aside(mould):
    verdict(mould, "A")
    mould.holds.dispose(["A"], "good", "release")
    mould.approve(mould.workbench.tune(1, epsilon_by="rate", false_alarm_rate=0.005)[0])
    assert verdict(mould, "B") == "OK"
    mould.approve(mould.fit()[0])
    aside = {each.serial for each in mould.state().in_force.record.set_aside}
    assert ({each.serial for each, _ in mould.lessons.cleared()}, mould.verify().problems) == (aside & {"A"}, ())


def test_accepting_a_change_releases_only_the_holds_that_it_explains(mould):
    mould.inspections.record(entries("S", 100, seed=1))
    assert mould.changes.all() == []
    run = entries("N", 40, seed=2, shift=HEAVY)
    for row, changed in ((5, {"Mass": "51.2"}), (9, {"Length": "30.1"})):
        run[row] = replace(run[row], readings=run[row].readings | changed)
    mould.inspections.record(run)
    mould.holds.place(["N12"], "Dropped on the floor")
    (change,) = mould.changes.all()
    assert (change.state, change.characteristics, change.first_serial, change.units) == ("open", ("Mass",), "N0", 40)
    accepted = mould.changes.accept(change.id, "New material lot")
    assert (len(accepted.released), sorted(accepted.still_held)) == (37, ["N12", "N5", "N9"])
    later = mould.inspections.record(entries("L", 200, seed=3, shift=HEAVY))
    assert sum(each.verdict != "OK" for each in later) <= 4
    assert [(each.id, each.state) for each in mould.changes.all()] == [(change.id, "accepted")]
    assert (mould.trends.drifts(), mould.verify().problems) == ([], ())
    with pytest.raises(InputError, match="has been accepted"):
        mould.changes.reject(change.id)


def test_a_rejected_change_keeps_its_units_on_hold_and_is_not_shown_again(mould):
    first = mould.inspections.record(entries("N", 20, seed=2, shift=HEAVY))
    mould.changes.reject(mould.changes.all()[0].id, "Wrong material")
    more = mould.inspections.record(entries("M", 60, seed=3, shift=HEAVY))
    assert set(statuses(mould, first + more)) == {Status.ON_HOLD}
    assert [(each.state, each.units) for each in mould.changes.all()] == [("rejected", 80)]


def test_accepting_covers_no_unit_that_came_after_the_engineer_looked(mould):
    seen = mould.inspections.record(entries("N", 20, seed=2, shift=HEAVY))
    (change,) = mould.changes.all()
    unseen = mould.inspections.record(entries("M", 4, seed=3, shift=HEAVY))
    mould.changes.accept(change.id, up_to=change.last_id)
    assert (set(statuses(mould, seen)), set(statuses(mould, unseen))) == ({Status.RELEASED}, {Status.ON_HOLD})


def test_a_drift_in_one_cavity_is_named_while_its_units_still_pass(mould):
    mould.changes.note("New insert in cavity 3")
    steady, moved = entries("N", 160, seed=2), entries("N", 160, seed=2, shift=(2, 0, 0))
    run = mould.inspections.record([(moved if row % 4 == 2 else steady)[row] for row in range(160)])
    change = next(each for each in mould.changes.all() if each.id)
    assert (change.characteristics, change.groups, change.note) == (("Bore",), ("Cavity 3",), "New insert in cavity 3")
    assert sum(each.verdict == "OK" for each in run) >= 150


def test_the_backtest_counts_the_later_good_units_and_a_short_history_has_none(mould, tmp_path):
    backtest = mould.models.draft(1).record.backtest
    assert (backtest.fitted_on, backtest.counts.good) == (480, 320)
    with Project.create(tmp_path / "short.qaproj") as short:
        import_history(short, tmp_path, 60)
        assert short.fit()[1].record.backtest is None


def test_accepting_releases_no_unit_that_is_far_beyond_the_move_that_was_shown(mould):
    mould.inspections.record(entries("N", 40, seed=2, shift=(6, 0, 0)))
    gross = mould.inspections.record(entries("G", 6, seed=3, shift=(60, 0, 0)))
    assert sorted(mould.changes.accept(mould.changes.all()[0].id).still_held) == [each.serial for each in gross]
    assert {each.verdict for each in mould.inspections.record(entries("L", 8, seed=4, shift=(60, 0, 0)))} == {"INSPECT"}


def test_a_rejected_change_does_not_take_in_the_opposite_one_and_outlives_an_approval(mould):
    rejected = mould.inspections.record(entries("N", 30, seed=2, shift=HEAVY))
    mould.changes.reject(mould.changes.all()[0].id)
    mould.inspections.record(entries("M", 30, seed=3, shift=(0, 0, -10)))
    mould.approve(mould.fit()[0])
    assert [(each.state, each.first_serial) for each in mould.changes.all()] == [("open", "M0"), ("rejected", "N0")]
    assert len(mould.changes.accept(mould.changes.all()[0].id).released) == 30
    assert set(statuses(mould, rejected)) == {Status.ON_HOLD}


def test_a_refit_keeps_an_accepted_change_whose_units_it_sets_aside(mould):
    mould.inspections.record(entries("N", 12, seed=2, shift=HEAVY))
    mould.changes.accept(mould.changes.all()[0].id)
    mould.approve(mould.fit()[0])
    assert sum(each.verdict != "OK" for each in mould.inspections.record(entries("L", 60, seed=3, shift=HEAVY))) <= 6
    assert ([each.state for each in mould.changes.all()], mould.verify().problems) == (["accepted"], ())


def test_an_engineer_s_hold_takes_a_lesson_back(mould):
    verdict(mould, "A")
    mould.holds.dispose(["A"], "good", "release")
    mould.holds.place(["A"], "A customer's complaint")
    assert verdict(mould, "B") == "INSPECT"
