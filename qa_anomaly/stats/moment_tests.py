"""Whether units could have come from a Gaussian. The tests use moments, which a gauge's rounding hardly moves."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, sample_of, squared_lengths

_MOST_AXES = 40  # the widest ones are searched for curves, at a cost of their number cubed


def shape_scores(values: Floats) -> Floats:
    """Return each column's skewness and kurtosis as standard normal scores, with shape (2, d).

    A constant column gets 0, as does every column of fewer than 8 units.
    """
    from scipy.stats import kurtosistest, skewtest

    scores, varied = np.zeros((2, values.shape[1])), (values != values[:1]).any(axis=0)
    if len(values) >= 8 and varied.any():
        columns = (values - values[0]).T[varied]
        columns /= np.abs(columns).max(axis=1, keepdims=True)  # so that no fourth power overflows
        scores[:, varied] = skewtest(columns, axis=1).statistic, kurtosistest(columns, axis=1).statistic
    return scores


def doubtful_columns(scores: Floats, count: int) -> Bools:
    """The columns of `departures` whose tails cannot be trusted to be Gaussian.

    A short history hides much skew, so it is doubted sooner, and more so where many other columns are doubtful.
    """
    from scipy.special import chdtrc, ndtr

    chances = np.minimum(4 * ndtr(-np.abs(scores).max(axis=0)), 1)
    level = _level(count)
    many = 3 * np.count_nonzero(chances < 0.2) >= len(chances)
    widespread = many and chdtrc(scores.size, np.square(scores).sum()) < level
    return np.asarray(chances <= (max(40 / count, level) if widespread else level / len(chances)))


def has_gaussian_tails(white: Floats) -> bool:
    """Whether whitened units reach out no farther than Gaussian ones would."""
    from scipy.special import ndtri

    return _mardia_kurtosis(white) < max(-float(ndtri(_level(len(white)))), 2.5)


def is_one_cloud(standard: Floats) -> bool:
    """Whether one Gaussian describes these standardised units well enough; only a plain departure says no."""
    sample = sample_of(standard, max(1000, 3 * standard.shape[1]))
    sample = sample - sample.mean(axis=0)
    count, width = sample.shape
    bound = math.sqrt(2 * math.log(width) + 16)  # 4 sigma for one column, and as rare for the worst of many
    if np.abs(shape_scores(sample)).max() > bound:
        return False
    variances, axes = np.linalg.eigh(sample.T @ sample / count)
    varied = variances > 1e-9
    if count < 2 * width + 10 or not varied.any():
        return True
    white = sample @ (axes[:, varied] / np.sqrt(variances[varied]))
    curved = _mardia_skewness(white[:, -_MOST_AXES:]) > 4
    return bool(np.abs(shape_scores(white)).max() < bound) and _mardia_kurtosis(white) < 4 and not curved


def _level(count: int) -> float:
    return min(max(4 / count, 0.002), 0.1)


def _mardia_kurtosis(white: Floats) -> float:
    """As a standard normal score, with Mardia's (1974) exact mean and variance."""
    n, d = white.shape
    lengths = squared_lengths(white)
    total = float(lengths.sum())
    kurtosis = float(lengths @ lengths) * n * (d / total) ** 2 if total else 0
    variance = 8 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    return (kurtosis - d * (d + 2) * (n - 1) / (n + 1)) / math.sqrt(variance) if variance > 0 else 0.0


def _mardia_skewness(white: Floats) -> float:
    """As a standard normal score, by Wilson and Hilferty's cube root. It sees curves that no single column shows."""
    n, d = white.shape
    skewness = sum(float(squared_lengths(((white.T * each) @ white).ravel())) for each in white.T) / n**2
    expected = d * (d + 2) * ((n + 1) * (d + 1) - 6) / ((n + 1) * (n + 3))
    variance = 4 / (3 * d * (d + 1) * (d + 2))
    return float(math.cbrt(skewness / expected) - 1 + variance) / math.sqrt(variance)
