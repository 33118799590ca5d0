"""Mean, covariance and range of a baseline, in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.stats.arrays import Floats, Matrix, blocks
from qa_anomaly.stats.resolution import guessed_step

_BLOCK = 2**17  # readings, which stay in the processor's cache
_FOLD, _LAYER = 64, 512  # units
_NARROW = 50  # columns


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


def moments(values: Matrix, resolution: Floats) -> Moments:
    """A constant column gets the variance of its gauge step: `resolution`, or where that is NaN, a guess.

    A column with a gap or an overflow has no finite variance.
    """
    count, width = values.shape
    total, products, first = np.zeros(_FOLD * width), np.zeros((width, width)), values[:256]
    with np.errstate(all="ignore"):
        centre = np.ones(len(first)) @ first / len(first)  # taken off before squaring, or a small spread is lost
        origin, least, greatest = np.array([[centre], [first[0]], [first[0]]]).repeat(_FOLD, axis=1).reshape(3, -1)
        for rows in _long_rows(values):
            used = slice(rows.shape[1])
            centred = rows - origin[used]  # first: this step waits least for readings that are not in the cache yet
            np.minimum(least[used], np.minimum.reduce(rows), out=least[used])
            np.maximum(greatest[used], np.maximum.reduce(rows), out=greatest[used])
            total[used] += np.ones(len(rows)) @ centred
            products += _products(centred.reshape(-1, width))
        least, greatest = least.reshape(_FOLD, width).min(axis=0), greatest.reshape(_FOLD, width).max(axis=0)
        offset = total.reshape(_FOLD, width).sum(axis=0) / count
        mean, covariance = centre + offset, products / count - offset[:, None] * offset
        for column in (least == greatest).nonzero()[0]:
            step = guessed_step(least[column]) if np.isnan(resolution[column]) else resolution[column]
            covariance[column, :] = covariance[:, column] = 0
            mean[column], covariance[column, column] = least[column], step**2 / 12
    return Moments(count, mean, covariance, least, greatest)


def _products(units: Floats) -> Floats:
    """In layers too low for BLAS to share among its threads, which on a busy machine takes twice as long."""
    if units.shape[1] > _NARROW:  # with many columns the threads do gain
        return units.T @ units
    whole = len(units) - len(units) % _LAYER
    layers, rest = units[:whole].reshape(-1, _LAYER, units.shape[1]), units[whole:]
    return np.asarray((layers.mT @ layers).sum(axis=0) + rest.T @ rest)


def _long_rows(values: Matrix) -> Iterator[Floats]:
    """Blocks with `_FOLD` units end to end in each row, for numpy is slow along short rows. The last has the rest."""
    count, width = values.shape
    whole = count - count % _FOLD
    for block in blocks(whole, _LAYER * max(_BLOCK // (_LAYER * width), 2)):
        yield values[block].reshape(-1, _FOLD * width)
    if whole < count:
        yield values[whole:].reshape(1, -1)
