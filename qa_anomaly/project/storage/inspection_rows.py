"""Converts inspections to and from checksummed rows.

A row that fails its checks is set aside: it counts as an attempt without readings that holds its unit. So nothing
that it says is believed, and the other units go on.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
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
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import append_many, is_intact
from qa_anomaly.project.storage.schema import inspections

PlanLookup = Callable[[int], Plan]  # by version
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAMAGED = Reason(Kind.OPEN_HOLD, cause="damaged")
_MALFORMED = (ArithmeticError, LookupError, TypeError, ValueError)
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
    return [inspection_or_hold(row, plan_of) for row in rows]


def id_among(ids: Sequence[int]) -> ColumnElement[bool]:
    """Return a condition for these ascending ids. Consecutive ids become a range, which is far quicker."""
    return inspections.c.id.between(ids[0], ids[-1]) if ids[-1] - ids[0] < len(ids) else inspections.c.id.in_(ids)


def attempt_of(row: Row[Any]) -> Attempt:
    try:
        each = inspection_of(row, None)
    except DamagedError:
        return Attempt(row.id, Verdict.INSPECT, False, False)
    return Attempt(each.id, each.verdict, each.is_complete, each.is_correction)


def inspection_or_hold(row: Row[Any], plan_of: PlanLookup) -> Inspection:
    """Return a row's inspection or, if the row is damaged, the hold that stands in for it."""
    with suppress(DamagedError):
        return inspection_of(row, plan_of)
    serial = row.serial if name_key(str(row.serial)) == row.serial_key else row.serial_key
    time, version = _EPOCH, 1
    with suppress(*_MALFORMED):
        time = _time_of(row)
    with suppress(DamagedError, *_MALFORMED):
        version = plan_of(row.plan_version).version or 1
    entry = Entry(str(serial), {}, key=str(row.key))
    return Inspection(row.id, entry, Verdict.INSPECT, (DAMAGED,), None, version, None, "", "", time, False)


def inspection_of(row: Row[Any], plan_of: PlanLookup | None) -> Inspection:
    """Return a row's inspection, or raise if the row is damaged. Without `plan_of` it has no readings."""
    if not is_intact(inspections, row):
        raise DamagedError(f"inspection {row.id} (serial {row.serial}) fails its checksum")
    try:  # any login that may add a row can also work out its checksum
        inspection = _decoded(row, plan_of)
        if inspection.verdict is not Verdict.OK:
            verdict_lines(inspection)
        is_explained = bool(inspection.reasons) == (inspection.verdict is not Verdict.OK)
        if is_explained and row.serial_key == name_key(row.serial) != "":
            return inspection
    except (DamagedError, *_MALFORMED):
        pass
    raise DamagedError(f"inspection {row.id} (serial {row.serial}) is malformed")


def _time_of(row: Row[Any]) -> datetime:
    time: datetime = _EPOCH + row.time * _MICROSECOND
    return time.astimezone(timezone(timedelta(seconds=row.utc_offset)))


def _decoded(row: Row[Any], plan_of: PlanLookup | None) -> Inspection:
    reasons, details = documents.load(tuple[Reason, ...], row.reasons), documents.load(_EntryDetails, row.entry)
    readings, measured_at = details.readings, details.measured_at
    if row.readings is not None:
        measured = plan_of(row.plan_version).measured if plan_of else ()
        typed = zip(measured, documents.load(list[str | None], row.readings), strict=False)
        readings = {each.name: text for each, text in typed if text is not None}
        measured_at = None if row.measured_at is None else datetime.fromisoformat(row.measured_at)
    is_complete = row.is_complete
    if is_complete is None:  # format 1 tells only by the reasons
        is_complete = {reason.kind for reason in reasons}.isdisjoint((Kind.INCOMPLETE, Kind.NOT_CHECKED))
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
        row.id,
        entry,
        Verdict(row.verdict),
        reasons,
        row.log_density,
        row.plan_version,
        row.model_version,
        row.operator,
        row.station,
        _time_of(row),
        bool(is_complete),
        documents.load(tuple[Note, ...], row.notes) if row.notes else (),
        row.last_lesson or 0,
    )
