"""The Characteristics page, by real keys and clicks."""

import threading
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from qa_anomaly import Project
from qa_anomaly.core.workbench import survey
from qa_anomaly.gui.pages.characteristics.table import COLUMNS
from qa_anomaly.gui.plots.plot import Plot
from qa_anomaly.gui.tasks import Lane

Key, CTRL, ALT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier


@pytest.fixture
def page(driver, example_path):
    driver.open(example_path)
    return driver.go_to("Characteristics")


@pytest.fixture
def blank(driver, project):
    driver.open(project.database.location)
    return driver.go_to("Characteristics")


def click(driver, view, index, modifier=Qt.KeyboardModifier.NoModifier):
    driver.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, view.visualRect(index).center())


def cell(driver, page, row, field, modifier=Qt.KeyboardModifier.NoModifier):
    click(driver, page.grid, page.table.index(row, COLUMNS.index(field)), modifier)


def press(driver, key, modifier=Qt.KeyboardModifier.NoModifier):
    driver.qtbot.keyClick(QApplication.focusWidget(), key, modifier)


def stored(driver):
    driver.settle()
    return driver.window.session.project.plans.current()


def answer(driver, text):
    driver.click(text)
    driver.window.activateWindow()
    driver.qtbot.waitUntil(driver.window.isActiveWindow)


def open_tab(driver, page, index):
    bar = page.tabs
    driver.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())
    driver.settle()


def test_a_drawing_is_typed_by_keyboard_alone_while_the_project_is_slow(driver, blank):
    slow = threading.Event()
    driver.window.runner.run(Lane.STORAGE, lambda _: slow.wait(20))
    driver.type("Pump\nB\nBore\tmm\t10 +-0.05\nPin\tmm\t9.9 +0.02/-0.01\nLeak\tml/min\t\t\t3\n")
    assert blank.table.plan.names == ("Bore", "Pin", "Leak")
    slow.set()
    plan = stored(driver)
    assert (plan.part, plan.revision, QApplication.activeModalWidget()) == ("Pump", "B", None)
    assert [(each.title, each.tolerance_text) for each in plan.characteristics] == [
        ("Bore (mm)", "9.95 … 10.05"),
        ("Pin (mm)", "9.89 … 9.92"),
        ("Leak (ml/min)", "≤ 3"),
    ]


def test_a_save_that_lands_leaves_what_is_being_typed_alone(driver, blank):
    driver.type("\n\nBore\tm")
    driver.settle()
    driver.type("m\n")
    assert stored(driver)["Bore"].uom == "mm"


def test_edits_on_their_way_are_stored_when_the_window_closes(driver, blank, project):
    driver.type("\n\nBore\tmm\t10 +-1\n")
    driver.stop()
    assert project.plans.current()["Bore"].upper == 11
    driver.start()


def test_pasted_rows_are_one_edit_to_undo_and_redo(driver, blank):
    QApplication.clipboard().setText("Name\tNominal\tTol\nBore\t10\t0.1\n<b>Note</b>\t\t\n")
    driver.click("Paste")
    assert stored(driver)["Bore"].tolerance_text == "9.9 … 10.1"
    assert "Nothing checks <b>Note</b>" in driver.texts()
    press(driver, Key.Key_Z, CTRL)
    assert stored(driver).names == ()
    driver.click("Redo")
    cell(driver, blank, 1, "record_only")
    press(driver, Key.Key_Space)
    assert stored(driver)["<b>Note</b>"].record_only
    assert "Nothing checks" not in driver.texts()


def test_bad_text_stays_in_its_cell_with_the_reason(driver, page):
    cell(driver, page, 0, "lower")
    driver.type("700\n")
    assert QApplication.focusWidget().text() == "700"
    assert "above the upper limit" in driver.texts()
    press(driver, Key.Key_Escape)
    assert stored(driver)["Heat"].lower == 575
    assert "above the upper limit" not in driver.texts()


def test_a_formula_is_checked_at_every_key_and_gets_its_histogram(driver, page):
    cell(driver, page, 7, "name")
    driver.type("Economy\t\t\t\t\t\tpower / fuel fl")
    assert "'fuel fl' in the formula is no characteristic" in driver.texts()
    driver.type("ow")
    assert "It gives 3." in driver.texts()
    driver.type("\n")
    assert stored(driver)["Economy"].formula == "Power / Fuel flow"
    driver.qtbot.waitUntil(lambda: page.distributions.thumbnail(7) is not None)
    assert 3.5 < page.distributions.thumbnail(7).histogram.edges.mean() < 4.5


def test_rows_are_renamed_moved_left_out_and_removed(driver, page):
    cell(driver, page, 0, "name")
    driver.type("Warmth\n")
    press(driver, Key.Key_Up, ALT)
    cell(driver, page, 0, "in_model")
    cell(driver, page, 1, "in_model", Qt.KeyboardModifier.ShiftModifier)
    press(driver, Key.Key_Space)
    plan = stored(driver)
    assert [(each.name, each.in_model) for each in plan.characteristics[:3]] == [
        ("Vibration", False),
        ("Warmth", False),
        ("Oil pressure", True),
    ]
    driver.click("Remove")
    answer(driver, "Make the edit")
    assert stored(driver).names == plan.names[2:]
    driver.click("Undo")
    assert stored(driver).characteristics == plan.characteristics
    assert "suspended" not in driver.texts()


