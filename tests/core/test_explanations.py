"""Reasons name the right readings, in words and figures that agree with the verdict."""

from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qa_anomaly as qa
from qa_anomaly.core.explanations import model_reasons, range_text
from qa_anomaly.core.populations import known_defects
from qa_anomaly.core.wording import reason_text, similar_lines, verdict_lines
from tests.benchmarks.processes import cavities, correlated, independent


def explained(model, units):
    units = np.array(units, dtype=float)
    units = units[model.flags(units)]
    names = [each.name for each in model.inputs]
    return model_reasons(model, units, model.assess(units), names, lambda row, column: f"{units[row, column]:g}")


@pytest.mark.parametrize(("draw", "shift"), [(independent, 5), (correlated, 3), (cavities, 3)])
def test_a_shift_in_one_characteristic_is_named_first_and_its_usual_range_would_pass(draw, shift):
    random = np.random.default_rng(0)
    values = draw(random, 1400, 10)
    model, units, columns = qa.fit(values[:1000]), values[1000:], np.arange(400) % 10
    units[np.arange(400), columns] += random.choice([-shift, shift], 400)
    flagged = model.flags(units)
    first = [reasons[0] for reasons in explained(model, units)]
    named = np.array([int(reason.characteristics[0][1:]) - 1 for reason in first])
    assert flagged.mean() > 0.5
    assert np.mean(named == columns[flagged]) >= 0.95
    mended = units[flagged]
    mended[np.arange(len(mended)), named] = [float(reason.figures[0].upper) for reason in first]
    assert model.flags(mended).mean() < 0.05


@pytest.mark.parametrize("method", ["auto", "multivariate", "neighbours"])
@pytest.mark.parametrize("width", [2, 8])
def test_a_broken_correlation_names_both(method, width):
    good = np.random.default_rng(0).normal(size=(500, width))
    good[:, 1] = 0.95 * good[:, 0] + np.sqrt(1 - 0.95**2) * good[:, 1]
    ((reason,),) = explained(qa.fit(good, method=method), [[2, -2] + [0.5] * (width - 2)])
    assert sorted(reason.characteristics) == ["x1", "x2"]
    assert "x1 = 2 is high for the other readings" in reason_text(reason)
    assert "x2 = -2 is low for the other readings" in reason_text(reason)


def test_the_usual_range_is_two_conditional_sigmas_either_way():
    good = np.random.default_rng(0).multivariate_normal([600, 2], [[100, 1.6], [1.6, 0.04]], 50_000)
    ((reason,),) = explained(qa.fit(good), [[610, 1.6]])
    figure = reason.figures[reason.characteristics.index("x2")]
    assert (float(figure.lower), float(figure.upper)) == pytest.approx((2.16 - 0.24, 2.16 + 0.24), abs=0.011)


def test_a_reading_between_two_cavities_says_so():
    good = np.random.default_rng(0).normal(size=(400, 1)) + 20 * (np.arange(400) % 2)[:, None]
    assert "lies between two groups" in reason_text(explained(qa.fit(good), [[10]])[0][0])


def test_hundreds_of_extreme_readings_make_a_short_list():
    (reasons,) = explained(qa.fit(np.random.default_rng(0).normal(size=(100, 200))), [[50] * 200])
    assert len(reasons) == 12
    assert reason_text(reasons[10]).endswith("and 182 more.")


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e6), st.floats(1e-3, 10))
def test_rounding_never_takes_in_a_reading_that_is_outside_the_range(lower, width, beyond):
    upper = lower + max(width, abs(lower) / 1e6)
    shown = [Decimal(text) for text in range_text(lower, upper)]
    margin = beyond * (upper - lower)
    assert Decimal(lower - margin) < shown[0] <= shown[1] < Decimal(upper + margin)


def test_an_extreme_reading_is_told_once_and_blames_no_other(example, usual_engine):
    inspection = example.inspect("1", usual_engine | {"Oil pressure": "3.6"})
    assert [reason.characteristics for reason in inspection.reasons] == [("Oil pressure",)] * 2
    (line,) = verdict_lines(inspection)
    assert line.startswith("Oil pressure = 3.6 bar is lower than any good unit; 4.")


def test_an_inspection_points_to_similar_good_units_and_known_defects(example, usual_engine):
    units = example.units()
    defects = np.flatnonzero(known_defects(units))
    for row in defects[:5]:
        readings = dict(zip(units.plan.names, map(str, units.values[row]), strict=True))
        example.inspect(f"again {row}", {name: readings[name] for name in usual_engine})
        resembles, good = similar_lines(example.inspections.latest(1)[0])
        assert resembles.startswith(f"Resembles known defects: {units.facts['serial'][int(row)]}")
        assert not set(units.facts["serial"][defects]) & set(good.rstrip(".").split(": ")[1].split(", "))
    assert len(similar_lines(example.inspect("typo", usual_engine | {"Heat": "6120"}))) == 1
    assert similar_lines(example.inspect("usual", usual_engine)) == []


def test_a_derived_characteristic_is_blamed_with_digits_that_show_it(example, usual_engine):
    example.plans.put(qa.Characteristic("Thirst", formula="1000 + Fuel flow / Power"))
    example.approve(example.fit(qa.FitSettings("independent"))[0])
    (line,) = verdict_lines(example.inspect("1", usual_engine | {"Fuel flow": "19.2", "Power": "71.5"}))
    assert line.startswith("Thirst = 1000.2685")
    assert "is higher than any good unit; 1000.24" in line


def test_huge_numbers_are_shown_in_few_digits(example, usual_engine):
    example.plans.put(qa.Characteristic("Cube", formula="Power ^ 3"))
    example.approve(example.fit(qa.FitSettings("independent"))[0])
    lines = verdict_lines(example.inspect("1", usual_engine | {"Power": "1e30"}))
    assert any(line.startswith("Cube = 1.00000000000e+90 is higher") for line in lines)
    assert range_text(1.234e40, 5.678e40) == ("1.3e+40", "5.6e+40")


def test_each_characteristic_gets_one_line(example, usual_engine):
    lines = verdict_lines(example.inspect("1", usual_engine | {"Vibration": "9", "Fuel flow": "17.6", "Power": "76"}))
    assert sorted(line.split(" = ")[0] for line in lines) == ["Fuel flow", "Vibration"]
