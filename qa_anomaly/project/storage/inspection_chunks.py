"""Inspections as columns. Each full block of rows is stored a second time as a chunk, which is far quicker to read.

The rows are the record. A chunk only repeats them, and where there is none they are read instead. No polars here:
the station that fills a block stores its chunk.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select

from qa_anomaly.core.verdict import Reason
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.database import Database, insert_rows
from qa_anomaly.project.storage.inspection_rows import StoredRow, check_row
from qa_anomaly.project.storage.schema import inspection_chunks, inspections

BLOCK = 2048  # chunk n repeats the inspections after (n - 1) * BLOCK, up to n * BLOCK
# Microseconds since 1970 on the plant's clock; NaN for no density; the inspection's place in `Run.shared`.
FIGURES = np.dtype([("clock", "<i8"), ("log_density", "<f8"), ("shared", "<u2")])
_CHUNK = select(inspection_chunks).where(inspection_chunks.c.id == bindparam("number"))
_PLAN_VERSION = itemgetter(inspections.columns.keys().index("plan_version"))


class Shared(NamedTuple):
    """What many inspections have in common."""

    verdict: str
    model_version: int | None
    operator: str
    tags: dict[str, str]
    reason: Reason | None  # the gravest, without its figures


@dataclass(frozen=True)
class Run:
    """Consecutive inspections under one plan."""

    plan_version: int
    first_id: int
    serials: list[str]
    shared: list[Shared]
    figures: bytes  # FIGURES, each


class Columns(NamedTuple):
    runs: list[Run]
    numbers: bytes  # those of the rows, end to end


def columns_of(rows: Sequence[StoredRow]) -> Columns:
    runs, numbers = [], list[bytes]()
    for plan_version, run in groupby(rows, _PLAN_VERSION):
        column = dict(zip(inspections.columns.keys(), zip(*run, strict=True), strict=True))
        numbers += column["numbers"]
        runs.append(_run(plan_version, column))
    return Columns(runs, b"".join(numbers))


def store_chunks(connection: Connection, added: Sequence[StoredRow]) -> None:
    """For each block that these new rows fill."""
    before = added[0][0] - 1
    for number in range(before // BLOCK + 1, added[-1][0] // BLOCK + 1):
        start, end = (number - 1) * BLOCK, number * BLOCK
        with suppress(DamagedError):  # of an earlier row: it must neither be copied nor stop the line
            runs, numbers = columns_of(
                [*_rows(connection, start, before), *added[max(start - before, 0) : end - before]]
            )
            facts = documents.dump(runs)
            insert_rows(connection, inspection_chunks, [(number, facts, numbers, documents.checksum(facts, numbers))])


def read_columns(database: Database, after: int, last: int) -> Iterator[Columns]:
    """Of the inspections with ids above `after`, up to `last`; a short transaction a block."""
    while after < last:
        end = min((after // BLOCK + 1) * BLOCK, last)
        with database.read() as connection:
            chunk = read_chunk(connection, end // BLOCK) if end - after == BLOCK else None
            rows = [] if chunk else _rows(connection, after, end)
        yield chunk or columns_of(rows)
        after = end


def read_chunk(connection: Connection, number: int) -> Columns | None:
    row = connection.execute(_CHUNK, {"number": number}).first()
    if row is None:
        return None
    first = (number - 1) * BLOCK + 1
    if documents.checksum(row.facts, row.numbers) == row.checksum:
        runs = documents.load(list[Run], row.facts)
        if runs and runs[0].first_id == first and all(map(_is_whole, runs)):
            return Columns(runs, row.numbers)
    raise DamagedError(f"the columns of inspections {first:,} to {number * BLOCK:,} fail their checksum")


def _rows(connection: Connection, after: int, last: int) -> Sequence[StoredRow]:
    if last <= after:
        return []
    query = select(inspections).where(inspections.c.id.between(after + 1, last)).order_by(inspections.c.id)
    rows = connection.execute(query).all()
    if len(rows) != last - after:
        raise DamagedError(f"some of the inspections {after + 1:,} to {last:,} are missing")
    for row in rows:
        check_row(row)
    return rows


def _run(plan_version: int, column: dict[str, tuple[Any, ...]]) -> Run:
    @cache
    def gravest(reasons: str) -> Reason | None:
        found = documents.load(tuple[Reason, ...], reasons)
        return Reason(found[0].kind, found[0].characteristics, cause=found[0].cause) if found else None

    common = itemgetter("verdict", "model_version", "operator", "tags")(column)
    distinct: dict[tuple[Any, ...], int] = {}
    figures = np.empty(len(column["id"]), FIGURES)
    figures["clock"] = np.array(column["time"]) + np.array(column["utc_offset"]) * 1_000_000
    figures["log_density"] = np.array(column["log_density"], float)
    figures["shared"] = [
        distinct.setdefault(each, len(distinct)) for each in zip(*common, map(gravest, column["reasons"]), strict=True)
    ]
    shared = [Shared(v, model, by, documents.load(dict[str, str], tags), why) for v, model, by, tags, why in distinct]
    return Run(plan_version, column["id"][0], list(column["serial"]), shared, figures.tobytes())


def _is_whole(run: Run) -> bool:
    same_length = 0 < len(run.figures) == len(run.serials) * FIGURES.itemsize
    return same_length and bool(np.frombuffer(run.figures, FIGURES)["shared"].max() < len(run.shared))
