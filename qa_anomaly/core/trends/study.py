"""Studies a project's units: the limits that they set, their drift and their capability."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.trends.process import DRIFT_WINDOW, Behaviour, Drift, Process, drifts
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, present, sample_of, spread_sample
from qa_anomaly.stats.bulk import bulk_of
from qa_anomaly.stats.capability import Capability, capability
from qa_anomaly.stats.control_charts import ControlLimits, control_limits
from qa_anomaly.stats.hotelling import fit_t_squared
from qa_anomaly.stats.shape import shape_of

_GROSS = 6  # robust sigmas
_SAMPLE = 2000
_MEASURED_WELL = pl.col("finding").ne_missing("measurement error")


@dataclass(frozen=True)
class Study:
    """A row of the capability table."""

    characteristic: Characteristic
    limits: ControlLimits | None
    capability: Capability
    gaussian: bool  # where not, the expected ppm cannot be trusted


def in_time_order(units: Units, chosen: Bools | None = None) -> Ints:
    """Row numbers, without faulty measurements. Units with no time come first, in the order of their files."""
    usable = units.where(_MEASURED_WELL)
    rows = np.flatnonzero(usable if chosen is None else usable & chosen)
    times = units.facts["time"].to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()[rows]
    return rows if (times[1:] >= times[:-1]).all() else rows[np.argsort(times, kind="stable")]


def study_process(
    units: Units, baseline: UnitFilter | None = None, history_only: bool = False, progress: Progress = quietly
) -> Process:
    """From the good units, or only from the imported ones of them where there are any."""
    chosen = _limit_setting(units)
    if baseline:
        chosen &= baseline.matches(units)
    history_only = history_only and bool((chosen & (units.ids > 0)).any())
    rows = in_time_order(units, chosen & (units.ids > 0) if history_only else chosen)
    plan, behaviours = units.plan, _behaviours(units, rows, progress)
    varying = [i for i, each in enumerate(behaviours) if each and each.limits.sd and 2 * each.limits.count > len(rows)]
    columns = [i for i in varying if i not in plan.formulas and not plan.characteristics[i].record_only]
    sample = units.values[rows[spread_sample(len(rows), 100_000)]][:, columns]
    return Process(
        {meaning: each for meaning, each in zip(plan.meanings, behaviours, strict=True) if each},
        fit_t_squared(sample[np.isfinite(sample).all(axis=1)]),
        tuple(plan.meanings[column] for column in columns),
        int(units.ids.max(initial=0)),
        0 if history_only else -int(units.ids.min(initial=0)),
    )


def drifts_in(units: Units, process: Process) -> list[Drift]:
    later = (units.ids > process.last_imported) | (units.ids < -process.last_inspection)
    rows = in_time_order(units, later)[-DRIFT_WINDOW:]
    serials, times = units.facts["serial"][rows].fill_null("").to_list(), units.facts["time"][rows].to_list()
    return drifts(process, units.plan, units.values[rows], serials, times)


def studies_of(process: Process, plan: Plan) -> list[Study]:
    """Of the units that set the limits, against today's tolerances."""
    return _studies(plan, process.of(plan))


def studies_in(units: Units, rows: Ints, progress: Progress = quietly) -> list[Study]:
    """Of any units in time order, good or not."""
    return _studies(units.plan, _behaviours(units, rows, progress))


def _studies(plan: Plan, behaviours: list[Behaviour | None]) -> list[Study]:
    return [
        Study(each, found.limits, capability(found.limits, lower, upper), found.gaussian)
        if found
        else Study(each, None, Capability(), True)
        for each, found, (lower, upper) in zip(
            plan.characteristics, behaviours, np.transpose(plan.limits).tolist(), strict=True
        )
    ]


def _limit_setting(units: Units) -> Bools:
    """The good units, and unlabelled history that misses a tolerance without being a gross stray.

    Cutting the history off at the tolerance would shrink sigma, and make an incapable process look capable.
    """
    good = units.good()
    unlabelled = units.where((pl.col("id") > 0) & pl.col("defective").is_null() & pl.col("excluded").is_null())
    if (outside := np.flatnonzero(unlabelled & ~good)).size:
        rows = np.flatnonzero(unlabelled | good)
        sample = units.values[rows[spread_sample(len(rows), _SAMPLE)]]
        strays = [_is_stray(units.values[outside, i], sample[:, i]) for i in range(sample.shape[1])]
        good[outside[~np.any(strays, axis=0)]] = True
    return good


def _behaviours(units: Units, rows: Ints, progress: Progress) -> list[Behaviour | None]:
    found = []
    for place, column in enumerate(units.values.T):
        progress(place / len(units.plan.names), "Studying the process")
        found.append(_behaviour(present(column.take(rows))))
    return found


def _behaviour(readings: Floats) -> Behaviour | None:
    if (limits := control_limits(readings)) is None:
        return None
    sample = sample_of(readings, _SAMPLE)
    strays = _is_stray(readings, sample)
    steady = control_limits(readings[~strays]) if strays.any() else limits
    gaussian = shape_of(bulk_of(sample)).look in ("gaussian", "few", "constant", "coarse")
    return Behaviour(limits, steady or limits, gaussian)


def _is_stray(readings: Floats, sample: Floats) -> Bools:
    """Sigma comes from the 5th and 95th percentiles, which a coarse gauge or a second cavity does not collapse."""
    sample = present(sample)
    low, middle, high = np.percentile(sample, [5, 50, 95], method="nearest") if sample.size else (0, 0, 0)
    reach = _GROSS * (high - low) / 3.29 or np.inf
    return (readings < middle - reach) | (readings > middle + reach)
