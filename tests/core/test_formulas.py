"""Formulas are arithmetic on named readings, and can do nothing else."""

import ast
import contextlib
import gc
import weakref
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qa_anomaly.core.formulas import FormulaParser
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.errors import InputError

READINGS = {"load": 6, "flow": 4, "load max": 9, "Blow-by": 2, "Ø bore (A)": 3, "log": 5, "12": 7, "x[1]": 8}
PARSER = FormulaParser(READINGS)
COLUMNS = {name: np.array([float(reading)]) for name, reading in READINGS.items()}
DECIMALS = {name: Decimal(reading) for name, reading in READINGS.items()}


def plan_of(**formulas):
    return Plan(characteristics=tuple(Characteristic(name, formula=text) for name, text in formulas.items()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("load / flow", 1.5),
        ("LOAD^2/flow", 9),
        ("-flow^2 + 2^Blow-by^3", 240),
        ("load max − load × 2 ÷ flow", 6),
        ("sqrt(abs(flow - x[1])) * Ø bore (A)", 6),
        ("min(load, flow, 5) + Max([Blow-by], 1e1)", 14),
        ("log(log)", np.log(5)),
        ("[12] + 12", 19),
    ],
)
def test_a_formula_gives_the_same_in_floats_and_decimals(text, expected):
    formula = PARSER.parse(text)
    assert formula.on_columns(COLUMNS) == pytest.approx([expected])
    assert float(formula.on_decimals(DECIMALS)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("load /", "not complete"),
        ("sqrt(load, flow)", "not complete"),
        ("lode / flow", "'lode'"),
        ("2 + 2", "at least one characteristic"),
        ("max(load, 0,5)", "decimal point"),
        ("__import__('os').getcwd()", "'__import__'"),
        ("load.real", "'.real'"),
        ("load+" * 200 + "load", "at most 500"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        PARSER.parse(text)


@pytest.mark.parametrize(
    "text", ["min(load / 0, flow)", "sqrt(-load)", "log(load - 6)", "(load / 0)^0", "1^sqrt(-load)", "load^9^9^9^9"]
)
def test_an_undefined_step_cannot_be_hidden(text):
    assert np.isnan(PARSER.parse(text).on_columns(COLUMNS)).all()
    with pytest.raises(ArithmeticError):
        PARSER.parse(text).on_decimals(DECIMALS)


PIECES = [*READINGS, *"+-*/^(),.[]'_ ", "**", "9", "1e999", "abs(", "min(", "exec(", "lambda:", "_0", "if", "\0", "\n"]
ARITHMETIC = st.recursive(
    st.sampled_from(["load", "flow", "0", "0.5", "99999999", "1e99", "1e-999"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*/^^"), part)
        | st.builds("{}({})".format, st.sampled_from(["-", "abs", "sqrt", "log"]), part)
        | st.builds("max({}, {})".format, part, part)
    ),
)
SAFE_NODES = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.operator, ast.unaryop)


@settings(max_examples=400, deadline=2000)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | ARITHMETIC)
@example("(" * 240 + "load" + ")" * 240)
@example("-" * 490 + "load")
@example("load" + "^9" * 240)
@example("load" + "^9" * 90)
@example("[x for x in load]")
def test_any_text_is_refused_or_is_plain_arithmetic_that_ends_at_once(text):
    try:
        formula = PARSER.parse(text)
    except InputError:
        return
    for node in ast.walk(formula.tree):
        assert isinstance(node, SAFE_NODES)
        if isinstance(node, ast.Name):
            assert node.id in ("abs", "sqrt", "log", "min", "max") or node.id[1:].isdigit()
    assert not np.isinf(formula.on_columns(COLUMNS)).any()
    with contextlib.suppress(ArithmeticError):
        assert formula.on_decimals(DECIMALS).is_finite()
    assert PARSER.parse(formula.spelled(str)).operands == formula.operands


def test_formulas_build_on_each_other_in_any_order():
    values = np.array([[np.nan, np.nan, 3.0]])
    plan_of(c="b + 1", b="a * 2", a="").derive(values)
    assert values.tolist() == [[7, 6, 3]]


def test_a_circle_or_an_endless_chain_is_refused():
    with pytest.raises(InputError, match="depends on itself"):
        plan_of(a="b + 1", b="a + 1")
    with pytest.raises(InputError, match="at most 20 deep"):
        plan_of(x0="", **{f"x{i + 1}": f"x{i} * x{i}" for i in range(1000)})


def test_a_characteristic_named_after_its_formula_changes_no_other_formula():
    values = np.array([[6.0, 2.0, np.nan, np.nan, np.nan]])
    plan_of(**{"a": "", "b": "", "a / b": "a / b", "c": "a / b^2", "d": "[a / b]^2"}).derive(values)
    assert values.tolist() == [[6, 2, 3, 1.5, 9]]


def test_deriving_keeps_no_hold_on_the_readings():
    values = np.ones((3, 2))
    alive = weakref.ref(values)
    gc.disable()  # the window collects cycles only now and then
    try:
        plan_of(b="a * 2", a="").derive(values)
        del values
        assert alive() is None
    finally:
        gc.enable()
