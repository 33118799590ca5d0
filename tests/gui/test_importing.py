"""The import dialog, dropping, pasting and withdrawing, in the real window."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPushButton

MESSY = "Title\nSerial;Date;Oven;Bore [mm]\n001;03/04/2026;3;10,02\n002;03/04/2026;5;OVER\n003;03/04/2026;4;-200\n"


@pytest.fixture
def messy(tmp_path):
    (tmp_path / "messy.csv").write_text(MESSY)
    return tmp_path / "messy.csv"


def dialog():
    return QApplication.activeModalWidget()


def named(kind, name):
    return next(each for each in dialog().findChildren(kind) if name in each.accessibleName() and each.isVisible())


def can_import():
    return next(each for each in dialog().findChildren(QPushButton) if each.text() == "&Import").isEnabled()


def press(driver, widget, keys):
    driver.qtbot.keyClicks(widget, keys)
    driver.settle()


def drop(driver, *paths):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = (Qt.DropAction.CopyAction, content, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(driver.window, entering := QDragEnterEvent(QPointF(9, 9), *how))
    if entering.isAccepted():
        QApplication.sendEvent(driver.window, QDropEvent(QPointF(9, 9), *how))
    driver.settle()


def test_a_dropped_file_is_previewed_settled_and_imported_and_the_choices_last(driver, messy, tmp_path):
    drop(driver, messy)
    assert "day or the month first" in driver.texts()
    assert not can_import()
    problem = dialog().problems.topLevelItem(0)
    assert [problem.text(place) for place in range(3)] == ["4", "Bore [mm]", "OVER"]
    press(driver, named(QComboBox, "Which is it?"), "M")
    press(driver, named(QComboBox, "Role of Oven"), "Ta")
    press(driver, named(QLineEdit, "Missing is"), "-200")
    driver.qtbot.keyClick(named(QLineEdit, "Missing is"), Qt.Key.Key_Return)
    driver.settle()
    cells = dialog().preview.units.model()
    assert [cells.index(2, place).data() for place in range(4)] == ["003", "2026-03-04 00:00:00", "4", "missing"]
    driver.chosen_files = [tmp_path / "new.qaproj"]
    driver.click("Import")
    units = driver.window.session.project.units()
    assert (units.plan.names, units.tag("Oven").to_list()) == (("Bore",), ["3", "5", "4"])
    messy.write_text(MESSY.replace("00", "10"))
    drop(driver, messy)
    assert can_import()
    assert named(QComboBox, "Role of Oven").currentText() == "Tag"
    driver.click("Reset")
    assert "New in the plan: Oven" in driver.texts()
    driver.click("Cancel")
    assert len(driver.window.session.project.units()) == 3


def test_a_file_without_measurements_gets_one_message(driver, tmp_path):
    (tmp_path / "letter.txt").write_text("Dear Ann,\nthe parts came late.\n")
    driver.chosen_files = [tmp_path / "letter.txt"]
    driver.click("New from a file")
    assert "letter.txt has no measurements" in driver.dismiss_message()
    assert driver.window.session is None


def test_a_pasted_table_that_contradicts_the_plan_waits_until_that_is_settled(driver, example_path):
    driver.open(example_path)
    QApplication.clipboard().setText("Serial\tHeat\nUSL\t700\nE-1\t612,5\n")
    driver.window.commands["paste"].trigger()
    driver.settle()
    assert "575 … 650 in the plan but ≤ 700" in driver.texts()
    assert not can_import()
    driver.click("Leave out its tolerances")
    driver.click("Import")
    assert [each.units for each in driver.window.session.project.history.imports()] == [2000, 1]


def test_a_dropped_project_opens_and_an_import_is_withdrawn(driver, example_path):
    drop(driver, example_path)
    driver.window.commands["imports"].trigger()
    driver.settle()
    rows = dialog().list
    driver.qtbot.mouseClick(
        rows.viewport(), Qt.MouseButton.LeftButton, pos=rows.visualItemRect(rows.topLevelItem(0)).center()
    )
    press(driver, dialog().reason, "Old gauge")
    driver.click("Withdraw")
    assert "suspends model 1" in driver.texts()
    driver.click("Suspend the model")
    assert len(driver.window.session.project.units()) == 2


def test_nothing_can_be_dropped_in_station_mode(driver, example_path, messy):
    driver.open(example_path)
    driver.window.commands["station_mode"].trigger()
    drop(driver, messy)
    assert dialog() is None
