"""What units work out for fits and plots, against plain Python."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_anomaly import Characteristic
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.workbench.contours import Plane
from qa_anomaly.core.workbench.scatter import scatter_of
from tests.simulated import units_of


@given(st.lists(st.tuples(st.none() | st.text("aAＡß sS1", max_size=2), st.sampled_from("gd-")), min_size=1))
def test_a_serial_counts_by_its_last_defective_row_or_else_its_last_good_one(rows):
    serials, kinds = [serial for serial, _ in rows], np.array([kind for _, kind in rows], "U1")
    units = units_of(np.zeros((len(rows), 1)), kinds == "d")
    units = replace(units, facts=units.facts.with_columns(serial=pl.Series(serials, dtype=pl.String)))
    ranked = [*np.flatnonzero(kinds == "g"), *np.flatnonzero(kinds == "d")]
    last = {row if serials[row] is None else name_key(serials[row]): row for row in ranked}
    counted = units.one_row_per_serial(kinds == "g", kinds == "d") & (kinds != "-")
    assert np.flatnonzero(counted).tolist() == sorted(last.values())


def test_out_of_tolerance_is_any_reading_beyond_a_limit_and_no_gap():
    values = np.random.default_rng(0).normal(size=(40_000, 3))
    values[::7, 0] = np.nan
    plan = [Characteristic("a", lower=-2), Characteristic("b"), Characteristic("c", lower=-3, upper=2)]
    expected = (values[:, 0] < -2) | (values[:, 2] < -3) | (values[:, 2] > 2)
    np.testing.assert_array_equal(units_of(values, np.zeros(len(values), bool), plan).out_of_tolerance(), expected)


@pytest.mark.parametrize("pair", [[0, 1], [0, 4], [4, 0], [3, 2], [1, 0], [2, 4]])
def test_a_cloud_has_the_pair_that_was_asked_for(pair):
    values = np.random.default_rng(0).normal(size=(20, 5))
    units = units_of(np.asfortranarray(values), np.zeros(20, bool), [Characteristic(name) for name in "abcde"])
    cloud = scatter_of(units, pair, Plane(tuple(pair), *np.array([[-4, 4.0]] * 2)))
    np.testing.assert_array_equal(cloud.points, values[:, pair])


def test_a_thinned_cloud_keeps_the_defects_and_the_units_that_lie_apart():
    values = np.random.default_rng(0).normal(size=(50_000, 2)) / 4
    values[:4] = (3.5, -3), (9, 0), (np.nan, 0), (0, 0)
    cloud = scatter_of(units_of(values, np.arange(len(values)) == 3), [0, 1], Plane((0, 1), *np.array([[-4, 4.0]] * 2)))
    assert (cloud.good[:2].tolist(), cloud.defects.tolist(), cloud.beyond) == ([0, 1], [3], 1)
    assert 2 not in cloud.drawn
    assert len(cloud.good) < 1000
    counts = np.histogram2d(*values[[0, *range(4, len(values))]].T[::-1], 160, [(-4, 4)] * 2)[0]
    np.testing.assert_allclose(cloud.haze, np.log1p(counts) / np.log1p(counts.max()))
