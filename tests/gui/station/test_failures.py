"""Slow and failed commits, crashes, plan edits and verdicts from elsewhere."""

import shutil
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import StorageError
from qa_anomaly.gui.pages.station.journal import Journal

# Types a unit and a half while no commit can be acknowledged, then ends as a power cut would.
CRASH = """
import os, sys, threading
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from qa_anomaly.gui.main_window import MainWindow

def wait_until(condition):
    while not condition():
        application.processEvents()
        threading.Event().wait(0.005)

application, window, committed = QApplication([]), MainWindow(), threading.Event()
window.show()
window.open_project(sys.argv[1])
wait_until(lambda: window.session and application.focusWidget())
inspections = window.session.project.inspections
record = inspections.record
inspections.record = lambda *given, **named: (record(*given, **named), committed.set(), threading.Event().wait())
for key in sys.argv[2]:
    QTest.keyClick(application.focusWidget(), key.replace("\\n", "\\r"))
journal = window.workspace.page("Station").controller.journal.path
wait_until(lambda: committed.is_set() and journal.exists() and '"2.4"' in journal.read_text())
os._exit(0)
"""


@pytest.fixture
def storage(station, monkeypatch):
    """Makes commits fail `before` or `after` they happen, or wait until `open` is set."""

    class Storage:
        fails, open = "", threading.Event()

    record = station.project.inspections.record

    def unreliable(*given, **named):
        assert Storage.open.wait(30)
        recorded = None if Storage.fails == "before" else record(*given, **named)
        if Storage.fails:
            raise StorageError("The disk is full.")
        return recorded

    Storage.open.set()
    monkeypatch.setattr(station.project.inspections, "record", unreliable)
    yield Storage
    Storage.open.set()


def edit_plan(station, change):
    station.driver.window.session.store(lambda project: project.plans.save(change(project.plans.current())))
    station.driver.settle()


def from_a_file(station, serial, **changed):
    entry = Entry(serial, {**station.usual, **changed}, source="cmm.csv")
    station.driver.window.session.inspected.emit(station.project.inspections.record([entry])[0])
    station.driver.settle()


def test_keys_typed_during_a_slow_commit_are_kept_and_its_ok_stays_off_the_panel(station, storage):
    storage.open.clear()
    station.driver.type(station.keys_for("A"))
    station.driver.qtbot.waitUntil(lambda: station.says == ("Saving…", "A"))
    station.driver.type("B\n655\n2.3")
    storage.open.set()
    station.driver.settle()
    assert station.attempts("A")[0].verdict == "OK"
    assert (station.says, station.typed[:3]) == (("Measuring", "B"), ["B", "655", "2.3"])
    station.screen.recent.chosen.emit(station.attempts("A")[0].id)
    station.driver.settle()
    assert station.says == ("Measuring", "B")


def test_an_inspect_that_a_burst_overtook_stays_in_sight_until_it_is_shown(station):
    station.type(station.keys_for("A", Heat="655") + station.keys_for("B", Heat="656") + station.keys_for("C"))
    assert (station.says, station.unseen) == (("OK", "C"), "A, B")
    station.press("F4")
    assert (station.says, station.unseen) == (("INSPECT", "A"), "B")
    station.press("Shift+F4")
    assert station.unseen == ""


def test_an_inspect_that_was_on_the_panel_long_enough_goes_with_the_next_scan(station):
    station.enter("A", Heat="655")
    station.look()
    station.enter("B", Heat="656")
    station.enter("C")
    assert station.unseen == "B"


def test_an_inspect_that_came_while_the_next_unit_was_typed_is_not_dismissed_by_a_scan(station):
    station.type(station.keys_for("A", Heat="655") + "B\n")
    assert station.says == ("INSPECT", "A")
    station.look()
    station.type(station.keys_for("").lstrip() + "C")
    assert station.unseen == "A"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_failed_commit_gives_no_verdict_and_keeps_this_unit_and_the_next(station, storage, when):
    station.enter("A")
    storage.fails = when
    station.type(station.keys_for("B", Heat="613.5") + station.keys_for("C") + "D\n614\n\n")
    assert station.says == ("NOT SAVED", "B")
    assert "The disk is full." in station.notice.lines
    assert "Heat = 613.5" in station.notice.lines[-1]
    assert station.typed[:2] == ["D", "614"]
    storage.fails = ""
    station.press("F5")
    assert [each.serial for each in station.project.inspections.latest(3)] == ["C", "B", "A"]
    assert station.says == ("Measuring", "D")


def test_a_unit_that_was_not_saved_can_go_back_to_the_form(station, storage):
    storage.fails = "before"
    station.enter("A")
    station.press("F6")
    assert station.typed == ["A", *station.usual.values()]
    storage.fails = ""
    station.type("21.7\n")
    assert [each.readings["Blow-by"] for each in station.attempts("A")] == ["21.7"]


def test_a_unit_whose_commit_was_not_acknowledged_is_found_in_the_record(station, storage):
    storage.fails = "after"
    station.enter("A")
    station.press("F6")
    assert (station.says, station.typed[0], len(station.attempts("A"))) == (("OK", "A"), "", 1)


def test_a_waiting_unit_keeps_its_operator_and_tags(station, storage):
    storage.fails = "before"
    station.type("OP:Ana\nLot:1\n" + station.keys_for("A") + "OP:Ben\nLot:2\n")
    storage.fails = ""
    station.press("F5")
    assert [(each.operator, each.entry.tags) for each in station.attempts("A")] == [("Ana", {"Lot": "1"})]


