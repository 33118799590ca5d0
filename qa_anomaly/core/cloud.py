"""A project's units on the plane of two characteristics, thinned to what can be drawn at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.contours import Slice
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, spread_sample

_MOST_POINTS, _CELLS, _SPARSE = 4000, 160, 3


@dataclass(frozen=True, eq=False)
class Cloud:
    units: Units
    points: Floats  # (n, 2), of every unit
    # The rows that are drawn as points.
    good: Ints
    defects: Ints
    excluded: Ints
    doubtful: Ints  # neither good nor defective: held, out of tolerance, or wrongly measured
    beyond: int  # how many units lie outside the slice
    haze: Floats | None  # where good units are too many for points: a 2-D histogram over the slice, from 0 to 1

    @property
    def drawn(self) -> Ints:
        return np.concatenate([self.defects, self.doubtful, self.excluded, self.good])

    def within(self, corner: Floats, opposite: Floats) -> Ints:
        """The rows of all units in a box, drawn or not."""
        (left, bottom), (right, top) = np.minimum(corner, opposite), np.maximum(corner, opposite)
        x, y = self.points.T
        return np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))


def cloud_of(units: Units, columns: list[int], view: Slice) -> Cloud:
    """`columns` are the plan's columns of the slice's pair."""
    points = view.points(*(units.values[:, column] for column in columns))
    known = np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])
    good, defects, excluded = units.good() & known, units.defects(), units.where(pl.col("excluded").is_not_null())
    doubtful, haze = ~(good | defects | excluded), None
    if np.count_nonzero(good) > _MOST_POINTS and not view.is_curve:
        haze, good = _binned(points, good, view)
    outside = (points[:, 0] < view.x[0]) | (points[:, 0] > view.x[-1])
    if not view.is_curve:
        outside |= (points[:, 1] < view.y[0]) | (points[:, 1] > view.y[-1])
    kinds = (np.flatnonzero(kind & known) for kind in (good, defects, excluded, doubtful))
    drawn = [rows[spread_sample(len(rows), _MOST_POINTS)] for rows in kinds]
    return Cloud(units, points, drawn[0], drawn[1], drawn[2], drawn[3], int(np.count_nonzero(outside)), haze)


def _binned(points: Floats, good: Bools, view: Slice) -> tuple[Floats, Bools]:
    """The histogram, and the good units that lie apart and so are still worth a point each."""
    x, y = (
        np.floor((points[good, place] - axis[0]) * (_CELLS / np.ptp(axis))).clip(-1, _CELLS).astype(np.int32) + 1
        for place, axis in enumerate((view.x, view.y))
    )
    cells = y * (_CELLS + 2) + x
    counts = np.bincount(cells, minlength=(_CELLS + 2) ** 2)
    inner = counts.reshape(_CELLS + 2, -1)[1:-1, 1:-1]  # the rim holds the units beyond the slice
    apart = np.zeros(len(points), bool)
    apart[good] = (counts[cells] < _SPARSE) | (np.minimum(x, y) == 0) | (np.maximum(x, y) > _CELLS)
    return np.log1p(inner) / np.log1p(max(inner.max(), 1)), apart
