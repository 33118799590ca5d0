"""Finds the nearest units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qa_anomaly.stats.arrays import Floats, Ints, blocks, squared_lengths

_BUNDLE = 8


@dataclass(frozen=True, eq=False)
class NeighbourSearch:
    """Exact nearest-neighbour search among centred and scaled units. In many dimensions no tree is faster."""

    units: Floats

    @cached_property
    def _terms(self) -> Floats:
        """The matrix for which [x, 1] @ terms gives each squared distance minus |x|^2, padded to whole bundles."""
        count, width = self.units.shape
        terms = np.zeros((width + 1, -(-count // _BUNDLE) * _BUNDLE))
        terms[:width, :count] = -2 * self.units.T
        terms[width] = 1e300
        # Ties go by row and not by rounding, so that a unit has the same neighbours alone and in a batch.
        terms[width, :count] = squared_lengths(self.units) + 1e-10 * np.arange(count)
        return terms

    def nearest(self, queries: Floats, count: int) -> Ints:
        """Return the (n, count) rows of the units nearest to (n, d) queries, in no order."""
        found = np.empty((len(queries), count), np.int64)
        bundles = self._terms.shape[1] // _BUNDLE
        extended = np.concatenate([queries, np.ones((len(queries), 1))], axis=1)
        for block in blocks(len(queries), 32):
            distances = extended[block] @ self._terms
            if bundles <= 2 * count or len(queries) == 1:
                found[block] = distances.argpartition(count - 1, axis=1)[:, :count]
            else:  # the nearest units lie in the bundles whose best is nearest, which leaves far fewer to rank
                best = distances.reshape(-1, _BUNDLE, bundles).min(axis=1).argpartition(count, axis=1)[:, :count]
                rows = (best[:, None] + bundles * np.arange(_BUNDLE)[:, None]).reshape(len(best), -1)
                each = np.arange(len(best))[:, None]
                found[block] = rows[each, distances[each, rows].argpartition(count, axis=1)[:, :count]]
        return found

    def ranked(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        """Return the (n, count) nearest rows and their distances, the nearest first."""
        rows = self.nearest(queries, count) if count else np.zeros((len(queries), 0), np.int64)
        distances = np.sqrt(squared_lengths(self.units[rows] - queries[:, None]))
        order = np.lexsort((rows, distances))
        return np.take_along_axis(rows, order, axis=1), np.take_along_axis(distances, order, axis=1)

    def nearest_others(self, rows: Ints, count: int) -> Ints:
        """Return the (len(rows), count) neighbours of the search's own units, leaving out each unit itself."""
        nearest = self.nearest(self.units[rows], count + 1)
        return np.take_along_axis(nearest, np.argsort(nearest == rows[:, None], axis=1)[:, :count], axis=1)
