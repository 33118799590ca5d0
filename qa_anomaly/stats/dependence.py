"""Detects units that are not independent: duplicates, and serially correlated units.

In cross-validation such a unit has a near copy in the training folds, which makes the false-alarm limit too tight.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, folds_of, sample_of, squared_lengths

_MOST_SEARCHED = 30_000  # units; a fit samples a longer history, and the sample holds few duplicates
_FEWEST_DISTINCT, _MOST_COPIES = 5, 10
_FAR_LAG = 11  # units that are this many rows apart are compared with adjacent ones
_FEWEST_TESTED, _MOST_TESTED = 200, 2000  # units
_LEAST_CORRELATION = 0.1  # beyond four standard errors
_SHORTEST_REACH, _LONGEST_REACH = 12, 100  # units on either side that belong to one run; chosen on the replay benchmark
_TAIL_SHARE = 0.03
_LONGEST_RUN = 100  # consecutive units in one fold


def copied_rows(values: Matrix) -> Bools:
    """Return an (n,) mask of repeated rows, but only if most units repeat, as in a file that was imported twice."""
    count, copied = len(values), np.zeros(len(values), bool)
    if count > _MOST_SEARCHED:
        return copied
    _, firsts, sizes = np.unique(values[:], axis=0, return_index=True, return_counts=True)
    if len(firsts) >= max(_FEWEST_DISTINCT, count / _MOST_COPIES) and np.mean(sizes > 1) > 0.5:
        shares = (np.unique(column, return_counts=True)[1] / count for column in values[:].T)
        if count * np.prod([each @ each for each in shares]) < 0.1:  # coarse gauges give equal rows by chance
            copied = ~np.isin(np.arange(count), firsts)
    return copied


def is_serial(values: Matrix) -> bool:
    """Return whether units are clearly nearer to the next than to later ones, as with drift or repeated measuring."""
    rows = values[:2000]
    steps = np.diff(rows, axis=0)
    rows = rows[:, (steps > 0).any(axis=0) & (steps < 0).any(axis=0)]  # a sorted column says nothing of time
    if len(rows) < 3 * _FAR_LAG or not rows.size:
        return False
    rows = rows / rows.std(axis=0)
    near, far = (squared_lengths(rows[lag:] - rows[:-lag])[: len(rows) - _FAR_LAG] for lag in (1, _FAR_LAG))
    return bool(np.sign(far - near).mean() > max(0.25, 3.5 / np.sqrt(len(far))))  # a sign test


def folds_in_order(values: Floats, folds: int) -> Ints:
    """Return each unit's fold: at random, or in consecutive runs if the units are serially correlated."""
    if not is_serial(values):
        return folds_of(len(values), folds)
    return np.arange(len(values)) // min(len(values) // folds, _LONGEST_RUN) % folds


def wanders(values: Matrix) -> bool:
    """Return whether some column's level clearly moves over time, by the lag-1 autocorrelation of its ranks.

    Ranks make the test robust to outliers. A sorted column says nothing of time, and is ignored.
    """
    # The latest units show quick moves, and a sample of the whole history shows slow ones.
    return _is_autocorrelated(sample_of(values, _MOST_TESTED)) or (
        len(values) > _MOST_TESTED and _is_autocorrelated(values[-_MOST_TESTED:])
    )


def _is_autocorrelated(rows: Floats) -> bool:
    steps = np.diff(rows, axis=0)
    rows = rows[:, (steps > 0).any(axis=0) & (steps < 0).any(axis=0)]
    if len(rows) < _FEWEST_TESTED or not rows.size:
        return False
    ordered = np.sort(rows, axis=0)
    ranks = np.array(
        [np.searchsorted(a, b) + np.searchsorted(a, b, "right") for a, b in zip(ordered.T, rows.T, strict=True)]
    )
    ranks = ranks - ranks.mean(axis=1, keepdims=True)
    correlations = (ranks[:, 1:] * ranks[:, :-1]).sum(axis=1) / squared_lengths(ranks)
    is_varied = ordered[len(rows) // 10] < ordered[-1 - len(rows) // 10]  # or two rare readings in a row would do
    return bool((is_varied & (correlations > _LEAST_CORRELATION + 4 / math.sqrt(len(rows)))).any())


def declustered(scores: Floats) -> Floats:
    """Return (n,) log densities in production order, with only the lowest of each run left in the lower tail.

    This is runs declustering, as in extreme value analysis. A process that wanders leaves its usual range for many
    units at a time. Once the first of them are cleared the rest pass, so such a run should count once.
    """
    reach = min(max(len(scores) // 100, _SHORTEST_REACH), _LONGEST_REACH)
    lowest = sliding_window_view(np.pad(scores, reach, constant_values=np.inf), 2 * reach + 1).min(axis=1)
    return np.where(scores <= lowest, scores, np.maximum(scores, np.quantile(scores, _TAIL_SHARE)))
