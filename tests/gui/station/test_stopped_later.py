"""An OK must not stay on the screen, or come back to it, once its unit has been stopped."""

import pytest
from PySide6.QtWidgets import QApplication

from qa_anomaly import Project
from qa_anomaly.errors import StorageError
from tests.operating import Operator

each_way_to_stop = pytest.mark.parametrize(
    "stop",
    [
        lambda project, usual: project.inspect("A", usual | {"Heat": "655"}),
        lambda project, _: project.holds.dispose(["A"], "defective", "scrap"),
        lambda project, _: project.workbench.mark(["A"], "defective"),
        lambda project, _: project.holds.place(["A"], "Recall"),
    ],
    ids=["held", "scrapped", "labelled defective", "held by an engineer"],
)


def wait_for_list(station, *expected):
    def check():
        recent = station.screen.recent
        items = map(recent.topLevelItem, range(recent.topLevelItemCount()))
        assert [(each.text(0), each.text(1)) for each in items][: len(expected)] == list(expected)

    station.driver.qtbot.waitUntil(check)


def test_an_earlier_ok_is_not_shown_again_once_a_later_attempt_holds_the_unit(station):
    station.enter("A")
    station.enter("a", Heat="655")
    station.press("F6")
    assert station.says == ("INSPECT", "a")
    station.press("Ctrl+Down")
    assert station.says == ("KEEP BACK", "A")
    wait_for_list(station, ("a", "✕ INSPECT"), ("A", "OK (superseded)"))


@each_way_to_stop
def test_an_ok_is_not_shown_again_for_a_unit_that_was_stopped_elsewhere(station, stop):
    station.enter("A")
    station.enter("B")
    stop(station.project, station.usual)
    station.press("Ctrl+Down")
    assert station.says == ("KEEP BACK", "A")
    station.press("Ctrl+Up")
    assert station.says == ("OK", "B")


@each_way_to_stop
def test_an_ok_on_the_panel_gives_way_by_itself_with_a_beep(station, stop, monkeypatch):
    beeps = []
    monkeypatch.setattr(QApplication, "beep", lambda: beeps.append(station.says))
    station.enter("B")
    station.enter("A")
    verdicts = station.screen._controller.verdicts
    station.driver.qtbot.waitUntil(lambda: verdicts.stopped.inspection_count == verdicts.current.id)
    assert station.says == ("OK", "A")
    stop(station.project, station.usual)
    station.driver.qtbot.waitUntil(lambda: beeps == [("KEEP BACK", "A")])
    wait_for_list(station, ("A", "OK (superseded)"), ("B", "✓ OK"))


@each_way_to_stop
def test_an_ok_gives_way_to_a_stop_from_another_station_of_a_server(driver, example_url, usual_engine, stop):
    driver.open(example_url)
    station = Operator(driver, usual_engine)
    station.enter("A")
    assert station.says == ("OK", "A")
    with Project.open(example_url) as elsewhere:
        stop(elsewhere, usual_engine)
    driver.qtbot.waitUntil(lambda: station.says == ("KEEP BACK", "A"))


@each_way_to_stop
def test_an_ok_that_is_announced_late_gives_way_too(station, stop):
    """A watched folder announces a file's verdicts when all of it is stored."""
    session, verdicts = station.driver.window.session, station.screen._controller.verdicts
    passed = station.project.inspect("A", station.usual)
    stop(station.project, station.usual)
    state = station.project.state()
    counts = state.inspection_count, state.change_count
    station.driver.qtbot.waitUntil(lambda: (verdicts.stopped.inspection_count, verdicts.stopped.change_count) == counts)
    session.inspected.emit(passed)
    station.driver.qtbot.waitUntil(lambda: station.says == ("KEEP BACK", "A"))


def test_a_failed_check_for_stopped_units_is_repeated(station, monkeypatch):
    station.enter("A")
    verdicts = station.screen._controller.verdicts
    station.driver.qtbot.waitUntil(lambda: verdicts.stopped.inspection_count == verdicts.current.id)

    def fail_once(*_):
        monkeypatch.setattr(type(station.project.holds), "statuses", statuses)
        raise StorageError("The file is busy.")

    statuses = type(station.project.holds).statuses
    monkeypatch.setattr(type(station.project.holds), "statuses", fail_once)
    station.project.holds.dispose(["A"], "defective", "scrap")
    station.driver.qtbot.waitUntil(lambda: station.says == ("KEEP BACK", "A"))


def test_a_unit_that_was_scrapped_meanwhile_is_not_listed_as_ok_after_a_restart(station):
    station.enter("A")
    station.enter("B")
    station.project.holds.dispose(["A"], "defective", "scrap")
    station.restart()
    wait_for_list(station, ("B", "✓ OK"), ("A", "OK (superseded)"))


def test_an_earlier_ok_stands_again_once_the_unit_is_released(station):
    station.enter("A")
    station.enter("A", Heat="630")
    station.press("F6")
    station.press("Ctrl+Down")
    assert station.says == ("KEEP BACK", "A")
    station.project.holds.dispose(["A"], "good", "release")
    wait_for_list(station, ("A", "✕ INSPECT"), ("A", "✓ OK"))
    assert station.says == ("OK", "A")


def test_an_ok_stays_after_a_concession(station):
    station.enter("A")
    station.project.holds.dispose(["A"], "defective", "concession", "A scratch")
    verdicts, changes = station.screen._controller.verdicts, station.project.state().change_count
    station.driver.qtbot.waitUntil(lambda: verdicts.stopped.change_count == changes)
    assert station.says == ("OK", "A")
