"""The watched folder in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from qa_anomaly.errors import InputError
from qa_anomaly.gui.flows.watching import WatchFlow
from qa_anomaly.project.watching import Problem


@pytest.fixture
def drop(driver, example_path, usual_engine, tmp_path):
    """Starts watching a folder, and gives the function that drops a unit there."""
    (folder := tmp_path / "drop").mkdir()
    driver.open(example_path)
    driver.window.commands["watch"].trigger()
    dialog = QApplication.activeModalWidget()
    driver.qtbot.keyClicks(dialog.folder, str(folder))
    driver.qtbot.keyClicks(dialog.ignored, "Spare")
    dialog.patience.setValue(1)
    driver.qtbot.waitUntil(lambda: "Files there now: 0." in driver.texts())
    driver.click("Watch")
    driver.window.activateWindow()

    def write(serial, **changed):
        readings = usual_engine | changed
        (folder / f"{serial}.csv").write_text(f"Serial,{','.join(readings)}\n{serial},{','.join(readings.values())}\n")

    return write


def shows(driver, text):
    driver.qtbot.waitUntil(lambda: text in driver.texts(), timeout=20_000)


def test_units_are_judged_on_any_page_and_after_a_restart(driver, drop, example_path):
    driver.go_to("Units")
    emitted = []
    driver.window.session.inspected.connect(emitted.append)
    drop("W1", Spare="1.5")
    shows(driver, "2,003 units")
    assert [(each.serial, each.verdict) for each in emitted] == [("W1", "OK")]
    driver.stop()
    drop("W2")
    driver.start()
    driver.open(example_path)
    shows(driver, "Units judged: 1")
    assert driver.window.session.state.inspection_count == 4
    driver.window.commands["watch"].trigger()
    driver.click("Stop watching")
    assert "Watching" not in driver.texts()


def test_in_station_mode_an_unreadable_file_and_a_lost_one_stay_in_sight(driver, drop):
    driver.window.commands["station_mode"].trigger()
    drop("W1", Heat="700")
    drop("W3", Unknown="2.5")
    for text in ("INSPECT", "Units judged: 1", "W3.csv has readings of Unknown"):
        shows(driver, text)
    assert QApplication.activeModalWidget() is None
    driver.window.findChild(WatchFlow).watch.lost.append(Problem("gone.csv", InputError("gone.csv: It was removed.")))
    shows(driver, "gone.csv")
    assert not isinstance(QApplication.focusWidget(), QPushButton)
    driver.qtbot.keyClick(driver.window, Qt.Key.Key_G, Qt.KeyboardModifier.ControlModifier)
    driver.qtbot.waitUntil(lambda: "gone.csv" not in driver.texts())
    assert "W3.csv" in driver.texts()
