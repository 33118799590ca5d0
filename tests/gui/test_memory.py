"""A long history takes hundreds of megabytes, so the window must keep no units that it is done with."""

import gc
import weakref

from PySide6.QtWidgets import QApplication

from qa_anomaly import Characteristic
from tests.gui.model_page import cells, show_tab


def visit_everything(driver):
    for title in ("Units", "Characteristics", "Trends", "Model"):
        tabs = driver.go_to(title).tabs
        for place in (*range(tabs.count()), 0):
            tabs.setCurrentIndex(place)
            driver.settle()
    return weakref.ref(driver.window.session.units.values.base)


def test_a_closed_project_leaves_no_readings_behind(driver, example_path, project):
    driver.open(example_path)
    readings = visit_everything(driver)
    driver.open(project.database.location)
    gc.collect()
    assert readings() is None


def test_pages_that_were_built_but_never_visited_leave_no_readings_behind(driver, example_path, project):
    driver.open(example_path)
    driver.go_to("Characteristics")
    for title in ("Units", "Trends", "Model"):
        driver.window.workspace.page(title)
    readings = weakref.ref(driver.window.session.units.values.base)
    driver.open(project.database.location)
    gc.collect()
    assert readings() is None


def test_hidden_pages_release_replaced_readings_and_show_the_new_ones(driver, example_path):
    driver.open(example_path)
    readings = visit_everything(driver)
    table = driver.go_to("Units").table
    table.select_ids(driver.window.session.units.ids[[7]])
    driver.go_to("Characteristics").editor.edit(
        lambda plan: plan.with_characteristics([Characteristic("Double", formula="2 * Heat")])
    )
    driver.settle()
    assert readings() is None
    driver.go_to("Units")
    assert (table.selected_rows().tolist(), table.cells.contents.units.plan.names[-1]) == ([7], "Double")
    assert driver.go_to("Trends").stack.plots[0].accessibleName().startswith("Anomaly score")
    model = driver.go_to("Model")
    assert model.contours.map.cloud.units is driver.window.session.units
    assert len(cells(show_tab(driver, model, "Rehearsal").groups)) == 7


def test_the_pages_of_a_closed_project_begin_no_more_work(driver, example_path):
    driver.open(example_path)
    distributions, threads = driver.go_to("Characteristics").distributions, driver.window.runner
    distributions._thumbnails.clear()
    distributions.thumbnail(0)  # asks for it in a moment
    driver.window.set_session(None)
    QApplication.processEvents()
    assert not threads.is_working("histograms")
