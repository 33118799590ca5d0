"""No report calls a doubtful unit OK or released."""

import pytest

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.unit_ids import Origin, unit_ids
from tests.reports.reading import csv_rows, pdf_text, says, sheet_rows, summary

FINDINGS = {"release": "good", "rework": "defective", "scrap": "defective", "concession": "defective"}


def play(project, history, serial="U-1"):
    if not project.plans.current().names:
        project.plans.put(Characteristic("Bore", "mm", lower="9.95", upper="10.05"))
    for step in history.split():
        if step in FINDINGS:
            project.holds.dispose([serial], FINDINGS[step], step, "Agreed", amend=True)
        elif step == "mark":
            project.marks.add(unit_ids(Origin.INSPECTION, [project.inspections.attempts(serial)[-1].id]), "defective")
        elif step == "unchecked":
            project.plans.put(Characteristic("Depth"))
            project.inspect(serial, {"Bore": "10.00", "Depth": "1"}, {"Lot": "B"})
        else:
            project.inspect(serial, {"Bore": {"pass": "10.00", "fail": "10.06"}[step]}, {"Lot": step})


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ("pass", "OK"),
        ("fail", "On hold"),
        ("fail pass", "On hold"),
        ("pass fail", "On hold"),
        ("fail pass release", "Released"),
        ("fail pass release fail", "On hold"),
        ("fail rework", "In rework"),
        ("fail rework pass", "OK"),
        ("fail rework fail", "On hold"),
        ("fail scrap", "Scrapped"),
        ("fail scrap pass", "Scrapped"),
        ("fail pass release scrap", "Scrapped"),
        ("pass scrap", "Scrapped"),
        ("fail concession", "Concession"),
        ("pass mark", "Defective"),
        ("fail pass release mark", "Defective"),
        ("pass unchecked", "NOT JUDGED"),
        ("fail rework unchecked", "NOT JUDGED"),
    ],
)
def test_the_unit_record_and_the_lot_report_give_the_status_of_today(project, tmp_path, history, status):
    play(project, history)
    assert project.reports.on_units(UnitFilter("u-1")).document.blocks[0].word == status
    project.reports.export(tmp_path / "lot.csv")
    assert {row["Status"] for row in csv_rows(tmp_path / "lot.csv")} == {status}


@pytest.mark.parametrize("where", [UnitFilter(verdicts=("OK",)), UnitFilter(tags=(("Lot", "pass"),))])
def test_a_hold_outside_the_scope_still_counts(project, tmp_path, where):
    play(project, "pass fail")
    report = project.reports.on_units(where)
    for name in ("lot.pdf", "lot.xlsx"):
        report.save(tmp_path / name)
    assert [row["Status"].value for row in sheet_rows(tmp_path / "lot.xlsx")] == ["On hold"]
    assert [summary(tmp_path / "lot.xlsx")[name][0] for name in ("OK", "Held", "Still open")] == [0, 1, 1]
    assert says(pdf_text(tmp_path / "lot.pdf"), "OK (superseded) On hold")
    assert says(pdf_text(tmp_path / "lot.pdf"), "10.06 mm is above the upper limit of 10.05")


def test_a_held_units_record_says_ok_only_as_superseded(project, tmp_path):
    play(project, "pass fail")
    project.reports.export(tmp_path / "unit.pdf", UnitFilter("U-1", verdicts=("OK",)))
    text = pdf_text(tmp_path / "unit.pdf")
    assert text.count("OK") == text.count("OK (superseded)") == 1
    assert says(pdf_text(tmp_path / "unit.pdf"), "Attempt 2 of 2")


def test_the_summary_counts_each_unit_once(project, tmp_path):
    histories = ["pass", "pass pass", "pass", "fail", "fail rework", "fail rework pass", "fail scrap", "unchecked"]
    for number, history in enumerate(histories):
        play(project, history, f"U-{number}")
    project.reports.export(tmp_path / "lot.xlsx")
    rows = summary(tmp_path / "lot.xlsx")
    figures = [rows[name][0] for name in ("Inspected", "OK", "Held", "Still open", "NOT JUDGED", "First-pass yield")]
    assert figures == [8, 3, 4, 2, 1, 3 / 8]
    assert rows["Bore: out of tolerance"][:2] == (4, 1)


@pytest.mark.parametrize(
    "where",
    [
        UnitFilter(tags=(("Lot", "pass"),)),
        UnitFilter(tags=(("Lot", "fail"),), held=True),
        UnitFilter(tags=(("Lot", "pass"),), label="defective"),
        UnitFilter(search="u-", verdicts=("OK",)),
    ],
)
def test_statuses_are_the_same_whether_only_the_chosen_serials_are_read_or_all(project, monkeypatch, where):
    histories = ("pass", "fail pass release pass", "pass fail", "fail scrap", "pass pass", "fail", "pass mark", "pass")
    for number, history in enumerate(histories):
        play(project, history, f"U-{number}")
    play(project, "fail", "u-0")
    project.holds.place(["U-7"], "Suspect gauge")
    whole = project.reports.on_units(where, units=project.units()).document
    with monkeypatch.context() as patch:
        patch.setattr(project, "units", None)
        few = project.reports.on_units(where).document
    monkeypatch.setattr("qa_anomaly.project.report_evidence._MOST_CANDIDATES", 2)
    too_many = project.reports.on_units(where).document
    assert (few.blocks, few.appendix) == (too_many.blocks, too_many.appendix) == (whole.blocks, whole.appendix)


def test_the_workbook_colours_the_status_of_a_unit_that_may_not_ship(project, tmp_path):
    for serial, history in (("U-1", "pass"), ("U-2", "fail"), ("U-3", "fail scrap"), ("U-4", "fail rework")):
        play(project, history, serial)
    project.reports.export(tmp_path / "units.xlsx")
    fills = {row["Status"].value: row["Status"].fill.fill_type for row in sheet_rows(tmp_path / "units.xlsx")}
    assert fills == {"OK": None, "On hold": "solid", "Scrapped": "solid", "In rework": "solid"}
