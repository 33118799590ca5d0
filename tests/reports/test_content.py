"""What each kind of report says, read back from its files."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from pypdf import PdfReader

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.errors import InputError
from qa_anomaly.reports import lot_report, printed_lists, unit_record
from qa_anomaly.reports.document import Charts, Table, percentage
from tests.reports.plant import bores, engines
from tests.reports.reading import csv_rows, pdf_pages, pdf_text, says, sheet_rows, summary


def charts_of(report):
    return [chart for block in report.document.blocks if isinstance(block, Charts) for chart in block.charts]


def test_a_unit_record_has_the_facts_that_an_auditor_asks_for(example, tmp_path, usual_engine):
    example.operator = "Line 4"
    first = example.inspect("E-9", {**usual_engine, "Heat": "650,10"}, {"Lot": "L-1"})
    example.operator = "Quality"
    example.holds.dispose(["E-9"], "defective", "rework", "New thermostat")
    example.inspect("E-9", usual_engine)
    report = example.reports.export(tmp_path / "unit.pdf", UnitFilter("e-9"))
    text = pdf_text(tmp_path / "unit.pdf")
    for fact in (
        *("Engine E20 (simulated)", "Drawing revision C", "Serial E-9", "Lot L-1", "Attempt 1 of 2", "Attempt 2 of 2"),
        *("1 Heat 612 575 650 650.10 °C Out of tolerance", "2 Vibration – – 3.50 2.30 mm/s In tolerance"),
        *("is above the upper limit of 650", "Defective Rework Quality", "New thermostat", "Operator Line 4"),
        *(f"Station {first.station}", f"{first.time:%Y-%m-%d %H:%M} UTC{first.time.isoformat()[-6:]}"),
        *(f"Plan Version {first.plan_version}", "Model Version 1", "Signature"),
        example.state().in_force.model.epsilon_basis,
    ):
        assert says(text, fact), fact
    histogram = charts_of(report)[0]
    assert [name for _, name in histogram.x_limits] == ["575", "650"]
    assert histogram.x_limits[1][0] < histogram.unit[0] < 1


def test_an_unusual_pattern_is_drawn_outside_the_boundary(example):
    contours = charts_of(example.reports.on_units(UnitFilter("E-102002")))[-1]
    assert "Heat" in contours.title
    edge = np.vstack(contours.boundary) - contours.unit
    turns = np.unwrap(np.arctan2(edge[:, 1], edge[:, 0]))
    assert abs(turns[-1] - turns[0]) < np.pi  # the line does not wind round the unit


def test_a_lot_report_gives_the_answer_first_and_lists_every_unit(example, tmp_path):
    inspections = engines(example, 80)
    held = [each for each in inspections if each.verdict == "INSPECT"]
    example.holds.dispose([held[0].serial], "good", "release", "Sensor checked")
    example.reports.export(tmp_path / "lot.pdf", UnitFilter(tags=(("lot", "l-7"),)))
    pages = pdf_pages(tmp_path / "lot.pdf")
    text = " ".join(pages)
    answer = f"Inspected 80 80 attempts OK {80 - len(held)} never held Held {len(held)} at any time"
    assert says(pages[0], f"{answer} Still open {len(held) - 1}")
    sections = ["Held units", "Pareto of reasons", "Capability", "Histograms", "How the limits", "Unit list"]
    assert sorted(sections, key=text.index) == sections
    assert says(text, "Good, release: Sensor checked")
    assert all(each.serial in text for each in inspections)
    assert "E-102002" not in text
    assert all(says(page, f"Page {number} of {len(pages)}") for number, page in enumerate(pages, 1))
    assert sum(says(page, "Row Serial Time Operator") for page in pages) >= 2
    assert not any(page.images for page in PdfReader(tmp_path / "lot.pdf").pages)


def test_capability_is_that_of_the_reports_own_readings(project, tmp_path):
    readings = np.array([float(each.readings["A"]) for each in bores(project, ["A"], 50)])
    project.reports.export(tmp_path / "lot.xlsx")
    mean, sd, within = readings.mean(), readings.std(ddof=1), np.abs(np.diff(readings)).mean() / 1.128
    nearest = min(mean - 9.95, 10.05 - mean)
    row = summary(tmp_path / "lot.xlsx")["A (mm)"]
    assert row[1:5] == pytest.approx((50, 0, mean, sd), abs=1e-4)
    assert row[5:9] == pytest.approx(
        (0.1 / 6 / within, nearest / 3 / within, 0.1 / 6 / sd, nearest / 3 / sd), abs=0.005
    )


@pytest.mark.parametrize("where", [UnitFilter("E-102002"), UnitFilter()])
def test_a_refit_or_a_plan_edit_changes_no_report(example, tmp_path, where):
    engines(example, 10)
    before = example.reports.export(tmp_path / "before.csv", where).document
    plan = example.plans.current().without("Blow-by")
    heat, power = replace(plan["Heat"], upper=Decimal(600)).renamed("Head heat"), replace(plan["Power"], uom="hp")
    example.plans.save(replace(plan.with_characteristics([heat, power]), revision="D"))
    example.approve(example.fit()[0])
    after = example.reports.export(tmp_path / "after.csv", where).document
    assert (after.subject, after.blocks, after.appendix) == (before.subject, before.blocks, before.appendix)
    assert csv_rows(tmp_path / "after.csv") == csv_rows(tmp_path / "before.csv")


def test_each_inspection_is_marked_by_its_own_plan(project, tmp_path):
    bores(project, ["A"], 10, "old {}")
    project.plans.put(Characteristic("A", "mm", lower="9.99", upper="10.01"))
    project.inspect("new", {"A": "10.02"})
    project.plans.put(Characteristic("A", "in", upper=1))
    project.inspect("inch", {"A": "0.39"})
    project.reports.export(tmp_path / "lot.xlsx")
    rows = sheet_rows(tmp_path / "lot.xlsx")
    assert [row["Serial"].value for row in rows if row["A in plan 2 [mm]"].font.bold] == ["new"]
    assert [row["A [in]"].value for row in rows] == [None] * 11 + [0.39]
    assert summary(tmp_path / "lot.xlsx")["A (mm) (Plan 1)"][:3] == ("9.950 … 10.050", 10, 0)


def test_readings_keep_their_digits_and_never_contradict_the_verdict(project, tmp_path):
    project.plans.put(Characteristic("A", "mm", upper="0.035"), Characteristic("B", formula="A / 3", upper="0.01"))
    for serial, reading in enumerate(["0,0380", "+000.0300000001 mm", "1.2E-03"]):
        project.inspect(str(serial), {"A": reading})
    project.reports.export(tmp_path / "lot.csv")
    rows = csv_rows(tmp_path / "lot.csv")
    assert [row["A [mm]"] for row in rows] == ["0.0380", "0.0300000001", "0.0012"]
    assert rows[0]["B"] == "0.0126667"
    assert Decimal(rows[1]["B"]) > Decimal("0.01")


def test_past_its_size_a_pdf_says_where_the_rest_is(example, tmp_path, monkeypatch):
    monkeypatch.setattr(printed_lists, "MOST_ROWS", 20)
    monkeypatch.setattr(lot_report, "MOST_HELD", 1)
    inspections = engines(example, 30)
    report = example.reports.export(tmp_path / "lot.pdf")
    report.save(tmp_path / "lot.xlsx")
    text = pdf_text(tmp_path / "lot.pdf")
    assert says(text, "The full list is in the workbook")
    assert says(text, "Only the first 1 of")
    assert "E-102002" in text
    assert inspections[0].serial not in text
    assert len(sheet_rows(tmp_path / "lot.xlsx")) == 32


def test_a_unit_record_says_when_it_leaves_attempts_out(project, tmp_path, monkeypatch):
    monkeypatch.setattr(unit_record, "MOST_ATTEMPTS", 3)
    bores(project, ["A"], 5, serial="same")
    project.reports.export(tmp_path / "unit.pdf", UnitFilter("same"))
    text = pdf_text(tmp_path / "unit.pdf")
    assert [number for number in range(1, 6) if says(text, f"Attempt {number} of 5")] == [1, 4, 5]
    assert says(text, "The full list is in the workbook")


def test_sixty_characteristics_are_all_there(project, tmp_path):
    (unit,) = bores(project, [f"Bore {number}" for number in range(1, 61)], 1)
    project.reports.export(tmp_path / "unit.pdf", UnitFilter(unit.serial))
    text = pdf_text(tmp_path / "unit.pdf")
    assert all(says(text, f"{name} 10 9.950 10.050 {reading} mm") for name, reading in unit.readings.items())


def test_history_alone_gets_a_report_that_releases_nothing(example, tmp_path):
    report = example.reports.export(tmp_path / "lot.pdf", UnitFilter(tags=(("Lot", "L-2601"),)))
    text = pdf_text(tmp_path / "lot.pdf")
    assert report.contents == "100 imported units"
    assert says(text, "this report releases nothing")
    assert "Capability" in text
    assert "OK" not in text


def test_nothing_to_report_is_said_plainly(project, example, tmp_path):
    with pytest.raises(InputError, match="nothing to report yet"):
        project.reports.export(tmp_path / "a.pdf")
    with pytest.raises(InputError, match="no model yet"):
        project.reports.on_model()
    with pytest.raises(InputError, match="No unit matches 'Serial X-1'"):
        example.reports.export(tmp_path / "a.pdf", UnitFilter("X-1"))
    assert not (tmp_path / "a.pdf").exists()


def test_one_serials_record_reads_no_other_unit(example, monkeypatch):
    monkeypatch.setattr(example, "units", None)
    assert example.reports.on_units(UnitFilter("E-102001")).contents == "1 inspection"


@pytest.mark.parametrize("by_time", [False, True])
def test_a_lot_or_a_shift_is_found_without_loading_every_unit(example, usual_engine, monkeypatch, by_time):
    example.inspect("A", {**usual_engine, "Heat": "700"}, {"Lot": "earlier"})
    first = example.inspect("A", usual_engine, {"LOT": "ｌ 9"})
    example.inspect("B", usual_engine, {"Lot": "L9", "Stand": "A"})
    later = example.inspect("C", usual_engine, {"Lot": "L90", "Stand": "L9"})
    where = UnitFilter(since=first.time, before=later.time) if by_time else UnitFilter(tags=(("lot", "l9"),))
    loaded = example.reports.on_units(where, units=example.units())
    monkeypatch.setattr(example, "units", None)
    fresh = example.reports.on_units(where)
    assert fresh.contents == "2 inspections"
    assert (fresh.document.blocks, fresh.document.appendix) == (loaded.document.blocks, loaded.document.appendix)


def test_a_model_record_says_how_the_model_came_about(example, tmp_path):
    example.marks.add([1, 2], "excluded", "Cold stand")
    example.marks.add([2], "included")
    example.plans.put(replace(example.plans.current()["Exhaust CO"], transform="sqrt"))
    version, draft = example.fit()
    example.marks.add([3], "excluded", "Afterwards")
    assert example.reports.on_model().document.blocks[0].word == "Draft"
    example.approve(version, "Yearly review")
    assert example.reports.on_model(1).document.blocks[0].word == "Replaced"
    report, test = example.reports.on_model(), draft.record.test
    for name in ("model.pdf", "model.xlsx", "model.csv"):
        report.save(tmp_path / name)
    text = pdf_text(tmp_path / "model.pdf")
    for fact in (
        *("In force", f"{draft.record.baseline_count:,} good units", "1 unit: E-100001 Cold stand", "sqrt"),
        *(draft.model.epsilon_basis, f"Test {test.tp} of {test.tp + test.fn} (", "Blind spots", "Yearly review"),
    ):
        assert says(text, fact), fact
    assert "Afterwards" not in text
    assert summary(tmp_path / "model.xlsx")["Test"][4] == round(test.f1, 3)
    assert "Yearly review" in (tmp_path / "model.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("method", ["independent", "multivariate"])
def test_a_model_record_gives_the_fitted_parameters_and_the_formula_behind_any_epsilon(project, tmp_path, method):
    units = bores(project, ["A", "B"], 40)
    readings = np.array([float(each.readings["B"]) for each in units if each.verdict == "OK"])
    project.fit(FitSettings(method, epsilon=0.02))
    project.reports.on_model().save(tmp_path / "model.xlsx")
    assert summary(tmp_path / "model.xlsx")["B (mm)"][1:3] == pytest.approx((readings.mean(), readings.std()), abs=1e-4)
    assert f"n = {len(readings)}, d = 2 and rate =" in summary(tmp_path / "model.xlsx")["That follows from"][0]


def test_a_histogram_hides_no_outlier(project):
    bores(project, ["A"], 200)
    project.inspect("typo", {"A": "9.9e37"})
    report = project.reports.on_units()
    (histogram,) = charts_of(report)
    capability = next(each for each in report.document.blocks if isinstance(each, Table) and each.dense)
    assert capability.rows[0][4] == "4.925e+35"
    assert histogram.note.endswith("1 off the scale")


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percentage(part, 10_000) for part in (0, 1, 9999, 10_000)] == ["0.0%", "< 0.1%", "> 99.9%", "100.0%"]
