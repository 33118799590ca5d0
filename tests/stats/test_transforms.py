"""Transforms as typed, and what they do outside their domain."""

import numpy as np
import pytest

from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.transforms import parse_transform

X = np.array([0.5, 2.0, 8.0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log", np.log(X)),
        ("LN(x + 1,5)", np.log(X + 1.5)),
        ("log(x − 0.25)", np.log(X - 0.25)),
        ("log(0.1 x + 1.2)", np.log(0.1 * X + 1.2)),
        ("log(9 - x)", np.log(9 - X)),
        ("sqrt", np.sqrt(X)),
        ("x^(1/3)", np.cbrt(X)),
        ("x**2", X * X),
        ("1/x", 1 / X),
    ],
)
def test_a_transform_does_what_it_says(text, expected):
    assert parse_transform(text)(X) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["exp", "x^0", "x^(1/0)", "x^1/3", "log(0x)", "log(x", "min-max, log", "x^1e999"])
def test_what_is_no_transform_is_refused(text):
    with pytest.raises(InputError, match="is no transform"):
        parse_transform(text)


@pytest.mark.parametrize(("text", "reading"), [("log", 0), ("log", -1), ("x^2", -3), ("x^-1", 0), ("x^9", 1e99)])
def test_outside_its_domain_a_transform_has_no_value(text, reading):
    assert np.isnan(parse_transform(text)(np.array([reading], float))).all()


def test_min_max_follows_the_log_within_each_unit_and_leaves_other_columns_alone():
    scaled = [Characteristic(name, transform="log(0.1 x + 1.2), min-max") for name in "abc"]
    shaped = preprocessor_for([*scaled, Characteristic("d")])(np.array([[1.0, 4, 10, 77], [3, 3, 3, 5]]))
    assert shaped[0] == pytest.approx([0, np.log(1.6 / 1.3) / np.log(2.2 / 1.3), 1, 77])
    assert np.isnan(shaped[1]).tolist() == [True, True, True, False]


def test_min_max_needs_three_characteristics_of_one_uom():
    a, b, c = (Characteristic(name, uom, transform="min-max") for name, uom in ("ag", "bg", "cN"))
    with pytest.raises(FitError, match="only for a and b"):
        preprocessor_for([a, b])
    with pytest.raises(FitError, match=r"one unit of measure.*c \(N\)"):
        preprocessor_for([a, b, c])
