"""How Gaussian readings are: the Anderson-Darling test, and the points of a normal probability plot."""

import math
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from qa_anomaly.stats.arrays import Floats, present

FEWEST_FOR_A_TEST = 8
_LEAST_P = 3.7e-24  # where the formula for p ends


def anderson_darling(values: npt.ArrayLike) -> tuple[float, float]:
    """Return the unadjusted A² and its p-value, skipping gaps. Both are NaN for under 8 or for equal readings."""
    from scipy.special import log_ndtr

    readings = np.sort(present(np.asarray(values, dtype=float)))
    n = len(readings)
    if n < FEWEST_FOR_A_TEST or readings[0] == readings[-1]:
        return math.nan, math.nan
    changes = np.flatnonzero(readings[1:] != readings[:-1]) + 1  # gauges repeat readings, so each is evaluated once
    firsts, ends = np.append(0, changes), np.append(changes, n)
    z = standardised(readings)[firsts]
    counts, weights = ends - firsts, (ends + firsts) / n
    a2 = -n - float(counts @ (weights * log_ndtr(z) + (2 - weights) * log_ndtr(-z)))
    return a2, _p_value(a2 * (1 + 0.75 / n + 2.25 / n**2))


def _p_value(a: float) -> float:
    """Return the p-value of an adjusted A² (D'Agostino and Stephens, Goodness-of-Fit Techniques, 1986, table 4.9)."""
    if a < 0.2:
        return 1 - math.exp(-13.436 + 101.14 * a - 223.73 * a**2)
    if a < 0.34:
        return 1 - math.exp(-8.318 + 42.796 * a - 59.938 * a**2)
    if a < 0.6:
        return math.exp(0.9177 - 4.279 * a - 1.38 * a**2)
    return math.exp(1.2937 - 5.709 * a + 0.0186 * a**2) if a < 10 else _LEAST_P


def standardised(readings: Floats) -> Floats:
    """Return the z-scores of readings that are not all equal. They are scaled first, so that no square overflows."""
    scaled = readings - readings[0]
    scaled /= np.ptp(readings)
    scaled -= scaled.mean()
    scaled /= math.sqrt(scaled @ scaled / (len(scaled) - 1))
    return np.asarray(scaled)


@dataclass(frozen=True, eq=False)
class ProbabilityPoints:
    """Gaussian readings lie along the line `mean + sd z`, 19 in 20 of them within `margin` of it."""

    readings: Floats
    z: Floats
    line: Floats
    margin: Floats


def probability_points(ordered: Floats, mean: float, sd: float) -> ProbabilityPoints:
    """Place sorted readings at Benard's median ranks. Many readings are thinned, except in the tails."""
    from scipy.special import ndtr, ndtri

    n = len(ordered)
    ranks = np.arange(n)
    if n > 500:
        spaced = (ndtr(np.linspace(-5, 5, 500)) * n).astype(int)
        ranks = np.unique(np.concatenate([ranks[:20], spaced, ranks[-20:]]))
    z = ndtri((ranks + 0.7) / (n + 0.4))
    order_error = np.sqrt(ndtr(z) * ndtr(-z) * 2 * np.pi / max(n, 1)) * np.exp(z**2 / 2)
    return ProbabilityPoints(ordered[ranks], z, mean + sd * z, 1.96 * sd * order_error)
