"""Typing a unit in: by scanner, gauge, keyboard and clipboard."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QLocale, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.gui.preferences import preferences
from tests.operating import Operator

BLANK = [""] * 8


@pytest.fixture
def shaft(driver, project):
    project.plans.put(
        Characteristic("Bore", "mm", lower="9.9", upper="10.3"), Characteristic("Runout", "mm", upper="0.035")
    )
    driver.open(project.database.location)
    return Operator(driver, {"Bore": "10.1", "Runout": "0.01"})


def test_a_scan_moves_to_the_first_reading_and_submits_nothing(station):
    station.type("SN001\n")
    assert station.cursor == "Heat"
    station.type("\n\n612.0\n\n\n")
    assert (station.cursor, station.says, station.attempts("SN001")) == ("Vibration", ("Measuring", "SN001"), [])


@pytest.mark.parametrize("end", ["\n", "\t", "\n\n", "\t\n"])
def test_the_verdict_comes_after_the_last_reading(station, end):
    station.type(station.keys_for("SN001", end))
    assert (station.says, station.cursor, station.typed) == (("OK", "SN001"), "Serial", BLANK)
    assert [each.readings for each in station.attempts("SN001")] == [station.usual]


def test_an_accidental_key_neither_records_again_nor_dismisses_an_inspect(station):
    station.enter("SN001", Heat="630")
    station.type("\n\n \n")
    station.press("Esc")
    assert station.says == ("INSPECT", "SN001")
    assert "Heat" in station.notice.lines[0]
    assert len(station.attempts("SN001")) == 1


def test_the_first_key_of_the_next_scan_clears_the_verdict_and_its_readings(station):
    station.enter("SN001")
    assert station.screen.form.fields["Heat"].placeholderText() == "612.0"
    station.driver.type("S")
    assert station.says == ("Measuring", "S")
    assert station.screen.form.fields["Heat"].placeholderText() == ""


def test_text_that_is_no_reading_is_refused_at_its_field_and_replaced_by_the_next(shaft):
    shaft.type("SN001\n")
    for text in ("nan", "inf", "OVER", "12..3", "1 2", "0.394 in"):
        shaft.type(f"{text}\n")
        assert (shaft.cursor, shaft.typed[1]) == ("Bore", text)
        assert shaft.screen.message.text().startswith(f"Bore: '{text}'")
    assert "ends in 'in', but this is measured in mm" in shaft.driver.texts()
    shaft.press("Down")
    shaft.type("0.01\n")
    shaft.press("F12")
    assert (shaft.cursor, shaft.attempts("SN001")) == ("Bore", [])
    shaft.type("10.02 mm\n")
    assert shaft.says == ("OK", "SN001")
    assert shaft.attempts("SN001")[0].readings["Bore"] == "10.02 mm"


def test_either_decimal_mark_and_a_gauges_spellings_are_read_under_a_german_locale(shaft):
    before = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        shaft.enter("A", Bore="10,3", Runout="1.2E-03")
        shaft.enter("B", Bore="+00010.300", Runout=".02")
    finally:
        QLocale.setDefault(before)
    assert shaft.project.units().values.tolist() == [[10.3, 0.0012], [10.3, 0.02]]
    assert shaft.says == ("OK", "B")
    assert "tolerances only" in shaft.notice.lines[0]


def test_a_field_turns_before_enter_and_the_verdict_shows_every_digit(shaft):
    assert "9.9 … 10.3" in shaft.driver.texts()
    shaft.type("SN001\n10.3\n0.038")
    assert [field.property("problem") for field in shaft.screen.form.fields.values()] == [False, True]
    assert "▲ Above 0.035" in shaft.driver.texts()
    shaft.type("\n")
    assert shaft.says == ("INSPECT", "SN001")
    assert "0.038" in shaft.notice.lines[0]
    assert "0.035" in shaft.notice.lines[0]


def test_a_usual_reading_beyond_its_limit_is_inspect(station):
    station.project.plans.put(replace(station.project.plans.current()["Heat"], upper="611.9"))
    station.enter("SN001")
    assert station.says == ("INSPECT", "SN001")
    assert [reason.kind for reason in station.attempts("SN001")[0].reasons] == ["out_of_tolerance"]


@pytest.mark.parametrize("keys", ["SN001\n", "SN001\n612.0\n"])
def test_an_incomplete_unit_is_recorded_only_on_purpose(station, keys):
    station.press("F12")
    station.type(keys)
    station.press("F12")
    assert station.says == ("INSPECT", "SN001")
    assert [reason.kind for reason in station.attempts("SN001")[0].reasons] == ["incomplete"]


def test_a_reading_that_was_entered_and_replaced_stays_in_the_record(shaft):
    shaft.type("SN001\n10.4\n")
    shaft.press("Up")
    shaft.type("10.2\n0.01\n")
    assert shaft.attempts("SN001")[0].entry.first_typed == {"Bore": "10.4"}


@pytest.mark.parametrize(
    ("scanned", "row"), [("", "P-1\t10,1\t0.01\r\n"), ("P-1\n", "10,1\t0.01"), ("P-1\n", "10,1\n0.01\n")]
)
def test_a_pasted_row_fills_the_fields_and_waits_for_enter(shaft, scanned, row):
    shaft.type(scanned)
    QApplication.clipboard().setText(row)
    shaft.press("Ctrl+V")
    assert (shaft.typed, shaft.attempts("P-1")) == (["P-1", "10,1", "0.01"], [])
    shaft.type("\n")
    assert shaft.says == ("OK", "P-1")


@pytest.mark.parametrize(
    ("copied", "typed", "says"),
    [
        ("RUNOUT\tSerial No\tBore [mm]\r\n0.01\tP-1\t10,1\r\n", ["P-1", "10,1", "0.01"], "Readings: 2 of 2"),
        ("Runout\t0.01\nBore (mm)\t10,1\n", ["", "10,1", "0.01"], "Readings: 2 of 2"),
        ("Serial\tBore [in]\tRunout\nP-1\t0.4\t0.01", ["P-1", "", "0.01"], "name and unit of measure: Bore [in]"),
        ("Serial\tBore\tBore\nP-1\t10.1\t10.2", ["", "", ""], "two values for Bore"),
        ("Serial\tBore\nP-1\t10.1\nP-2\t10.2", ["", "", ""], "3 rows"),
        ("P-1\t10.1\t0.01\nP-2\t10.2\t0.02", ["", "", ""], "2 rows"),
    ],
)
def test_a_row_pasted_with_its_header_fills_the_fields_by_name(shaft, copied, typed, says):
    QApplication.clipboard().setText(copied)
    shaft.press("Ctrl+V")
    assert shaft.typed == typed
    assert says in shaft.driver.texts()


def test_a_pasted_row_that_does_not_fit_changes_nothing(shaft):
    QApplication.clipboard().setText("P-1\t1\t2\t3")
    shaft.press("Ctrl+V")
    assert shaft.typed == ["", "", ""]
    assert "4 cells" in shaft.driver.texts()


def test_a_long_plan_takes_a_burst_before_all_its_rows_are_laid_out(driver, project):
    project.plans.put(*(Characteristic(f"c{number}", upper=100) for number in range(80)))
    driver.open(project.database.location)
    station = Operator(driver, {f"c{number}": str(number) for number in range(80)})
    station.enter("A")
    assert station.attempts("A")[0].readings == station.usual


def test_a_cleared_unit_can_be_brought_back(station):
    station.type("SN001\n612.0\n")
    station.press("F9")
    assert station.typed == BLANK
    station.press("F9")
    assert (station.typed[:2], station.cursor) == (["SN001", "612.0"], "Vibration")


def test_a_line_feed_ends_a_scan_as_enter_does(station):
    station.type("SN001")
    line_feed = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_J, Qt.KeyboardModifier.ControlModifier, "\n")
    QApplication.sendEvent(QApplication.focusWidget(), line_feed)
    assert (station.typed[0], station.cursor) == ("SN001", "Heat")


def test_a_scanners_control_characters_erase_nothing(station):
    station.type("SN")
    station.press("Ctrl+U")
    station.type("1")
    station.driver.type("2")
    assert station.typed[0] == "SN12"


def test_tags_and_operator_stay_from_unit_to_unit_and_serials_count_up(station):
    station.press("F2")
    station.driver.type("Ana Ruiz")
    station.press("Return")
    station.press("F3")
    station.driver.type("L-7\t\t\tG7\tShift\tlate\t ")
    station.press("Return")
    station.enter("E-0099")
    assert (station.says, station.typed[0], station.cursor) == (("OK", "E-0099"), "E-0100", "Heat")
    station.type("\n" + station.keys_for("").lstrip())
    (counted,) = station.attempts("E-0100")
    assert (counted.operator, counted.entry.tags) == ("Ana Ruiz", {"Lot": "L-7", "Gauge": "G7", "Shift": "late"})
    station.press("Up")
    station.type("E-102001\n")
    station.press("F7")
    station.type(station.keys_for("").lstrip())
    station.restart()
    assert station.typed[0] == "E-0101"
    assert "Lot L-7" in station.driver.texts()


def test_a_badge_or_a_lot_label_is_scanned_in_place_of_a_serial(station):
    station.type("OP:4711\nlot: L-9\n")
    station.enter("urn:7")
    (recorded,) = station.attempts("urn:7")
    assert (recorded.operator, recorded.entry.tags) == ("4711", {"Lot": "L-9"})


def test_a_serial_stays_text_on_the_screen_and_on_the_hold_tag(station, tmp_path):
    from pypdf import PdfReader

    station.type("Lot:<i>7\n")
    station.enter("<b>x</b>{0}", Heat="655.5")
    assert station.says == ("INSPECT", "<b>x</b>{0}")
    station.press("Ctrl+P")
    (tag,) = tmp_path.glob("home/hold tags/*.pdf")
    (page,) = PdfReader(tag).pages
    text = "".join(page.extract_text().split())
    assert all(part in text for part in ("HOLD", "<b>x</b>{0}", "<i>7", "655.5", "650"))
    assert tag.name in station.driver.texts()


def test_the_beep_is_for_what_needs_attention_and_can_be_turned_off(station, monkeypatch):
    beeps = []
    monkeypatch.setattr(QApplication, "beep", lambda: beeps.append(station.says[1]))
    for serial, heat, sound in (("A", "612", True), ("B", "655", True), ("C", "655", False)):
        preferences().setValue("sound", sound)
        station.enter(serial, Heat=heat)
        station.driver.qtbot.wait(60)
    assert beeps == ["B"]


def test_the_unit_is_plotted_on_the_pair_that_its_reasons_name(station):
    station.enter("SN001", Heat="655", Power="79.5")
    explanation = station.screen.explanation
    station.driver.qtbot.waitUntil(lambda: "◆ is SN001" in station.driver.texts())
    view = explanation.plot.view
    assert view.through[list(view.pair)].tolist() == [655, 79.5]
    assert station.screen.recent.topLevelItem(0).text(1) == "✕ INSPECT"


def test_the_last_verdicts_can_be_gone_through_by_keyboard(station):
    station.enter("A")
    station.enter("B", Heat="655")
    station.enter("C")
    seen = []
    for key in ("Ctrl+Up", "Ctrl+Down", "Ctrl+Down", "Ctrl+Up"):
        station.press(key)
        seen.append((station.notice.tone, station.notice.serial))
    assert seen == [("OK", "C"), ("INSPECT", "B"), ("OK", "A"), ("INSPECT", "B")]
    assert station.screen.form.serial.hasFocus()


def test_a_tag_in_another_letter_case_is_the_known_one(station):
    for serial, machine in (("A", "M1"), ("B", "m1")):
        station.type(f"machine:{machine}\n")
        station.enter(serial)
    assert station.project.units().tag("Machine").drop_nulls().to_list() == ["M1", "M1"]
