"""Station mode, and the passphrase in the window."""

import getpass

import pytest
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QApplication

from qa_anomaly.errors import PassphraseError
from qa_anomaly.gui.flows import station_mode
from qa_anomaly.gui.pages.characteristics.table import COLUMNS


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


def concede_and_edit(station):
    """Record a concession and edit a tolerance, by keys."""
    driver = station.driver
    station.press("Ctrl+H")
    table = driver.window.workspace.page("Units").table
    table.setFocus()
    table.selectRow(0)
    station.press("Ctrl+D")
    driver.click("Defective")
    driver.click("Concession")
    QApplication.activeModalWidget().note.setFocus()
    answer(station, "Agreed with the customer")
    page = driver.go_to("Characteristics")
    page.grid.setFocus()
    page.grid.setCurrentIndex(page.table.index(0, COLUMNS.index("upper")))
    station.type("660\n")


def signers(station):
    return {(each.action, each.author) for each in station.project.audit.changes(limit=2)}


def test_decisions_carry_the_name_of_the_engineer_who_unlocked_and_units_that_of_the_operator(locked):
    locked.type("OP:Ana\n")
    locked.press("F11")
    answer(locked, "sesame\tEva Lind")
    concede_and_edit(locked)
    assert signers(locked) == {("disposition", "Eva Lind"), ("plan", "Eva Lind")}
    assert "Engineer: Eva Lind" in locked.driver.texts()
    locked.driver.window.session.store(lambda project: project.approve(project.fit()[0]))
    locked.driver.settle()
    assert locked.project.audit.changes(limit=1)[0].author == "Eva Lind"
    locked.driver.go_to("Station")
    locked.enter("A")
    assert (locked.attempts("A")[0].operator, locked.project.context.engineer) == ("Ana", "")


@pytest.mark.parametrize("engineer", ["", "Eva Lind"])
def test_without_a_passphrase_a_decision_still_never_carries_the_operators_name(station, engineer):
    station.type("OP:Ana\n")
    if engineer:
        station.driver.window.commands["sign_in"].trigger()
        station.driver.settle()
        answer(station, engineer)
    concede_and_edit(station)
    assert {author for _, author in signers(station)} == {engineer or getpass.getuser()}
