"""The order of a list of units."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.unit_listing import ListColumn, in_order
from qa_anomaly.core.units import Units


def ordered(cells, descending=False, kind="tag"):
    values = np.array([cells if kind == "reading" else [0] * len(cells)], float).T
    tags = pl.DataFrame({"x": cells if kind == "tag" else []}, {"x": pl.String})
    units = Units(Plan(characteristics=(Characteristic("x"),)), pl.DataFrame(), tags, values)
    return in_order(units, np.arange(len(cells)), ListColumn(kind, "x"), descending).tolist()


def reference(cells, descending):
    filled = sorted(
        (row for row, each in enumerate(cells) if each is not None), key=cells.__getitem__, reverse=descending
    )
    return filled + [row for row, each in enumerate(cells) if each is None]


@given(st.lists(st.none() | st.sampled_from([-1.5, 0.0, 2.0]) | st.floats(-9, 9)), st.booleans())
def test_readings_sort_as_python_does_with_blanks_last_and_ties_in_place(cells, descending):
    assert ordered(cells, descending, "reading") == reference(cells, descending)


@given(
    st.lists(st.none() | st.text("abÄ", max_size=2) | st.text("aÄÖ", max_size=3).map("long stem".__add__)),
    st.booleans(),
)
def test_texts_sort_as_python_does(cells, descending):
    assert ordered(cells, descending) == reference(cells, descending)


@pytest.mark.parametrize("stem", ["", "SN-"])
def test_numbered_serials_sort_by_their_number_and_odd_ones_follow(stem):
    expected = [*(f"{stem}{number}" for number in range(1, 120)), "Master A", "Master B"]
    shuffled = np.random.default_rng(0).permutation(expected).tolist()
    assert [shuffled[row] for row in ordered(shuffled)] == expected
