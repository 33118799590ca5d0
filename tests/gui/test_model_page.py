import shutil
from itertools import cycle
from threading import Event

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QToolTip

from qa_anomaly import Characteristic, FitSettings, Project
from qa_anomaly.core.learning.training import train
from qa_anomaly.core.populations import known_defects
from qa_anomaly.core.workbench.figures import per_thousand
from qa_anomaly.stats.detectors.methods import METHODS
from tests.gui.model_page import (
    LEFT,
    build_fleet,
    cells,
    choose,
    click_row,
    drag,
    hover,
    open_fleet,
    pixel,
    retype,
    show_tab,
)
from tests.simulated import servers


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QA_ANOMALY_HOME", str(folder / "home"))
        return build_fleet(folder, *servers(500, 6))


@pytest.fixture
def page(driver, fleet, tmp_path):
    driver.open(shutil.copy(fleet, tmp_path))
    return driver.go_to("Model")


@pytest.fixture
def fitted(driver, page):
    driver.click("Fit")
    return page


@pytest.fixture
def held_fit(driver, page, monkeypatch):
    """Start a first fit that blocks until it is stopped or released."""
    started, released = Event(), Event()

    def slow(units, settings, progress):
        first = not started.is_set()
        started.set()
        while first and not released.wait(0.002):
            progress(0.5, "Fitting")
        return train(units, settings)

    monkeypatch.setattr("qa_anomaly.gui.pages.model.controller.train_and_backtest", slow)
    driver.qtbot.mouseClick(page.fit_button, LEFT)
    driver.qtbot.waitUntil(started.is_set)
    yield released
    released.set()


def test_fit_and_approve_are_two_clicks_with_honest_figures_between(driver, page):
    assert not page.approve_button.isEnabled()
    driver.click("Fit")
    assert all(each in driver.texts() for each in ("2.7", "3 of 3", "29% to 100%", "Validation", "Test"))
    assert page.drafts.current.model.summary in driver.texts()
    assert "n = 300" not in driver.texts()
    driver.click("Where does this limit come from?")
    assert "n = 300" in driver.texts()
    driver.click("Approve")
    assert page.session.state.in_force.version == 1
    assert not page.approve_button.isEnabled()


def test_a_cancelled_fit_stores_nothing_and_the_next_one_works(driver, page, held_fit):
    driver.qtbot.waitUntil(driver.window.status.cancel.isVisible)
    driver.click("Cancel")
    assert (page.session.project.state().newest_model, page.drafts.current) == (0, None)
    driver.click("Fit")
    assert page.approve_button.isEnabled()


def test_the_result_of_a_superseded_fit_is_dropped(driver, page, monkeypatch):
    finished, released = Event(), Event()

    def late(units, settings, progress):
        draft = train(units, settings)
        finished.set()
        released.wait(20)  # past its last chance to be stopped
        return draft

    monkeypatch.setattr("qa_anomaly.gui.pages.model.controller.train_and_backtest", late)
    driver.qtbot.mouseClick(page.fit_button, LEFT)
    driver.qtbot.waitUntil(finished.is_set)
    driver.qtbot.keyClick(page.method, Qt.Key.Key_Down)
    driver.qtbot.mouseClick(page.fit_button, LEFT)
    released.set()
    driver.settle()
    assert [each.record.settings.method for each in page.session.project.models.versions()] == ["independent"]
    assert page.drafts.current.model.method == "independent"


def test_closing_the_window_stops_a_fit_and_leaves_the_project_whole(driver, held_fit, tmp_path):
    driver.stop()
    with Project.open(tmp_path / "fleet.qaproj") as project:
        assert (project.state().newest_model, len(project.units())) == (0, 506)
    driver.start()


def test_figures_and_contours_follow_the_line_while_it_is_dragged(driver, fitted):
    plot, counts, midway = fitted.figures.plot, fitted.figures.counts.columns, []

    def seen():
        area = np.prod(np.ptp(np.vstack(fitted.contours.map.boundary), axis=0))
        return fitted.drafts.current.model.false_alarm_rate, int(counts["Validation"][2].text().split()[0]), -area

    before = seen()
    driver.qtbot.mouseClick(plot.viewport(), LEFT)
    assert seen() == before
    drag(driver, plot, (plot.line.value(), 0.5), (-0.6, 0.5), lambda: midway.extend(seen()))
    assert all(now > then for now, then in zip(midway, before, strict=True))
    assert fitted.figures.rate.text() == per_thousand(fitted.drafts.current.model.false_alarm_rate)
    assert fitted.figures.chooser.rule.currentText() == "By hand"
    assert counts["Test"][0].text() == "–"
    driver.click("Keep this epsilon and test it")
    assert counts["Test"][0].text() == "3 of 3"


