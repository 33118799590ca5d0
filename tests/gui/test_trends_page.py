import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from qa_anomaly import Characteristic
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.trends.charts import characteristic_charts, outline
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.stats.control_charts import RULES, ControlLimits, breaks_rule, ewma, moving_ranges
from tests.gui.model_page import LEFT
from tests.simulated import units_of


def choose_next(driver, widget):
    driver.qtbot.keyClick(widget, Qt.Key.Key_Down)
    driver.settle()


def titles(page):
    return [plot.chart.title for plot in page.stack.plots if plot.isVisible()]


def test_an_empty_project_says_what_to_do(driver, project):
    driver.open(project.database.location)
    driver.go_to("Trends")
    assert "No trends yet" in driver.texts()


def test_charts_follow_the_chosen_characteristic_rules_and_tag(driver, example_path):
    driver.open(example_path)
    page = driver.go_to("Trends")
    assert titles(page) == ["Anomaly score: log p(x)", "Hotelling T²"]
    scores = page.stack.plots[0].chart
    assert list(scores.flagged[-2:]) == [False, True]
    assert scores.events == {298: "Model 1"}
    choose_next(driver, page.subjects)
    assert titles(page) == ["Heat (°C)", "Moving range", "EWMA (λ = 0.2)"]
    page.rules[5].trigger()
    choose_next(driver, page.colouring)
    assert [name[:6] for name in page.stack.plots[0].chart.signals] == ["Rule 1", "Rule 2", "Rule 5"]
    assert "L-2620" in driver.texts()


def test_a_click_on_a_point_opens_its_unit(driver, example_path):
    driver.open(example_path)
    plot = driver.go_to("Trends").stack.plots[0]
    wanted = []
    driver.window.session.page_wanted.connect(lambda *request: wanted.append(request))
    point = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(299, plot.chart.values[-1])))
    driver.qtbot.mouseMove(plot.viewport(), point)
    driver.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=point)
    driver.settle()
    assert wanted == [("Units", unit_ids(Origin.INSPECTION, 2))]


def test_the_keys_go_from_unit_to_unit_and_signal_to_signal_and_open_one(driver, example_path):
    driver.open(example_path)
    plot = driver.go_to("Trends").stack.plots[0]
    wanted, key = [], Qt.Key
    driver.window.session.page_wanted.connect(lambda *request: wanted.append(request))
    plot.setFocus()

    def press(*keys):
        for each in keys:
            driver.qtbot.keyClick(plot, each)
        return plot.accessibleDescription()

    assert press(key.Key_Left).startswith("E-102002")
    assert press(key.Key_Left, key.Key_Left, key.Key_Right).startswith("E-102001")
    assert press(key.Key_PageUp).endswith("Below epsilon")
    press(*[key.Key_Plus] * 4, key.Key_Home)
    left, right = plot.viewRange()[0]
    assert left < 0 < right < 100
    press(key.Key_End, key.Key_Return)
    assert wanted == [("Units", unit_ids(Origin.INSPECTION, 2))]


def test_a_zoom_stays_on_the_same_units_until_another_span_is_chosen(driver, example_path, usual_engine):
    driver.open(example_path)
    page = driver.go_to("Trends")
    plot, none = page.stack.plots[0], Qt.KeyboardModifier.NoModifier
    middle, turn = QPointF(plot.viewport().rect().center()), QPoint(0, 600)
    wheel = QWheelEvent(
        middle, plot.mapToGlobal(middle), QPoint(), turn, Qt.MouseButton.NoButton, none, Qt.ScrollPhase(0), False
    )
    QApplication.sendEvent(plot.viewport(), wheel)
    zoom = np.array(plot.viewRange()[0])
    assert np.ptp(zoom) < 150
    page.session.store(lambda project: project.inspect("N-1", usual_engine))
    choose_next(driver, page.subjects)
    for each in page.stack.plots:
        assert each.viewRange()[0] == pytest.approx(zoom - 1, abs=0.01)
    choose_next(driver, page.span)
    assert all(np.ptp(each.viewRange()[0]) > 2000 for each in page.stack.plots)


@pytest.mark.parametrize(("count", "shown"), [(90, 300), (380, 300), (600, 300), (140_000, 10**9)])
def test_charts_made_in_blocks_equal_those_of_all_readings_at_once(count, shown):
    readings = np.random.default_rng(0).normal(size=count) + np.sin(np.arange(count) / 9)
    readings[::11] = readings[65_500:131_100] = np.nan
    present, limits = np.isfinite(readings), ControlLimits(100, 0, 1, 1)
    units = units_of(readings[:, None], np.zeros(count, bool))
    individuals, ranges, smoothed = characteristic_charts(units, np.arange(count), shown, 0, limits, RULES)
    values, seen = readings[present], present[-shown:]
    means, reach = (each[-seen.sum() :] for each in ewma(values, limits))
    for rule, found in zip(RULES, individuals.signals.values(), strict=True):
        np.testing.assert_array_equal(found[seen], breaks_rule(rule, values, limits)[-seen.sum() :])
    np.testing.assert_array_equal(ranges.values[seen], moving_ranges(values)[-seen.sum() :])
    np.testing.assert_allclose(smoothed.values[seen], means, atol=1e-12)
    np.testing.assert_allclose(smoothed.lines["UCL"].take(np.flatnonzero(seen), mode="clip"), reach)
    np.testing.assert_array_equal(smoothed.flagged[seen], np.abs(means) > reach)


def test_a_long_chart_is_thinned_without_losing_an_outlier():
    values = np.random.default_rng(0).normal(size=100_003)
    values[5000:9000], values[[77, 54_321, -1]] = np.nan, (9, -9, 8)
    places = outline(values, 500)
    assert len(places) < 1000 and np.isfinite(values[places]).all()
    assert {77, 54_321, 100_002} <= set(places)


def test_capability_sorts_by_number_and_warns_of_skew(driver, example_path):
    driver.open(example_path)
    page = driver.go_to("Trends")
    page.tabs.setCurrentIndex(1)
    driver.settle()
    rows = page.table.model()
    header = page.table.horizontalHeader()
    driver.qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(5) + 20, 10))
    ppk = [float(rows.index(row, 5).data().lstrip("▼ ")) for row in range(7)]
    notes = {rows.index(row, 0).data(): rows.index(row, 7).data() for row in range(7)}
    assert ppk == sorted(ppk)
    assert (notes["Exhaust CO (%)"], notes["Heat (°C)"]) == ("⚠ Not Gaussian", "")


def test_drift_is_told_at_the_station_and_on_the_page(driver, example, example_path, usual_engine):
    example.inspections.record([Entry(f"D-{i}", {**usual_engine, "Oil pressure": "4.05"}) for i in range(30)])
    driver.open(example_path)
    driver.qtbot.waitUntil(lambda: "Oil pressure is down" in driver.texts())
    driver.go_to("Trends")
    assert "Oil pressure is down by 0.15 bar" in driver.texts()


def test_limits_follow_the_inspections_where_nothing_was_imported(driver, project):
    project.plans.put(Characteristic("Bore", lower="9", upper="11"))
    project.inspections.record([Entry(f"A{i}", {"Bore": text}) for i, text in enumerate(("10.0", "10.2"))])
    driver.open(project.database.location)
    page = driver.go_to("Trends")
    assert page.stack.plots[0].chart.lines["Mean"] == pytest.approx(10.1)
    page.session.store(lambda project: project.inspect("B", {"Bore": "10.4"}))
    driver.settle()
    assert page.stack.plots[0].chart.lines["Mean"] == pytest.approx(10.2)
