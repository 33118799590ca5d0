"""Gathers what a report on units is made from, in short transactions so that no verdict waits."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np
import polars as pl
from sqlalchemy import select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.populations import process_units
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.unit_ids import numbers_of
from qa_anomaly.core.units import IS_INSPECTION, MAY_SHIP, Units
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import InputError
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.inspection_blocks import columns_of
from qa_anomaly.project.storage.inspection_rows import id_among, read_inspections
from qa_anomaly.project.storage.unit_histories import read_decisions
from qa_anomaly.project.unit_loading import inspections_in_parts, load_serials
from qa_anomaly.reports.evidence import Evidence, PlanBlock
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks

_MOST_CANDIDATES = 10_000  # past this many, loading all units is no slower


def of_units(
    project: ProjectRecords, where: UnitFilter, history: bool, previous: Units | None, progress: Progress
) -> Evidence:
    """Gather the matching inspections, with the matching history if that is asked for or there is nothing else.

    Of a single serial, every attempt is gathered if any matches.
    """
    units = (
        None if history or (previous and not where.serial) else _candidates(project, where, part_of(progress, 0, 0.3))
    )
    if not units or not where.matches(units).any():
        units = project.units(previous, part_of(progress, 0.3, 0.6))
    matching = where.matches(units)
    if not matching.any():
        if not len(units):
            raise InputError("There is nothing to report yet. Inspect a unit, or import a file.")
        raise InputError(f"No unit matches '{scope_text(where)}'. Check the spelling, or widen the choice.")
    inspected = matching & units.is_inspection
    if where.serial and not history and (attempts := units.with_serial(where.serial) & units.is_inspection).any():
        inspected, where = attempts, UnitFilter(where.serial)
    chosen = matching if history or not inspected.any() else inspected
    return _gathered(project, units, chosen, where, part_of(progress, 0.6, 1))


def _candidates(project: ProjectRecords, where: UnitFilter, progress: Progress) -> Units | None:
    """Load the attempts at each serial that may match, such as those of a lot. Return None if they are many."""
    if where.serial:
        return load_serials(project.database, project.plans, [where.serial])
    wider = replace(where, held=False, label="")  # these two depend on the serial's other records
    if wider == UnitFilter():
        return None
    serials: list[str] = []
    for part in inspections_in_parts(project.database, project.plans, progress):
        serials += part.facts["serial"].filter(wider.matches(part)).to_list()
        if len(serials) > _MOST_CANDIDATES:
            return None
    return load_serials(project.database, project.plans, serials)


def scope_text(where: UnitFilter) -> str:
    def moment(value: datetime) -> str:
        return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M}"

    until = where.before and (where.before - timedelta(days=where.before.time() == time()))
    period = [f"{word} {moment(each)}" for word, each in (("from", where.since), ("to", until)) if each]
    parts = [
        where.serial and f"serial {where.serial}",
        where.search and f"serials with '{where.search}'",
        *(f"{tag} {value}" for tag, value in where.tags),
        moment(until) if until and until == where.since else " ".join(period),
        where.verdicts and f"only the verdict {' or '.join(where.verdicts)}",
        where.held and "only open holds",
        where.label and f"only {where.label} units",
    ]
    text = ", ".join(each for each in parts if isinstance(each, str) and each) or "all units"
    return text[0].upper() + text[1:]


def _gathered(project: ProjectRecords, units: Units, chosen: Bools, where: UnitFilter, progress: Progress) -> Evidence:
    """Gather the chosen rows. A unit's status and reasons come from all its attempts, even those filtered out."""
    inspected, key = chosen & units.is_inspection, pl.Series("key", units.serial_hashes)
    related = units.facts.select("number", "verdict", key).filter(units.of_serials(inspected) & units.is_inspection)
    passed_first = related.unique("key", keep="first").filter(verdict=Verdict.OK)["key"].implode()
    facts = units.facts.with_columns(key, in_process=process_units(units, inspected if inspected.any() else chosen))
    facts = facts.filter(chosen).with_columns(
        last=pl.col("key").is_last_distinct(),
        first_pass=pl.col("key").is_in(passed_first) & ~pl.col("was_held") & MAY_SHIP,
    )
    serials = facts.filter(IS_INSPECTION, "last")["serial"]
    with project.database.read() as connection:
        decisions = read_decisions(connection, [*map(name_key, serials)] if len(serials) <= _MOST_CANDIDATES else None)
    rows, imported = np.flatnonzero(chosen), int(np.count_nonzero(chosen & ~inspected))
    runs = [PlanBlock(block, units.plan, _taken(units, rows[block]), False) for block in blocks(imported, 16_384)]
    runs += _inspected(project, units, rows[imported:], imported, part_of(progress, 0.5, 1))
    with project.database.read() as connection:
        models = {v: project.models.read(connection, v) for v in facts["model_version"].drop_nulls().unique().sort()}
    tags = [each.filter(pl.Series(chosen)) for each in sorted(units.tags, key=lambda tag: name_key(tag.name))]
    return Evidence(
        scope_text(where),
        facts,
        pl.DataFrame([each for each in tags if each.count()]),
        runs,
        related.filter(verdict=Verdict.INSPECT),
        *decisions,
        models,
        project.models.approvals(),
        project.inspections.by_id,
    )


def _taken(units: Units, rows: Ints) -> Floats:
    """Return the readings of these ascending rows, without a copy if they are consecutive."""
    return units.values[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] < len(rows) else units.values[rows]


def _inspected(
    project: ProjectRecords, units: Units, rows: Ints, start: int, progress: Progress
) -> Iterator[PlanBlock]:
    """Yield the readings under the plan that judged them, since today's plan may have dropped or redefined some."""
    table = schema.inspections
    for block in blocks(len(rows), 4096):
        progress(block.start / len(rows), "Reading the inspections")
        ids = numbers_of(units.ids[rows[block]]).tolist()
        with project.database.read() as connection:
            # Versions never fall, so where both ends have the same one, all have.
            ends = set(connection.scalars(select(table.c.plan_version).where(table.c.id.in_([ids[0], ids[-1]]))))
            plan = project.plans.read(connection, min(ends))
            if len(ends) == 1 and not plan.formulas and plan.meanings == units.plan.meanings:
                parts = [(plan, _taken(units, rows[block]))]
            else:
                plan_of = project.plans.lookup(connection)
                found = columns_of(read_inspections(connection, plan_of, id_among(ids)), plan_of)
                parts = [(each.plan, each.values) for each in found]
        for plan, values in parts:
            yield PlanBlock(slice(start, start + len(values)), plan, values, True)
            start += len(values)