def test_a_click_on_a_box_switches_only_its_row(driver, page):
    box = page.grid.visualRect(page.table.index(2, COLUMNS.index("in_model")))
    place = QPoint(box.left() + 15, box.center().y())
    driver.qtbot.mouseClick(page.grid.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert [each.name for each in stored(driver).characteristics if not each.in_model] == ["Oil pressure"]


def test_an_edit_that_would_suspend_the_model_asks_first(driver, page):
    cell(driver, page, 0, "uom")
    driver.type("K\n")
    assert "suspends model 1" in driver.texts()
    answer(driver, "Cancel")
    assert stored(driver)["Heat"].uom == page.table.text(0, "uom") == "°C"
    cell(driver, page, 0, "uom")
    driver.type("K\n")
    answer(driver, "Make the edit")
    assert "Model 1 is suspended because Heat changed" in driver.texts()


@pytest.mark.parametrize("seen_first", [True, False])
def test_another_engineers_change_of_the_same_characteristic_is_reported(driver, page, example_path, seen_first):
    cell(driver, page, 0, "upper")
    driver.type("660")
    with Project.open(example_path) as other:
        other.planning.edit("Heat", upper="640")
    if seen_first:
        driver.qtbot.waitUntil(lambda: page.table.text(0, "upper") == "640")
    driver.type("\n")
    driver.settle()
    assert "Someone else changed Heat" in driver.dismiss_message()
    assert (stored(driver)["Heat"].upper, page.table.text(0, "upper"), page.editor.history.count()) == (640, "640", 0)


def test_quick_edits_wait_together_for_the_passphrase(driver, page, example_path):
    with Project.open(example_path) as other:
        other.access.set_passphrase("open sesame")
    cell(driver, page, 0, "lower")
    driver.type("580\t640\n")
    driver.settle()
    QApplication.activeModalWidget().findChild(QLineEdit).setFocus()
    driver.qtbot.keyClicks(QApplication.activeModalWidget().findChild(QLineEdit), "open sesame")
    driver.qtbot.keyClick(QApplication.activeModalWidget(), Key.Key_Return)
    assert stored(driver)["Heat"].tolerance_text == "580 … 640"
    assert QApplication.activeModalWidget() is None


def test_a_histogram_opens_its_shape_where_a_transform_is_tried_before_it_is_applied(driver, page):
    click(driver, page.gallery, page.table.index(5, 0))
    driver.settle()
    assert "skewed, with a long tail of high readings" in driver.texts()
    press(driver, Key.Key_T, ALT)
    driver.type("log(x - 0.3")
    assert "is no transform" in driver.texts()
    driver.type(")")
    driver.settle()
    assert "The transform is undefined for" in driver.texts()
    suggestion = driver.window.session.project.planning.survey().study("Exhaust CO").suggestion
    driver.click(f"Suggested: {suggestion}")
    assert f"After {suggestion}" in driver.texts()
    assert stored(driver)["Exhaust CO"].transform == ""
    driver.click("Apply")
    assert stored(driver)["Exhaust CO"].transform == suggestion


def test_auto_in_the_grid_becomes_the_suggestion(driver, page):
    cell(driver, page, 5, "transform")
    driver.type("auto\n")
    assert stored(driver)["Exhaust CO"].transform not in ("", "auto")


def test_min_max_brings_the_characteristics_of_one_uom_along(driver, project):
    project.planning.paste("a\tmm\t\t0\nb\tmm\t\t0\nc\tmm\t\t0\nd\tg\t\t0\n")
    for serial in range(10):
        project.inspect(str(serial), {"a": 3 + serial / 7, "b": 1, "c": 9, "d": 1})
    driver.open(project.database.location)
    page = driver.go_to("Characteristics")
    open_tab(driver, page, 1)
    driver.click("log")
    press(driver, Key.Key_X, ALT)
    driver.qtbot.waitUntil(lambda: "After log, min-max" in driver.texts())
    driver.click("Apply")
    assert [each.transform for each in stored(driver).characteristics] == ["log, min-max"] * 3 + [""]


def test_a_cell_of_the_correlations_opens_that_pairs_contours(driver, page):
    open_tab(driver, page, 2)
    cells = page.correlations.cells
    with driver.qtbot.waitSignal(driver.window.session.page_wanted) as wanted:
        click(driver, cells, cells.model().index(3, 0))
    assert wanted.args == ["Model", ("Heat", "Fuel flow")]
    assert driver.window.workspace.title == "Model"


def test_slow_correlations_can_be_cancelled_and_come_at_the_next_visit(driver, page, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(survey, "_without_outliers", lambda readings: (time.sleep(0.5), readings)[1])
        driver.qtbot.mouseClick(page.tabs, Qt.MouseButton.LeftButton, pos=page.tabs.tabRect(2).center())
        driver.qtbot.waitUntil(driver.window.status.cancel.isVisible)
        driver.click("Cancel")
    matrix = page.correlations.cells.model()
    assert matrix.rowCount() == 0
    open_tab(driver, page, 0)
    open_tab(driver, page, 2)
    assert matrix.rowCount() == len(page.session.state.plan.names)


def test_of_500_characteristics_only_those_in_sight_are_worked_out(driver, project):
    names = [f"C{number}" for number in range(500)]
    project.planning.paste("\n".join(names))
    project.inspect("1", dict.fromkeys(names, 1))
    driver.open(project.database.location)
    page = driver.go_to("Characteristics")
    driver.qtbot.waitUntil(lambda: page.distributions.thumbnail(0) is not None)
    driver.settle()
    assert page.distributions.thumbnail(499) is None
    assert page.findChildren(Plot) == []


def test_tab_leaves_the_grid_after_its_last_row(driver, page):
    cell(driver, page, 7, "name")
    press(driver, Key.Key_Tab)
    assert page.gallery.hasFocus()