def test_approve_puts_in_force_exactly_what_is_on_screen(driver, fitted):
    driver.qtbot.keyClick(fitted.figures.plot, Qt.Key.Key_PageUp)
    on_screen = fitted.drafts.current.model
    fitted.session.store(lambda project: project.fit(FitSettings("average")))  # someone else's newer draft
    driver.settle()
    retype(driver, fitted.reason, "<b>tighter</b>")
    driver.click("Approve")
    in_force = fitted.session.state.in_force
    assert (in_force.version, in_force.model.method) == (3, "auto")
    assert (
        in_force.model.log_epsilon == on_screen.log_epsilon != fitted.session.project.models.draft(1).model.log_epsilon
    )
    assert in_force.record.validation == fitted.drafts.current.tuning.counts(on_screen.log_epsilon)
    versions = show_tab(driver, fitted, "Versions")
    assert cells(versions.table)[0][-1] == "<b>tighter</b>"
    click_row(driver, versions.table, 2)
    driver.click("Open this version")
    driver.click("Approve")
    assert [row[1] for row in cells(versions.table)] == ["Earlier", "Draft", "In force"]


def test_approving_asks_for_the_passphrase_and_stores_the_tuned_draft_once(driver, fitted):
    project = fitted.session.project
    project.access.set_passphrase("engineer")
    project.access.lock()
    driver.qtbot.keyClick(fitted.figures.plot, Qt.Key.Key_Right)
    driver.click("Approve")
    assert fitted.session.state.in_force is None
    driver.qtbot.waitUntil(QApplication.activeModalWidget().isActiveWindow)
    driver.type("engineer\n")
    driver.settle()
    assert (fitted.session.state.in_force.version, fitted.session.state.newest_model) == (2, 2)


def test_a_cancelled_approval_puts_nothing_in_force_and_can_be_repeated(driver, fitted, monkeypatch):
    project, released = fitted.session.project, Event()
    load = project.units
    monkeypatch.setattr(project, "units", lambda *given: released.wait(20) and load(*given))
    driver.qtbot.mouseClick(fitted.approve_button, LEFT)
    driver.qtbot.waitUntil(driver.window.status.cancel.isVisible)
    driver.qtbot.mouseClick(driver.window.status.cancel, LEFT)
    released.set()
    driver.settle()
    assert project.state().in_force is None
    driver.click("Approve")
    assert project.state().in_force.version == 1


def test_a_changed_uom_blocks_the_approval_and_says_why(driver, fitted):
    fitted.session.store(lambda project: project.plans.put(Characteristic("load", uom="kW")))
    driver.settle()
    assert not fitted.approve_button.isEnabled()
    assert "A refit is needed: load changed in the plan" in driver.texts()


def test_typed_rates_and_workloads_take_effect_and_nonsense_does_not(driver, fitted):
    chooser = fitted.figures.chooser
    choose(driver, chooser.rule, "False-alarm rate")
    retype(driver, chooser.rate, "1,5")
    assert fitted.figures.rate.text() == "15"
    retype(driver, chooser.rate, "x")
    assert (fitted.figures.rate.text(), "Epsilon has not moved" in driver.texts()) == ("15", True)
    choose(driver, chooser.rule, "Workload")
    retype(driver, chooser.inspected, "20")
    shown = fitted.drafts.current
    assert shown.tuning.workload(shown.model, shown.model.log_epsilon) == pytest.approx(20 / 400, rel=1e-3)
    driver.click("Fit")
    assert fitted.drafts.current.stored.record.settings.workload == 20 / 400


def test_units_are_named_on_hover_opened_by_click_and_excluded_by_box(driver, tmp_path):
    values, defective = servers(500, 6)
    values[:2, :2] = (30, 130), (33, 135)
    page = open_fleet(driver, tmp_path, values, defective)
    choose(driver, page.method, "multivariate")
    driver.click("Fit")
    plot = page.contours.map
    hover(driver, plot, pixel(plot, 30, 130) + QPoint(2, 0))
    assert "S0000" in QToolTip.text()
    driver.qtbot.mouseClick(plot.viewport(), LEFT, pos=pixel(plot, 30, 130))
    driver.settle()
    assert plot.view.through.tolist() == values[0].tolist()
    drag(driver, plot, (26, 124), (37, 142))
    assert driver.window.width() == 1366
    driver.click("Exclude…")
    driver.qtbot.waitUntil(QApplication.activeModalWidget().isActiveWindow)
    driver.type("rig fault\n")
    driver.settle()
    assert page.session.units.facts["excluded"].drop_nulls().to_list() == ["rig fault"] * 2
    assert "2 units relabelled, excluded" in driver.texts()
    baseline = show_tab(driver, page, "Baseline")
    click_row(driver, baseline.excluded, 0)
    driver.click("Include")
    assert page.session.units.facts["excluded"].null_count() == 506
    show_tab(driver, page, "Contours")
    drag(driver, plot, (26, 124), (37, 142))
    driver.click("Label defective")
    assert known_defects(page.session.units).sum() == 8
    driver.click("Undo: 2 units defective")
    assert known_defects(page.session.units).sum() == 6


