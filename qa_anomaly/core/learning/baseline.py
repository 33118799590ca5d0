"""Prepares good units for a fit: fills missing readings, and removes outliers and duplicates."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, Selection
from qa_anomaly.stats.baseline import Baseline, describe_baseline
from qa_anomaly.stats.dependence import copied_rows
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.imputation import Imputer
from qa_anomaly.stats.outliers.baseline import Outliers, find_outliers

FEWEST_UNITS = 5


def cleaned(
    values: Matrix, characteristics: Sequence[Characteristic], put_back: Bools | None, method: Method
) -> tuple[Baseline, list[Outliers], Bools]:
    """Return the baseline of (n, d) units, its outliers, and an (n,) mask of rows that are not outliers or copies."""
    if len(values) < FEWEST_UNITS:
        raise FitError(
            f"A model needs at least {FEWEST_UNITS} complete good units, and there are {len(values)}. Add more."
        )
    resolution = np.array([float(each.resolution or "nan") for each in characteristics])
    with np.errstate(all="ignore"):
        baseline = describe_baseline(values, resolution)
    moments, kept = baseline.moments, np.ones(len(values), bool)
    if (extreme := ~(np.maximum(moments.greatest, -moments.least) <= 1e100) | ~(moments.variance > 1e-200)).any():
        name = characteristics[int(extreme.argmax())].name
        raise FitError(f"{name} has readings too large or too small to work with. Correct or rescale them.")
    keep = ~kept if put_back is None else put_back
    if method in ("auto", "neighbours"):
        kept = ~copied_rows(values)
    outliers, columns = [], list(range(len(resolution)))
    if method == "auto":
        rows = np.flatnonzero(kept)
        found = find_outliers(
            Selection(values, rows, columns), moments.least, moments.greatest, baseline.steps, keep[rows]
        )
        outliers = [replace(each, rows=rows[each.rows]) for each in found]
    for each in outliers:
        kept[each.rows] = False
    if kept.all():
        return baseline, outliers, kept
    return describe_baseline(Selection(values, np.flatnonzero(kept), columns), resolution), outliers, kept


def gap_policy(good: Ints, others: Ints, width: int) -> tuple[int, list[str]]:
    """Return how many missing readings a unit may have, and notes. `good` and `others` count them for each unit.

    Units with gaps are left out while plenty remain. Otherwise their gaps are filled.
    """
    complete, counts = np.count_nonzero(good == 0), np.concatenate([good, others])
    plenty = complete >= 0.9 * len(good) or complete >= max(0.5 * len(good), 50 * width, 5000)
    most = 0 if plenty and np.count_nonzero(others) <= 0.5 * len(others) else width // 2
    notes = []
    if filled := np.count_nonzero((counts > 0) & (counts <= most)):
        notes.append(
            f"Missing readings ({counts[counts <= most].sum():,} in {filled:,} of the units) were estimated from each "
            "unit's other readings, for this fit and its figures only. A new unit with one is still INSPECT."
        )
    if left := np.count_nonzero(counts > most):
        cause = "most readings" if most else "a reading"
        notes.append(f"Left out of the fit and its figures, with {cause} missing or undefined: {left:,} of the units.")
    return most, notes


def imputer_for(baseline: Matrix, most_gaps: int) -> tuple[Callable[[Floats], Floats], float]:
    """Return the function that fills the gaps of (n, d) units, and the share of the baseline that it fills."""
    if not most_gaps or len(baseline) < FEWEST_UNITS:
        return lambda units: units, 0.0
    readings = baseline[:]
    return Imputer(readings), float(np.mean(~np.isfinite(readings)))
