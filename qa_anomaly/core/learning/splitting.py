"""Splits units into baseline, validation and test sets, repeatably for a given seed."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.core.learning.fitting import MOST_SCORED
from qa_anomaly.stats.arrays import Bools, Ints

FEWEST_DEFECTS_FOR_A_TEST = 6
_AMPLE_DEFECTS = 400


@dataclass(frozen=True, eq=False)
class Split:
    """The ascending row numbers of each set."""

    baseline: Ints
    validation: Ints
    test: Ints
    cross_fitted: bool = False  # the baseline also serves as the good validation units


def split_units(good: Bools, defects: Bools, width: int, seed: int) -> Split:
    """Split good units 60/20/20, and defects equally into validation and test, as far as their numbers allow.

    Past 200,000 good units the baseline takes the rest: more would slow the fit and hardly move its figures.
    """
    good_rows, defect_rows, none = np.flatnonzero(good), np.flatnonzero(defects), np.zeros(0, np.int64)
    if not defect_rows.size:
        return Split(good_rows, none, none)
    if 0.6 * len(good_rows) < max(50, 3 * width):
        return Split(good_rows, defect_rows, none, cross_fitted=True)
    random = np.random.default_rng(seed)
    spared = len(good_rows) - round(0.6 * len(good_rows))
    if (share := 2 * MOST_SCORED / spared) < 1:  # defects are thinned alike, for F1 depends on how common they are
        spared, kept = 2 * MOST_SCORED, max(round(share * len(defect_rows)), _AMPLE_DEFECTS)
        defect_rows = random.permutation(defect_rows)[:kept]
    baseline, spare = np.split(random.permutation(good_rows), [len(good_rows) - spared])
    if len(defect_rows) < FEWEST_DEFECTS_FOR_A_TEST:
        return Split(np.sort(baseline), np.sort(np.concatenate([spare, defect_rows])), none)
    halves = zip(np.array_split(spare, 2), np.array_split(random.permutation(defect_rows), 2), strict=True)
    validation, test = (np.sort(np.concatenate(half)) for half in halves)
    return Split(np.sort(baseline), validation, test)
