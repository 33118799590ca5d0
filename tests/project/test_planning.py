"""Editing the plan and looking at its characteristics through the Python API."""

import warnings

import numpy as np
import pytest

from qa_anomaly import Characteristic, FitSettings, Project
from qa_anomaly.core.plans.edits import renamed
from qa_anomaly.core.populations import known_defects
from qa_anomaly.errors import ConflictError, InputError


def kinds(inspection):
    return {reason.kind for reason in inspection.reasons}


def refit(project):
    project.approve(project.fit(FitSettings("multivariate"))[0])


def test_readings_and_the_model_follow_a_rename_and_a_move(example, usual_engine):
    heat = example.units().values[:, 0]
    before = example.inspect("A", usual_engine)
    example.planning.rename("Heat", "Exhaust heat")
    example.planning.move("Exhaust heat", 3)
    assert example.units().values[:-1, 2].tolist() == heat.tolist()
    after = example.inspect("B", usual_engine)
    assert (after.verdict, after.log_density) == ("OK", pytest.approx(before.log_density))


def test_readings_taken_under_an_undone_name_are_kept(example, usual_engine):
    before = example.plans.current()
    after = example.plans.apply(before, renamed(before, "Heat", "Warmth"))
    example.inspect("A", {**usual_engine, "Heat": "611.5"})
    example.plans.apply(after, before)
    assert example.units().values[-1, 0] == 611.5


def test_nor_does_one_that_only_a_plan_in_between_had(project):
    project.plans.put(Characteristic("Bore"))
    for number, edit in enumerate((project.planning.edit, project.planning.remove, lambda _: None)):
        for serial in "AB":
            project.inspect(f"{serial}{number}", {"Bore": "1"})
        edit("Depth")
    with pytest.raises(InputError, match="removed characteristic"):
        project.planning.rename("Bore", "Depth")


def test_a_removed_characteristic_lends_its_readings_to_no_other(example):
    with pytest.warns(UserWarning, match="suspends model 1"):
        example.planning.remove("Power")
    with pytest.raises(InputError, match="removed characteristic"):
        example.planning.rename("Heat", "power")


def test_a_warning_that_raises_stops_the_edit(example):
    with pytest.raises(UserWarning, match="suspends model 1"), warnings.catch_warnings(action="error"):
        example.planning.edit("Heat", uom="K")
    assert example.plans.current()["Heat"].uom == "°C"


def test_restoring_the_plan_puts_a_suspended_model_back(example, usual_engine):
    version = example.plans.current().version
    with pytest.warns(UserWarning, match="NOT JUDGED"):
        example.planning.edit("Heat", uom="K")
    assert example.inspect("A", usual_engine | {"Heat": "885.15"}).verdict == "NOT JUDGED"
    example.planning.restore(version)
    assert example.inspect("B", usual_engine).verdict == "OK"


def test_what_is_left_out_of_the_model_is_still_held_to_its_tolerance(example, usual_engine):
    example.planning.edit("Blow-by", in_model=False)
    refit(example)
    assert example.inspect("A", {**usual_engine, "Blow-by": "2"}).verdict == "OK"
    assert kinds(example.inspect("B", {**usual_engine, "Blow-by": "31"})) == {"out_of_tolerance"}


def test_the_unchecked_are_those_that_keep_a_unit_from_ok(example, usual_engine):
    example.planning.edit("Humidity", uom="%")
    assert example.planning.unchecked() == ("Humidity",)
    assert example.inspect("A", {**usual_engine, "Humidity": "40"}).verdict == "NOT JUDGED"
    example.planning.edit("Humidity", record_only=True)
    assert example.planning.unchecked() == ()
    assert example.inspect("B", {**usual_engine, "Humidity": "40"}).verdict == "OK"


def test_auto_stores_the_suggestion_and_a_reading_outside_its_domain_is_inspected(example, usual_engine):
    study = example.planning.survey().study("Exhaust CO", "auto")
    assert (study.before.shape.look, study.after.shape.look) == ("skewed", "gaussian")
    assert example.planning.edit("Exhaust CO", transform="auto")["Exhaust CO"].transform == study.suggestion != ""
    refit(example)
    inspection = example.inspect("A", {**usual_engine, "Exhaust CO": "-5"})
    assert inspection.verdict == "INSPECT"
    assert "incomplete" in kinds(inspection)


def test_a_study_counts_the_readings_that_a_transform_would_lose(example):
    units = example.units()
    lost = np.count_nonzero(units.values[~known_defects(units), 0] <= 600)
    assert f"undefined for {lost} of" in example.planning.survey().study("Heat", "log(x - 600)").problem


def test_an_outlier_is_named_and_changes_no_figure(example, usual_engine):
    before = example.planning.survey()
    example.inspect("A", {**usual_engine, "Heat": "6120"})
    after = example.planning.survey()
    assert "One outlier, 6120 °C" in after.study("Heat").before.statement
    assert after.study("Heat").before.a2 == before.study("Heat").before.a2
    assert after.correlations()[0] == pytest.approx(before.correlations()[0])


def test_a_gauge_too_coarse_for_the_tolerance_is_named(example):
    example.planning.edit("Power", resolution="2")
    assert "2 kW is too coarse for the tolerance" in example.planning.survey().study("Power").before.statement


def test_a_second_engineer_conflicts_only_on_the_same_characteristic(example):
    seen = example.plans.current()
    with Project.open(example.database.location) as other:
        other.planning.edit("Heat", upper="640")
    with pytest.raises(ConflictError, match="changed Heat"):
        example.plans.apply(seen, example.planning.with_fields(seen, "Heat", {"upper": "660"}))
    plan = example.plans.apply(seen, example.planning.with_fields(seen, "Power", {"upper": "80"}))
    assert (plan["Heat"].upper, plan["Power"].upper) == (640, 80)
