"""The confusion matrix: defects caught and missed, and false alarms."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools


@dataclass(frozen=True)
class Counts:
    tp: int  # defects caught
    fp: int  # false alarms
    fn: int  # defects missed
    tn: int  # good units passed

    @property
    def defects(self) -> int:
        return self.tp + self.fn

    @property
    def good(self) -> int:
        return self.fp + self.tn

    @property
    def precision(self) -> float:
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        return self.tp / max(self.defects, 1)

    @property
    def f1(self) -> float:
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)


def count_outcomes(flagged: Bools, defective: Bools) -> Counts:
    caught, flags, defects = (int(np.count_nonzero(each)) for each in (flagged & defective, flagged, defective))
    return Counts(caught, flags - caught, defects - caught, len(flagged) - flags - defects + caught)


def chance_of(counts: Counts) -> float:
    """Return the p-value of Fisher's exact test: the chance that flagging at random catches this many defects."""
    from scipy.stats import hypergeom

    if not counts.tp:  # SciPy gives NaN where there are no units at all
        return 1.0
    return float(hypergeom.sf(counts.tp - 1, counts.defects + counts.good, counts.defects, counts.tp + counts.fp))


def exact_interval(hits: int, trials: int) -> tuple[float, float]:
    """Return the 95% Clopper-Pearson interval of a proportion."""
    from scipy.special import betaincinv

    lower = float(betaincinv(hits, trials - hits + 1, 0.025)) if hits else 0.0
    upper = float(betaincinv(hits + 1, trials - hits, 0.975)) if hits < trials else 1.0
    return lower, upper
