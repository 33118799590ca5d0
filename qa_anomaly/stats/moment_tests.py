"""Normality tests from skewness and kurtosis, which a gauge's rounding hardly affects."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, sample_of, squared_lengths

_CLEAR_DEPARTURE = 4  # a standard normal score that chance exceeds once in 30,000
_MOST_AXES = 40  # principal axes tested for multivariate skewness, whose cost grows with the cube of this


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


def non_gaussian_columns(scores: Floats, count: int) -> Bools:
    """Return a (d,) mask of the columns that may not be Gaussian, from the `shape_scores` of `count` units.

    The test has little power on few units, so its level is then higher, and higher still if many columns fail.
    """
    from scipy.special import chdtrc, ndtr

    p_values = np.minimum(4 * ndtr(-np.abs(scores).max(axis=0)), 1)
    level = _significance(count)
    many = 3 * np.count_nonzero(p_values < 0.2) >= len(p_values)
    widespread = many and chdtrc(scores.size, np.square(scores).sum()) < level
    return np.asarray(p_values <= (max(40 / count, level) if widespread else level / len(p_values)))


def has_gaussian_tails(white: Floats) -> bool:
    """Return whether (n, d) whitened units have tails no heavier than a Gaussian's, by Mardia's kurtosis."""
    from scipy.special import ndtri

    return _mardia_kurtosis(white) < max(-float(ndtri(_significance(len(white)))), 2.5)


def is_single_gaussian(standard: Floats) -> bool:
    """Return whether one Gaussian describes (n, d) standardised units. Only a departure of 4 sigma rejects it."""
    sample = sample_of(standard, max(1000, 3 * standard.shape[1]))
    sample = sample - sample.mean(axis=0)
    count, width = sample.shape
    bound = math.sqrt(2 * math.log(width) + _CLEAR_DEPARTURE**2)  # as rare for the worst of many columns
    if np.abs(shape_scores(sample)).max() > bound:
        return False
    variances, axes = np.linalg.eigh(sample.T @ sample / count)
    varied = variances > 1e-9
    if count < 2 * width + 10 or not varied.any():
        return True
    white = sample @ (axes[:, varied] / np.sqrt(variances[varied]))
    curved = _mardia_skewness(white[:, -_MOST_AXES:]) > _CLEAR_DEPARTURE
    return bool(np.abs(shape_scores(white)).max() < bound) and _mardia_kurtosis(white) < _CLEAR_DEPARTURE and not curved


def _significance(count: int) -> float:
    return min(max(4 / count, 0.002), 0.1)


def _mardia_kurtosis(white: Floats) -> float:
    """Return the multivariate kurtosis as a standard normal score, by Mardia's (1974) exact mean and variance."""
    n, d = white.shape
    lengths = squared_lengths(white)
    total = float(lengths.sum())
    kurtosis = float(lengths @ lengths) * n * (d / total) ** 2 if total else 0
    variance = 8 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    return (kurtosis - d * (d + 2) * (n - 1) / (n + 1)) / math.sqrt(variance) if variance > 0 else 0.0


def _mardia_skewness(white: Floats) -> float:
    """Return the multivariate skewness as a standard normal score, by the Wilson-Hilferty approximation."""
    n, d = white.shape
    skewness = sum(float(squared_lengths(((white.T * each) @ white).ravel())) for each in white.T) / n**2
    expected = d * (d + 2) * ((n + 1) * (d + 1) - 6) / ((n + 1) * (n + 3))
    variance = 4 / (3 * d * (d + 1) * (d + 2))
    return float(math.cbrt(skewness / expected) - 1 + variance) / math.sqrt(variance)
