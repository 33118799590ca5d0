"""A project's units on the plane of two characteristics, thinned to what can be drawn at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.populations import good_units, known_defects
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.contours import Plane
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks, stratified_rows

_MOST_POINTS, _CELLS, _SPARSE = 4000, 160, 3
_SIDE = _CELLS + 3  # along each axis there is also a place for below, for above and for a missing reading
_INSIDE, _KNOWN = np.s_[1:-2, 1:-2], np.s_[:-1, :-1]


@dataclass(frozen=True, eq=False)
class Scatter:
    units: Units
    columns: list[int]  # of the plan: across and up
    points: Floats  # (n, 2), of every unit
    # The rows that are drawn as points.
    good: Ints
    defects: Ints
    excluded: Ints
    doubtful: Ints  # neither good nor defective: held, out of tolerance, or wrongly measured
    beyond: int  # how many units lie outside the plane
    haze: Floats | None  # where good units are too many for points: a 2-D histogram over the plane, from 0 to 1

    @property
    def drawn(self) -> Ints:
        return np.concatenate([self.defects, self.doubtful, self.excluded, self.good])

    def within(self, corner: Floats, opposite: Floats) -> Ints:
        """Return the rows of all units in a box, whether or not they are drawn."""
        (left, bottom), (right, top) = np.minimum(corner, opposite), np.maximum(corner, opposite)
        x, y = self.points.T
        return np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))


def scatter_of(units: Units, columns: list[int], view: Plane, members: Bools | None = None) -> Scatter:
    """Place all units on the plane, or only the `members` of a group."""
    across, up = columns
    if view.is_curve:
        points = view.points(units.values[:, across], units.values[:, up])
    else:
        points = units.values[:, across :: up - across][:, :2]  # a view: a copy would take longer than all the rest
    if members is not None:
        points = np.where(members[:, None], points, np.nan)
    cells = _cells(points, view)
    good, defects, excluded = good_units(units), known_defects(units), units.where(pl.col("excluded").is_not_null())
    doubtful, haze = ~(good | defects | excluded), None
    counts = _counts(cells)
    good_counts = counts - _counts(cells[~good])
    known = np.zeros((_SIDE, _SIDE), bool)
    known[_KNOWN] = True
    apart = known.copy()
    if good_counts[_KNOWN].sum() > _MOST_POINTS and not view.is_curve:
        haze = np.log1p(good_counts[_INSIDE]) / np.log1p(max(good_counts[_INSIDE].max(), 1))
        apart[_INSIDE] = good_counts[_INSIDE] < _SPARSE  # those are still worth a point each

    def drawn(kind: Bools) -> Ints:
        rows = np.flatnonzero(kind)
        rows = rows[known.take(cells[rows])]
        return rows[stratified_rows(len(rows), _MOST_POINTS)]

    kinds = drawn(good & apart.take(cells)), drawn(defects), drawn(excluded), drawn(doubtful)
    return Scatter(units, columns, points, *kinds, int(counts[_KNOWN].sum() - counts[_INSIDE].sum()), haze)


def _cells(points: Floats, view: Plane) -> Ints:
    """Return the number of each point's cell in a grid over the plane. For a curve, all cells are in one row."""

    def places(readings: Floats, axis: Floats) -> Ints:
        scaled: Floats = (readings - axis[0]) * (_CELLS / np.ptp(axis)) + 1
        np.fmin(scaled.clip(0, _SIDE - 2, out=scaled), _SIDE - 1, out=scaled)
        return scaled.astype(np.int64)

    cells = np.empty(len(points), np.int64)
    for block in blocks(len(points), 262_144):
        x, y = points[block].T
        cells[block] = places(x, view.x) + _SIDE * (1 if view.is_curve else places(y, view.y))
    return cells


def _counts(cells: Ints) -> Ints:
    return np.bincount(cells, minlength=_SIDE**2).reshape(_SIDE, _SIDE)
