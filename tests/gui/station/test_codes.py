"""Scanning and pasting GS1 and ISO/IEC 15434 codes."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

GS1 = "010950600013435210L-7\x1d240E20\x1d21SN1"
ISO = "[)>\x1e06\x1d1PE20\x1d1TL-7\x1dSSN1\x1e\x04"
KEYS = {
    "control keys": {"\x1d": "Ctrl+]", "\x1e": "Ctrl+6", "\x04": "Ctrl+D"},
    "function keys": {"\x1d": "F8", "\x1e": "F9", "\x04": "F4"},
    "characters": {},
}


@pytest.fixture(autouse=True)
def slow_scanner(monkeypatch):
    monkeypatch.setattr("qa_anomaly.gui.pages.station.form._SCAN_GAP", 60)


def send(station, code, how):
    if how == "clipboard":
        QApplication.clipboard().setText(code + "\r\n")
        station.press("Ctrl+V")
        return
    for character in code:
        if character in KEYS[how]:
            QTest.keySequence(QApplication.focusWidget(), QKeySequence(KEYS[how][character]))
        elif character.isprintable():
            station.driver.type(character)
        else:
            event = QKeyEvent(QEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character)
            QApplication.sendEvent(QApplication.focusWidget(), event)
    station.type("\n")


@pytest.mark.parametrize("how", ["clipboard", *KEYS])
@pytest.mark.parametrize("code", [GS1, ISO], ids=["GS1", "ISO"])
def test_serial_lot_and_part_number_are_taken_from_a_code_for_that_unit_alone(station, code, how):
    send(station, code, how)
    assert (station.typed, station.cursor) == (["SN1", *[""] * 7], "Heat")
    station.type(station.keys_for("").lstrip())
    station.enter("SN2")
    tags = [station.attempts(serial)[0].entry.tags for serial in ("SN1", "SN2")]
    assert tags == [{"Lot": "L-7", "Part number": "E20"}, {}]


def test_a_code_that_arrives_in_the_first_reading_replaces_the_serial(station):
    station.type("SN0\n")
    send(station, ISO, "control keys")
    assert (station.typed, station.cursor) == (["SN1", *[""] * 7], "Heat")


def test_a_code_in_the_middle_of_a_unit_is_refused_and_the_unit_kept(station):
    station.type("SN0\n612.0\n")
    send(station, ISO, "clipboard")
    assert (station.typed[:2], station.typed[3:], station.cursor) == (["SN0", "612.0"], [""] * 5, "Vibration")
    assert "is not a number" in station.driver.texts()


@pytest.mark.parametrize(
    ("code", "says"), [(ISO.replace("E20", "E30"), "This code is for part E30"), ("[)>061PE20SSN1", "No serial or lot")]
)
def test_a_code_of_another_part_or_without_its_separators_is_refused(station, code, says):
    send(station, code, "characters")
    assert (station.typed[0], station.cursor) == ("", "Serial")
    assert says in station.driver.texts()


def test_a_code_with_only_a_lot_sets_that_tag(station):
    station.type("(01)09506000134352(10)L-8\n")
    station.enter("A")
    assert station.attempts("A")[0].entry.tags == {"Lot": "L-8"}


def test_a_unit_that_is_held_under_its_whole_code_stays_that_unit(station):
    code = "(01)09506000134352(21)SN1"
    station.project.inspect(code, station.usual | {"Heat": "655"})
    station.enter(code)
    station.press("F6")
    assert station.says == ("INSPECT", code)
