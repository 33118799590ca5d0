"""Loads a project's units as columns, in short transactions so that no verdict waits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row

from qa_anomaly.core.holds import gist
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.chunks import TAG_PREFIX, read_chunks, unit_ids
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_rows import active_imports
from qa_anomaly.project.storage.inspection_chunks import FIGURES, Run, read_columns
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
from qa_anomaly.project.unit_status import read_seen, with_status
from qa_anomaly.stats.arrays import Floats


@dataclass(frozen=True)
class _Part:
    facts: pl.DataFrame  # some columns of FACTS, and tags under TAG_PREFIX
    names: Sequence[str]
    values: Floats


def load_units(database: Database, plans: Plans, previous: Units | None, progress: Progress) -> Units:
    """With `previous`, only what came since is read, as far as it still holds."""
    with database.read() as connection:
        plan, imports = plans.read(connection), active_imports(connection)
        seen = read_seen(connection)
    import_ids, count = tuple(row.id for row in imports), _size(imports) + seen.inspection
    known = no_units(plan)
    if previous and (reused := _reused(database, plans, previous, plan, imports)):
        known = reused
        if later := imports[len(known.imports) :]:
            known = with_history(known, _read_on(no_units(plan), _size(later), progress, _history(database, later)))
        imports = []
    inspected = _inspected(database, plans, known.seen.inspection, seen.inspection)
    units = _read_on(replace(known, plan=plan), count, progress, _history(database, imports), inspected)
    unchanged = replace(seen, inspection=0) == replace(known.seen, inspection=0)
    facts = units.facts if unchanged else with_status(database, units.facts, seen)
    units = replace(units, facts=facts, imports=import_ids, seen=seen)
    units.carry_on_from(known)
    return units


def _size(imports: Sequence[Row[Any]]) -> int:
    return sum(row.unit_count for row in imports)


def _reused(database: Database, plans: Plans, units: Units, plan: Plan, imports: Sequence[Row[Any]]) -> Units | None:
    """Earlier units under this plan, less what was withdrawn. None where loading afresh is needed, or quicker."""
    known = set(units.imports)
    standing = [row for row in imports if row.id in known]
    count = _size(standing) + units.seen.inspection
    if standing != imports[: len(standing)] or 2 * count <= max(_size(imports), len(units)):
        return None
    if withdrawn := known.difference(import_ids := tuple(row.id for row in standing)):
        units = replace(without_history(units, unit_ids(database, withdrawn)), imports=import_ids)
    if _columns(units.plan) == _columns(plan):
        return units
    with database.read() as connection:
        names = set(chain(*plans.stored_names(connection, max(units.imports, default=0), units.seen.inspection)))
    return rearranged(units, plan, names)


def _read_on(known: Units, count: int, progress: Progress, *sources: Iterator[_Part]) -> Units:
    """Each source is gathered apart, so that the columns that only inspections fill take no memory for history."""
    values, filled, frame = with_room(known.values, count), len(known), joined(known)
    for parts in sources:
        frames = []
        for part in parts:
            progress(filled / count, "Loading the units")
            rows = values[filled : filled + len(part.values)]
            rows[:] = _placed(part, known.plan)[: len(rows)]
            frames.append(part.facts)
            filled += len(part.values)
        if frames:
            frame = appended(frame, gathered(frames))
    if filled != count:
        raise DamagedError(f"it should hold {count:,} units, and {filled:,} were found")
    return holding(known, frame, values)


def _columns(plan: Plan) -> tuple[object, ...]:
    """What decides the numbers in `values`. A tolerance does not."""
    return plan.meanings, [(each.formula, each.all_names) for each in plan.characteristics]


def _placed(part: _Part, plan: Plan) -> Floats:
    """Stored columns in the plan's order, and the rest derived by today's formulas."""
    if tuple(part.names) == plan.names and not plan.formulas:
        return part.values
    rows = np.full((len(part.values), len(plan.names)), np.nan)
    for stored, name in enumerate(part.names):
        if (column := plan.find(name)) is not None:
            rows[:, column] = part.values[:, stored]
    plan.derive(rows)
    return rows


def _history(database: Database, imports: Sequence[Row[Any]]) -> Iterator[_Part]:
    for each in imports:
        names = documents.load(list[str], each.characteristics)
        for facts, values in read_chunks(database, each.id, len(names)):
            yield _Part(facts.rename({"defective": "source_label"}), names, values)


def _inspected(database: Database, plans: Plans, after: int, last: int) -> Iterator[_Part]:
    """Several runs a part, as each frame has a cost of its own."""
    plan_of = cache(plans.version)

    def each_run() -> Iterator[tuple[Run, Floats]]:
        for runs, numbers in read_columns(database, after, last):
            sizes = [len(run.serials) * len(plan_of(run.plan_version).names) for run in runs]
            if len(numbers) != 8 * sum(sizes):
                raise DamagedError(f"an inspection from number {runs[0].first_id} on has lost readings")
            yield from zip(runs, np.split(np.frombuffer(numbers, "<f8"), np.cumsum(sizes)[:-1]), strict=True)

    for (version, _), group in groupby(each_run(), lambda each: (each[0].plan_version, each[0].first_id // 16_384)):
        (runs, values), names = zip(*group, strict=True), plan_of(version).names
        yield _Part(_facts(runs), names, np.concatenate(values).reshape(-1, len(names)))


def _facts(runs: Sequence[Run]) -> pl.DataFrame:
    figures = np.frombuffer(b"".join(run.figures for run in runs), FIGURES)
    firsts = np.cumsum([0, *(len(run.shared) for run in runs[:-1])])
    places = figures["shared"] + firsts.repeat([len(run.serials) for run in runs])
    verdicts, model_versions, operators, tags, reasons = zip(*chain(*(run.shared for run in runs)), strict=True)
    shared = {"verdict": verdicts, "model_version": model_versions, "operator": operators}
    shared["reason"] = tuple(each and gist(each) for each in reasons)
    for name in dict.fromkeys(chain.from_iterable(tags)):
        shared[TAG_PREFIX + name] = tuple(each.get(name) for each in tags)
    own = [
        pl.Series("id", -runs[0].first_id - np.arange(len(figures))),
        pl.Series("serial", list(chain(*(run.serials for run in runs))), pl.String),
        pl.Series("time", figures["clock"].astype("datetime64[us]")),
        pl.Series("log_density", figures["log_density"].copy(), nan_to_null=True),
    ]
    spread: pl.DataFrame = pl.DataFrame(shared, {name: FACTS.get(name, pl.String) for name in shared})[places]
    return spread.hstack(own)
