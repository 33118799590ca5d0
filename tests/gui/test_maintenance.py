"""Verify, copies, backups, the lock, a server and unexpected errors, in the window."""

import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication

from qa_anomaly import Project
from qa_anomaly.gui.preferences import recent_projects
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.unexpected import UnexpectedErrors
from qa_anomaly.project import backups
from qa_anomaly.project.home import data_folder, log_path
from tests.faults import leave_lock
from tests.servers import tamper


def run(driver, command):
    driver.window.commands[command].trigger()
    driver.settle()


def enter(driver, serial, readings):
    driver.type("\n".join([serial, *readings.values(), ""]))
    driver.settle()


def dialog(driver):
    driver.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    QApplication.activeModalWidget().activateWindow()
    driver.qtbot.waitUntil(QApplication.activeModalWidget().isActiveWindow)
    return QApplication.activeModalWidget()


def test_verify_says_intact_or_lists_the_damage(driver, example_path):
    driver.open(example_path)
    run(driver, "verify")
    assert "intact" in driver.texts() and QApplication.activeModalWidget() is None  # the Station keeps the keys
    driver.click("OK")
    driver.go_to("Units")
    example_path.write_bytes(example_path.read_bytes().replace(b'"626.4"', b'"616.4"'))
    run(driver, "verify")
    driver.click("Copy details")
    assert "E-102002" in QApplication.clipboard().text()


def test_a_verdict_does_not_wait_for_verify_which_can_be_cancelled(driver, example_path, usual_engine, monkeypatch):
    def endless(_, progress):
        while True:
            progress(0.5, "Checking the records")

    monkeypatch.setattr(Project, "verify", endless)
    driver.open(example_path)
    driver.window.commands["verify"].trigger()
    with driver.qtbot.waitSignal(driver.window.session.inspected, timeout=20_000):
        driver.type("\n".join(["A", *usual_engine.values(), ""]))
    driver.qtbot.waitUntil(lambda: "Checking the records" in driver.texts())
    driver.click("Cancel")
    assert QApplication.activeModalWidget() is None


def test_save_a_copy_verifies_it_and_overwrites_nothing(driver, example_path, tmp_path):
    driver.open(example_path)
    driver.go_to("Units")
    driver.chosen_files = [tmp_path / "copy.qaproj", example_path]
    run(driver, "save_copy")
    assert "copy.qaproj has been verified" in driver.dismiss_message()
    run(driver, "save_copy")
    assert "never overwritten" in driver.dismiss_message()


def test_an_automatic_backup_is_restored_from_the_welcome_page(driver, example_path, tmp_path):
    driver.click("Restore a backup…")
    assert "no backups yet" in driver.dismiss_message()
    driver.open(example_path)
    assert driver.window.maintenance.backup_timer.isActive()
    driver.window.maintenance.backup_timer.start(0)
    driver.qtbot.waitUntil(lambda: bool(backups.every_backup()))
    run(driver, "close")
    example_path.write_bytes(damaged := example_path.read_bytes()[:100_000])
    driver.click("engines.qaproj")
    assert "damaged" in driver.dismiss_message()
    driver.chosen_files = [tmp_path / "restored.qaproj"]
    driver.click("Restore a backup…")
    driver.click("Restore to a new file…")
    assert (driver.window.session.project.database.name, driver.window.session.state.inspection_count) == (
        "restored",
        2,
    )
    assert example_path.read_bytes() == damaged


def test_a_backup_that_fails_is_shown_without_a_dialog(driver, example_path):
    (data_folder() / "backups").touch()
    driver.open(example_path)
    driver.window.maintenance.backup_timer.start(0)
    driver.qtbot.waitUntil(lambda: "automatic backup failed" in driver.texts())
    assert QApplication.activeModalWidget() is None


def test_a_second_computer_is_told_who_has_the_file_and_can_clear_the_lock(driver, example_path):
    leave_lock("LINE-1", example_path)
    driver.open(example_path)
    assert "on LINE-1" in driver.texts() and "PostgreSQL" in driver.texts()
    driver.click("Clear the lock…")
    driver.click("Clear the lock")
    assert "LINE-1" not in driver.texts() and not driver.window.session.state.read_only


def test_connect_asks_again_for_a_wrong_password_and_keeps_it_only_in_the_keyring(
    driver, cluster, example_url, own_keyring
):
    name = example_url.rpartition("/")[2]
    with Project.open(example_url) as owner:
        owner.roles.give(f"{name}@line", "station", "s3:cr/et@")
    driver.click("Connect to server…")
    dialog(driver)
    driver.type(f"127.0.0.1:{cluster.port}\t{name}\t{name}@line\twrong\n")
    driver.settle()
    assert "refused" in driver.texts()
    dialog(driver).password.selectAll()
    driver.type("s3:cr/et@\t \n")
    driver.settle()
    assert "Model 1 in force" in driver.texts()
    assert recent_projects() == [cluster.url(name, f"{name}%40line")]
    run(driver, "close")
    driver.click(name)
    assert "Model 1 in force" in driver.texts()
    run(driver, "close")
    assert not [each for each in data_folder().rglob("*") if each.is_file() and b"s3" in each.read_bytes()]
    own_keyring.clear()
    driver.click(name)
    assert "needs a password" in driver.texts() and dialog(driver).password.hasFocus()


