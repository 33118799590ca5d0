"""Mean, covariance and range of a baseline, in one pass."""

from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.stats.arrays import Floats, blocks
from qa_anomaly.stats.gauges import guessed_step

_BLOCK = 1024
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
        return self.covariance.diagonal()

    def with_variance(self, variance: Floats) -> "Moments":
        """The same covariances between columns, with another diagonal."""
        covariance = self.covariance.copy()
        np.fill_diagonal(covariance, variance)
        return replace(self, covariance=covariance)

    def with_steps(self, steps: Floats) -> "Moments":
        """A constant column gets the variance of rounding to its gauge step."""
        constant = self.least == self.greatest
        return self.with_variance(np.where(constant, steps**2 / 12, self.variance)) if constant.any() else self


def moments(values: Floats, resolution: Floats) -> Moments:
    """A constant column gets the variance of its gauge step: `resolution`, or where that is NaN, a guess.

    A column with a gap or an overflow has no finite variance.
    """
    count, width = values.shape
    total, products = np.zeros(width), np.zeros((width, width))
    least, greatest = values[None, :1].repeat(2, axis=0).repeat(_FOLD, axis=1).reshape(2, -1)
    buffer, ones = np.empty((min(count, _BLOCK), width)), np.ones(min(count, _BLOCK))
    with np.errstate(all="ignore"):
        first = values[:256]  # centre before squaring, or large readings lose their small spread
        origins = (ones[: len(first)] @ first / len(first))[None].repeat(len(buffer), axis=0)
        for block in blocks(count, _BLOCK):
            rows = values[block]
            centred = np.subtract(rows, origins[: len(rows)], out=buffer[: len(rows)])
            if len(rows) % _FOLD:
                rows = np.concatenate([rows, rows[:1].repeat(-len(rows) % _FOLD, axis=0)])
            folded = rows.reshape(-1, _FOLD * width)
            np.minimum(least, np.minimum.reduce(folded), out=least)
            np.maximum(greatest, np.maximum.reduce(folded), out=greatest)
            total += ones[: len(centred)] @ centred
            products += centred.T @ centred
        least, greatest = least.reshape(_FOLD, width).min(axis=0), greatest.reshape(_FOLD, width).max(axis=0)
        offset = total / count
        mean, covariance = origins[0] + offset, products / count - offset[:, None] * offset
        for column in (least == greatest).nonzero()[0]:
            step = guessed_step(least[column]) if np.isnan(resolution[column]) else resolution[column]
            covariance[column, :] = covariance[:, column] = 0
            mean[column], covariance[column, column] = least[column], step**2 / 12
    return Moments(count, mean, covariance, least, greatest)
