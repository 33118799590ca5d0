"""Station mode, and the passphrase in the window."""

import pytest
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QApplication

from qa_anomaly.errors import PassphraseError
from qa_anomaly.gui.flows import station_mode


@pytest.fixture(autouse=True)
def quick_hash(monkeypatch):
    monkeypatch.setattr("qa_anomaly.project.access._COST", 2**4)


@pytest.fixture
def locked(station):
    station.project.access.set_passphrase("sesame")
    station.press("F11")
    return station


def answer(station, text):
    dialog = QApplication.activeModalWidget()
    dialog.activateWindow()
    station.driver.qtbot.waitUntil(dialog.isActiveWindow)
    station.driver.type(text)
    station.press("Return")


def is_confined(station):
    window = station.driver.window
    return window.isVisible() and window.isFullScreen() and not window.workspace.rail.isVisible()


def is_unlocked(station):
    try:
        station.project.access.check("This")
    except PassphraseError:
        return False
    return True


def test_without_a_passphrase_the_same_key_enters_and_leaves(station):
    station.press("F11")
    assert is_confined(station)
    station.enter("A")
    assert station.says == ("OK", "A")
    station.press("F11")
    assert not is_confined(station)
    assert station.driver.window.commands["open"].isEnabled()


def test_leaving_needs_the_passphrase_even_for_whoever_just_set_it(locked):
    locked.press("F11")
    answer(locked, "E-100001")
    assert "not the engineer's passphrase" in locked.driver.texts()
    locked.press("Esc")
    assert is_confined(locked)
    assert QApplication.activeModalWidget() is None
    locked.press("F11")
    answer(locked, "sesame")
    assert not is_confined(locked)


def test_no_shortcut_request_or_drop_leads_out(locked):
    window = locked.driver.window
    session = window.session
    keys = [key for each in window.findChildren(QAction) for key in each.shortcuts()]
    keys += [each.key() for each in window.findChildren(QShortcut) if not locked.screen.isAncestorOf(each.parent())]
    for key in {each.toString() for each in keys} - {"F11"} | {"Ctrl+2", "Ctrl+4", "Alt+F", "F10"}:
        locked.press(key)
    session.page_wanted.emit("Units", None)
    for name in window.commands.keys() - {"station_mode"}:
        session.action_wanted.emit(name)
    locked.driver.settle()
    assert (window.session, window.workspace.title, window.acceptDrops()) == (session, "Station", False)
    assert QApplication.activeModalWidget() is QApplication.activePopupWidget() is None
    window.showNormal()
    locked.driver.qtbot.waitUntil(lambda: is_confined(locked))


def test_closing_the_window_needs_the_passphrase(locked):
    for _ in range(2):
        locked.driver.window.close()
    locked.driver.settle()
    assert is_confined(locked)
    answer_without_waiting = QApplication.activeModalWidget()
    answer_without_waiting.focusWidget().setText("sesame")
    answer_without_waiting.accept()
    locked.driver.qtbot.waitUntil(lambda: not locked.driver.window.isVisible())


@pytest.mark.parametrize("ending", ["back at the Station", "a unit", "a badge", "time"])
def test_an_unlock_ends_with_the_engineers_visit(locked, ending, monkeypatch):
    locked.press("F11")
    answer(locked, "sesame")
    (flow,) = locked.driver.window.findChildren(station_mode.StationMode)
    flow._timer.timeout.emit()
    assert is_unlocked(locked)
    if ending == "back at the Station":
        locked.driver.go_to("Units")
        assert is_unlocked(locked)
        locked.driver.go_to("Station")
    elif ending == "time":
        monkeypatch.setattr(station_mode, "_RELOCK_AFTER", 0)
        flow._timer.timeout.emit()
    else:
        locked.type(locked.keys_for("A") if ending == "a unit" else "OP:Ana\n")
    assert not is_unlocked(locked)


def test_the_passphrase_is_set_changed_and_removed_in_the_window(station):
    def open_dialog():
        station.driver.window.commands["passphrase"].trigger()
        station.driver.settle()

    open_dialog()
    answer(station, "one\tother")
    assert "The two differ" in station.driver.texts()
    answer(station, "one\tone")
    assert not is_unlocked(station)
    open_dialog()
    answer(station, "two\ttwo")
    answer(station, "one")
    open_dialog()
    station.driver.click("Remove the passphrase")
    answer(station, "one")
    assert station.project.access.is_protected()
    answer(station, "two")
    assert not station.project.access.is_protected()
