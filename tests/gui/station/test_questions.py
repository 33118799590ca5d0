"""Serials seen before and suspected entry errors: what is asked, and that only a person can answer."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.plan import Characteristic
from tests.operating import Operator


def test_an_entry_error_is_asked_about_before_recording_and_the_first_reading_is_kept(station):
    station.enter("SN001", Heat="61.20")
    assert (station.says, station.attempts("SN001")) == (("Check the reading", "SN001"), [])
    assert "612" not in station.driver.texts()
    station.press("F5")
    assert (station.cursor, station.typed[:3]) == ("Heat", ["SN001", "", "2.30"])
    station.press("F9")  # a questioned unit cannot be thrown away
    station.type("611.8\n")
    (recorded,) = station.attempts("SN001")
    assert (recorded.verdict, recorded.readings["Heat"], recorded.entry.first_typed) == (
        "OK",
        "611.8",
        {"Heat": "61.20"},
    )


@pytest.mark.parametrize(("answer", "again"), [("F5", "61.20\n"), ("F6", "")])
def test_a_reading_that_stands_is_recorded_without_a_second_question(station, answer, again):
    station.enter("SN001", Heat="61.20")
    station.press(answer)
    station.type(again)
    assert station.says == ("INSPECT", "SN001")
    assert station.attempts("SN001")[0].entry.first_typed == {"Heat": "61.20"}


def test_a_finer_gauge_is_asked_about_once(driver, project):
    project.plans.put(Characteristic("Runout", "mm", lower="0", upper="0.8", resolution="0.01"))
    driver.open(project.database.location)
    station = Operator(driver, {})
    station.enter("SN001", Runout="0.053")
    assert "more decimals than usual" in station.notice.lines[0]
    station.press("F6")
    station.enter("SN002", Runout="0.047")
    assert (station.says, len(station.attempts("SN001"))) == (("OK", "SN002"), 1)


def test_swapped_fields_are_both_asked_for(station):
    station.enter("SN001", Heat="74.0", Power="612.0")
    station.press("F5")
    station.type("612.0\n74.0\n")
    assert station.says == ("OK", "SN001")
    assert station.attempts("SN001")[0].entry.first_typed == {"Heat": "74.0", "Power": "612.0"}


def test_the_next_scan_is_not_taken_for_the_reading_that_was_asked_for(station):
    station.enter("611", Heat="61.20")
    station.enter("612")
    station.type("613\n612.5\n \t\n")
    assert station.says == ("Check the reading", "611")
    assert station.attempts("611") == station.attempts("612") == []
    station.press("F5")
    station.type("611.8\n")
    assert [each.serial for each in station.project.inspections.latest(2)] == ["612", "611"]
    assert (station.says, station.typed[:2]) == (("Measuring", "613"), ["613", "612.5"])


def test_a_function_key_inside_a_scan_answers_nothing(station):
    station.enter("SN001", Heat="61.20")
    station.driver.type("01")
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_F6)
    station.type("21\n")
    assert station.says == ("Check the reading", "SN001")


@pytest.mark.parametrize(("key", "why"), [("F5", "correction"), ("F6", "re-measurement"), ("F7", "rework")])
def test_a_held_serial_that_is_measured_again_stays_on_hold(station, key, why):
    station.enter("SN001", Heat="655")
    station.type("sn001\n")
    assert station.says == ("Seen before", "sn001")
    station.press(key)
    station.type(station.keys_for("").lstrip())
    first, second = station.attempts("SN001")
    assert (first.readings["Heat"], second.entry.repeat) == ("655", why)
    assert [reason.kind for reason in second.reasons] == ["open_hold"]
    assert station.says == ("INSPECT", "sn001")


def test_a_released_serial_can_pass(station):
    station.project.holds.dispose(["E-102002"], "measurement error", "release")
    station.enter("E-102002")
    station.press("F6")
    assert station.says == ("OK", "E-102002")


@pytest.mark.parametrize("submitted", [False, True])
def test_a_wrong_scan_keeps_the_readings_and_asks_for_the_serial(station, submitted):
    keys = station.keys_for("E-102001")
    station.type(keys if submitted else keys.removesuffix("21.5\n"))
    station.press("F8")
    assert (station.cursor, station.typed[:2]) == ("Serial", ["", "612.0"])
    station.type("SN002\n" if submitted else "SN002\n21.5\n")
    assert station.says == ("OK", "SN002")
    assert len(station.attempts("E-102001")) == 1


def test_the_same_serial_twice_in_one_burst_is_asked_about(station):
    station.type(station.keys_for("SN001") * 2)
    assert (station.says, len(station.attempts("SN001"))) == (("Seen before", "SN001"), 1)
