"""Normality, shapes in words, suggested transforms, histograms and correlations."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qa_anomaly.stats.correlation import correlations
from qa_anomaly.stats.histogram import histogram
from qa_anomaly.stats.normality import anderson_darling, probability_points
from qa_anomaly.stats.outliers.univariate import bulk_of
from qa_anomaly.stats.shape import shape_of, suggested_transform
from qa_anomaly.stats.transforms import parse_transform


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_anderson_darling_matches_every_reference_figure(reference):
    checked = 0
    for dataset in json.loads((reference / "spc" / "expected.json").read_text())["datasets"].values():
        table = pl.read_csv(reference / "spc" / dataset["file"], infer_schema_length=None)
        table = table.filter(pl.col("phase") == "I") if "phase" in table.columns else table
        for name, column in dataset.get("columns", {}).items():
            expected = column["anderson_darling"]
            assert anderson_darling(table[name]) == pytest.approx((expected["A2"], expected["p"]), rel=1e-8, abs=0)
            checked += 1
    assert checked == 33


def test_anderson_darling_matches_its_formula_with_ties_and_gaps(random):
    x = np.sort(random.gamma(3, size=200).round(1))
    cdf = stats.norm.cdf(x, x.mean(), x.std(ddof=1))
    naive = -200 - np.mean((2 * np.arange(200) + 1) * np.log(cdf * (1 - cdf[::-1])))
    assert anderson_darling([np.nan, *random.permutation(x)])[0] == pytest.approx(naive)


@pytest.mark.parametrize("values", [[], [1, 2, 3], [5] * 20])
def test_too_few_or_equal_readings_cannot_be_tested(values):
    assert np.isnan(anderson_darling(values)).all()


SHAPES = {
    "gaussian": lambda random, n: random.normal(74, 0.01, n).round(3),
    "skewed": lambda random, n: random.lognormal(0, 0.7, n).round(3),
    "two groups": lambda random, n: random.normal(10 + 0.06 * (random.random(n) < 0.35), 0.01).round(3),
    "coarse": lambda random, n: random.normal(5, 0.06, n).round(1),
    "heavy tails": lambda random, n: random.laplace(size=n),
    "uneven": lambda random, n: random.uniform(size=n),
    "constant": lambda random, n: np.full(n, 3.3),
}


@pytest.mark.parametrize("n", [300, 20_000])
@pytest.mark.parametrize("look", SHAPES)
def test_a_shape_is_named_in_most_samples_of_it(look, n, random):
    found = [shape_of(bulk_of(SHAPES[look](random, n))).look for _ in range(20)]
    assert found.count(look) >= 15
    assert look == "two groups" or "two groups" not in found


def test_the_steps_of_a_fine_gauge_fail_the_test_but_are_not_held_against_the_shape(random):
    readings = random.normal(0, 2.5, 3000).round()
    assert anderson_darling(readings)[1] < 0.001
    assert shape_of(bulk_of(readings)).look == "gaussian"


@pytest.mark.parametrize(
    "skewed", [np.exp, lambda z: 25 + 0.01 * np.exp(0.6 * z), lambda z: 100 - np.exp(0.5 * z), lambda z: (z + 4) ** 2]
)
def test_the_suggested_transform_makes_new_readings_gaussian_too(skewed, random):
    transform = parse_transform(suggested_transform(bulk_of(skewed(random.normal(size=1000)))))
    shaped = transform(skewed(random.normal(size=5000)))
    assert np.isnan(shaped).mean() < 0.001
    assert abs(stats.skew(shaped, nan_policy="omit")) < 0.3


@pytest.mark.parametrize("look", ["gaussian", "two groups", "coarse", "uneven", "constant"])
def test_nothing_is_suggested_where_no_transform_helps(look, random):
    assert suggested_transform(bulk_of(SHAPES[look](random, 1000))) == ""


def test_no_logarithm_is_suggested_that_a_perfect_zero_would_break(random):
    flatness = random.lognormal(-4.5, 0.8, 500).round(3).clip(min=0.001)
    assert np.isfinite(parse_transform(suggested_transform(bulk_of(flatness)))(np.zeros(1))).all()


@pytest.mark.parametrize("n", [12, 100, 50_000])
@pytest.mark.parametrize("outlier", [254, 0, -1e99])
def test_one_outlier_flattens_neither_bars_nor_curve(n, outlier, random):
    readings = random.normal(25.4, 0.01, n).round(3)
    found = histogram(np.append(readings, outlier))
    assert found.far.tolist() == [outlier]
    assert found.counts.sum() == n
    assert found.counts.max() < 0.6 * n
    assert np.trapezoid(found.curve_y, found.curve_x) / np.diff(found.edges)[0] == pytest.approx(n, rel=0.1)


def test_a_coarse_gauge_draws_no_comb_though_one_reading_has_an_extra_digit(random):
    counts = histogram(np.append(random.normal(10, 0.03, 3000).round(2), 10.004)).counts
    assert (counts[3:-3] > 0).all()


def test_the_curve_of_a_transform_is_carried_back_to_the_readings(random):
    found = histogram(random.lognormal(0, 0.4, 40_000), parse_transform("log"))
    expected = stats.lognorm(0.4).pdf(found.curve_x) * 40_000 * np.diff(found.edges)[0]
    assert found.curve_y == pytest.approx(expected, abs=0.03 * expected.max())


@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([0.0, 1.0, 0.1, np.nan]), max_size=60))
def test_any_readings_give_a_histogram_that_counts_each_once(readings):
    column = np.array(readings)
    found = histogram(column)
    assert found.counts.sum() + len(found.far) == np.isfinite(column).sum()
    assert len(found.counts) < 100
    assert found.span()[0] < found.span()[1]
    parse_transform(suggested_transform(bulk_of(column)))


def test_the_probability_plot_keeps_the_extremes_of_many_readings(random):
    ordered = np.sort(random.normal(5, 2, 100_000))
    points = probability_points(ordered, 5, 2)
    assert len(points.z) < 600
    assert points.readings[[0, -1]].tolist() == ordered[[0, -1]].tolist()
    assert np.mean(np.abs(points.readings - points.line) < points.margin) > 0.8


@pytest.mark.parametrize("count", [300, 20_000])
def test_correlations_use_the_units_that_have_both_readings(random, count):
    values = 1e6 + 0.001 * random.normal(size=(count, 3)) @ random.normal(size=(3, 3))
    values[random.random(values.shape) < 0.2] = np.nan
    found = correlations(np.column_stack([values, np.ones(count), np.full(count, np.nan)]))
    both = np.isfinite(values[:, [0, 2]]).all(axis=1)
    assert found[0, 2] == pytest.approx(stats.pearsonr(values[both, 0], values[both, 2]).statistic, abs=1e-6)
    assert np.isnan(found[3:]).all()
