"""Whether units could have come from a Gaussian. The tests use moments, which a gauge's rounding hardly moves."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, sample_of, squared_lengths

_MOST_AXES = 40  # the widest ones are searched for curves, at a cost of their number cubed


def departures(values: Floats) -> Floats:
    """(2, d): each column's skewness and kurtosis as standard normal scores; 0 for a constant, or under 8 units.

    The scores are D'Agostino's (1970) and Anscombe and Glynn's (1983).
    """
    n, width = values.shape
    if n < 8:
        return np.zeros((2, width))
    columns = values.T.copy()
    columns -= values[0][:, None]  # so that a constant becomes exactly 0
    columns -= (columns @ np.full(n, 1 / n))[:, None]
    variance = np.vecdot(columns, columns) / n
    columns *= np.where(variance > 0, variance, 1)[:, None] ** -0.5
    squares = columns * columns
    skewness, kurtosis = np.vecdot(squares, columns) / n, np.vecdot(squares, squares) / n

    w2 = math.sqrt(6 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9)) - 2) - 1
    skewed = np.arcsinh(skewness * math.sqrt((n + 1) * (n + 3) * (w2 - 1) / (12 * (n - 2)))) / (math.log(w2) / 2) ** 0.5

    spread = math.sqrt(24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5)))
    root = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / root * (2 / root + math.sqrt(1 + 4 / root**2))
    base = np.maximum(1 + (kurtosis - 3 * (n - 1) / (n + 1)) / spread * math.sqrt(2 / (a - 4)), 1e-9)
    tailed = (1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / base)) * math.sqrt(9 * a / 2)
    return np.where(variance > 0, [skewed, tailed], 0.0)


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
    if np.abs(departures(sample)).max() > bound:
        return False
    variances, axes = np.linalg.eigh(sample.T @ sample / count)
    varied = variances > 1e-9
    if count < 2 * width + 10 or not varied.any():
        return True
    white = sample @ (axes[:, varied] / np.sqrt(variances[varied]))
    curved = _mardia_skewness(white[:, -_MOST_AXES:]) > 4
    return bool(np.abs(departures(white)).max() < bound) and _mardia_kurtosis(white) < 4 and not curved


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
