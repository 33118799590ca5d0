"""Mean, covariance and range of a baseline, in one pass."""

from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.stats.arrays import Floats, blocks
from qa_anomaly.stats.gauges import guessed_step

_FOLD = 32  # numpy finds column extremes far faster in long rows, so this many units are laid end to end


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

    def with_variance(self, variance: Floats) -> "Moments":
        """The same covariances between columns, with another diagonal."""
        covariance = self.covariance.copy()
        np.fill_diagonal(covariance, variance)
        return replace(self, covariance=covariance)

    def with_steps(self, steps: Floats) -> "Moments":
        """A constant column gets the variance of rounding to its gauge step."""
        return self.with_variance(np.where(self.least == self.greatest, steps**2 / 12, self.variance))


def moments(values: Floats, resolution: Floats) -> Moments:
    """A constant column gets the variance of its gauge step: `resolution`, or where that is NaN, a guess.

    A column with a gap or an overflow has no finite variance.
    """
    count, width = values.shape
    total, products = np.zeros(width), np.zeros((width, width))
    least, greatest = values[0].copy(), values[0].copy()
    buffer, ones = np.empty((min(count, 1024), width)), np.ones(1024)
    with np.errstate(all="ignore"):
        origin = values[:256].mean(axis=0)  # centre before squaring, or large readings lose their small spread
        origins = np.tile(origin, (len(buffer), 1))
        for block in blocks(count, 1024):
            rows = values[block]
            folded = rows if len(rows) % _FOLD else rows.reshape(-1, _FOLD * width)
            np.minimum(least, folded.min(axis=0).reshape(-1, width).min(axis=0), out=least)
            np.maximum(greatest, folded.max(axis=0).reshape(-1, width).max(axis=0), out=greatest)
            centred = np.subtract(rows, origins[: len(rows)], out=buffer[: len(rows)])
            total += ones[: len(rows)] @ centred
            products += centred.T @ centred
        offset = total / count
        covariance = products / count - np.outer(offset, offset)
        mean = np.where(least == greatest, least, origin + offset)
        for column in np.flatnonzero(least == greatest):
            step = guessed_step(least[column]) if np.isnan(resolution[column]) else resolution[column]
            covariance[column, :] = covariance[:, column] = 0
            covariance[column, column] = step**2 / 12
    return Moments(count, mean, covariance, least, greatest)
