"""A unit is OK only when every check positively passes."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qa_anomaly import Characteristic, QaError
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.wording import verdict_lines


def kinds(inspection):
    return [reason.kind for reason in inspection.reasons]


def test_limits_are_inclusive_and_compared_as_decimals(project):
    project.plans.put(Characteristic("bore", "mm", lower="9.9", upper="10.3"))
    verdicts = {text: project.inspect(text, {"bore": text}).verdict for text in ("9.9", "10.30", "10.3000000000000001")}
    assert verdicts == {"9.9": "OK", "10.30": "OK", "10.3000000000000001": "INSPECT"}


def test_a_derived_value_on_its_limit_is_in_tolerance(project):
    project.plans.put(
        Characteristic("outer", upper=2000),
        Characteristic("inner", upper=2000),
        Characteristic("wall", formula="outer - inner", lower="0.001", upper="0.3"),
    )
    assert project.inspect("1", {"outer": "1000.001", "inner": "1000"}).verdict == "OK"
    assert project.inspect("2", {"outer": "10.3", "inner": "10"}).verdict == "OK"
    assert kinds(project.inspect("3", {"outer": "1000.0009999", "inner": "1000"})) == ["out_of_tolerance"]


def test_an_undefined_formula_is_incomplete(project):
    project.plans.put(Characteristic("a", upper=9), Characteristic("ratio", formula="min(1 / a, 2)", upper=5))
    assert kinds(project.inspect("1", {"a": "0"})) == ["incomplete"]


def test_with_no_model_an_ok_says_tolerances_only(project):
    project.plans.put(Characteristic("bore", upper=10))
    assert "tolerances only" in verdict_lines(project.inspect("1", {"bore": "9"}))[0]


def test_a_characteristic_that_nothing_checks_keeps_a_unit_from_being_ok(project):
    project.plans.put(Characteristic("bore", upper=10), Characteristic("mass"))
    unchecked = project.inspect("1", {"bore": "9", "mass": "5"})
    assert (unchecked.verdict, unchecked.reasons[0].characteristics) == ("NOT JUDGED", ("mass",))
    project.plans.put(Characteristic("mass", record_only=True))
    assert project.inspect("2", {"bore": "9", "mass": "5"}).verdict == "OK"
    project.plans.put(Characteristic("bore", record_only=True))
    assert project.inspect("3", {"bore": "9", "mass": "5"}).verdict == "NOT JUDGED"


def test_a_new_uom_suspends_the_model_and_a_new_tolerance_does_not(example, usual_engine):
    heat = example.plans.current()["Heat"]
    example.plans.put(replace(heat, upper="660"))
    assert example.inspect("1", usual_engine).verdict == "OK"
    example.plans.put(replace(heat, uom="K"))
    assert example.inspect("2", usual_engine).verdict == "NOT JUDGED"
    assert kinds(example.inspect("3", {**usual_engine, "Power": "99"})) == ["out_of_tolerance"]


def test_reasons_come_gravest_first(example, usual_engine):
    example.inspect("1", {})
    entry = Entry("1", {**usual_engine, "Heat": "900", "Power": ""}, source="stand.csv", failed_at_source=True)
    (inspection,) = example.inspections.record([entry])
    assert kinds(inspection) == ["out_of_tolerance", "open_hold", "failed_at_source", "incomplete", "unusual_value"]


def test_bad_text_is_refused_when_typed_and_kept_when_it_comes_from_a_file(example, usual_engine):
    for readings in ({**usual_engine, "Heat": "OVER"}, {**usual_engine, "Haet": "612"}):
        with pytest.raises(QaError, match="Heat"):
            example.inspect("1", readings)
    assert example.state().inspection_count == 2
    (kept,) = example.inspections.record([Entry("1", {**usual_engine, "Heat": "OVER"}, source="stand.csv")])
    assert (kinds(kept), kept.readings["Heat"]) == (["incomplete"], "OVER")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, 6), reading=st.floats().filter(lambda x: not -1e3 < x < 1e3))
def test_no_extreme_or_unreadable_reading_is_ever_ok(example, usual_engine, place, reading):
    example.plans.put(*(replace(each, lower=None, upper=None) for each in example.plans.current().characteristics))
    readings = {**usual_engine, list(usual_engine)[place]: repr(reading)}
    (inspection,) = example.inspections.record([Entry(f"S{example.state().inspection_count}", readings, source="a")])
    assert inspection.verdict == "INSPECT"
    assert all(verdict_lines(inspection))
