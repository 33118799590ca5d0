"""A project's units on the plane of two characteristics, thinned to what can be drawn at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.contours import Plane
from qa_anomaly.stats.arrays import Floats, Ints, blocks, spread_sample

_MOST_POINTS, _CELLS, _SPARSE = 4000, 160, 3
_BEYOND, _UNKNOWN = _CELLS**2, _CELLS**2 + 1  # stand in for a cell: outside the grid, or with a missing reading


@dataclass(frozen=True, eq=False)
class Cloud:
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
        """The rows of all units in a box, drawn or not."""
        (left, bottom), (right, top) = np.minimum(corner, opposite), np.maximum(corner, opposite)
        x, y = self.points.T
        return np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))


def cloud_of(units: Units, columns: list[int], view: Plane) -> Cloud:
    points, cells = np.empty((2, len(units))).T, np.empty(len(units), np.intp)
    for block in blocks(len(units), 16_384):
        points[block] = view.points(*(units.values[block, column] for column in columns))
        cells[block] = _cells(points[block], view)
    known = cells != _UNKNOWN
    good, defects, excluded = units.good() & known, units.defects(), units.where(pl.col("excluded").is_not_null())
    doubtful, haze = ~(good | defects | excluded), None
    if np.count_nonzero(good) > _MOST_POINTS and not view.is_curve:
        counts = np.bincount(cells[good], minlength=_UNKNOWN + 1)
        haze = np.log1p(counts[:_BEYOND].reshape(_CELLS, _CELLS)) / np.log1p(max(counts[:_BEYOND].max(), 1))
        counts[_BEYOND] = 0
        good &= (counts < _SPARSE)[cells]  # those that lie apart are still worth a point each
    kinds = (np.flatnonzero(kind & known) for kind in (good, defects, excluded, doubtful))
    drawn = [rows[spread_sample(len(rows), _MOST_POINTS)] for rows in kinds]
    beyond = int(np.count_nonzero(cells == _BEYOND))
    return Cloud(units, columns, points, drawn[0], drawn[1], drawn[2], drawn[3], beyond, haze)


def _cells(points: Floats, view: Plane) -> Floats:
    """The number of each point's cell in a grid over the plane."""
    x = np.floor((points[:, 0] - view.x[0]) * (_CELLS / np.ptp(view.x)))
    y = np.zeros_like(x) if view.is_curve else np.floor((points[:, 1] - view.y[0]) * (_CELLS / np.ptp(view.y)))
    least, greatest = np.minimum(x, y), np.maximum(x, y)
    return np.where((least >= 0) & (greatest < _CELLS), y * _CELLS + x, np.where(np.isnan(least), _UNKNOWN, _BEYOND))