def test_a_file_is_copied_to_a_server(driver, example_path, server_url):
    driver.open(example_path)
    run(driver, "copy_to_server")
    dialog(driver)
    driver.type(f"{server_url}\n")
    driver.settle()
    assert "verified" in driver.texts()
    assert Project.exists(server_url)


def test_what_others_do_reaches_the_window_within_two_seconds(driver, example_location, usual_engine):
    driver.open(example_location)
    session = driver.window.session
    with Project.open(example_location) as office:
        office.approve(office.fit()[0])
        driver.qtbot.waitUntil(lambda: "Model 2 in force" in driver.texts(), timeout=2000)
        office.plans.put(replace(office.plans.current()["Heat"], upper=655))
        driver.qtbot.waitUntil(lambda: "655" in driver.texts(), timeout=2000)
        driver.go_to("Units")
        office.inspect("A", usual_engine)
        driver.qtbot.waitUntil(lambda: len(session.units) == 2003, timeout=2000)
        office.holds.dispose(["E-102002"], "good", "release")
        driver.qtbot.waitUntil(lambda: not session.units.facts["held"].any(), timeout=2000)


def test_a_lost_server_gives_no_verdict_keeps_the_readings_and_comes_back(driver, cluster, example_url, usual_engine):
    driver.open(example_url)
    verdicts = []
    driver.window.session.inspected.connect(verdicts.append)
    with cluster.stopped():
        driver.qtbot.waitUntil(driver.window.notice.isVisible)
        enter(driver, "A", usual_engine)
        assert not verdicts and "does not answer" in driver.texts()
        assert QApplication.activeModalWidget() is None
    driver.qtbot.waitUntil(driver.window.notice.isHidden)
    driver.qtbot.waitUntil(lambda: bool(verdicts))
    assert [(each.id, dict(each.readings)) for each in verdicts] == [(3, usual_engine)]


def test_a_launch_into_station_mode_offers_nothing_else_and_takes_keys_at_once(driver, example_path, usual_engine):
    window = driver.window
    window.start_with(str(example_path), lambda _: window.commands["station_mode"].trigger())
    assert not window.menuBar().isEnabled()
    driver.settle()
    assert window.isFullScreen() and not window.commands["open"].isEnabled()
    enter(driver, "A", usual_engine)
    assert window.session.state.inspection_count == 3


def test_a_station_that_starts_before_its_server_waits_for_it(driver, cluster, example_url, monkeypatch):
    monkeypatch.setattr("qa_anomaly.gui.shell._RETRY_MS", 50)
    opened = []
    with cluster.stopped():
        driver.window.start_with(example_url, opened.append)
        assert "Recent projects" not in driver.texts()
        driver.qtbot.waitUntil(lambda: "as soon as it answers" in driver.texts())
    driver.qtbot.waitUntil(lambda: bool(opened), timeout=20_000)
    assert driver.window.notice.isHidden()


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_logged_and_shown_once_and_the_window_lives_on(
    driver, example_path, usual_engine, monkeypatch
):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    UnexpectedErrors(driver.window)
    driver.open(example_path)
    driver.window.runner.run(Lane.QUICK, lambda _: 1 / 0, name="a")
    driver.window.add_command("broken", "Help", "Broken", lambda: {}["<b>x</b>"]).trigger()
    driver.settle()
    driver.click("Copy details")
    assert "KeyError: '<b>x</b>'" in QApplication.clipboard().text()
    assert "ZeroDivisionError" in log_path().read_text("utf-8")
    driver.click("Close")
    assert QApplication.activeModalWidget() is None
    driver.window.activateWindow()
    driver.qtbot.waitUntil(driver.window.isActiveWindow)
    enter(driver, "A", usual_engine)
    assert driver.window.session.state.inspection_count == 3


def test_a_project_that_has_gone_back_says_so_until_an_engineer_accepts_it(driver, example_path, usual_engine):
    older = example_path.read_bytes()
    with Project.open(example_path) as project:
        project.inspect("A", usual_engine | {"Heat": "700"})
    example_path.write_bytes(older)
    driver.open(example_path)
    driver.go_to("Station")
    assert "gone back in time" in driver.window.notice.text.text() and "Cannot record here" in driver.texts()
    driver.click("Accept the records…")
    QApplication.activeModalWidget().reason.setFocus()
    driver.qtbot.keyClicks(QApplication.activeModalWidget().reason, "A is in the red bin")
    driver.click("Accept the records")
    assert not driver.window.notice.isVisible() and "Cannot record here" not in driver.texts()


def test_damage_that_a_backup_found_is_shown_until_it_is_accepted(driver, example_path):
    with Project.open(example_path) as project:
        tamper(project, "inspections", "UPDATE inspections SET operator = 'Anna' WHERE id = 1")
    driver.open(example_path)
    for _ in range(2):  # the second time, no backup is due
        driver.window.maintenance.backup_timer.timeout.emit()
        driver.settle()
        assert "found damaged records" in driver.window.notice.text.text()
    driver.window.session.project.continuity.accept("E-102001 was measured again")
    driver.window.maintenance.backup_timer.timeout.emit()
    driver.settle()
    assert not driver.window.notice.isVisible()