def test_after_a_crash_a_sent_unit_is_recorded_once_and_a_half_typed_one_is_back(driver, example_path, usual_engine):
    from tests.operating import Operator

    station = Operator(driver, usual_engine)
    keys = "OP:Ana\n" + station.keys_for("A", Heat="655") + "B\n613.5\n2.4"
    subprocess.run([sys.executable, "-c", CRASH, example_path, keys], check=True, timeout=120)
    driver.open(example_path)
    assert (station.says, len(station.attempts("A"))) == (("INSPECT", "A"), 1)
    assert (station.typed[:4], station.cursor) == (["B", "613.5", "2.4", ""], "Vibration")
    assert "This unit was not finished" in driver.texts()
    station.type("2.41\n4.20\n18.40\n74.0\n0.40\n21.5\n")
    assert [(each.operator, each.readings["Vibration"]) for each in station.attempts("B")] == [("Ana", "2.41")]


def test_a_half_typed_unit_that_turns_out_to_be_recorded_is_not_offered_again(station):
    station.type("A\n612.0\n")
    key = station.driver.window.workspace.page("Station").controller.work.form.key
    station.project.inspect("A", station.usual, key=key)
    station.restart()
    assert (station.says, station.typed[0]) == (("OK", "A"), "")


def test_an_open_question_outlasts_the_window(station):
    station.enter("A", Heat="61.20")
    station.restart()
    assert station.says == ("Check the reading", "A")


def test_a_damaged_journal_is_reported(station):
    station.type("A\n")
    location = station.project.database.location
    station.driver.stop()
    Journal(location, None).path.write_text('{"form": {"ser')
    station.driver.start()
    station.driver.open(location)
    assert "could not be read back" in station.driver.texts()


def test_a_journal_that_cannot_be_written_is_reported(station):
    station.driver.window.workspace.page("Station").controller.journal.path.with_suffix(".new").mkdir()
    station.type("A\n")
    station.driver.qtbot.waitUntil(lambda: "cannot keep half-typed units safe" in station.driver.texts())


def test_a_plan_edit_in_mid_reading_loses_no_key(station):
    station.type("A\n612.0\n2.")
    edit_plan(
        station,
        lambda plan: plan.with_characteristics([plan["Vibration"].renamed("Shake"), Characteristic("Mass", upper=9)]),
    )
    assert "The plan changed" in station.driver.texts()
    station.type("30\n4.20\n18.40\n74.0\n0.40\n21.5\n8\n")
    (recorded,) = station.attempts("A")
    assert (recorded.verdict, recorded.readings["Shake"], recorded.readings["Mass"]) == ("OK", "2.30", "8")
    assert recorded.entry.first_typed == {}


def test_a_reading_is_not_carried_into_another_unit_of_measure(station):
    station.type("A\n612.0\n")
    edit_plan(station, lambda plan: plan.with_characteristics([replace(plan["Heat"], uom="K")]))
    assert station.typed[:2] == ["A", ""]
    station.press("F12")
    assert station.attempts("A")[0].entry.first_typed == {"Heat": "612.0 °C"}


def test_a_unit_submitted_under_an_old_plan_is_asked_for_what_it_lacks(station):
    station.driver.type(station.keys_for("A").removesuffix("\n"))
    station.project.plans.put(Characteristic("Mass", upper=9))
    station.type("\n")
    assert (station.says, station.attempts("A")) == (("The plan changed", "A"), [])
    station.press("F5")
    station.type("8\n")
    assert station.says == ("OK", "A")


def test_a_verdict_from_a_file_leaves_a_half_typed_unit_alone(station):
    station.type("A\n612.0\n2.")
    from_a_file(station, "F1")
    from_a_file(station, "F2", Heat="655")
    station.type("3")
    assert (station.says, station.typed[:3], station.unseen) == (("Measuring", "A"), ["A", "612.0", "2.3"], "F2")


def test_a_verdict_from_a_file_takes_an_idle_panel_but_hides_no_inspect(station):
    station.enter("A")
    from_a_file(station, "F1", Heat="613.5")
    assert station.says == ("OK", "F1")
    assert station.screen.form.fields["Heat"].placeholderText() == "613.5"
    from_a_file(station, "F2", Heat="655")
    from_a_file(station, "F3")
    assert station.says == ("INSPECT", "F2")
    station.look()
    station.type("B")
    assert station.unseen == "F2"


@pytest.mark.parametrize("ending", ["restart", "crash"])
def test_the_red_bar_stays_until_it_is_acknowledged(station, ending):
    station.type("".join(station.keys_for(serial, Heat="655") for serial in "ABC") + station.keys_for("D"))
    assert station.unseen == "A, B, C"
    if ending == "crash":  # only what is on the disk by now survives
        journal = station.driver.window.workspace.page("Station").controller.journal
        station.driver.qtbot.waitUntil(lambda: journal.path.exists() and '"C"}' in journal.path.read_text())
        journal._write = lambda _: None
    station.restart()
    assert station.unseen == "A, B, C"
    station.press("F4")
    station.restart()
    assert station.unseen == "B, C"
    station.press("Shift+F4")
    station.restart()
    assert station.unseen == ""


def test_an_inspect_that_is_on_the_panel_at_a_restart_is_in_the_red_bar_afterwards(station):
    station.enter("A", Heat="655")
    station.restart()
    assert station.unseen == "A"


def test_the_red_bar_outlasts_the_record_that_it_names(station, built_example):
    station.enter("A", Heat="655")
    location = station.project.database.location
    station.driver.stop()
    station.driver.start()
    shutil.copy(built_example, location)
    station.driver.open(location)
    station.press("F4")
    assert station.unseen == "A"
    assert "no longer has the record of A" in station.driver.texts()
