"""Gathers what a report on units is made from, in short transactions so that no verdict waits."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from sqlalchemy import Connection, select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.holds import UnitRecord
from qa_anomaly.core.inspection import Disposition
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import Units, key_of
from qa_anomaly.errors import InputError
from qa_anomaly.project.report_search import as_units, few_units
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.inspection_rows import id_among
from qa_anomaly.project.unit_status import FLAGGED
from qa_anomaly.reports.evidence import Evidence, Run
from qa_anomaly.reports.standing import is_overtaken, with_standing
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

_SERIALS_AT_ONCE = 100_000


def of_serial(project: "Project", serial: str, progress: Progress) -> Evidence | None:
    """Every attempt at one unit. None where it was never inspected."""
    if not (records := project.holds.records([serial])):
        return None
    units = as_units(project, records)
    return _gathered(project, units, np.ones(len(units), bool), UnitFilter(serial), progress)


def overtaken(project: "Project", records: Sequence[UnitRecord]) -> set[int]:
    facts = as_units(project, records).facts.with_columns(key=key_of(pl.col("serial")))
    standing = with_standing(facts, [each for record in records for each in record.dispositions])
    rows = standing.select("id", "verdict", "status").iter_rows()
    return {-unit_id for unit_id, verdict, status in rows if is_overtaken(verdict, status)}


def of_units(
    project: "Project", where: UnitFilter, history: bool, previous: Units | None, progress: Progress
) -> Evidence:
    """The matching inspections; and the matching history, if it is asked for or there is nothing else."""
    units = None if history or previous else few_units(project, where, part_of(progress, 0, 0.2))
    if not units or not where.matches(units).any():
        units = project.units(previous, part_of(progress, 0.2, 0.6))
    matching = where.matches(units)
    if not matching.any():
        if not len(units):
            raise InputError("There is nothing to report yet. Inspect a unit, or import a file.")
        raise InputError(f"No unit matches '{scope_text(where)}'. Check the spelling, or widen the choice.")
    inspected = matching & (units.ids < 0)
    chosen = matching if history or not inspected.any() else inspected
    return _gathered(project, units, chosen, where, part_of(progress, 0.6, 1))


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


def _gathered(project: "Project", units: Units, chosen: Bools, where: UnitFilter, progress: Progress) -> Evidence:
    """A unit's standing comes from all its attempts, also those that the filter leaves out."""
    dispositions = project.holds.dispositions(where.serial or None)
    standing, flagged = _standing(units.facts, chosen, dispositions, part_of(progress, 0, 0.5))
    facts = units.facts.filter(pl.Series(chosen)).hstack(standing)
    rows, imported = np.flatnonzero(chosen), int(np.count_nonzero(units.ids[chosen] > 0))
    runs = [Run(block, units.plan, _taken(units, rows[block]), False) for block in blocks(imported, 16_384)]
    runs += _inspected(project, units, rows[imported:], imported, part_of(progress, 0.5, 1))
    with project.database.read() as connection:
        models = {v: project.models.read(connection, v) for v in facts["model_version"].drop_nulls().unique().sort()}
    tags = [each.filter(pl.Series(chosen)) for each in sorted(units.tags, key=lambda tag: name_key(tag.name))]
    return Evidence(
        scope_text(where),
        facts,
        pl.DataFrame([each for each in tags if each.count()]),
        runs,
        flagged,
        dispositions,
        models,
        project.models.approvals(),
        project.inspections.by_id,
    )


def _standing(
    facts: pl.DataFrame, chosen: Bools, dispositions: Sequence[Disposition], progress: Progress
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What `Evidence` adds to the chosen rows, and its `flagged`. Some serials at a time, to save memory."""
    key = key_of(pl.col("serial"))
    attempts = facts.select("id", "serial", "verdict", "defective").with_columns(chosen=chosen).with_row_index("row")
    attempts = attempts[int((facts["id"] > 0).sum()) :]  # history comes first
    hashes = attempts.lazy().select(key.hash()).collect(engine="streaming").to_series()
    may_relate = hashes.is_in(hashes.filter(attempts["chosen"]).implode())
    count = int(may_relate.sum()) // _SERIALS_AT_ONCE + 1
    groups, found, flagged = hashes % count, [], []
    for group in range(count):
        progress(group / count, "Reading the inspections")
        own = attempts.filter(may_relate & (groups == group)).with_columns(key=key)
        related = own.join(own.filter("chosen"), on="key", how="semi", maintain_order="left")
        standing = with_standing(related, dispositions).filter("chosen")
        last = pl.col("key").is_last_distinct()
        found.append(standing.select("row", "key", "status", "was_held", "first_pass", last=last))
        flagged.append(related.filter(FLAGGED))
    inspected = pl.concat(found).sort("row").drop("row")
    history = inspected.clear(int(chosen.sum()) - len(inspected))
    return pl.concat([history, inspected]), pl.concat(flagged).sort("row")


def _taken(units: Units, rows: Ints) -> Floats:
    """Without a copy where the rows are neighbours."""
    return units.values[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] < len(rows) else units.values[rows]


def _inspected(project: "Project", units: Units, rows: Ints, start: int, progress: Progress) -> Iterator[Run]:
    """The readings as their own plan had them, which today's plan may have dropped or redefined."""
    table = schema.inspections
    for block in blocks(len(rows), 4096):
        progress(block.start / len(rows), "Reading the inspections")
        ids = (-units.ids[rows[block]]).tolist()
        with project.database.read() as connection:
            # Versions never fall, so where both ends have the same one, all have.
            ends = set(connection.scalars(select(table.c.plan_version).where(table.c.id.in_([ids[0], ids[-1]]))))
            plan = project.plans.read(connection, min(ends))
            if len(ends) == 1 and units.values.size and not plan.formulas and plan.meanings == units.plan.meanings:
                parts = [(plan, _taken(units, rows[block]))]
            else:
                parts = list(_stored_numbers(project, connection, ids))
        for plan, values in parts:
            yield Run(slice(start, start + len(values)), plan, values, True)
            start += len(values)


def _stored_numbers(project: "Project", connection: Connection, ids: list[int]) -> Iterator[tuple[Plan, Floats]]:
    table = schema.inspections
    query = select(table.c.plan_version, table.c.numbers).where(id_among(ids)).order_by(table.c.id)
    for version, rows in groupby(connection.execute(query).all(), lambda row: row[0]):
        plan = project.plans.read(connection, version)
        yield plan, np.frombuffer(b"".join(row[1] for row in rows), "<f8").reshape(-1, len(plan.names))
