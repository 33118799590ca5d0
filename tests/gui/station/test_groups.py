"""A four-cavity part at the Station, and a part that has no model yet."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.importers.files import read_file
from tests.operating import Operator

BORES = {"1": "10.000", "2": "10.020", "9": "10.040", "10": "10.060"}


def approve_moulding(project, folder, *tags):
    """The cavities take turns, and the machine changes once."""
    random, rows = np.random.default_rng(0), range(800)
    cavities = [list(BORES)[row % 4] for row in rows]
    pl.DataFrame(
        {
            "Serial": [f"H{row}" for row in rows],
            "Time": [f"{datetime(2026, 3, 2) + timedelta(minutes=row)}" for row in rows],
            "Machine": ["M1"] * 400 + ["M2"] * 400,
            "Cavity": cavities,
            "Bore": random.normal([float(BORES[each]) for each in cavities], 0.002).round(4),
            "Mass": random.normal([50] * 400 + [51] * 400, 0.1).round(3),
        }
    ).write_csv(folder / "moulding.csv")
    project.history.add(read_file(folder / "moulding.csv"))
    project.approve(project.fit(FitSettings(group_by=tags))[0])


@pytest.fixture
def mould(driver, project, tmp_path):
    approve_moulding(project, tmp_path, "Machine", "Cavity")
    driver.open(project.database.location)
    station = Operator(driver, {})
    station.type("Machine:m1\n")
    return station


def measure(station, cavity):
    station.type(f"{BORES[cavity]}\n50.0\n")


def groups_of(station, serials):
    tags = (station.attempts(serial)[-1].entry.tags for serial in serials)
    return [(each.get("Machine"), each.get("Cavity")) for each in tags]


def choose(station, mode):
    station.press("F3")
    box = QApplication.activeModalWidget()._modes["Cavity"]
    box.setFocus()
    station.driver.type(mode[0])
    assert box.currentText() == mode
    station.press("Return")


def test_a_tag_that_takes_turns_is_asked_for_each_unit_and_a_steady_one_is_kept(mould):
    for serial, cavity in (("A", "1"), ("B", "10")):
        mould.type(f"{serial}\n")
        assert (mould.cursor, mould.screen.form.tags["Cavity"].text()) == ("Cavity", "")
        mould.type(f"{cavity}\n")
        measure(mould, cavity)
        assert mould.says == ("OK", serial)
    assert groups_of(mould, "AB") == [("M1", "1"), ("M1", "10")]
    assert "Group: Machine M1, Cavity 10." in mould.notice.lines
    assert "1, 2, 9, 10" in mould.driver.texts()


def test_a_unit_like_those_of_another_cavity_is_inspect_and_is_plotted_among_its_own(mould):
    mould.type("A\n1\n10.022\n50.0\n")
    assert mould.says == ("INSPECT", "A")
    mould.driver.qtbot.waitUntil(lambda: "◆ is A" in mould.driver.texts())
    view = mould.screen.explanation.plot.view
    usual = view.x[(view.usual & (view.log_density > mould.project.state().model.log_epsilon)).any(axis=0)]
    assert 9.99 < usual.min() < 10 < usual.max() < 10.01


def test_a_cavity_from_before_the_model_does_not_carry_over(driver, project, tmp_path):
    project.plans.put(Characteristic("Bore", upper=11), Characteristic("Mass", upper=60))
    driver.open(project.database.location)
    station = Operator(driver, {})
    station.type("Cavity:9\n")
    approve_moulding(project, tmp_path, "Cavity")
    driver.qtbot.waitUntil(lambda: bool(station.screen.form.tags))
    station.type("A\n")
    assert station.cursor == "Cavity"


def test_cavities_cycle_in_natural_order_from_the_last_one_given_and_a_repeat_keeps_its_own(mould):
    choose(mould, "Cycle")
    mould.type("A\n2\n")
    measure(mould, "2")
    mould.type("B\n")
    measure(mould, "9")
    mould.type("A\n")
    mould.press("F6")
    measure(mould, "2")
    mould.restart()
    for serial, cavity in (("C", "10"), ("D", "1")):
        mould.type(f"{serial}\n")
        measure(mould, cavity)
    assert [cavity for _, cavity in groups_of(mould, "ABCD")] == ["2", "9", "10", "1"]
    assert {each.verdict for each in mould.project.inspections.latest(5)} == {"OK"}


def test_a_kept_cavity_stays_in_view_until_it_is_changed(mould):
    choose(mould, "Keep")
    mould.type("A\n9\n")
    measure(mould, "9")
    mould.type("B\n")
    assert (mould.cursor, mould.screen.form.tags["Cavity"].text()) == ("Bore", "9")
    measure(mould, "9")
    mould.type("C\n")
    mould.press("Up")
    mould.type("cavity: 1\n")
    measure(mould, "1")
    assert [cavity for _, cavity in groups_of(mould, "ABC")] == ["9", "9", "1"]


def test_a_stray_reading_is_not_taken_for_a_cavity_and_a_new_one_is_typed_twice(mould):
    mould.type("A\n10.020\n\n")
    assert mould.cursor == "Cavity"
    assert "Cavity 10.020 is not one of 1, 2, 9, 10" in mould.driver.texts()
    mould.type("5\n5\n")
    measure(mould, "2")
    assert mould.says == ("OK", "A")
    assert (
        "⚠ Machine M1, Cavity 5 is new to the model, so the unit was judged among all groups." in mould.driver.texts()
    )


def test_a_unit_is_recorded_without_its_cavity_only_on_purpose_and_its_verdict_says_so(mould):
    mould.type("A\n")
    mould.press("Down")
    measure(mould, "2")
    assert (mould.cursor, mould.attempts("A")) == ("Cavity", [])
    mould.press("F12")
    assert "⚠ Cavity was not given, so the unit was judged among all groups." in mould.driver.texts()


def test_the_engineer_is_told_once_there_are_thirty_good_units_and_until_a_model_is_in_force(driver, project):
    def is_told():
        driver.qtbot.wait(400)
        driver.settle()
        return "enough good units for a first model" in driver.texts()

    project.plans.put(Characteristic("Bore", lower="9.9", upper="10.1"))
    for serial, bore in enumerate([*np.random.default_rng(0).normal(10, 0.01, 29).round(3), 10.2]):
        project.inspect(str(serial), {"Bore": bore})
    driver.open(project.database.location)
    assert not is_told()
    Operator(driver, {"Bore": "10.01"}).enter("A")
    assert is_told()
    driver.window.session.store(lambda project: project.approve(project.fit()[0]))
    driver.settle()
    assert not is_told()
