"""A pass/fail check and a natural boundary, from the Characteristics page to the Station."""

from PySide6.QtCore import Qt

from qa_anomaly.gui.pages.characteristics.grid import PlanGrid
from qa_anomaly.gui.pages.characteristics.table import COLUMNS
from tests.operating import Operator


def test_the_station_judges_a_plan_with_an_attribute_and_a_boundary(driver, example_path, usual_engine):
    driver.open(example_path)
    grid = driver.go_to("Characteristics").findChild(PlanGrid)
    count, vibration = len(grid.table.plan.names), grid.table.plan.column("Vibration")
    grid.setFocus()
    grid.setCurrentIndex(grid.table.index(vibration, COLUMNS.index("boundary")))
    assert "If Vibration cannot be below 0" in driver.texts()
    driver.type("lower\n")
    grid.setCurrentIndex(grid.table.index(count, 0))
    driver.type("Leak\n")
    driver.settle()
    grid.setCurrentIndex(grid.table.index(count, COLUMNS.index("attribute")))
    driver.qtbot.keyClick(grid, Qt.Key.Key_Space)
    driver.click("Make the edit")
    driver.window.activateWindow()
    driver.settle()
    project = driver.window.session.project
    assert (project.plans.current()["Vibration"].capability_limits[0], grid.table.text(count, "checks")) == (
        float("-inf"),
        "OK / NOK",
    )
    driver.go_to("Station")
    station = Operator(driver, usual_engine | {"Leak": "ok"})
    station.enter("A1")
    station.enter("A2", Leak="NOK")
    assert [each.verdict for each in project.inspections.latest(2)] == ["INSPECT", "OK"]
    assert "Leak failed its check: NOK." in driver.texts()
