"""An engineer and an operator take a four-cavity part through a change of material lot, in the window."""

from tests.gui.model_page import cells, choose, click_row, retype, show_tab
from tests.moulding import entries, import_history
from tests.operating import Operator

HEAVY = (0, 0, 10)


def measure(station, units):
    verdicts = []
    for each in units:
        station.type("\n".join([each.serial, each.tags["Cavity"], *each.readings.values(), ""]))
        if station.says[0] == "Check the reading":  # 50.51 could be a mistyped 50.15
            station.press("F6")
        verdicts.append(station.says[0])
    return verdicts


def test_a_four_cavity_part_and_a_change_of_material_lot(driver, project, tmp_path):
    import_history(project, tmp_path)
    driver.open(project.database.location)
    model = driver.go_to("Model")
    driver.click("Fit")
    assert model.groups.text() == "By Cavity"
    assert "of the 320 later good units" in model.figures.backtest.text()
    choose(driver, model.contours.group, "Cavity 3")
    assert len(model.contours.map.cloud.good) == 200
    driver.click("Approve")

    driver.go_to("Station")
    station = Operator(driver, {})
    assert measure(station, entries("A", 8, seed=1)) == ["OK"] * 8
    station.type("Like-2\n1\n10.012\n30\n50\n")  # a good bore for cavity 2
    assert station.says[0] == "INSPECT"
    assert measure(station, entries("N", 12, seed=2, shift=HEAVY)) == ["INSPECT"] * 12
    driver.qtbot.waitUntil(lambda: "Mass is up by" in driver.texts())

    trends = driver.go_to("Trends")
    driver.click("Review")
    assert [row[1] for row in cells(trends.changes.table)] == ["Open"]
    assert len(cells(trends.changes.units)) == 12
    retype(driver, trends.changes.note, "New material lot")
    driver.click("Accept")
    assert [row[1] for row in cells(trends.changes.table)] == ["Accepted"]
    driver.click("Show the chart")
    assert list(trends.stack.plots[0].chart.events.values()) == ["New material lot"]
    assert [each.serial for each in project.holds.waiting()] == ["Like-2"]

    driver.go_to("Station")
    assert measure(station, entries("L", 8, seed=3, shift=HEAVY)) == ["OK"] * 8
    driver.qtbot.waitUntil(lambda: "The process has changed" not in driver.texts())

    driver.go_to("Model")
    learnt = show_tab(driver, model, "Learnt")
    assert len(cells(learnt.table)) == 12
    assert cells(learnt.table)[0][3].startswith("Mass near 50.")
    click_row(driver, learnt.table, 0)
    driver.window.session.page_wanted.emit("Units", int(project.units().ids[808]))
    driver.settle()
    driver.click("Disposition…")
    driver.click("Good")
    driver.click("Release")
    assert "Every station will accept units like Like-2 in Bore" in driver.texts()
    driver.click("Teach the model. Untick to release without teaching")
    driver.click("Record")
    assert (project.holds.waiting(), len(project.lessons.cleared()), project.verify().problems) == ([], 12, ())
