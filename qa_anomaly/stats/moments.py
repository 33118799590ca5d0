"""Mean, covariance and range of a baseline, in one pass."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from qa_anomaly.stats.arrays import Floats, blocks


@dataclass(frozen=True)
class Moments:
    """Maximum-likelihood moments (divided by `count`) of an (n, d) array."""

    count: int
    mean: Floats
    covariance: Floats
    least: Floats
    greatest: Floats

    @property
    def variance(self) -> Floats:
        return np.diag(self.covariance).copy()


def moments(values: Floats, resolution: Floats) -> Moments:
    """A constant column gets the variance of its gauge step: `resolution`, or where that is NaN, its last digit."""
    count, width = values.shape
    origin = values[:256].mean(axis=0)  # centre before squaring, or large readings lose their small spread
    total, products = np.zeros(width), np.zeros((width, width))
    least, greatest = values[0].copy(), values[0].copy()
    for block in blocks(count):
        columns = np.ascontiguousarray(values[block].T)
        np.minimum(least, columns.min(axis=1), out=least)
        np.maximum(greatest, columns.max(axis=1), out=greatest)
        columns = columns - origin[:, None]
        total += columns.sum(axis=1)
        products += columns @ columns.T
    offset = total / count
    covariance = products / count - np.outer(offset, offset)
    for column in np.flatnonzero(least == greatest):
        step = last_digit(least[column]) if np.isnan(resolution[column]) else resolution[column]
        covariance[column, :] = covariance[:, column] = 0
        covariance[column, column] = step**2 / 12
    return Moments(count, origin + offset, covariance, least, greatest)


def last_digit(value: float) -> float:
    """The step that a number's digits suggest: 0.1 for 25.4, 1 for 300."""
    exponent = Decimal(f"{value:.10g}").normalize().as_tuple().exponent
    return 10.0 ** min(int(exponent), 0)
