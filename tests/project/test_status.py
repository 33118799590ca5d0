"""One status for each unit and one capability study, whichever page, report or command is asked."""

import csv
import json
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qa_anomaly import Project, QaError, UnitFilter
from qa_anomaly.core.inspection import Decision, Entry, Finding
from qa_anomaly.core.populations import good_units
from qa_anomaly.core.status import Status
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.core.unit_listing import ListColumn
from qa_anomaly.reports.document import Table

GOOD, BAD = {"Bore": "10.01"}, {"Bore": "10.2"}


@pytest.fixture
def bores(new_location):
    with Project.create(new_location) as project:
        project.planning.edit("Bore", tolerance="10 ±0.1")
        yield project


def reported(project, tmp_path, where=None):
    project.reports.export(tmp_path / "units.csv", where)
    with (tmp_path / "units.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def status_everywhere(project, serial, tmp_path):
    """Asserts that the record, the list of holds, every row of the units and every row of the reports agree."""
    (record,) = project.holds.records([serial])
    status, units = record.status, project.units()
    rows = np.flatnonzero(units.with_serial(serial))
    assert set(ListColumn("fact", "status").of(units, rows)) == {status.text}
    assert (serial in [each.serial for each in project.holds.waiting()]) == (status == "on_hold")
    assert UnitFilter(serial, held=True).matches(units).any() == (status == "on_hold")
    assert project.holds.statuses([serial]) == {serial.lower(): status}
    for where in (None, UnitFilter(serial)):
        assert {row["Status"] for row in reported(project, tmp_path, where) if row["Serial"] == serial} == {status.text}
    return status


def test_a_rescan_does_not_clear_a_defective_label(bores, tmp_path):
    bores.inspect("A", GOOD)
    bores.workbench.mark(["A"], "defective")
    assert status_everywhere(bores, "A", tmp_path) == "defective"
    again = bores.inspect("A", GOOD)
    assert (again.verdict, again.reasons[0].cause) == ("INSPECT", "defective")
    assert not status_everywhere(bores, "A", tmp_path).may_ship
    assert bores.verify().ok


def test_releasing_the_rescan_of_a_scrapped_unit_is_refused(bores, tmp_path, command):
    bores.inspect("A", BAD)
    bores.holds.dispose(["A"], "defective", "scrap")
    again = bores.inspect("A", GOOD)
    with pytest.raises(QaError, match="A is scrapped"):
        bores.holds.dispose(["A"], "good", "release")
    with pytest.raises(QaError, match="A is scrapped"):
        bores.holds.dispose_attempts([again.id], "good", "release", "", bores.units().seen)
    with pytest.raises(QaError, match="A is scrapped"):
        bores.holds.dispose_attempts([1, again.id], "good", "release", "", bores.units().seen)
    assert status_everywhere(bores, "A", tmp_path) == "scrapped"


def test_the_commands_give_one_status_for_a_scrapped_unit_that_was_scanned_again(project, command):
    project.planning.edit("Bore", tolerance="10 ±0.1")
    for readings, finding, decision in ((BAD, "good", "concession"), (BAD, "defective", "scrap")):
        project.inspect("A", readings)
        project.holds.dispose(["A"], finding, decision, "Seen")
    project.inspect("A", GOOD)
    path = project.database.location
    lines = [*command("units", path, "--json")[1].splitlines(), command("attempts", path, "A", "--json")[1]]
    assert [(each["status"], each["may_ship"]) for each in map(json.loads, lines)] == [("scrapped", False)] * 4
    assert command("holds", path, "--json")[1] == ""


def test_amending_an_early_disposition_to_scrap_scraps_the_unit(bores, tmp_path):
    first = bores.inspect("A", BAD)
    bores.holds.dispose(["A"], "defective", "rework")
    bores.inspections.record([Entry("A", GOOD, failed_at_source=True)])
    bores.holds.dispose(["A"], "good", "release")
    assert status_everywhere(bores, "A", tmp_path) == "released"
    bores.holds.dispose(["A"], "defective", "scrap", up_to=first.id, amend=True)
    again = bores.inspect("A", GOOD)
    assert (again.verdict, again.reasons[0].cause) == ("INSPECT", "scrapped")
    assert status_everywhere(bores, "A", tmp_path) == "scrapped"
    assert bores.verify().ok


def test_the_later_commit_counts_when_the_clock_is_set_back(bores, monkeypatch):
    bores.inspect("A", GOOD)
    bores.workbench.mark(["A"], "good")
    monkeypatch.setattr("qa_anomaly.project.context.now", lambda: datetime.now().astimezone() - timedelta(minutes=5))
    bores.holds.dispose(["A"], "defective", "scrap")
    assert bores.units().facts.select("defective", "status").row(0) == (True, "scrapped")


def test_undoing_a_label_brings_back_the_finding_and_the_status(bores, tmp_path):
    bores.inspect("A", BAD)
    bores.holds.dispose(["A"], "defective", "concession", "Fit for use")
    bores.marks.apply(bores.workbench.mark(["A"], "good"))
    assert status_everywhere(bores, "A", tmp_path) == "concession"
    assert bores.units().facts["defective"].item()


def test_a_held_unit_is_not_learnt_as_good_by_its_attempt_that_passed(bores):
    bores.inspect("A", GOOD)
    assert good_units(bores.units()).tolist() == [True]
    bores.inspect("A", BAD)
    assert good_units(bores.units()).tolist() == [False, False]


def test_a_hold_after_rework_counts_as_open_on_the_model_page(example, usual_engine):
    example.holds.dispose(["E-102002"], "defective", "rework")
    example.inspect("E-102002", {**usual_engine, "Heat": "700"})
    assert example.workbench.advice().holds == "1 hold still open."


def test_a_concession_on_a_unit_that_was_ok_may_ship(bores, tmp_path):
    bores.inspect("A", GOOD)
    bores.holds.dispose(["A"], "defective", "concession", "A scratch")
    assert status_everywhere(bores, "A", tmp_path).may_ship


@pytest.mark.parametrize(("readings", "finding"), [({"Bore": ""}, "good"), (BAD, "measurement error")])
def test_a_release_does_not_ship_a_unit_that_no_valid_attempt_has_checked(readings, finding, bores, tmp_path):
    bores.inspect("A", readings)
    bores.holds.dispose(["A"], finding, "release")
    assert status_everywhere(bores, "A", tmp_path) == "not_judged"
    assert bores.inspect("A", GOOD).verdict == "OK"
    assert status_everywhere(bores, "A", tmp_path) == "ok"


def test_an_engineers_hold_stops_a_unit_that_passed_until_it_is_settled(project, tmp_path, command):
    project.planning.edit("Bore", tolerance="10 ±0.1")
    for serial, lot in (("A", "L1"), ("B", "L2")):
        project.inspect(serial, GOOD, {"Lot": lot})
    project.holds.dispose(["A"], "good", "release")
    assert command("hold", project.database.location, "--lot", "L1", "--reason", "Recall")[0] == 0
    assert [status_everywhere(project, each, tmp_path) for each in "AB"] == ["on_hold", "ok"]
    project.holds.dispose(["A"], "good", "release", "Another note", amend=True)
    assert status_everywhere(project, "A", tmp_path) == "on_hold"
    project.holds.dispose(["A"], "good", "release")
    assert status_everywhere(project, "A", tmp_path) == "released"


def capability_rows(project):
    tables = [each for each in project.reports.on_units().document.blocks if isinstance(each, Table)]
    (table,) = [each for each in tables if "Ppk" in [column.title for column in each.columns]]
    return [dict(zip([each.title for each in table.columns], row, strict=True)) for row in table.rows]


@pytest.mark.parametrize("way", ["imported", "labelled", "inspected"])
def test_the_same_readings_give_the_same_ppk_however_they_came(way, project, tmp_path):
    readings = np.random.default_rng(0).normal(10, 0.06, 1000).round(4)
    project.planning.edit("Bore", tolerance="10 ±0.1")
    lines = [
        f"S{n},{each}" + (f",{'NOK' if abs(each - 10) > 0.1 else 'OK'}" * (way == "labelled"))
        for n, each in enumerate(readings)
    ]
    (path := tmp_path / "bores.csv").write_text("\n".join(["Serial,Bore" + ",Result" * (way == "labelled"), *lines]))
    project.file_to_inspect(path).record(len) if way == "inspected" else project.history.import_files(path)
    expected = (0.1 - abs(readings.mean() - 10)) / (3 * readings.std(ddof=1))
    assert project.trends.capability()[0].capability.ppk == pytest.approx(expected)
    assert capability_rows(project)[0]["Ppk"] == f"{expected:.2f}"


def test_a_mistyped_reading_that_was_corrected_does_not_count_in_capability(project):
    project.planning.edit("Bore", tolerance="10 ±0.1")
    readings = [*np.random.default_rng(0).normal(10, 0.02, 50).round(3), 10.01]
    project.inspect("S50", {"Bore": "100.1"})
    project.inspections.record(
        [Entry(f"S{n}", {"Bore": str(each)}, repeat="correction" * (n == 50)) for n, each in enumerate(readings)]
    )
    project.holds.dispose(["S50"], "good", "release")
    expected = (0.1 - abs(np.mean(readings) - 10)) / (3 * np.std(readings, ddof=1))
    for where in (None, UnitFilter()):
        assert project.trends.capability(where)[0].capability.ppk == pytest.approx(expected)
    assert capability_rows(project)[0]["Ppk"] == f"{expected:.2f}"


def test_trends_and_the_report_both_accept_gaussian_readings_from_a_stepped_gauge(project):
    project.planning.edit("Bore", tolerance="10 ±0.1")
    readings = np.random.default_rng(0).normal(10, 0.02, 500)
    project.inspections.record([Entry(f"S{n}", {"Bore": f"{each:.2f}"}) for n, each in enumerate(readings)])
    assert project.trends.capability()[0].gaussian
    assert capability_rows(project)[0]["Characteristic"].text == "Bore"


ATTEMPTS = st.tuples(st.just("inspect"), st.sampled_from(["10.01", "10.01", "10.2", ""]), st.booleans())
DECISIONS = st.tuples(
    st.just("dispose"), st.sampled_from(Finding), st.sampled_from(Decision), st.integers(0, 2), st.booleans()
)
LABELS = st.tuples(st.just("label"), st.sampled_from(["good", "defective", "unlabelled"]), st.integers(0, 2))
STEPS = st.tuples(
    st.sampled_from("AAB"),
    st.one_of(ATTEMPTS, ATTEMPTS.map(tuple), DECISIONS, DECISIONS.map(tuple), LABELS, st.just(("hold",))),
)


def play(project, serial, kind, *details):
    if kind == "inspect":
        return project.inspections.record([Entry(serial, {"Bore": details[0]}, repeat="correction" * details[1])])[0]
    attempts = [each.id for each in project.inspections.attempts(serial)][::-1]
    with suppress(QaError, IndexError):  # a refusal must change nothing, which the caller checks like any other step
        if kind == "hold":
            project.holds.place([serial], "Suspect")
        elif kind == "label":
            project.marks.add(unit_ids(Origin.INSPECTION, [attempts[details[1]]]), details[0])
        else:
            project.holds.dispose([serial], *details[:2], "Seen", attempts[details[2]], amend=details[3])
    return None


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(STEPS, st.integers(-600, 600)), min_size=6, max_size=16))
def test_in_any_history_all_views_agree_and_only_an_engineer_lets_a_stopped_unit_ship(
    tmp_path_factory, monkeypatch, steps
):
    folder, units = tmp_path_factory.mktemp("history"), None
    with Project.create(folder / "bores.qaproj") as project:
        project.planning.edit("Bore", tolerance="10 ±0.1")
        statuses = {each: project.inspect(each, GOOD) and Status.OK for each in "AB"}
        for (serial, step), minutes in steps:
            clock = datetime.now().astimezone() + timedelta(minutes=minutes)
            for module in ("context", "inspections"):
                monkeypatch.setattr(f"qa_anomaly.project.{module}.now", lambda clock=clock: clock)
            before, inspection = statuses[serial], play(project, serial, *step)
            after = statuses[serial] = project.holds.records([serial])[0].status
            if inspection:
                assert (inspection.verdict == "OK") == after.may_ship
                assert not (before in ("on_hold", "scrapped", "defective") and after.may_ship)
            if before == "scrapped" and not (step[0] == "dispose" and step[-1]):
                assert after == "scrapped"
            units = project.units(units)
            assert dict(units.facts.select("serial", "status").unique().rows()) == statuses
            assert len(units.facts.select("serial", "status").unique()) == 2
        assert units.facts.equals(project.units().facts)
        assert {each: status_everywhere(project, each, folder) for each in "AB"} == statuses
        assert project.verify().problems == ()
