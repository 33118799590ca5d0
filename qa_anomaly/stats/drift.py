"""Finds a lasting shift of a characteristic's mean with two-sided CUSUM charts (Page, 1954)."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats

_ALLOWANCE = 0.5  # half of the one-sigma shift that is to be found soonest
_CLIP = 2.5  # sigmas: a few gross defects, or a long tail, are no drift


@dataclass(frozen=True)
class Shift:
    column: int
    start: int  # the row at which it most likely began
    sigmas: float  # signed


def shifts(values: Floats, mean: Floats, sd: Floats, baseline_count: int) -> list[Shift]:
    """The shifts that still last at the final row of an (n, d) array in time order, the largest first."""
    alarm = _alarm_level(values.shape[1], baseline_count)
    with np.errstate(all="ignore"):
        z = np.where(sd > 0, (values - mean) / sd, np.nan)
    steps = np.clip(z, -_CLIP, _CLIP)
    steps = np.nan_to_num(np.hstack([steps, -steps]) - _ALLOWANCE)
    sums, starts = np.zeros(steps.shape[1]), np.zeros(steps.shape[1], int)
    raised = np.zeros(steps.shape[1], bool)
    for row, step in enumerate(steps):
        starts[sums == 0] = row
        sums = np.minimum(np.maximum(sums + step, 0), 1.5 * alarm)  # capped: a warning ends soon after its cause
        raised = (raised & (sums > 0)) | (sums > alarm)
    found = []
    for chart in np.flatnonzero(raised).tolist():
        column, start = chart % values.shape[1], int(starts[chart])
        found.append(Shift(column, start, float(np.nanmedian(z[start:, column]))))
    return sorted(found, key=lambda shift: -abs(shift.sigmas))


def _alarm_level(width: int, baseline_count: int) -> float:
    """Rises with the number of charts, and with the doubt about a short baseline's mean and sd."""
    return math.log(2 * width) + 5.8 + 20 / math.sqrt(max(baseline_count, 1))
