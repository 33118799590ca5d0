"""A bad reading counts against its unit even if it is cleared or replaced, and a decision must fit the readings."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.status import Status
from tests.operating import Operator


@pytest.fixture
def part(driver, project):
    project.plans.put(
        Characteristic("Bore", "mm", lower="9.9", upper="10.1"), Characteristic("Flatness", "mm", upper="0.06")
    )
    driver.open(project.database.location)
    return Operator(driver, {"Bore": "9.98", "Flatness": "0.030"})


def let_a_minute_pass(station):
    station.driver.window.workspace.page("Station").controller._patience.timeout.emit()
    station.driver.settle()


@pytest.mark.parametrize("between", ["nothing", "bringing it back", "a restart", "a second clearing", "a minute"])
def test_a_cleared_reading_holds_the_unit_when_its_serial_is_entered_again(part, between):
    part.type("A\n10.115\n")
    if between == "bringing it back":
        part.press("F9")
        part.press("F9")
    part.press("F9")
    assert part.says == ("KEEP BACK", "A")
    if between == "a restart":
        part.restart()
    elif between == "a second clearing":
        part.type("A\n10.0\n")
        part.press("F9")
    part.type("a\n")
    if between == "a minute":
        let_a_minute_pass(part)
    part.type("9.98\n0.030\n")
    assert part.says == ("INSPECT", "a")
    assert part.notice.lines == ("An earlier entry was replaced: Bore = 10.115 mm is above the upper limit of 10.1.",)
    (recorded,) = part.attempts("A")
    assert (recorded.readings["Bore"], recorded.entry.first_typed) == ("9.98", {"Bore": "10.115"})
    assert part.project.verify().ok


@pytest.mark.parametrize("then", ["another unit", "a minute"])
def test_a_cleared_unit_that_does_not_come_back_is_put_on_hold(part, then):
    part.type("A\n10.115\nOVER")
    part.driver.qtbot.wait(150)
    part.press("F9")
    part.enter("B") if then == "another unit" else let_a_minute_pass(part)
    assert (part.says, part.unseen) == ((("OK", "B"), "A") if then == "another unit" else (("INSPECT", "A"), ""))
    assert part.attempts("A")[0].readings == {"Bore": "10.115", "Flatness": ""}
    assert part.project.holds.statuses(["A"]) == {"a": Status.ON_HOLD}


def test_a_cleared_unit_with_nothing_against_it_is_not_recorded_but_leaves_its_trace(part):
    part.type("A\n100.1\n")
    part.press("F9")
    part.enter("B")
    let_a_minute_pass(part)
    assert part.attempts("A") == []
    part.enter("A")
    assert (part.says, part.attempts("A")[0].entry.first_typed) == (("OK", "A"), {"Bore": "100.1"})


def test_a_cleared_typing_error_holds_nothing(part):
    part.type("A\n10.15\n")
    part.press("F9")
    part.enter("A", Bore="10.015")
    assert part.says == ("OK", "A")


@pytest.mark.parametrize(("again", "verdict"), [("0.030", "INSPECT"), ("0.0095", "OK")])
def test_a_questioned_reading_holds_the_unit_unless_it_was_that_slip(part, again, verdict):
    part.enter("A", Flatness="0.095")
    assert part.says == ("Check the reading", "A")
    part.press("F5")
    part.type(f"{again}\n")
    assert part.says == (verdict, "A")


def test_a_reading_that_a_model_questions_holds_the_unit_when_another_replaces_it(driver, project):
    project.plans.put(Characteristic("Flatness", "mm", upper="0.06"))
    for serial, flatness in enumerate(np.random.default_rng(0).gamma(5, 0.003, 300).round(4)):
        project.inspect(str(serial), {"Flatness": flatness})
    project.approve(project.fit()[0])
    driver.open(project.database.location)
    station = Operator(driver, {"Flatness": "0.075"})
    station.enter("A")
    assert station.says == ("Check the reading", "A")
    station.press("F5")
    station.type("0.030\n")
    assert station.says == ("INSPECT", "A")


@pytest.mark.parametrize(
    ("entered", "verdict"),
    [(["100.1", "10.01"], "OK"), (["10.115", "9.98"], "INSPECT"), (["10.0", "10.115", "10.0"], "INSPECT")],
)
def test_every_reading_that_was_entered_counts(part, entered, verdict):
    part.type("A\n")
    for text in entered[:-1]:
        part.type(f"{text}\n")
        part.press("Up")
    part.type(f"{entered[-1]}\n0.030\n")
    assert part.says == (verdict, "A")
    assert part.attempts("A")[0].entry.replaced == {"Bore": [entered[-2]]}


@pytest.mark.parametrize("how", ["left by an arrow", "pasted", "cleared"])
def test_a_reading_counts_without_enter_too(part, how):
    part.type("A\n")
    if how == "pasted":
        QApplication.clipboard().setText("10.115")
        part.press("Ctrl+V")
        part.press("Ctrl+A")
    else:
        part.type("10.115")
        part.driver.qtbot.wait(150)
        for key in ("Down", "Up") if how == "left by an arrow" else ("F9",):
            part.press(key)
        part.type("A\n" * (how == "cleared"))
    part.type("9.98\n0.030\n")
    assert part.says == ("INSPECT", "A")


def test_a_failed_check_that_is_replaced_holds_the_unit(part):
    part.driver.window.session.store(
        lambda project: project.plans.save(
            project.plans.current().with_characteristics([Characteristic("Thread", attribute=True)]).moved("Thread", 0)
        )
    )
    part.driver.settle()
    part.type("A\nNOK\n")
    part.press("Up")
    part.type("OK\n9.98\n0.030\n")
    assert (part.says, part.notice.lines[0]) == (
        ("INSPECT", "A"),
        "An earlier entry was replaced: Thread failed its check: NOK.",
    )


def test_a_reading_beyond_a_natural_boundary_is_inspect_even_when_it_is_confirmed(part):
    part.project.plans.put(replace(part.project.plans.current()["Flatness"], lower="0", natural_lower=True))
    part.enter("A", Flatness="-0.050")
    assert "Is the sign right?" in part.notice.lines[0]
    part.press("F6")
    assert part.says == ("INSPECT", "A")


def test_a_unit_out_of_tolerance_ships_only_by_a_concession_with_a_note(part):
    def record(*choices):
        for each in (*choices, "Record"):
            part.driver.click(each)

    part.enter("A", Bore="10.105")
    if part.notice.answers:
        part.press("F6")
    part.press("Ctrl+H")
    table = part.driver.window.workspace.page("Units").table
    table.setFocus()
    table.selectRow(0)
    part.press("Ctrl+D")
    record("Good", "Release")
    assert "A does not conform in Bore" in part.driver.texts()
    record("Concession")
    assert "needs a note" in part.driver.texts()
    assert part.project.holds.dispositions() == []
    QApplication.activeModalWidget().note.setFocus()
    part.type("Accepted by the customer\n")
    assert part.project.holds.statuses(["A"]) == {"a": Status.CONCESSION}
