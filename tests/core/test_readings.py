from decimal import Decimal
from math import isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_anomaly.core.readings import decimal_text, name_key, parse_reading, same_uom, value_of, values_in
from qa_anomaly.errors import ReadingError

MEANT = {
    "12.3": "12.3",
    "12,3": "12.3",
    "+00012.345": "12.345",
    "-.02": "-0.02",
    "1.2E-03": "0.0012",
    "10.02 mm": "10.02",
    "10.020MM": "10.020",
    " 12. ": "12",
    "-   0.02 mm": "-0.02",
    "−0,5": "-0.5",
    "１２．３": "12.3",
}
REFUSED = (
    "",
    "nan",
    "inf",
    "-Infinity",
    "OVER",
    "12..3",
    "1 2",
    "1,234.5",
    "1_000",
    "--1",
    "1-2",
    ".",
    "1e",
    "0x1F",
    "10²",
    "1e999",
)


@pytest.mark.parametrize(("text", "meant"), MEANT.items())
def test_a_reading_is_read_as_meant_with_all_its_digits(text, meant):
    assert decimal_text(parse_reading(text, "mm")) == meant
    assert value_of(text, "mm") == float(meant)


@pytest.mark.parametrize("text", REFUSED)
def test_anything_else_is_refused_and_has_no_value(text):
    with pytest.raises(ReadingError):
        parse_reading(text, "mm")
    assert isnan(value_of(text, "mm"))


def test_another_uom_is_refused_by_name():
    with pytest.raises(ReadingError, match="ends in 'in', but this is measured in mm"):
        parse_reading("0.394 in", "mm")
    with pytest.raises(ReadingError, match="ends in 'mm', but a plain number is needed"):
        parse_reading("10 mm")


def test_a_refusal_of_long_text_stays_short():
    with pytest.raises(ReadingError) as refusal:
        parse_reading("1" * 30_000 + "..")
    assert len(str(refusal.value)) < 150


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("µm", "um", True),
        ("degC", "°C", True),
        ('"', "inch", True),
        ("N m", "Nm", True),
        ("mPa", "MPa", False),
        ("mm", "m", False),
    ],
)
def test_spellings_of_one_uom_are_the_same_but_milli_is_not_mega(first, second, same):
    assert same_uom(first, second) is same


@given(st.decimals(-(10**30), 10**30, allow_nan=False), st.sampled_from(".,"))
def test_a_number_survives_being_written_and_read(number, mark):
    assert parse_reading(decimal_text(number).replace(".", mark)) == number


@given(st.text("0123456789+-.,eE mn", max_size=8))
def test_the_quick_reader_agrees_with_the_parser(text):
    try:
        assert value_of(text, "mm") == float(parse_reading(text, "mm"))
    except ReadingError:
        assert isnan(value_of(text, "mm"))


def test_limits_are_compared_as_decimals():
    assert parse_reading("10.1") + parse_reading("0.2") == parse_reading("10,3") == Decimal("10.3")


def test_names_match_whatever_their_case_spacing_and_width():
    assert name_key(" Oil  Pressure") == name_key("ＯＩＬ pressure") != name_key("Oil pressure 2")


@given(st.lists(st.text("0123456789.,-e [] ", max_size=4) | st.decimals(places=4).map(str), min_size=1, max_size=3))
def test_a_units_readings_are_read_together_as_they_are_alone(texts):
    np.testing.assert_array_equal(values_in(texts, [""] * len(texts)), [value_of(text) for text in texts])
