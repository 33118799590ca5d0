"""The Units page, by keys and clicks."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QPushButton, QTableView

from qa_anomaly import Characteristic, Project, UnitFilter
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.gui.pages.units.cells import reading_text

HELD = "E-102002"
CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton


class Engineer:
    def __init__(self, driver):
        self.driver, self.page = driver, driver.go_to("Units")
        self.table, self.project = self.page.table, driver.window.session.project

    def column(self, name):
        return [each.name for each in self.table.cells.contents.fields].index(name)

    def cells(self, name="serial", count=8):
        rows = range(min(self.table.cells.rowCount(), count))
        return [self.table.cells.index(row, self.column(name)).data() for row in rows]

    def selected(self):
        return self.table.cells.contents.units.facts["serial"][self.table.selected_rows()].to_list()

    def record_text(self):
        return self.page.details.record.toPlainText()

    def click_on(self, widget, point, modifier=Qt.KeyboardModifier.NoModifier):
        self.driver.qtbot.mouseClick(widget, LEFT, modifier, point)
        self.driver.settle()

    def pick(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        self.click_on(self.table.viewport(), self.table.visualRect(self.table.cells.index(row, 1)).center(), modifier)

    def sort(self, name):
        header = self.table.horizontalHeader()
        self.click_on(header.viewport(), QPoint(header.sectionViewportPosition(self.column(name)) + 20, 10))

    def tab(self, place):
        self.click_on(self.page.tabs, self.page.tabs.tabRect(place).center())

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.driver.qtbot.keyClick(QApplication.focusWidget(), key, modifier)
        self.driver.settle()

    def choose(self, box, text):
        box.setFocus()
        while box.currentText() != text:
            self.press(Qt.Key.Key_Down)

    def meanwhile(self, action):
        """Record an inspection as another station would."""
        self.driver.window.session.store(action)
        self.driver.settle()

    def record(self, *choices):
        for text in (*choices, "Record"):
            self.driver.click(text)
        self.driver.window.activateWindow()
        self.driver.settle()


@pytest.fixture
def engineer(driver, example_path):
    driver.open(example_path)
    return Engineer(driver)


def test_an_empty_project_says_what_to_do_and_still_has_its_log(driver, tmp_path):
    Project.create(tmp_path / "new.qaproj").close()
    driver.open(tmp_path / "new.qaproj")
    engineer = Engineer(driver)
    assert "No units yet" in driver.texts()
    engineer.tab(2)
    assert engineer.page.audit.isVisible()


def test_readings_line_up_and_those_out_of_tolerance_are_marked(engineer, usual_engine):
    engineer.meanwhile(lambda project: project.inspect("A", usual_engine | {"Heat": "651", "Oil pressure": "3.5"}))
    assert engineer.cells("Heat", 3) == ["▲ 651.0", "626.4", "613.1"]
    assert engineer.cells("Oil pressure", 2) == ["▼ 3.50", "4.08"]
    assert engineer.cells("status", 3) == ["On hold", "On hold", "OK"]


@pytest.mark.parametrize(
    ("value", "formula", "shown"),
    [
        (0.038, "", ("▲ 0.038", True)),
        (0.035, "", ("0.035", False)),
        (0.0350000001, "", ("▲ 0.0350000001", True)),
        (0.03500000000000001, "a - b", ("0.035", False)),
        (0.0123456789123, "a - b", ("0.01", False)),
    ],
)
def test_no_rounding_contradicts_the_tolerance(value, formula, shown):
    assert reading_text(value, Characteristic("Runout", upper="0.035", formula=formula), 2) == shown


def test_a_heading_sorts_up_down_and_back_and_the_selection_follows(engineer):
    heats = engineer.project.units().values[:, 0]
    engineer.pick(1)
    for expected in (np.sort(heats), np.sort(heats)[::-1], heats[::-1]):
        engineer.sort("Heat")
        assert [float(each.split()[-1]) for each in engineer.cells("Heat")] == expected[:8].tolist()
        assert engineer.selected() == ["E-102001"]


def test_the_pinned_serials_select_and_take_the_keys_without_scrolling_back(engineer):
    table = engineer.table
    table.horizontalScrollBar().setValue(200)
    engineer.click_on(table.findChild(QTableView).viewport(), QPoint(20, 10))
    engineer.press(Qt.Key.Key_Down)
    assert (engineer.selected(), table.horizontalScrollBar().value()) == (["E-102001"], 200)


def test_gauge_7_since_monday_is_one_query_and_the_report_starts_from_it(engineer, usual_engine, driver):
    entries = [Entry(f"G{gauge}", usual_engine, {"Gauge": gauge}) for gauge in ("7", "71")]
    engineer.meanwhile(lambda project: project.inspections.record(entries))
    filters = engineer.page.filters
    engineer.choose(filters.period, "Since Monday")
    engineer.choose(filters.tag, "Gauge")
    filters.value.setFocus()
    driver.type("7")
    driver.qtbot.keyClick(filters.value, Qt.Key.Key_Return)
    driver.settle()
    assert engineer.cells() == ["G7"]
    where = driver.window.session.filter
    assert (where.tags, where.since.weekday()) == ((("Gauge", "7"),), 0)
    engineer.choose(filters.verdict, "INSPECT")
    assert "No unit matches" in driver.texts()
    driver.click("Show every unit")
    assert (driver.window.session.filter, "2,004 units" in driver.texts()) == (UnitFilter(), True)


def test_a_scanned_serial_is_found_and_opened(engineer, driver, usual_engine):
    serials = ("SN1", "SN10")
    engineer.meanwhile(lambda project: project.inspections.record([Entry(each, usual_engine) for each in serials]))
    engineer.table.setFocus()
    engineer.press(Qt.Key.Key_F, CONTROL)
    for scanned, found in (("e-102002", HELD), ("SN1", "SN1")):
        driver.type(f"{scanned}\n")
        driver.settle()
        assert engineer.selected() == [found]


def test_the_record_has_every_attempt_what_was_first_typed_and_similar_units(engineer, usual_engine):
    again = Entry(HELD, usual_engine, repeat="re-measurement", first_typed={"Heat": "6120"})
    engineer.meanwhile(lambda project: project.inspections.record([again]))
    engineer.pick(1)
    for text in ("Attempt 1", "Attempt 2, re-measurement", "first typed as 6120", "626.4 → 612.0", "similar good"):
        assert text in engineer.record_text()


def test_new_units_move_neither_the_selection_nor_the_view(engineer, usual_engine):
    table = engineer.table
    table.verticalScrollBar().setValue(500)
    engineer.pick(503)
    engineer.pick(505, SHIFT)
    engineer.pick(508, CONTROL)
    table.horizontalScrollBar().setValue(90)
    before = engineer.selected(), table.cells.index(table.rowAt(0), 0).data(), 90
    engineer.meanwhile(lambda project: [project.inspect(f"N{number}", usual_engine) for number in range(3)])
    assert engineer.cells(count=1) == ["N2"]
    assert (
        engineer.selected(),
        table.cells.index(table.rowAt(0), 0).data(),
        table.horizontalScrollBar().value(),
    ) == before
    assert (len(before[0]), table.currentIndex().row()) == (4, 511)


def test_holds_get_dispositions_one_after_another_by_keyboard(engineer, driver):
    engineer.meanwhile(lambda project: project.inspect("B", {}))
    driver.window.commands["holds"].trigger()
    driver.settle()
    assert (engineer.cells(), engineer.page.tabs.tabText(1)) == ([HELD, "B"], "Holds waiting (2)")
    for keys, following in (("ds", ["B"]), ("mr", [])):
        engineer.press(Qt.Key.Key_Return)
        driver.qtbot.waitUntil(lambda: QApplication.activeWindow() is QApplication.activeModalWidget())
        driver.type("\n")
        assert QApplication.activeModalWidget(), "an accidental Enter records nothing"
        for key in f"{keys}n":
            engineer.press(key, Qt.KeyboardModifier.AltModifier)
        record = next(each for each in QApplication.activeModalWidget().findChildren(QPushButton) if each.isDefault())
        driver.qtbot.waitUntil(record.isEnabled)  # Qt shows a press by shortcut for a moment before it takes effect
        driver.type("Seen\n")
        driver.settle()
        driver.window.activateWindow()
        driver.qtbot.waitUntil(driver.window.isActiveWindow)
        assert engineer.selected() == following
    assert [each.text for each in engineer.project.holds.dispositions()] == [
        "defective, scrap: Seen",
        "measurement error, release: Seen",
    ]
    assert "No holds waiting" in driver.texts()


def test_many_get_a_disposition_at_once_and_one_is_amended(engineer, driver):
    engineer.pick(0)
    engineer.pick(2, SHIFT)
    driver.click("Disposition…")
    assert "not on hold: 1\nImported rows, which are left out: 1" in driver.texts()
    engineer.record("Good", "Release")
    assert engineer.cells("status", 2) == ["Released"] * 2
    engineer.pick(1)
    driver.click("Amend disposition…")
    engineer.record("Defective", "Rework")
    assert engineer.cells("status", 2) == ["Released", "In rework"]
    assert "Good, release (amended)" in engineer.record_text()
    engineer.tab(2)
    engineer.click_on(engineer.page.audit.table.viewport(), QPoint(30, 10))
    audit = engineer.page.audit
    assert (audit.before.toPlainText(), audit.after.toPlainText()) == ("good, release", "defective, rework")


def test_an_attempt_made_while_the_dialog_is_open_stays_held(engineer, driver):
    engineer.pick(0)
    driver.click("Disposition…")
    engineer.meanwhile(lambda project: project.inspect(HELD, {}))
    engineer.record("Good", "Release")
    assert "still on hold" in driver.dismiss_message()
    assert engineer.cells("status", 2) == ["On hold", "On hold"]
    assert [each.decision for each in engineer.project.holds.dispositions(HELD)] == ["release"]


def test_another_engineer_s_disposition_is_shown_and_kept(engineer, driver):
    engineer.pick(0)
    driver.click("Disposition…")
    engineer.meanwhile(lambda project: project.holds.dispose([HELD], "defective", "scrap"))
    driver.click("Good")
    driver.click("Release")
    driver.click("Record")
    assert "(defective, scrap). Nothing was recorded" in driver.texts()
    driver.click("Cancel")
    assert engineer.cells("status", 1) == ["Scrapped"]


def test_units_are_excluded_with_a_reason_and_labelled_and_that_is_undone(engineer, driver):
    engineer.pick(2)
    engineer.pick(3, SHIFT)
    label_defective, exclude = engineer.page.unit_actions.marks[1], engineer.page.unit_actions.marks[3]
    label_defective.trigger()
    driver.settle()
    assert engineer.cells("label", 5)[2:] == ["defective", "defective", "good"]
    engineer.press(Qt.Key.Key_Z, CONTROL)
    exclude.trigger()
    driver.click("Exclude")
    assert "needs a reason" in driver.texts()
    driver.qtbot.keyClicks(QApplication.activeModalWidget().note, "Trial run")
    driver.click("Exclude")
    assert engineer.cells("label", 5)[2:] == ["good, excluded", "good, excluded", "good"]


def test_users_text_stays_text_in_the_pane_and_on_the_clipboard(engineer, driver, usual_engine):
    engineer.meanwhile(lambda project: project.inspect("=1+1", usual_engine | {"Heat": "-5"}, {"Lot": "<b>x</b>"}))
    engineer.meanwhile(lambda project: project.holds.dispose(["=1+1"], "good", "concession", "<i>fine</i>"))
    engineer.pick(0)
    assert ("<i>fine</i>" in engineer.record_text(), "Lot <b>x</b>" in driver.texts()) == (True, True)
    engineer.press(Qt.Key.Key_C, CONTROL)
    header, cells = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    copied = dict(zip(header, cells, strict=True))
    assert (copied["Serial"], copied["Lot"], float(copied["Heat (°C)"])) == ("'=1+1", "<b>x</b>", -5)
    engineer.press(Qt.Key.Key_A, CONTROL)
    assert "2,003 selected" in driver.texts()


def test_other_pages_can_point_at_a_unit_some_units_or_a_filter(driver, example_path):
    driver.open(example_path)
    wanted = driver.window.session.page_wanted
    wanted.emit("Units", 7)
    driver.settle()
    engineer = Engineer(driver)
    assert engineer.selected() == ["E-100007"]
    assert engineer.table.viewport().rect().contains(engineer.table.visualRect(engineer.table.currentIndex()))
    wanted.emit("Units", np.array([3, unit_ids(Origin.INSPECTION, 2)]))
    driver.settle()
    assert engineer.cells() == [HELD, "E-100003"]
    wanted.emit("Units", UnitFilter(verdicts=("OK",)))
    driver.settle()
    assert (engineer.cells(), engineer.page.filters.verdict.currentText()) == (["E-102001"], "OK")


def test_an_attempt_that_passed_shows_its_unit_on_hold_for_as_long_as_that_lasts(engineer, usual_engine):
    engineer.meanwhile(lambda project: project.inspect("e-102001", usual_engine | {"Heat": "655"}))
    assert engineer.cells(count=3) == ["e-102001", HELD, "E-102001"]
    assert engineer.cells("verdict")[2] == "✓ OK"
    assert engineer.cells("status", 4) == ["On hold", "On hold", "On hold", ""]
    engineer.meanwhile(lambda project: project.holds.dispose(["E-102001"], "measurement error", "release"))
    assert engineer.cells("status", 3) == ["NOT JUDGED", "On hold", "NOT JUDGED"]


def test_an_engineer_s_hold_gives_a_reason_and_supersedes_the_ok(driver, example):
    example.holds.place(["E-102001"], "Gauge 3 failed its check")
    driver.open(example.database.location)
    engineer = Engineer(driver)
    engineer.tab(1)
    assert (engineer.selected(), engineer.cells("reason")[0]) == (["E-102001"], "Held by an engineer")
    assert "OK (superseded)" in engineer.record_text()
    assert "Gauge 3 failed its check" in engineer.record_text()
