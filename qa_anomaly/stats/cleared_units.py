"""What a model learns from cleared units: good units that it flagged.

A cleared unit is an ordinary unit, its anchor, with some readings shifted. A new unit is accepted if it is ordinary
once such a shift is taken off. So the model still sees whatever else is odd about it. The constants were chosen on
the replay benchmark.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks, squared_lengths
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.resolution import gauge_steps

MOST_CLEARED = 500  # the latest are kept
_NEIGHBOURS = 10  # baseline units whose median is the anchor
_SHIFTED = 1.5  # short-term sigmas from the anchor, beyond which a reading counts as shifted
_DISTANCE_CAP = 3  # short-term sigmas; a shifted reading must not choose the neighbours
_LATEST = 5  # cleared units, most of which must agree on a shift for it to hold for every unit
_MOST_TRIED = 3  # similar cleared units, whose shifts are tried on a new unit
_REACH, _REACH_OF_SHIFT = 1.0, 0.5  # a similar reading is within so many sigmas, or this share of the shift
_VOUCHED = 2  # short-term sigmas from a cleared reading, within which a reading is not unusual by itself


class Spread(NamedTuple):
    """Of the baseline. Each has shape (d,), and no sigma is below half a gauge step."""

    median: Floats
    sigma: Floats
    short_term: Floats  # from successive differences


def spread_of_sample(sample: Floats) -> Spread:
    """Describe (n, d) good units in production order."""
    floor = gauge_steps(sample, sample.min(axis=0), sample.max(axis=0), np.full(sample.shape[1], np.nan)) / 2
    short_term = np.sqrt(np.square(np.diff(sample, axis=0)).mean(axis=0) / 2)
    return Spread(np.median(sample, axis=0), np.maximum(sample.std(axis=0), floor), np.maximum(short_term, floor))


@dataclass(frozen=True, eq=False)
class ClearedUnits:
    """The oldest comes first. Each array has shape (k, d)."""

    groups: tuple[str, ...]
    readings: Floats
    anchors: Floats  # with the group's offset taken off, like the model's sample
    departures: Floats  # of the readings from their anchors, beyond that offset; 0 where a reading is not shifted

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, rows: Sequence[int]) -> "ClearedUnits":
        groups, at = tuple(self.groups[row] for row in rows), list(rows)
        return ClearedUnits(groups, self.readings[at], self.anchors[at], self.departures[at])

    @classmethod
    def joined(cls, parts: "Sequence[ClearedUnits]") -> "ClearedUnits":
        """Return the latest of all these units."""
        groups = tuple(name for each in parts for name in each.groups)
        arrays = zip(*((each.readings, each.anchors, each.departures) for each in parts), strict=True)
        return cls(groups[-MOST_CLEARED:], *(np.vstack(each)[-MOST_CLEARED:] for each in arrays))

    def vouches_for(self, columns: Ints, readings: Floats, spread: Spread) -> Bools:
        """Return whether each of some readings, in these columns, is close to a cleared unit's."""
        known = self.readings[:, columns]
        reach = np.maximum(
            _VOUCHED * spread.short_term[columns], _REACH_OF_SHIFT * np.abs(known - spread.median[columns])
        )
        return np.asarray((np.abs(known - readings) <= reach).any(axis=0))

    def shifts_for(self, units: Floats, anchors: Floats, spread: Spread) -> Floats:
        """Return the (m, n, d) shifts to try on (n, d) units, given the anchors in their group's readings.

        0 fills unused places.
        """
        shifts = self.readings - anchors
        latest = np.zeros((_LATEST, units.shape[1]))
        latest[: len(shifts)] = shifts[-_LATEST:]
        found = np.zeros((1 + min(_MOST_TRIED, len(shifts)), *units.shape))
        found[0] = np.median(latest, axis=0)
        is_shifted = self.departures != 0
        reach = np.where(
            is_shifted, np.maximum(_REACH * spread.sigma, _REACH_OF_SHIFT * np.abs(self.departures)), np.inf
        )
        for block in blocks(len(units), max(200_000 // self.readings.size, 1)):
            gaps = np.abs(units[block, None] - self.readings)
            distances = np.where((gaps <= reach).all(axis=2), (gaps / spread.sigma).sum(axis=2), np.inf)
            nearest = np.argsort(distances, axis=1, kind="stable")[:, :_MOST_TRIED]
            is_similar = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
            found[1:, block] = (shifts[nearest] * is_similar[..., None]).transpose(1, 0, 2)
        return found


def anchors_of(
    units: Floats, sample: Floats, spread: Spread, mixture: GaussianMixture, flags: Callable[[Floats], Bools]
) -> Floats:
    """Return (k, d) readings that the model passes, and that differ from those of k cleared units in few columns."""
    anchors, is_shifted, neighbours = np.empty(units.shape), np.empty(units.shape, bool), []
    scaled = sample / spread.short_term
    for row, unit in enumerate(units):
        distances = squared_lengths(np.minimum(np.abs(scaled - unit / spread.short_term), _DISTANCE_CAP))
        neighbours.append(sample[np.argsort(distances, kind="stable")[:_NEIGHBOURS]])
        usual = np.median(neighbours[row], axis=0)
        is_shifted[row] = np.abs(unit - usual) > _SHIFTED * spread.short_term
        anchors[row] = np.where(is_shifted[row], usual, unit)
    # The neighbours' median can break a tight correlation. If that cannot be repaired, a whole neighbour serves.
    for row in np.flatnonzero(flags(anchors)).tolist():
        candidates = np.vstack([mixture.repairs(anchors[row], is_shifted[row]), neighbours[row]])
        anchors[row] = candidates[flags(candidates).argmin()]
    return anchors
