"""Each density against an independent reference."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from scipy.spatial.distance import cdist

import qa_anomaly as qa
from qa_anomaly.stats.arrays import Selection, stratified_rows
from qa_anomaly.stats.detectors.methods import METHODS
from qa_anomaly.stats.moment_tests import shape_scores
from qa_anomaly.stats.moments import moments
from qa_anomaly.stats.neighbour_search import NeighbourSearch
from qa_anomaly.stats.shrinkage import chow_liu_correlations
from qa_anomaly.stats.yeo_johnson import fit_scaler


def correlated(count, width=6, seed=0):
    random = np.random.default_rng(seed)
    return 600 + random.normal(size=(count, width)) @ random.normal(size=(width, width))


@pytest.mark.parametrize("count", [40, 3000])
def test_named_gaussians_agree_with_scipy(count):
    values = correlated(count + 200)
    good, new = values[:count], values[count:] + np.linspace(0, 1, 200)[:, None]
    each = stats.norm(good.mean(axis=0), good.std(axis=0)).logpdf(new)
    expected = {
        "independent": each.sum(axis=1),
        "average": special.logsumexp(each, axis=1) - np.log(6),
        "multivariate": stats.multivariate_normal(good.mean(axis=0), np.cov(good.T, bias=True)).logpdf(new),
    }
    for method, reference in expected.items():
        np.testing.assert_allclose(qa.fit(good, method=method).log_density(new), reference, rtol=0, atol=1e-9)


@pytest.mark.parametrize("order", ["C", "F"])
def test_the_moments_of_a_selection_are_those_of_its_rows_and_columns(order):
    values, rows, columns = correlated(100_003).copy(order), np.flatnonzero(np.arange(100_003) % 7), [4, 0, 3, 5]
    chosen, selection = values[rows][:, columns], Selection(values, rows, columns)
    found = moments(selection, np.full(4, np.nan))
    np.testing.assert_allclose(found.mean, chosen.mean(axis=0), rtol=1e-12)
    np.testing.assert_allclose(found.covariance, np.cov(chosen.T, bias=True), rtol=1e-10)
    np.testing.assert_array_equal([found.least, found.greatest], [chosen.min(axis=0), chosen.max(axis=0)])
    np.testing.assert_array_equal(Selection(selection, np.array([9, 2]), [2, 0])[:, 0], chosen[[9, 2], 2])


def test_auto_is_the_plain_gaussian_with_the_exact_limit_on_gaussian_units():
    good = correlated(1000)
    model, gaussian = qa.fit(good), stats.multivariate_normal(good.mean(axis=0), np.cov(good.T, bias=True))
    np.testing.assert_allclose(model.log_density(good), gaussian.logpdf(good), rtol=0, atol=1e-9)
    limit = 6 * 1001 / 994 * stats.f.isf(0.0027 - model.value_rate, 6, 994)
    assert model.log_epsilon == pytest.approx(gaussian.logpdf(gaussian.mean) - limit / 2)
    assert "one Gaussian" in model.summary


def test_the_neighbour_radius_is_that_of_the_closest_blend():
    values = np.exp(correlated(305, 3) - 600)
    density = qa.fit(values[:300], method="neighbours").detector
    for unit in values[300:]:
        offsets = density.reference - density.scaler(unit) @ density.whitener
        offsets = offsets[np.argsort(np.square(offsets).sum(axis=1))[:16]]

        def misses(free, offsets=offsets):
            weights = np.append(free, 1 - free.sum())
            return np.append(weights @ offsets, weights * np.sqrt(0.1 * np.square(offsets).sum(axis=1) + 1e-6))

        least = 2 * optimize.least_squares(misses, np.full(15, 1 / 16), gtol=1e-15).cost
        assert density.log_density(unit[None])[0] == pytest.approx(-1.5 * np.log(least + density.floor**2))


@pytest.mark.parametrize("count", [17, 250, 1001])
def test_the_search_is_exact(count):
    random = np.random.default_rng(0)
    units, queries = random.normal(size=(count, 5)), random.normal(size=(70, 5))
    rows, distances = NeighbourSearch(units).ranked(queries, 16)
    np.testing.assert_array_equal(rows, cdist(queries, units).argsort(axis=1)[:, :16])
    np.testing.assert_allclose(distances, np.sort(cdist(queries, units), axis=1)[:, :16])


@pytest.mark.parametrize("count", [25, 900])
def test_skewness_and_kurtosis_scores_agree_with_scipy(count):
    values = np.random.default_rng(0).gamma([1, 5, 500], size=(count, 3))
    np.testing.assert_allclose(shape_scores(values), [stats.skewtest(values)[0], stats.kurtosistest(values)[0]])


def test_unskewing_is_yeo_johnson_within_the_baseline_and_never_draws_a_far_unit_in():
    values = np.random.default_rng(0).lognormal(size=(500, 1))
    scaler = fit_scaler(values, np.array([1e-6]))
    expected = stats.zscore(stats.yeojohnson(stats.zscore(values[:, 0]), scaler.power[0]))
    np.testing.assert_allclose(scaler(values)[:, 0], expected, atol=1e-8)
    np.testing.assert_allclose(scaler.inverse(scaler(values)), values, rtol=1e-6)
    assert scaler.power[0] < 0.5
    assert scaler(np.array([[1e6]]))[0, 0] > 1e5


def test_plain_correlations_keep_a_chain_and_drop_what_chance_explains():
    chain = 0.9 ** np.abs(np.subtract.outer(range(4), range(4)))
    covariance, expected = np.full((6, 6), 0.05), np.eye(6)
    covariance[:4, :4] = expected[:4, :4] = chain
    np.fill_diagonal(covariance, 1)
    np.testing.assert_allclose(chow_liu_correlations(covariance, 100), expected)


def test_a_sample_takes_from_every_cavity_of_a_cycle():
    assert np.bincount(np.arange(8000)[stratified_rows(8000, 2000)] % 4).min() > 400


@pytest.mark.parametrize("method", METHODS)
def test_the_same_units_give_the_same_model(method):
    good = np.exp((correlated(200) - 600) / 2)
    first, second = (qa.fit(good, method=method) for _ in range(2))
    assert first.log_epsilon == second.log_epsilon
    np.testing.assert_array_equal(first.log_density(good + 0.1), second.log_density(good + 0.1))
