"""Loads a project's units as columns, in short transactions so that no verdict waits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row, select

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.project import documents
from qa_anomaly.project.chunks import TAG_PREFIX, decode_chunk
from qa_anomaly.project.database import Database, newest_id
from qa_anomaly.project.history import ACTIVE_IMPORTS
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.schema import chunks, inspections
from qa_anomaly.project.unit_status import with_status
from qa_anomaly.stats.arrays import Floats, blocks

_INSPECTION_COLUMNS = {
    "plan_version": pl.Int64,
    "id": pl.Int64,
    "serial": pl.String,
    "time": pl.Int64,
    "utc_offset": pl.Int64,
    "verdict": pl.String,
    "log_density": pl.Float64,
    "model_version": pl.Int64,
    "operator": pl.String,
    "tags": pl.String,
    "numbers": pl.Binary,
}


@dataclass(frozen=True)
class _Part:
    facts: pl.DataFrame  # some columns of FACTS, and tags under TAG_PREFIX
    names: Sequence[str]
    values: Floats


def load_units(database: Database, plans: Plans, previous: Units | None, progress: Progress) -> Units:
    """With `previous`, only what was inspected since is read, as long as plan and imports are the same."""
    with database.read() as connection:
        plan, last = plans.read(connection), newest_id(connection, inspections)
        imports = connection.execute(ACTIVE_IMPORTS).all()
    import_ids, history_count = tuple(row.id for row in imports), sum(row.unit_count for row in imports)
    values = np.empty((history_count + last, len(plan.names)))
    frames, filled = [pl.DataFrame(schema=FACTS)], 0
    if previous and (previous.plan.version, previous.imports) == (plan.version, import_ids):
        frames.append(previous.facts.hstack([tag.alias(TAG_PREFIX + tag.name) for tag in previous.tags]))
        filled, imports = len(previous), []
        values[:filled] = previous.values
    first = max(filled - history_count, 0)
    for source in (_history(database, imports), _inspected(database, plans, first, last)):
        for part in source:
            progress(filled / len(values), "Loading the units")
            _place(part, plan, values[filled : filled + len(part.values)])
            frames.append(part.facts)
            filled += len(part.values)
    if filled != len(values):
        raise documents.damaged(f"it should hold {len(values):,} units, and {filled:,} were found")
    frame = pl.concat(frames, how="diagonal", rechunk=True)
    tags = pl.DataFrame([each.alias(each.name.removeprefix(TAG_PREFIX)) for each in frame.drop(FACTS.names())])
    return Units(plan, with_status(database, frame.select(FACTS.names())), tags, values, import_ids)


def _place(part: _Part, plan: Plan, rows: Floats) -> None:
    """Puts stored columns in the plan's order, and derives the rest by today's formulas."""
    if tuple(part.names) == plan.names:
        rows[:] = part.values
    else:
        rows[:] = np.nan
        for stored, name in enumerate(part.names):
            if (column := plan.find(name)) is not None:
                rows[:, column] = part.values[:, stored]
    plan.derive(rows)


def _history(database: Database, imports: Sequence[Row[Any]]) -> Iterator[_Part]:
    for each in imports:
        names = documents.load(list[str], each.characteristics)
        with database.read() as connection:
            firsts = connection.scalars(select(chunks.c.first_unit).where(chunks.c.import_id == each.id)).all()
        for first in sorted(firsts):
            with database.read() as connection:
                row = connection.execute(select(chunks).where(chunks.c.first_unit == first)).one()
            facts, values = decode_chunk(row, len(names))
            yield _Part(facts.rename({"defective": "source_label"}), names, values)


def _inspected(database: Database, plans: Plans, after: int, last: int) -> Iterator[_Part]:
    query = select(*inspections.c[tuple(_INSPECTION_COLUMNS)]).order_by(inspections.c.id)
    for block in blocks(last - after, 4096):
        with database.read() as connection:
            found = connection.execute(
                query.where(inspections.c.id.between(after + block.start + 1, after + block.stop))
            )
            runs = [(plans.read(connection, v), list(rows)) for v, rows in groupby(found.all(), lambda row: row[0])]
        for plan, rows in runs:
            columns = dict(zip(_INSPECTION_COLUMNS, zip(*rows, strict=True), strict=True))
            values = np.frombuffer(b"".join(columns.pop("numbers")), "<f8")
            if values.size != len(rows) * len(plan.names):
                raise documents.damaged(f"an inspection from number {rows[0].id} on has lost readings")
            yield _Part(_inspection_facts(columns), plan.names, values.reshape(len(rows), -1))


def _inspection_facts(columns: dict[str, tuple[Any, ...]]) -> pl.DataFrame:
    tags = documents.load(list[dict[str, str]], f"[{','.join(columns.pop('tags'))}]")
    names = dict.fromkeys(name for each in tags for name in each)
    frame = pl.DataFrame([pl.Series(name, column, _INSPECTION_COLUMNS[name]) for name, column in columns.items()])
    return frame.with_columns(
        *(pl.Series(TAG_PREFIX + name, [each.get(name) for each in tags], pl.String) for name in names),
        id=-pl.col("id"),
        time=(pl.col("time") + pl.col("utc_offset") * 1_000_000).cast(pl.Datetime("us")),
    ).drop("plan_version", "utc_offset")
