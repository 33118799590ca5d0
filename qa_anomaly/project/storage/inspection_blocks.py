"""Inspections as columns. Each full block of rows is stored a second time as chunks, one for each plan in it.

The rows are the record. A chunk only repeats them, and they are read where it is absent or wrong.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.errors import DamagedError, InputError
from qa_anomaly.project.storage.chunks import TAG_PREFIX, decode_chunk, encode_chunk
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.inspection_rows import DAMAGED, PlanLookup, read_inspections
from qa_anomaly.project.storage.schema import BLOCK, IS_FLAGGED, inspection_blocks, inspections
from qa_anomaly.stats.arrays import Floats

_FACTS = pl.Schema(
    {
        "serial": pl.String(),
        "time": pl.Datetime("us"),
        "measured_at": pl.Datetime("us"),
        "verdict": pl.String(),
        "log_density": pl.Float64(),
        "model_version": pl.Int64(),
        "operator": pl.String(),
        "is_complete": pl.Boolean(),
        "is_correction": pl.Boolean(),
        "reason_kind": pl.String(),  # these three are of the most severe reason
        "reason_cause": pl.String(),
        "reason_names": pl.String(),
    }
)
_NEVER_NULL = ("serial", "time", "verdict", "is_complete", "is_correction")
_FLAGGED = select(inspections.c.id).where(
    IS_FLAGGED, inspections.c.id > bindparam("after"), inspections.c.id <= bindparam("last")
)
_MOST_NAMES = 3


class InspectionColumns(NamedTuple):
    """Consecutive inspections under one plan."""

    plan: Plan
    facts: pl.DataFrame  # with each one's `number`, and tags under TAG_PREFIX
    values: Floats  # (n, d) in that plan's order


def columns_of(inspected: Iterable[Inspection], plan_of: PlanLookup) -> Iterator[InspectionColumns]:
    for version, group in groupby(inspected, lambda each: each.plan_version):
        run = list(group)
        entries = [each.entry for each in run]
        names = dict.fromkeys(chain.from_iterable(each.tags for each in entries))
        tags = [pl.Series(TAG_PREFIX + name, [each.tags.get(name) for each in entries], pl.String) for name in names]
        facts = pl.DataFrame(list(zip(*map(_facts_of, run), strict=True)), _FACTS, orient="col").hstack(tags)
        numbers = pl.Series("number", [each.id for each in run])
        yield InspectionColumns(plan_of(version), facts.with_columns(numbers), values_of(plan_of(version), entries))


def store_block(connection: Connection, plan_of: PlanLookup, last: int, newest: Sequence[Inspection] = ()) -> None:
    """Store the block that ends with inspection `last`. Its `newest` inspections need not be read again.

    A block with a damaged or missing row is not stored, so that `set_aside` knows where to look.
    """
    block = [*_read_rows(connection, plan_of, last - BLOCK, last - len(newest)), *newest]
    is_sound = len(block) == BLOCK and not any(DAMAGED in each.reasons for each in block)
    if is_sound and not connection.scalar(select(func.count()).where(_in_block(last))):
        for plan, facts, values in columns_of(block, plan_of):
            chunk = encode_chunk(facts["number"][0], facts.drop("number"), values)
            connection.execute(inspection_blocks.insert(), {**chunk, "plan_version": plan.version})


def read_columns(database: Database, plan_of: PlanLookup, after: int, last: int) -> Iterator[InspectionColumns]:
    """Yield the inspections with ids above `after`, up to `last`, in a short transaction for each block."""
    while after < last:
        end = min((after // BLOCK + 1) * BLOCK, last)
        with database.read() as connection:
            chunks = _usable_block(connection, plan_of, end) if end - after == BLOCK else []
            rows = [] if chunks else _read_rows(connection, plan_of, after, end)
            if not chunks and not rows:  # a gap in the numbers may be of any size
                end = (
                    connection.scalar(select(func.min(inspections.c.id)).where(inspections.c.id > end)) or last + 1
                ) - 1
        yield from chunks or columns_of(rows, plan_of)
        after = end


def read_block(connection: Connection, plan_of: PlanLookup, last: int) -> list[InspectionColumns]:
    """Return the chunks of the block that ends with inspection `last`, or none if it was never stored."""
    query = select(inspection_blocks).where(_in_block(last)).order_by(inspection_blocks.c.first_unit)
    return [columns_in(row, plan_of) for row in connection.execute(query).all()]


def columns_in(row: Row[Any], plan_of: PlanLookup) -> InspectionColumns:
    """Decode a chunk, or raise if it is damaged or does not have the columns of inspections."""
    plan = plan_of(row.plan_version)
    facts, values = decode_chunk(row, len(plan.names))
    kinds = {
        name: kind for name, kind in facts.schema.items() if not (name.startswith(TAG_PREFIX) and kind == pl.String)
    }
    if kinds != {**_FACTS, "number": pl.Int64} or any(facts[name].has_nulls() for name in _NEVER_NULL):
        raise DamagedError(f"the columns of the inspections from {row.first_unit:,} on are malformed")
    return InspectionColumns(plan, facts, values)


def _usable_block(connection: Connection, plan_of: PlanLookup, last: int) -> list[InspectionColumns]:
    """Return a block's chunks if they have all its inspections and hide no INSPECT, and otherwise none."""
    try:
        chunks = read_block(connection, plan_of, last)
    except (DamagedError, InputError):
        return []
    ends = [last - BLOCK, *(each.facts["number"][-1] for each in chunks)]
    if ends[-1] != last or any(each.facts["number"][0] != end + 1 for each, end in zip(chunks, ends, strict=False)):
        return []
    flagged = connection.scalars(_FLAGGED, {"after": last - BLOCK, "last": last}).all()
    verdicts = pl.concat([each.facts["verdict"] for each in chunks])[[each - ends[0] - 1 for each in flagged]]
    return chunks if (verdicts == Verdict.INSPECT).all() else []


def _in_block(last: int) -> ColumnElement[bool]:
    return inspection_blocks.c.first_unit.between(last - BLOCK + 1, last)


def _read_rows(connection: Connection, plan_of: PlanLookup, after: int, last: int) -> list[Inspection]:
    return read_inspections(connection, plan_of, inspections.c.id.between(after + 1, last))


def _facts_of(each: Inspection) -> tuple[object, ...]:
    """Return an inspection's row of `_FACTS`."""
    times = [time and time.replace(tzinfo=None) for time in (each.time, each.entry.measured_at)]
    judged = each.verdict.value, each.log_density, each.model_version, each.operator, each.is_complete
    first = each.reasons[0] if each.reasons else None
    reason = (first.kind.value, first.cause, _names(first)) if first else (None,) * 3
    return each.serial, *times, *judged, each.is_correction, *reason


def _names(reason: Reason) -> str:
    return ", ".join(reason.characteristics[:_MOST_NAMES]) + ", …" * (len(reason.characteristics) > _MOST_NAMES)
