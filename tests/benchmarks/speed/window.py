"""The window: the Station, the pages, and the long jobs."""

import gc
import time
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.plan import Characteristic
from tests.benchmarks.speed.cases import LOT
from tests.benchmarks.speed.driver import LEFT, in_window
from tests.benchmarks.speed.measuring import attempt, memory, note, seconds

_A_DAY = 5760  # units, at one every 15 seconds


@in_window
def opening(case, driver):
    path = case.project()
    start = time.perf_counter()
    driver.window.open_project(str(path))
    driver.wait(lambda: driver.window.workspace or not driver.window.runner.tasks)
    serial = driver.page("Station").view.form.serial
    driver.until_painted(serial, serial.update, serial.hasFocus)
    note("window: open", time.perf_counter() - start)


@in_window
def station(case, driver):
    driver.open(case.project())
    times = list(_enter(case, driver, 300 if case.width < 100 else 10))
    note("window: inspect one", median(times))
    note("verdict, 99%", quantiles(times, n=100, method="inclusive")[-1])


@in_window
def flat(case, driver):
    """Compare the second tenth of the entries with the last. The first loads libraries and fills caches."""
    driver.open(case.project())
    count, times, paces = case.scaled(20_000), [], []
    for taken in _enter(case, driver, count):
        times.append(taken)
        paces.append(seconds(lambda: sorted(map(str, range(2000)))))
        if when := {count // 5: "early", count: "late"}.get(len(times)):
            gc.collect()
            note(f"{when} latency", median(times[-count // 10 :]))
            note(f"{when} pace", median(paces[-count // 10 :]))
            note(f"{when} resident", memory("VmRSS"))


@in_window
def units(case, driver):
    driver.open(case.project())
    driver.step("list units", lambda: driver.go_to("Units"))
    page = driver.page("Units")
    table, filters = page.table, page.filters
    fields = [field.name for field in table.cells.contents.fields]

    def sort(name):
        table.horizontalHeader().setSortIndicator(fields.index(name), Qt.SortOrder.DescendingOrder)

    for name in ("serial", "time", "verdict", "status", "Lot", "Diameter 1"):
        driver.step(f"table: sort by {name}", partial(sort, name))
    for name, action in {
        "filter by verdict": lambda: _pick(filters.verdict, 1),
        "filter by label": lambda: _pick(filters.label, 1),
        "filter by tag": lambda: filters.add_tag("Stand", "Stand 1"),
        "search": lambda: filters.search.insert("10"),
        "select all": lambda: QTest.keyClick(table, "a", Qt.KeyboardModifier.ControlModifier),
    }.items():
        driver.step(f"table: {name}", action)
        table.clearSelection()
        filters.clear()
    driver.step("holds", lambda: page.tabs.setCurrentIndex(1))
    driver.step("audit log", lambda: page.tabs.setCurrentIndex(2))


@in_window
def plots(case, driver):
    driver.open(case.project())
    driver.step("load units", driver.window.session.need_units)
    driver.step("draw: Characteristics page", lambda: driver.go_to("Characteristics"))
    _tabs(driver, "Characteristics", {"Shape and transform": "draw: shape", "Correlations": "draw: correlations"})
    driver.step("draw: Trends page", lambda: driver.go_to("Trends"))
    trends = driver.page("Trends")
    driver.step("draw: score chart, all units", lambda: _pick(trends.span, trends.span.count() - 1))
    driver.step("draw: control chart, all units", lambda: trends.subjects.setCurrentRow(1))
    _drag(driver, "pan the control chart", "ControlChart")
    _tabs(driver, "Trends", {"Capability": "capability tab"})
    driver.step("draw: Model page", lambda: driver.go_to("Model"))
    _drag(driver, "pan the contours", "UnitMap")
    _drag(driver, "drag epsilon", "ScorePlot")
    _tabs(driver, "Model", {"Curves": "draw: curves"})
    _drag(driver, "drag epsilon on the curves", "F1Plot")


@in_window
def analyses(case, driver):
    driver.open(case.project())
    driver.go_to("Model")
    tabs = {"Misses": "misses", "Methods": "compare methods", "Rehearsal": "rehearse", "Blind spots": "blind spots"}
    _tabs(driver, "Model", {**tabs, "Baseline": "baseline", "Versions": "versions"})


@in_window
def import_dialog(case, driver):
    def both_steps():
        driver.command("new_from_file", case.folder / "history.csv")
        driver.settle()
        driver.choose("new.qaproj")
        _click("&Import")

    driver.step("import", both_steps)
    assert len(driver.window.session.units) == case.units


@in_window
def jobs(case, driver):
    driver.open(case.project())
    driver.window.session.page_wanted.emit("Units", UnitFilter(tags=(("Lot", LOT),)))

    def preview(command):
        driver.command(command)
        driver.wait(lambda: driver.window.runner.is_working("report preview"))

    def export(name):
        driver.choose(name)
        _click("&Export…")

    for kind in ("pdf", "xlsx", "csv"):
        driver.step("report preview", partial(preview, "report"))
        driver.step(f"lot report, {kind}", partial(export, f"lot.{kind}"))
    driver.step("model record preview", partial(preview, "model_record"))
    driver.step("model record", partial(export, "model.pdf"))
    for kind in ("csv", "xlsx"):
        driver.step(f"export all, {kind}", partial(driver.command, "export_units", f"all.{kind}"), case.patience)
    driver.step("verify", lambda: driver.command("verify"), case.patience)
    driver.step("back up", lambda: driver.window.maintenance.backup_timer.timeout.emit(), case.patience)
    driver.go_to("Model")
    driver.step("fit", lambda: _click("Fit"))
    driver.step("approve", lambda: _click("Approve"))
    with (case.folder / "batch.csv").open() as batch:
        Path("day.csv").write_text("".join(islice(batch, _A_DAY + 1)))
    driver.command("import", "day.csv")
    driver.step("import more", lambda: _click("&Import"))
    driver.go_to("Characteristics")
    edit, gap = driver.page("Characteristics").editor.edit, Characteristic("Gap", formula="[Diameter 2] - [Diameter 1]")
    driver.step("add a formula", lambda: edit(lambda plan: plan.with_characteristics([gap])))
    driver.step("add a characteristic", lambda: edit(lambda plan: plan.with_characteristics([Characteristic("Mass")])))
    before = len(driver.window.session.units)
    assert driver.window.session.units.plan.names[-2:] == ("Gap", "Mass")
    driver.command("imports")
    driver.settle()
    dialog = QApplication.activeModalWidget()
    dialog.list.topLevelItem(0).setSelected(True)
    dialog.reason.setText("The wrong day")
    driver.step("withdraw an import", lambda: _click("&Withdraw"))
    assert len(driver.window.session.units) < before


def _enter(case, driver, count):
    """Yields the time of each of `count` verdicts. A field's text arrives whole, as from a scanner or a gauge."""
    from tests.benchmarks.speed.data import typed

    page, done = driver.page("Station"), 0
    panel = page.view.panel

    def press(key=Qt.Key.Key_Return):
        QTest.keyClick(QApplication.focusWidget(), key)

    for number, unit in enumerate(typed(2 * count, case.width, 2)):
        serial = f"N-{number}"
        for place, text in enumerate((serial, *unit.values())):
            if place:
                press()
            QApplication.focusWidget().insert(text)
        QApplication.processEvents()

        def has_verdict(serial=serial):
            return panel.notice.serial == serial and panel.notice.tone in ("OK", "INSPECT")

        taken = driver.until_painted(panel, press, lambda: has_verdict() or page.controller.question)
        if page.controller.question:  # taken for a slip of the finger: there was no verdict to time
            driver.until_painted(panel, partial(press, Qt.Key.Key_F6), has_verdict)
            continue
        yield taken
        if (done := done + 1) == count:
            return
        if done % max(count // 20, 15) == 0:  # lets the unit's plot and the drift check come, as between real units
            driver.pause(0.35)
    raise RuntimeError("The Station questioned most units.")


def _drag(driver, name, kind):
    """Record the median time of 30 mouse moves, each until the plot has been repainted."""
    with attempt(f"window: frame: {name}"):
        driver.settle()
        plot = next(each for each in QApplication.allWidgets() if type(each).__name__ == kind and each.isVisible())
        view, box, times, pans = plot.viewport(), plot.getViewBox(), [], name.startswith("pan")
        keys = Qt.KeyboardModifier.ShiftModifier if pans else Qt.KeyboardModifier.NoModifier
        place = (lambda: box.viewRange()[0][0]) if pans else plot.line.value
        if pans:
            box.scaleBy(x=0.7)  # a control chart that shows everything has nowhere to go

        def send(kind, left, button=Qt.MouseButton.NoButton):
            at = QPointF(view.rect().center()) - QPointF(left, 0)
            held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else LEFT
            QApplication.sendEvent(view, QMouseEvent(kind, at, view.mapToGlobal(at), button, held, keys))

        send(QEvent.Type.MouseButtonPress, 0, LEFT)
        for left in range(12, 72, 2):
            driver.pause(0.015)  # pyqtgraph drops moves that come faster
            move = partial(send, QEvent.Type.MouseMove, left)
            times.append(driver.until_painted(view, move, partial(lambda before: place() != before, place())))
        send(QEvent.Type.MouseButtonRelease, left, LEFT)
        note(f"window: frame: {name}", median(times))


def _tabs(driver, title, names):
    tabs = driver.page(title).tabs
    titles = [tabs.tabText(place) for place in range(tabs.count())]
    for tab, name in names.items():
        driver.step(name, lambda tab=tab: tabs.setCurrentIndex(titles.index(tab)))


def _pick(box, place):
    box.setCurrentIndex(place)
    box.activated.emit(place)


def _click(text):
    buttons = (each for each in QApplication.allWidgets() if isinstance(each, QPushButton) and each.isVisible())
    (button,) = [each for each in buttons if each.text() == text and each.isEnabled()]
    QTest.mouseClick(button, LEFT)
