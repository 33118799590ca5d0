import numpy as np
import pytest

from qa_anomaly import Characteristic, FitSettings, QaError, UnitFilter
from qa_anomaly.core.inspection import Decision, Finding
from qa_anomaly.importers.files import read_file
from tests.simulated import STUCK, servers, write_servers

USUAL = {"load": "50", "traffic": "100", "memory": "30"}


@pytest.fixture
def fleet(project, tmp_path):
    """1,000 good servers and 10 stuck ones, under an independent model that misses those."""
    project.history.add(read_file(write_servers(tmp_path / "servers.csv", *servers())))
    project.approve(project.fit(FitSettings("independent", epsilon_by="rate"))[0], "first")
    return project


def test_a_rehearsal_names_what_would_change_and_changes_nothing(fleet):
    released = fleet.inspect("NEW", USUAL | STUCK)
    before, after = fleet.workbench.draft(1).model, fleet.fit(FitSettings("multivariate"))[1].model
    groups, units = fleet.workbench.rehearse(), fleet.units()
    newly = after.flags(units.values) & ~before.flags(units.values)
    assert sorted(groups["newly_flagged"].rows) == np.flatnonzero(newly).tolist()
    assert sorted(groups["newly_caught"].names()) == [f"S{i}" for i in range(1000, 1010)]
    assert not groups["newly_missed"]
    assert (released.verdict, groups["another_look"].names()[0]) == ("OK", "NEW")
    fleet.approve(2)
    assert len(fleet.workbench.rehearse(1)["newly_missed"]) == 10
    assert fleet.units().facts["verdict"][-1] == "OK"


def test_going_back_keeps_every_approval_with_who_and_why(fleet):
    version, tuned = fleet.workbench.tune(workload=0.05)
    assert tuned.model.false_alarm_rate > 0.03
    fleet.approve(version, "tighter")
    fleet.operator = "Quality lead"
    fleet.approve(1, "too many holds")
    second, first = fleet.models.versions()
    assert (first.in_force, second.in_force, second.record.settings.workload) == (True, False, 0.05)
    assert [each.reason for each in first.approvals] == ["first", "too many holds"]
    assert first.approvals[-1].approved_by == "Quality lead"
    assert fleet.inspect("A", USUAL).model_version == 1


def test_tuning_refuses_settings_that_need_a_fit(fleet):
    with pytest.raises(QaError, match="method does not set epsilon"):
        fleet.workbench.tune(method="average")


def test_the_baseline_can_be_one_lot(fleet):
    draft = fleet.fit(FitSettings(baseline=UnitFilter(tags=(("lot", "l1"),))))[1]
    assert {(id - 1) % 4 for id in draft.scores.filter(defective=False)["id"]} == {1}


def test_an_exclusion_needs_a_reason_is_audited_and_can_be_undone(fleet):
    with pytest.raises(QaError, match="needs a reason"):
        fleet.workbench.mark(["S0001"], "excluded", " ")
    undoing = fleet.workbench.mark(["s0001", "S1000"], "excluded", "dropped")
    change = fleet.audit.changes()[0]
    assert (change.subject, change.before, change.after) == ("S0001, S1000", "2 included", "2 excluded: dropped")
    assert not {2, 1001} & set(fleet.fit()[1].scores["id"])
    fleet.marks.apply(undoing)
    assert {2, 1001} <= set(fleet.fit()[1].scores["id"])


def test_undoing_a_label_restores_each_units_own(fleet):
    before = fleet.units().facts["defective"].to_list()
    undoing = fleet.workbench.mark(["S0001", "S1000"], "unlabelled")
    assert fleet.units().facts["defective"].null_count() == 2
    fleet.marks.apply(undoing)
    assert fleet.units().facts["defective"].to_list() == before


def test_unknown_units_and_marks_are_refused(fleet):
    for serial, mark, cause in (("nobody", "good", "No unit has the serial"), ("S0001", "odd", "Unknown mark")):
        with pytest.raises(QaError, match=cause):
            fleet.workbench.mark([serial], mark)


def test_findings_add_up_to_a_refit_and_say_how_the_holds_ended(fleet):
    assert not fleet.workbench.advice().refit
    for serial in "AABCDE":
        fleet.inspect(serial, USUAL | {"memory": "90"})
    fleet.holds.dispose(["A"], Finding.DEFECTIVE, Decision.SCRAP)
    fleet.holds.dispose(["B"], Finding.GOOD, Decision.RELEASE)
    assert not fleet.workbench.advice().refit
    fleet.holds.dispose(["C", "D"], Finding.DEFECTIVE, Decision.REWORK)
    advice = fleet.workbench.advice()
    assert "3 more known defects" in advice.refit
    assert "3 of 4 (19% to 99%)" in advice.holds
    assert "1 hold still open" in advice.holds
    assert fleet.state().newest_model == 1  # it never refits by itself
    fleet.fit()
    assert not fleet.workbench.advice().refit


@pytest.mark.parametrize(
    ("edit", "advice"),
    [
        (Characteristic("load", upper=99), ""),
        (Characteristic("load", transform="log"), "a transform changed"),
        (Characteristic("load", upper=99, in_model=False), "other characteristics"),
        (Characteristic("load", uom="kW"), "A refit is needed"),
    ],
)
def test_only_plan_edits_that_touch_the_model_call_for_a_refit(fleet, edit, advice):
    fleet.plans.put(edit)
    refit = fleet.workbench.advice().refit
    assert advice in refit
    assert bool(refit) == bool(advice)
