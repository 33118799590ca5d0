"""Mean, covariance and range of a baseline, in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.stats.arrays import Floats, Matrix, blocks
from qa_anomaly.stats.resolution import guessed_step

_BLOCK_READINGS = 2**17  # so many fit the processor's cache
_UNITS_PER_ROW = 64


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
        """Return these moments with the diagonal of the covariance replaced."""
        covariance = self.covariance.copy()
        np.fill_diagonal(covariance, variance)
        return replace(self, covariance=covariance)

    def with_steps(self, steps: Floats) -> "Moments":
        """Return these moments with each constant column given the variance of rounding to its gauge step."""
        constant = self.least == self.greatest
        return self.with_variance(np.where(constant, steps**2 / 12, self.variance)) if constant.any() else self


def moments(values: Matrix, resolution: Floats) -> Moments:
    """Compute the moments of (n, d) units. A column with a gap or an overflow has no finite variance.

    A constant column gets the variance of rounding to its `resolution` or, where that is NaN, to a guessed step.
    """
    count, width = values.shape
    total, products, first = np.zeros(_UNITS_PER_ROW * width), np.zeros((width, width)), values[:256]
    with np.errstate(all="ignore"):
        centre = np.ones(len(first)) @ first / len(first)  # taken off before squaring, or a small spread is lost
        origin, least, greatest = np.tile([centre, first[0], first[0]], _UNITS_PER_ROW)
        for rows in _long_rows(values):
            used = slice(rows.shape[1])
            centred = rows - origin[used]
            np.minimum(least[used], np.minimum.reduce(rows), out=least[used])
            np.maximum(greatest[used], np.maximum.reduce(rows), out=greatest[used])
            total[used] += np.ones(len(rows)) @ centred
            units = centred.reshape(-1, width)
            products += units.T @ units
        least, greatest = (
            least.reshape(_UNITS_PER_ROW, width).min(axis=0),
            greatest.reshape(_UNITS_PER_ROW, width).max(axis=0),
        )
        offset = total.reshape(_UNITS_PER_ROW, width).sum(axis=0) / count
        mean, covariance = centre + offset, products / count - offset[:, None] * offset
        for column in (least == greatest).nonzero()[0]:
            step = guessed_step(least[column]) if np.isnan(resolution[column]) else resolution[column]
            covariance[column, :] = covariance[:, column] = 0
            mean[column], covariance[column, column] = least[column], step**2 / 12
    return Moments(count, mean, covariance, least, greatest)


def _long_rows(values: Matrix) -> Iterator[Floats]:
    """Yield blocks with several units end to end in each row, because numpy is slow to reduce short rows."""
    count, width = values.shape
    whole = count - count % _UNITS_PER_ROW
    for block in blocks(whole, _UNITS_PER_ROW * max(_BLOCK_READINGS // (_UNITS_PER_ROW * width), 16)):
        yield values[block].reshape(-1, _UNITS_PER_ROW * width)
    if whole < count:
        yield values[whole:].reshape(1, -1)
