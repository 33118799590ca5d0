"""Loads a project's units as columns, in short transactions so that no verdict waits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl
from sqlalchemy import Row, select

from qa_anomaly.core.holds import gist
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.core.verdict import Reason
from qa_anomaly.project import documents
from qa_anomaly.project.chunks import TAG_PREFIX, decode_chunk
from qa_anomaly.project.database import Database
from qa_anomaly.project.history import ACTIVE_IMPORTS
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.schema import chunks, inspections
from qa_anomaly.project.unit_status import FLAGGED, read_seen, with_status
from qa_anomaly.stats.arrays import Floats, blocks

T = TypeVar("T")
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
    "reasons": pl.String,
    "numbers": pl.Binary,
}


@dataclass(frozen=True)
class _Part:
    facts: pl.DataFrame  # some columns of FACTS, and tags under TAG_PREFIX
    names: Sequence[str]
    values: Floats


def load_units(database: Database, plans: Plans, previous: Units | None, progress: Progress) -> Units:
    """With `previous`, only what came since is read, as long as the imports and the plan's columns are the same."""
    with database.read() as connection:
        plan, imports = plans.read(connection), connection.execute(ACTIVE_IMPORTS).all()
        seen = read_seen(connection)
    import_ids = tuple(row.id for row in imports)
    count = sum(row.unit_count for row in imports) + seen.inspection
    if previous and previous.imports == import_ids and _columns(previous.plan) == _columns(plan):
        known, imports = previous, []
    else:
        known = Units(plan, pl.DataFrame(schema=FACTS), pl.DataFrame(), np.empty((0, len(plan.names))))
    values, filled, frames = _with_room(known.values, count), len(known), []
    for part in chain(_history(database, imports), _inspected(database, plans, known.seen.inspection, seen.inspection)):
        progress(filled / count, "Loading the units")
        rows = values[filled : filled + len(part.values)]
        rows[:] = _placed(part, plan)[: len(rows)]
        frames.append(part.facts)
        filled += len(part.values)
    if filled != count:
        raise documents.damaged(f"it should hold {count:,} units, and {filled:,} were found")
    facts, tags = _appended(known, _gathered(frames))
    if (seen.disposition, seen.mark) != (known.seen.disposition, known.seen.mark):
        facts = with_status(database, facts, seen)
    return Units(plan, facts, tags, values, import_ids, seen)


def _columns(plan: Plan) -> tuple[object, ...]:
    """What decides the numbers in `values`. A tolerance does not."""
    return plan.meanings, [each.formula for each in plan.characteristics]


def _with_room(known: Floats, count: int) -> Floats:
    """`count` rows that start with the known ones, in the same memory while its spare rows last.

    Earlier results keep their view: known rows never change, and a new row is the same whoever writes it.
    """
    store = known.base
    if not (isinstance(store, np.ndarray) and store.shape[1:] == known.shape[1:] and len(store) >= count):
        store = np.empty((count + count // 8 + 1024, known.shape[1]))  # spare rows cost no memory until written
        store[: len(known)] = known
    return store[:count]


def _gathered(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame, made a column at a time while the parts are let go. Blank columns of a type share their memory."""
    stored = pl.concat([pl.DataFrame(schema={"id": pl.Int64}), *frames], how="diagonal").to_dict()
    frames.clear()
    count = len(stored["id"])
    blank = cache(lambda dtype: pl.repeat(None, count, dtype=dtype, eager=True))
    columns = [
        (stored.pop(name).rechunk() if name in stored else blank(FACTS[name])).alias(name)
        for name in dict.fromkeys([*FACTS, *stored])
    ]
    return pl.DataFrame(columns).with_columns(held=FLAGGED, defective="source_label")


def _appended(known: Units, added: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Facts and tags. The bulk of the first load is never copied again; only the rows after it are gathered."""
    old = known.facts.hstack([tag.alias(TAG_PREFIX + tag.name) for tag in known.tags])
    bulk = known.facts["id"].chunk_lengths()[0]
    recent = pl.concat([old[bulk:], _one_spelling(added, old.columns)], how="diagonal", rechunk=True)
    frame = pl.concat([old[:bulk], recent], how="diagonal") if bulk else recent
    tags = [each.alias(each.name.removeprefix(TAG_PREFIX)) for each in frame.drop(FACTS.names())]
    return frame.select(FACTS.names()), pl.DataFrame(tags)


def _one_spelling(frame: pl.DataFrame, known: list[str]) -> pl.DataFrame:
    """`lot` and `Lot` are one tag, under the name that came first."""
    spellings = defaultdict(list)
    for name in (*known, *frame.columns):
        spellings[name_key(name)].append(name)
    present = {names[0]: [each for each in names if each in frame] for names in spellings.values()}
    return frame.select(pl.coalesce(*dict.fromkeys(names)).alias(first) for first, names in present.items() if names)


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
            found_rows = found.cursor.fetchall()  # plain tuples: wrapping a million rows takes a second
            runs = [
                (plans.read(connection, version), list(rows)) for version, rows in groupby(found_rows, itemgetter(0))
            ]
        for plan, rows in runs:
            columns = dict(zip(_INSPECTION_COLUMNS, zip(*rows, strict=True), strict=True))
            values = np.frombuffer(b"".join(columns.pop("numbers")), "<f8")
            if values.size != len(rows) * len(plan.names):
                raise documents.damaged(f"an inspection from number {columns['id'][0]} on has lost readings")
            yield _Part(_inspection_facts(columns), plan.names, values.reshape(len(rows), -1))


def _inspection_facts(columns: dict[str, tuple[Any, ...]]) -> pl.DataFrame:
    tags, tags_of = _distinct(list[dict[str, str]], columns.pop("tags"))
    reasons, reasons_of = _distinct(list[list[Reason]], columns.pop("reasons"))
    names = dict.fromkeys(name for each in tags for name in each)
    frame = pl.DataFrame([pl.Series(name, column, _INSPECTION_COLUMNS[name]) for name, column in columns.items()])
    return frame.with_columns(
        *(pl.Series(TAG_PREFIX + name, [each.get(name) for each in tags], pl.String).gather(tags_of) for name in names),
        reason=pl.Series([gist(each[0]) if each else None for each in reasons], dtype=pl.String).gather(reasons_of),
        id=-pl.col("id"),
        time=(pl.col("time") + pl.col("utc_offset") * 1_000_000).cast(pl.Datetime("us")),
    ).drop("plan_version", "utc_offset")


def _distinct(kind: type[T], column: Sequence[str]) -> tuple[T, pl.Series]:
    """Most rows share their document, so each is decoded once. Returns them, and which one each row has."""
    places = {document: place for place, document in enumerate(dict.fromkeys(column))}
    return documents.load(kind, f"[{','.join(places)}]"), pl.Series(list(map(places.get, column)), dtype=pl.UInt32)