def test_the_baseline_tab_chooses_what_the_next_fit_learns_from(driver, fitted):
    tab = show_tab(driver, fitted, "Baseline")
    driver.qtbot.keyClick(tab.by_date, Qt.Key.Key_Space)
    tab.days[1].setCurrentSection(tab.days[1].Section.DaySection)
    driver.qtbot.keyClick(tab.days[1], Qt.Key.Key_Down)
    tab.values.setCurrentRow(1)
    for widget in (tab.values, tab.learn):
        driver.qtbot.keyClick(widget, Qt.Key.Key_Space)
    driver.settle()
    assert "100 of 500 good units" in driver.texts()
    assert "Press Fit to use them" in driver.texts()
    driver.click("Fit")
    record = fitted.drafts.current.stored.record
    assert (record.baseline_count, record.settings.learn_from_defects) == (60, False)


def test_units_are_found_and_labelled_by_keyboard_alone(driver, tmp_path):
    values, defective = servers(200, 3)
    values[0, :2] = 140, values[:, 1].mean()
    page = open_fleet(driver, tmp_path, values, defective)
    plot = page.contours.map
    plot.setFocus()

    def press(key, times=1, held=Qt.KeyboardModifier.NoModifier):
        for _ in range(times):
            driver.qtbot.keyClick(plot, key, held)
        driver.settle()
        return plot.accessibleDescription()

    known = {f"S{row:04}" for row in np.flatnonzero(defective)}
    assert {press(Qt.Key.Key_PageDown) for _ in range(3)} == known
    assert press(Qt.Key.Key_Right, 60) == "S0000"
    press(Qt.Key.Key_Plus, 6)
    press(Qt.Key.Key_A, held=Qt.KeyboardModifier.ControlModifier)
    driver.click("Label defective")
    assert np.flatnonzero(known_defects(page.session.units)).tolist() == [0, *np.flatnonzero(defective)]
    plot.setFocus()
    press(Qt.Key.Key_Return)
    driver.click("Show S0000")
    assert driver.window.workspace.title == "Units"


def test_a_unit_that_auto_set_aside_can_be_put_back(driver, tmp_path):
    values, defective = servers(100, 0)
    values[7, 2] *= 10
    page = open_fleet(driver, tmp_path, values, defective)
    driver.click("Fit")
    driver.click("Review 1 unit set aside")
    baseline = page.tabs.views.currentWidget()
    assert cells(baseline.aside)[0][0] == "S0007"
    click_row(driver, baseline.aside, 0)
    driver.click("Put back")
    record = page.drafts.current.stored.record
    assert (record.set_aside, record.baseline_count) == ((), 100)


def test_a_pair_named_by_another_page_is_shown_with_or_without_a_model(driver, page):
    page.session.page_wanted.emit("Model", ("memory", "load"))
    driver.settle()
    plot = page.contours.map
    assert (plot.isVisible(), plot.cloud.columns, len(plot.cloud.drawn), plot.boundary) == (True, [2, 0], 506, [])
    driver.click("Fit")
    assert (plot.view.pair, len(plot.boundary)) == ((2, 0), 1)


def test_the_first_pair_shows_the_defects_and_on_another_they_are_pale(driver, fitted):
    plot = fitted.contours.map
    assert (plot.view.pair, "caught elsewhere" in plot.key.toPlainText()) == ((0, 1), False)
    for axis in fitted.contours.axes:
        choose(driver, axis, "memory")
    assert "caught elsewhere" in plot.key.toPlainText()
    assert "A pale ✕ is a defect" in driver.texts()


@pytest.mark.parametrize(("method", "width", "stuck"), list(zip(METHODS, cycle([1, 2, 8]), cycle([6, 0]))))
def test_every_tab_works_whatever_the_method_the_width_and_the_labels(driver, tmp_path, method, width, stuck):
    page = open_fleet(driver, tmp_path, *servers(150, stuck, width=width))
    choose(driver, page.method, method)
    driver.click("Fit")
    tabs = {title: show_tab(driver, page, title) for title in map(page.tabs.tabText, range(page.tabs.count()))}
    assert [row[0] for row in cells(tabs["Methods"].table)] == list(METHODS)
    assert len(cells(tabs["Blind spots"].table)) == width
    assert page.contours.map.view.is_curve == (width == 1)
    assert page.contours.map.boundary
    assert driver.window.width() == 1366
