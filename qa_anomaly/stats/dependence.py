"""Units that are no fresh evidence: copies of another, and units much like the one before.

Held out alone, such a unit finds its twin in the fit, and the false-alarm limit comes out far too tight.
"""

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, folds_of, squared_lengths

_MOST_SEARCHED = 30_000  # the sample that is taken from more units holds few twins
_FEWEST_DISTINCT, _MOST_COPIES = 5, 10
_APART = 11  # rows
_LONGEST_RUN = 100


def copied_rows(values: Matrix) -> Bools:
    """All but the first of each, where most units stand several times, as in a file that was given twice."""
    count, width = values.shape
    copied = np.zeros(count, bool)
    if count > _MOST_SEARCHED:
        return copied
    bits = np.ascontiguousarray(values[:]).view(np.uint64)
    keys = (bits ^ (bits >> 32)) @ np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64)
    _, firsts, sizes = np.unique(keys, return_index=True, return_counts=True)
    if len(firsts) >= max(_FEWEST_DISTINCT, count / _MOST_COPIES) and np.mean(sizes > 1) > 0.5:
        shares = (np.unique(column, return_counts=True)[1] / count for column in values[:].T)
        if count * np.prod([each @ each for each in shares]) < 0.1:  # coarse gauges give equal rows by chance
            copied = ~np.isin(np.arange(count), firsts)
    return copied


def is_serial(values: Matrix) -> bool:
    """Whether a unit is plainly nearer to the next than to later ones: a drift, or parts measured several times."""
    rows = values[:2000]
    steps = np.diff(rows, axis=0)
    rows = rows[:, (steps > 0).any(axis=0) & (steps < 0).any(axis=0)]  # a sorted column says nothing of time
    if len(rows) < 3 * _APART or not rows.size:
        return False
    rows = rows / rows.std(axis=0)
    near, far = (squared_lengths(rows[lag:] - rows[:-lag])[: len(rows) - _APART] for lag in (1, _APART))
    return bool(np.sign(far - near).mean() > max(0.25, 3.5 / np.sqrt(len(far))))  # a sign test


def folds_in_order(values: Floats, folds: int) -> Ints:
    """Each unit's fold: by chance or, where units follow from each other, in runs."""
    if not is_serial(values):
        return folds_of(len(values), folds)
    return np.arange(len(values)) // min(len(values) // folds, _LONGEST_RUN) % folds
