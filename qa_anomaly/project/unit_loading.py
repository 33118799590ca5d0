"""Loads a project's units as columns, in short transactions so that no verdict waits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.core.verdict import Kind
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.plan_history import PlanHistory, StoredColumn
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage import documents, schema
from qa_anomaly.project.storage.chunks import read_chunks, unit_ranges
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_rows import active_imports
from qa_anomaly.project.storage.inspection_blocks import InspectionColumns, columns_of, read_columns
from qa_anomaly.project.storage.inspection_rows import read_inspections
from qa_anomaly.project.storage.rows import added_query, is_intact
from qa_anomaly.project.storage.schema import inspections
from qa_anomaly.project.storage.unit_histories import read_watermark
from qa_anomaly.project.unit_joining import (
    appended,
    gathered,
    holding,
    joined,
    no_units,
    rearranged,
    with_history,
    with_room,
    without_history,
)
from qa_anomaly.project.unit_status import with_status
from qa_anomaly.stats.arrays import Floats, blocks

# Such as "Out of tolerance: Heat", which is short enough for a cell and alike for like cases.
_KIND = (
    pl.when(pl.col("reason_cause") == "scrapped")
    .then(pl.lit("Scrapped"))
    .when(pl.col("reason_cause") == "damaged")
    .then(pl.lit("Damaged record"))
    .otherwise(pl.col("reason_kind").replace({each.value: each.replace("_", " ").capitalize() for each in Kind}))
)
_REASON = pl.concat_str(_KIND, pl.col("reason_names").replace("", None), separator=": ", ignore_nulls=True).replace(
    "", None
)


@dataclass(frozen=True)
class _Part:
    facts: pl.DataFrame  # some columns of FACTS, and tags under TAG_PREFIX
    names: Sequence[str]
    plan_version: int  # that they were stored under
    values: Floats


def load_units(database: Database, plans: Plans, previous: Units | None, progress: Progress) -> Units:
    """Load the units. With `previous`, reuse what still holds and read only what is new."""
    with database.read() as connection:
        plan, imports = plans.read(connection), active_imports(connection)
        seen, history = read_watermark(connection), plans.history(connection)
        versions, added_ever = plans.versions_imported_under(connection), connection.scalar(added_query(inspections))
    import_ids, count = tuple(row.id for row in imports), _size(imports) + min(seen.inspection, added_ever or 0)
    known = no_units(plan)
    if previous and (reused := _reused(database, plans, history, previous, plan, imports)):
        known = reused
        if later := imports[len(known.imports) :]:
            added = _extended(no_units(plan), history, _size(later), progress, _imported(database, later, versions))
            known = with_history(known, added)
        imports = []
    inspected = _inspected(read_columns(database, plans.version, known.seen.inspection, seen.inspection))
    units = _extended(
        replace(known, plan=plan), history, count, progress, _imported(database, imports, versions), inspected
    )
    units = replace(units, imports=import_ids, seen=seen)
    units.fill_caches(known)
    if seen._replace(inspection=0) != known.seen._replace(inspection=0) or _repeats_a_serial(units, len(known)):
        vars(units)["facts"] = with_status(database, units)  # in place, to keep what has been worked out
    return units


def _repeats_a_serial(units: Units, start: int) -> bool:
    """Whether an inspection from row `start` on has the serial of another, whose status it may change."""
    hashes, added = units.serial_hashes[units.is_inspection], np.count_nonzero(units.is_inspection[start:])
    return bool(
        added and pl.Series(hashes).is_in(pl.Series(hashes[-added:]).implode()).sum() > len(np.unique(hashes[-added:]))
    )


def _size(imports: Sequence[Row[Any]]) -> int:
    return sum(row.unit_count for row in imports)


def _reused(
    database: Database, plans: Plans, history: PlanHistory, units: Units, plan: Plan, imports: Sequence[Row[Any]]
) -> Units | None:
    """Adapt earlier units to this plan and to withdrawals, or return None if loading afresh is needed or quicker.

    At a million units, loading afresh after every such edit would cost a second and about 200 MB more.
    """
    known = set(units.imports)
    still_active = [row for row in imports if row.id in known]
    count = _size(still_active) + units.seen.inspection
    if still_active != imports[: len(still_active)] or 2 * count <= max(_size(imports), len(units)):
        return None
    if withdrawn := known.difference(import_ids := tuple(row.id for row in still_active)):
        with database.read() as connection:
            ranges = list(unit_ranges(connection, withdrawn).values())
        units = replace(without_history(units, ranges), imports=import_ids)
    if history.rescaled_since(units.plan):
        return None
    if _columns(units.plan) == _columns(plan):
        return units
    with database.read() as connection:
        names = set(chain(*plans.stored_names(connection, max(units.imports, default=0), units.seen.inspection)))
    return rearranged(units, plan, history, names)


def _extended(known: Units, history: PlanHistory, count: int, progress: Progress, *sources: Iterator[_Part]) -> Units:
    """Append the parts, which should make `count` units in all.

    Each source is gathered separately, so history takes no memory for inspections' columns.
    """
    values, filled, frame = with_room(known.values, max(count, len(known))), len(known), joined(known)
    columns = cache(partial(history.columns, plan=known.plan))
    for parts in sources:
        frames = []
        for part in parts:
            progress(filled / max(count, filled + 1), "Loading the units")
            if (end := filled + len(part.values)) > len(values):
                values = with_room(values[:filled], end)
            values[filled:end] = _in_plan_order(part, columns(tuple(part.names), part.plan_version), known.plan)
            frames.append(part.facts)
            filled = end
        if frames:
            frame = appended(frame, gathered(frames))
    return holding(known, frame, values[:filled])


def _columns(plan: Plan) -> tuple[object, ...]:
    """Return what decides the numbers in `Units.values`. Tolerances do not."""
    return plan.meanings, [(each.formula, each.all_names) for each in plan.characteristics]


def _in_plan_order(part: _Part, columns: Sequence[StoredColumn], plan: Plan) -> Floats:
    """Return a part's (n, d) readings in the plan's order and uoms, with derived columns by today's formulas."""
    unchanged = [each.conversion.is_identity for each in columns] == [True] * len(plan.names)
    if unchanged and tuple(part.names) == plan.names and not plan.formulas:
        return part.values
    rows = np.full((len(part.values), len(plan.names)), np.nan)
    for stored, column, conversion in columns:
        rows[:, column] = conversion.of_readings(part.values[:, stored])
    plan.derive(rows)
    return rows


