"""Studies a project's units: the limits that they set, their drift and their capability."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.changes import Drift, ProcessChange
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.populations import charted_units, in_time_order, limit_setting_units, process_units
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.trends.change_detection import UnitSeries, find_changes
from qa_anomaly.core.trends.process import CharacteristicLimits, ProcessLimits
from qa_anomaly.core.unit_ids import numbers_of
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, present, sample_of, stratified_rows
from qa_anomaly.stats.capability import Capability, capability
from qa_anomaly.stats.control_charts import ControlLimits, control_limits
from qa_anomaly.stats.hotelling import fit_t_squared
from qa_anomaly.stats.outliers.univariate import bulk_of
from qa_anomaly.stats.shape import shape_of

_SAMPLE = 2000
_DRIFT_WINDOW = 2000  # the latest units
FEWEST_FOR_LIMITS = 10  # units of a group; a smaller one goes by the limits of all units


@dataclass(frozen=True)
class CapabilityStudy:
    """A row of a capability table, in the window, a command or a report."""

    characteristic: Characteristic
    statistics: ControlLimits | None  # of the readings that were studied; None for fewer than two
    limits: ControlLimits | None  # the control limits in force, or else the same
    capability: Capability
    gaussian: bool  # where not, the indices and the expected ppm cannot be trusted


def capability_study(characteristic: Characteristic, readings: Floats) -> CapabilityStudy:
    """Study (n,) readings in time order. Missing ones are passed over."""
    readings = present(readings)
    statistics = control_limits(readings)
    lower, upper = characteristic.capability_limits
    look = shape_of(bulk_of(sample_of(readings, _SAMPLE))).look if statistics else "few"
    gaussian = look in ("gaussian", "few", "constant", "coarse")
    return CapabilityStudy(characteristic, statistics, statistics, capability(statistics, lower, upper), gaussian)


def capability_studies(
    units: Units, chosen: Bools | None, process: ProcessLimits | None = None, progress: Progress = quietly
) -> list[CapabilityStudy]:
    """Study each characteristic in the chosen rows or in all. `process` gives the control limits in force."""
    rows, studies = in_time_order(units, process_units(units, chosen)), []
    for column, each in enumerate(units.plan.characteristics):
        progress(column / len(units.plan.names), "Studying the process")
        study = capability_study(each, units.values[:, column].take(rows))
        if process:
            in_force = process.by_meaning.get(units.plan.meanings[column])
            study = replace(study, limits=in_force.limits if in_force else None)
        studies.append(study)
    return studies


def study_process(
    units: Units,
    baseline: UnitFilter | None = None,
    history_only: bool = False,
    progress: Progress = quietly,
    grouping_tags: tuple[str, ...] = (),
) -> ProcessLimits:
    """Set limits from the good units or, with `history_only`, from the imported ones among them if there are any."""
    chosen = limit_setting_units(units)
    if baseline:
        chosen &= baseline.matches(units)
    history_only = history_only and bool((chosen & ~units.is_inspection).any())
    rows = in_time_order(units, chosen & ~units.is_inspection if history_only else chosen)
    plan, found = units.plan, []
    for column, readings in enumerate(units.values.T):
        progress(column / len(plan.names), "Studying the process")
        found.append(characteristic_limits(present(readings.take(rows))))
    varying = [i for i, each in enumerate(found) if each and each.limits.sd and 2 * each.limits.count > len(rows)]
    columns = [i for i in varying if i not in plan.formulas and not plan.characteristics[i].record_only]
    sample = units.values[rows[stratified_rows(len(rows), 100_000)]][:, columns]
    labels = labels_of(units, grouping_tags, rows)
    return ProcessLimits(
        {meaning: each for meaning, each in zip(plan.meanings, found, strict=True) if each},
        fit_t_squared(sample[np.isfinite(sample).all(axis=1)]),
        tuple(plan.meanings[column] for column in columns),
        int(numbers_of(units.ids[~units.is_inspection]).max(initial=0)),
        0 if history_only else units.seen.inspection,
        grouping_tags,
        {
            name: _group_limits(units, rows[members])
            for name, members in labels.each()
            if name and len(members) >= FEWEST_FOR_LIMITS
        },
    )


def _group_limits(units: Units, rows: Ints) -> dict[str, CharacteristicLimits]:
    found = (characteristic_limits(present(readings.take(rows))) for readings in units.values.T)
    return {meaning: each for meaning, each in zip(units.plan.meanings, found, strict=True) if each}


def drifts_in(units: Units, process: ProcessLimits, decided: Sequence[ProcessChange]) -> list[Drift]:
    """Return the lasting shifts among the latest units, imported or inspected, that came after the limits were set."""
    numbers = numbers_of(units.ids)
    later = numbers > np.where(units.is_inspection, process.last_inspection, process.last_imported)
    rows = charted_units(units)
    rows = rows[later[rows]][-_DRIFT_WINDOW:]
    # An imported unit counts as coming just after the inspection before it.
    ids = np.maximum.accumulate(np.where(units.is_inspection[rows], numbers[rows], process.last_inspection))
    facts = units.facts.select(pl.col("serial").fill_null(""), "time")[rows]
    values, groups = units.values[rows], labels_of(units, process.grouping_tags, rows)
    series = UnitSeries(units.plan, ids, facts.row, values, np.zeros(values.shape, bool), groups)
    return [
        Drift(shift.characteristic, shift.uom, shift.amount, shift.sigmas, change.first_serial, change.since)
        for change in find_changes(series, process, decided)
        if change.is_lasting
        for shift in change.shifts
    ]


def characteristic_limits(readings: Floats) -> CharacteristicLimits | None:
    if (limits := control_limits(readings)) is None:
        return None
    outliers = bulk_of(sample_of(readings, _SAMPLE)).is_outlier(readings)
    return CharacteristicLimits(limits, (outliers.any() and control_limits(readings[~outliers])) or limits)
