"""Converts inspections to and from checksummed rows."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, select

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.judging import RULE_VERSION
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Attempt
from qa_anomaly.core.verdict import Kind, Note, Reason, Verdict
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import append_many, is_intact
from qa_anomaly.project.storage.schema import inspections

PlanLookup = Callable[[int], Plan]  # by version
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class _EntryDetails(Struct, omit_defaults=True):
    """The `entry` column. Only format 1 has the last two here."""

    first_typed: dict[str, str] = {}
    source: str = ""
    failed_at_source: bool = False
    bonus: dict[str, str] = {}
    replaced: dict[str, Sequence[str]] = {}
    readings: dict[str, str] = {}
    measured_at: datetime | None = None


def append_inspections(connection: Connection, plan: Plan, batch: Sequence[Inspection]) -> None:
    """Store inspections that were judged together, at one time and by one plan and model."""
    first, names = batch[0], [each.name for each in plan.measured]

    def row(inspection: Inspection) -> dict[str, Any]:
        entry = inspection.entry
        return {
            "id": inspection.id,
            "key": entry.key,
            "serial": entry.serial,
            "serial_key": name_key(entry.serial),
            "verdict": inspection.verdict.value,
            "log_density": inspection.log_density,
            "repeat": entry.repeat,
            "tags": documents.dump(entry.tags),
            "reasons": documents.dump(inspection.reasons),
            "entry": documents.dump(
                _EntryDetails(
                    dict(entry.first_typed),
                    entry.source,
                    entry.failed_at_source,
                    dict(entry.bonus),
                    dict(entry.replaced),
                )
            ),
            "readings": documents.dump(list(map(entry.readings.get, names))),
            "measured_at": entry.measured_at and entry.measured_at.isoformat(),
            "is_complete": int(inspection.is_complete),
            "notes": documents.dump(inspection.notes) if inspection.notes else None,
        }

    append_many(
        connection,
        inspections,
        map(row, batch),
        time=(first.time - _EPOCH) // _MICROSECOND,
        utc_offset=int((first.time.utcoffset() or timedelta()).total_seconds()),
        plan_version=first.plan_version,
        model_version=first.model_version,
        operator=first.operator,
        station=first.station,
        numbers=b"",
        rule=RULE_VERSION,
        last_lesson=first.last_lesson or None,
    )


def read_inspections(connection: Connection, plan_of: PlanLookup, *conditions: ColumnElement[bool]) -> list[Inspection]:
    """Return the inspections that meet the conditions, the oldest first."""
    rows = connection.execute(select(inspections).where(*conditions).order_by(inspections.c.id)).all()
    return [inspection_of(row, plan_of) for row in rows]


def id_among(ids: Sequence[int]) -> ColumnElement[bool]:
    """Return a condition for these ascending ids. Consecutive ids become a range, which is far quicker."""
    return inspections.c.id.between(ids[0], ids[-1]) if ids[-1] - ids[0] < len(ids) else inspections.c.id.in_(ids)


def attempt_of(row: Row[Any]) -> Attempt:
    if not is_intact(inspections, row):
        raise DamagedError(f"inspection {row.id} (serial {row.serial}) fails its checksum")
    is_complete = row.is_complete
    if is_complete is None:  # format 1 tells only by the reasons
        kinds = {reason.kind for reason in documents.load(tuple[Reason, ...], row.reasons)}
        is_complete = kinds.isdisjoint((Kind.INCOMPLETE, Kind.NOT_CHECKED))
    return Attempt(row.id, row.verdict, bool(is_complete), row.repeat == "correction")


def inspection_of(row: Row[Any], plan_of: PlanLookup) -> Inspection:
    attempt, details = attempt_of(row), documents.load(_EntryDetails, row.entry)
    readings, measured_at = details.readings, details.measured_at
    if row.readings is not None:
        typed = zip(plan_of(row.plan_version).measured, documents.load(list[str | None], row.readings), strict=False)
        readings = {each.name: text for each, text in typed if text is not None}
        measured_at = row.measured_at and datetime.fromisoformat(row.measured_at)
    entry = Entry(
        row.serial,
        readings,
        documents.load(dict[str, str], row.tags),
        row.key,
        row.repeat,
        details.first_typed,
        details.source,
        measured_at,
        details.failed_at_source,
        details.bonus,
        details.replaced,
    )
    return Inspection(
        attempt.id,
        entry,
        Verdict(attempt.verdict),
        documents.load(tuple[Reason, ...], row.reasons),
        row.log_density,
        row.plan_version,
        row.model_version,
        row.operator,
        row.station,
        (_EPOCH + row.time * _MICROSECOND).astimezone(timezone(timedelta(seconds=row.utc_offset))),
        attempt.is_complete,
        documents.load(tuple[Note, ...], row.notes) if row.notes else (),
        row.last_lesson or 0,
    )
