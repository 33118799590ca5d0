"""The figures that Andrew Ng's course and Mark Watson's book print."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import qa_anomaly as qa
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.learning.training import train
from tests.simulated import units_of


def table(reference, name):
    return np.loadtxt(reference / "course" / f"{name}.csv", delimiter=",", skiprows=1)


def course(reference, name):
    """The model, and the log densities of the training and validation units with the latter's labels."""
    training, validation = table(reference, f"{name}_train"), table(reference, f"{name}_validation")
    model = qa.fit(training, method="independent")
    return model, model.log_density(training), model.log_density(validation[:, :-1]), validation[:, -1]


@pytest.fixture
def wisconsin(reference):
    cells = table(reference, "wisconsin")
    return cells[:, 1:-1], cells[:, -1] == 4


def test_the_worked_example():
    model = qa.fit([[3, 2], [7, 4], [3, 4], [7, 2]] * 25, method="independent", epsilon=0.02)
    usual, unusual = np.exp(model.log_density([[4, 2], [8, 0.5]]))
    assert (f"{usual:.6f}", f"{unusual:.7f}") == ("0.042595", "0.0011351")
    assert model.flags([[4, 2], [8, 0.5]]).tolist() == [False, True]


def test_mean_and_variance_of_the_two_server_measurements(reference):
    density = course(reference, "servers2")[0].detector
    assert [f"{each:.8f}" for each in density.mean] == ["14.11222578", "14.99771051"]
    assert [f"{each:.8f}" for each in density.variance] == ["1.83263141", "1.70974533"]


@pytest.mark.parametrize("method", ["independent", "multivariate"])
@pytest.mark.parametrize("name", ["servers2", "servers11"])
def test_log_densities_match_scipy(reference, name, method):
    units = table(reference, f"{name}_train")
    covariance = units.var(axis=0) if method == "independent" else np.cov(units.T, bias=True)
    expected = multivariate_normal(units.mean(axis=0), covariance).logpdf(units)
    assert qa.fit(units, method=method).log_density(units) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(
    ("name", "epsilon", "f1", "below"),
    [("servers2", "8.990853e-05", "0.875000", 6), ("servers11", "1.377229e-18", "0.615385", 117)],
)
def test_the_courses_equal_steps(reference, name, epsilon, f1, below):
    _, training, validation, defective = course(reference, name)
    steps = np.linspace(*np.exp([validation.min(), validation.max()]), 1001)
    cut = qa.tune_epsilon(validation, defective, candidates=steps)
    assert (f"{cut.epsilon:.6e}", f"{cut.f1:.6f}", np.sum(training < cut.log_epsilon)) == (epsilon, f1, below)


@pytest.mark.parametrize(("name", "f1", "below"), [("servers2", "0.875", 6), ("servers11", "0.750", 8)])
def test_every_cut(reference, name, f1, below):
    _, training, validation, defective = course(reference, name)
    cut = qa.tune_epsilon(validation, defective)
    assert (f"{cut.f1:.3f}", np.sum(training < cut.log_epsilon)) == (f1, below)


def test_watsons_recipe_over_200_of_his_splits(wisconsin):
    readings, defective = wisconsin
    shaped = preprocessor_for([qa.Characteristic(f"x{i}", transform="log(0.1 x + 1.2), min-max") for i in range(9)])(
        readings
    )
    candidates = (0.001 + 0.005 * np.arange(200)) * 10 / 9  # he divides the sum of nine densities by ten
    random, scores = np.random.default_rng(0), []
    for _ in range(200):
        drawn, kept, tunes = random.random((3, len(shaped))) < [[0.6], [0.1], [0.7]]
        model = qa.fit(shaped[drawn & (~defective | kept)], method="average")
        validation, test = ~drawn & tunes, ~drawn & ~tunes
        cut = qa.tune_epsilon(model.log_density(shaped[validation]), defective[validation], "errors", candidates)
        flagged = model.log_density(shaped[test]) < cut.log_epsilon
        scores.append(2 * np.sum(flagged & defective[test]) / (flagged.sum() + defective[test].sum()))
    assert np.mean(scores) == pytest.approx(0.85, abs=0.03)
    assert np.std(scores) == pytest.approx(0.05, abs=0.015)


def mean_test_f1(wisconsin, seeds=20, **settings):
    units = units_of(*wisconsin)
    return np.mean([train(units, qa.FitSettings(seed=seed, **settings)).record.test.f1 for seed in range(seeds)])


@pytest.mark.parametrize("method", ["independent", "multivariate"])
def test_wisconsin_untransformed_by_the_best_f1(wisconsin, method):
    assert mean_test_f1(wisconsin, method=method, epsilon_by="f1") == pytest.approx(0.97, abs=0.01)


def test_wisconsin_with_default_settings(wisconsin):
    assert mean_test_f1(wisconsin, seeds=10) >= 0.95
