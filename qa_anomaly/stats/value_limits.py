"""Limits for readings that are unusual by themselves: far beyond the good units, or between two modes."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Matrix, all_finite, require, sample_of
from qa_anomaly.stats.false_alarms import tail_reach
from qa_anomaly.stats.moments import Moments

_MOST_UNITS = 20_000
_MOST_MODE_GAPS = 4  # for each column
_FEWEST_IN_A_TAIL = 10  # a prediction limit from fewer would lie a hundred sigmas out


@dataclass(frozen=True)
class ModeGap:
    """An empty stretch between two groups of readings, less a margin at each end."""

    column: int
    lower: float
    upper: float

    def contains(self, readings: Floats) -> Bools:
        return (readings > self.lower) & (readings < self.upper)


@dataclass(frozen=True, eq=False)
class ValueLimits:
    lower: Floats
    upper: Floats
    mode_gaps: tuple[ModeGap, ...] = ()

    def __post_init__(self) -> None:
        sound = all_finite((self.lower.size,), self.lower, self.upper) and (self.lower <= self.upper).all()
        placed = all(0 <= gap.column < self.lower.size and gap.lower < gap.upper for gap in self.mode_gaps)
        require(sound and placed, "limits for single readings")

    def outside(self, values: Floats) -> Bools:
        """Return an (n, d) mask of the unusual readings. A missing reading is not unusual."""
        unusual = (values < self.lower) | (values > self.upper)
        for gap in self.mode_gaps:
            unusual[:, gap.column] |= gap.contains(values[:, gap.column])
        return unusual

    def moved(self, offset: Floats, scale: Floats) -> "ValueLimits":
        """Return the limits for readings that are multiplied by `scale`, and then have `offset` added."""
        gaps = (
            ModeGap(x.column, *(float(end * scale[x.column] + offset[x.column]) for end in (x.lower, x.upper)))
            for x in self.mode_gaps
        )
        return ValueLimits(self.lower * scale + offset, self.upper * scale + offset, tuple(gaps))

    def widened(self, centre: Floats, factors: Floats, keep_gaps: bool) -> "ValueLimits":
        lower, upper = (end + (factors - 1) * (end - centre) for end in (self.lower, self.upper))
        return ValueLimits(lower, upper, self.mode_gaps if keep_gaps else ())


def fit_value_limits(values: Matrix, moments: Moments, steps: Floats, non_gaussian: Bools, rate: float) -> ValueLimits:
    """Fit limits beyond all (n, d) good units, sharing `rate` equally among both ends of every column.

    A bell-shaped column gets Student's prediction limits; a `doubtful` one gets limits from its own tails.
    """
    from scipy.special import stdtrit

    count, end_rate = moments.count, rate / (2 * len(steps))
    sigma = np.sqrt(np.maximum(moments.variance, steps**2 / 12))
    reach = -float(stdtrit(count - 1, end_rate)) * math.sqrt((count + 1) / (count - 1)) * sigma
    if count < 400 and 4 * np.count_nonzero(non_gaussian) > 3 * len(steps):  # the few others may only seem Gaussian
        reach *= 1.4
    reach = np.where(moments.least == moments.greatest, 1.5 * steps, np.maximum(reach, 1.5 * steps))
    lower, upper, mode_gaps = moments.mean - reach, moments.mean + reach, []
    # Two or three gauge steps have no tail to speak of.
    if tailed := np.flatnonzero(non_gaussian & (moments.greatest - moments.least > 2.5 * steps)).tolist():
        sample = sample_of(values, _MOST_UNITS)
        for column in tailed:
            ordered, step = np.sort(sample[:, column]), steps[column]
            low, high = -_upper_tail_limit(-ordered[::-1], step, end_rate), _upper_tail_limit(ordered, step, end_rate)
            if count < 2 * _FEWEST_IN_A_TAIL:  # too few to show that a tail is shorter than a Gaussian's
                low, high = min(low, lower[column]), max(high, upper[column])
            if ordered[len(ordered) // 100] == ordered[-1 - len(ordered) // 100]:
                # Nearly all readings are the same, and the few others may as well have fallen on the other side.
                middle = ordered[len(ordered) // 2]
                low, high = min(low, 2 * middle - high), max(high, 2 * middle - low)
            lower[column], upper[column] = low, high
            mode_gaps += _mode_gaps(column, ordered, step)
        if len(sample) < count:  # a unit outside the sample may lie in one
            mode_gaps = [gap for gap in mode_gaps if not gap.contains(values[:, gap.column]).any()]
    margin = np.maximum(steps / 2, np.minimum(sigma, (upper - lower) / 8) / 4)
    return ValueLimits(
        np.minimum(lower, moments.least - margin), np.maximum(upper, moments.greatest + margin), tuple(mode_gaps)
    )


def _upper_tail_limit(ordered: Floats, step: float, rate: float) -> float:
    """Return the prediction limit of an exponential tail, but at least twice the largest excess seen."""
    beyond = min(max(len(ordered) // 4, 2), 30)
    start = ordered[-beyond - 1]
    excess = max(float(np.sum(ordered[-beyond:] - start)), beyond * step / 4)
    trusted = max(beyond, _FEWEST_IN_A_TAIL)
    reach = excess * trusted / beyond * tail_reach(trusted, min(rate * (len(ordered) + 1) / (beyond + 1), 1))
    return float(start + max(reach, 2 * (ordered[-1] - start), 1.5 * step))


def _mode_gaps(column: int, ordered: Floats, step: float) -> list[ModeGap]:
    """Find the gaps that have at least 10 units on either side, less a margin for the tails of both modes."""
    edge = 10
    spacings = np.diff(ordered)[edge : len(ordered) - edge - 1]
    mode_gaps = []
    wide = np.flatnonzero(spacings > (ordered[-1] - ordered[0]) / 20)
    for place in (wide[np.argsort(-spacings[wide])[:_MOST_MODE_GAPS]] + edge).tolist():
        below, above = ordered[place - edge : place + 1], ordered[place + 1 : place + edge + 2]
        least = max(1.5 * step, (above[0] - below[-1]) / 5)
        lower = below[-1] + max(4 * np.mean(below[1:] - below[0]), least)
        upper = above[0] - max(4 * np.mean(above[-1] - above[:-1]), least)
        if upper - lower > max((above[0] - below[-1]) / 8, (ordered[-1] - ordered[0]) / 50):
            mode_gaps.append(ModeGap(column, float(lower), float(upper)))
    return mode_gaps