def _imported(database: Database, imports: Sequence[Row[Any]], plan_versions: Mapping[int, int]) -> Iterator[_Part]:
    for each in imports:
        try:
            if not is_intact(schema.imports, each):
                raise DamagedError(f"import {each.id} fails its checksum")
            names, found = documents.load(list[str], each.characteristics), 0
            for facts, values in read_chunks(database, each.id, len(names)):
                facts = _with_origin(facts.rename({"defective": "source_label"}), Origin.IMPORT)
                found += len(values)
                yield _Part(facts, names, plan_versions[each.id], values)
            if found != each.unit_count:
                raise DamagedError(f"{found:,} of {each.unit_count:,} imported units were found")
        except DamagedError as error:
            error.add_note(f"Or withdraw import {each.id}, and import {each.source} again.")
            raise


def _inspected(columns: Iterable[InspectionColumns]) -> Iterator[_Part]:
    """Yield the inspections as parts of several chunks each, because every frame has an overhead."""
    for _, group in groupby(columns, lambda each: (each.plan.version, each.facts["number"][0] // 32_768)):
        plans, frames, values = zip(*group, strict=True)
        facts = pl.concat(frames, how="diagonal", rechunk=True).with_columns(
            reason=_REASON, time=pl.coalesce("measured_at", "time"), recorded_at="time"
        )
        facts = facts.drop("measured_at", "reason_kind", "reason_cause", "reason_names")
        yield _Part(_with_origin(facts, Origin.INSPECTION), plans[0].names, plans[0].version, np.concatenate(values))


def _with_origin(facts: pl.DataFrame, origin: Origin) -> pl.DataFrame:
    return facts.with_columns(id=unit_ids(origin, facts["number"]), origin=pl.lit(origin.value, FACTS["origin"]))


def load_serials(database: Database, plans: Plans, serials: Iterable[str]) -> Units:
    """Load every attempt at these serials, and no other unit."""
    with database.read() as connection:
        plan, seen, history = plans.read(connection), read_watermark(connection), plans.history(connection)
    keys, attempts = list(set(map(name_key, serials))), []
    for block in blocks(len(keys), 512):
        wanted = inspections.c.serial_key.in_(keys[block]), inspections.c.id <= seen.inspection
        with database.read() as connection:
            attempts += read_inspections(connection, plans.lookup(connection), *wanted)
    parts = _inspected(columns_of(sorted(attempts, key=lambda each: each.id), plans.version))
    units = replace(_extended(no_units(plan), history, len(attempts), quietly, parts), seen=seen)
    return replace(units, facts=with_status(database, units, keys)) if attempts else units


def inspections_in_parts(database: Database, plans: Plans, progress: Progress) -> Iterator[Units]:
    """Yield the inspections some thousands at a time. Each has the status of its own verdict, and no label."""
    with database.read() as connection:
        plan, newest = plans.read(connection), read_watermark(connection).inspection
        history = plans.history(connection)
    for part in _inspected(read_columns(database, plans.version, 0, newest)):
        progress(part.facts["number"][0] / newest, "Looking for the units")
        yield _extended(no_units(plan), history, len(part.values), quietly, iter([part]))
