"""Finds the stretches of a series of units in which a characteristic's level has moved, or keeps causing holds.

An episode goes on until a weaker test fails too, so that a process near the limit gives one episode and not many.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats

LEVEL_WINDOW = 25  # units whose mean is the level
_LEAST_CLIP = 2.5  # sigmas; readings are clipped, because a few gross defects or a long tail are no change
_HOLDS_WINDOW, _FEWEST_HOLDS = 12, 8  # units; chosen on the replay benchmark
_LOOK_BACK = 500  # units before an alarm, among which its cause may have begun


class Episode(NamedTuple):
    """Rows of the series, in one column."""

    alarm: int  # where it became clear
    first: int  # where it most likely began
    last: int  # where it ended, or the last row if it lasts
    column: int
    sign: int  # 1 for up, -1 for down, and 0 for holds on both sides


def level_episodes(z: Floats, limits: Floats) -> Iterator[Episode]:
    """Yield where the moving mean of (n, d) standardised readings is beyond the (d,) limits. NaN counts as 0."""
    reach = np.maximum(_LEAST_CLIP, 2 * limits)
    clipped = np.nan_to_num(z).clip(-reach, reach)
    levels = _moving_sum(clipped, LEVEL_WINDOW) / LEVEL_WINDOW
    for column in np.flatnonzero((np.abs(levels) > limits).any(axis=0)).tolist():
        for sign in (1, -1):
            level, limit = sign * levels[:, column], limits[column]
            yield from _episodes(
                level > limit, level > limit / 2, sign * np.nan_to_num(z[:, column]), limit / 2, column, sign
            )


def steady_limit(width: int) -> float:
    """Return the sigmas that the level of so many steady columns passes about once in 3,000 units."""
    return math.sqrt(2 * (math.log(2 * width) + 5.3) / LEVEL_WINDOW)


def hold_episodes(blamed: Bools, z: Floats) -> Iterator[Episode]:
    """Yield where most of the latest units were held for one column. Both arrays have shape (n, d)."""
    for column in np.flatnonzero(blamed.sum(axis=0) >= _FEWEST_HOLDS).tolist():
        unexplained = blamed[:, column].copy()
        for sign in (1, -1, 0):
            held = unexplained & (sign * z[:, column] > 0) if sign else unexplained
            counts = _moving_sum(held, _HOLDS_WINDOW)
            for episode in _episodes(counts >= _FEWEST_HOLDS, counts > 0, held.astype(float), 0.2, column, sign):
                unexplained[episode.first : episode.last + 1] &= ~held[episode.first : episode.last + 1]
                yield episode


def _episodes(alarms: Bools, lasts: Bools, signal: Floats, midway: float, column: int, sign: int) -> Iterator[Episode]:
    """Yield each run of `lasts` that has an alarm. It begins and ends where `signal` most likely passed `midway`."""
    edges, earliest = np.flatnonzero(np.diff(lasts, prepend=False, append=False)).reshape(-1, 2), 0
    for start, stop in edges.tolist():
        if alarms[start:stop].any():
            alarm = start + int(alarms[start:stop].argmax())
            backwards = signal[max(earliest, alarm - _LOOK_BACK) : alarm + 1][::-1]
            # A large step is dated better by half its own size.
            level = max(midway, float(np.mean(backwards[: _run_length(backwards, midway)])) / 2)
            first = alarm + 1 - _run_length(backwards, level)
            last = stop - 1 if stop == len(lasts) else first - 1 + _run_length(signal[first:stop], midway)
            yield Episode(alarm, first, max(last, first), column, sign)
            earliest = stop


def _run_length(signal: Floats, level: float) -> int:
    """Return how many of the first values lie above a level on the whole, by their cumulative sum."""
    return int(np.cumsum((signal - level).clip(-_LEAST_CLIP, _LEAST_CLIP)).argmax()) + 1


def _moving_sum(values: Floats | Bools, window: int) -> Floats:
    sums: Floats = np.cumsum(values, axis=0, dtype=np.float64)
    sums[window:] -= sums[:-window].copy()
    return sums
