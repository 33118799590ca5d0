"""Reads what is on record about serials. Every result is by `name_key` of the serial, in the order of commits."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, Table, func, select

from qa_anomaly.core.inspection import Decision, Disposition, Finding, Intervention
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Attempt, UnitHistory, UnitRecord
from qa_anomaly.core.verdict import Reason
from qa_anomaly.core.watermark import Watermark
from qa_anomaly.project.storage.inspection_rows import PlanLookup, attempt_of, inspection_or_hold
from qa_anomaly.project.storage.rows import append_many, is_intact, newest_id
from qa_anomaly.project.storage.schema import dispositions, inspections, interventions, lessons, marks
from qa_anomaly.stats.arrays import blocks


def read_histories(
    connection: Connection, serial_keys: Iterable[str], before: int | None = None
) -> dict[str, UnitHistory[Attempt]]:
    """Return the history of each serial that was inspected: as it is now, or as inspection `before` found it."""
    keys, attempts = set(serial_keys), defaultdict(list)
    for row in _rows_of(connection, select(inspections), list(keys), before):
        attempts[_key_of(row, keys)].append(attempt_of(row))
    decided, intervened = read_decisions(connection, list(attempts), before)
    return {key: UnitHistory(each, decided[key], intervened[key]) for key, each in attempts.items()}


def read_records(connection: Connection, plan_of: PlanLookup, serial_keys: Sequence[str]) -> dict[str, UnitRecord]:
    keys, attempts = set(serial_keys), defaultdict(list)
    for row in _rows_of(connection, select(inspections), serial_keys, None):
        attempts[_key_of(row, keys)].append(inspection_or_hold(row, plan_of))
    decided, intervened = read_decisions(connection, list(attempts))
    return {key: UnitRecord(each, decided[key], intervened[key]) for key, each in attempts.items()}


def open_holds(connection: Connection, serial_keys: Iterable[str], before: int | None = None) -> dict[str, Reason]:
    """Return the `open_hold` reason of each of these serials that has one, or had when `before` was judged."""
    histories = read_histories(connection, serial_keys, before)
    return {key: reason for key, each in histories.items() if (reason := each.open_hold)}


def read_decisions(
    connection: Connection, serial_keys: Sequence[str] | None, before: int | None = None
) -> tuple[defaultdict[str, list[Disposition]], defaultdict[str, list[Intervention]]]:
    """Return the dispositions and interventions of these serials, or of all. A damaged one becomes a hold."""
    decided, intervened = defaultdict[str, list[Disposition]](list), defaultdict[str, list[Intervention]](list)
    with_serials = select(dispositions, func.coalesce(inspections.c.serial, dispositions.c.serial_key).label("serial"))
    with_serials = with_serials.outerjoin(inspections)  # its inspection may have been deleted
    for row in _rows_of(connection, with_serials, serial_keys, before):
        if not is_intact(dispositions, row):
            intervened[name_key(str(row.serial))].append(_damage_hold(dispositions, row, row.id))
            continue
        earlier, amends = decided[row.serial_key], row.amends
        if amends is None:  # in format 1, a later disposition of the same inspection replaced the earlier
            amends = max((each.id for each in earlier if each.inspection_id == row.inspection_id), default=0)
        found = Finding(row.finding), Decision(row.decision), row.note, row.author, datetime.fromisoformat(row.time)
        earlier.append(Disposition(row.id, row.serial, row.inspection_id, *found, row.after_inspection, amends))
    for row in _rows_of(connection, select(interventions), serial_keys, before):
        if not is_intact(interventions, row):
            after = row.after_disposition if isinstance(row.after_disposition, int) else 0
            intervened[row.serial_key].append(_damage_hold(interventions, row, after))
            continue
        said = row.action, row.note, row.author, datetime.fromisoformat(row.time)
        intervened[row.serial_key].append(
            Intervention(row.id, row.inspection_id, *said, row.after_inspection, row.after_disposition)
        )
    return decided, intervened


def read_watermark(connection: Connection) -> Watermark:
    tables = inspections, dispositions, interventions, marks, lessons
    return Watermark(*(newest_id(connection, table) for table in tables))


def append_interventions(connection: Connection, attempts: Iterable[tuple[int, str]], **shared: str) -> None:
    """Store the same hold or label for these attempts, each given by its id and its serial's key."""
    seen, rows = read_watermark(connection), ({"inspection_id": each, "serial_key": key} for each, key in attempts)
    append_many(
        connection, interventions, rows, after_inspection=seen.inspection, after_disposition=seen.disposition, **shared
    )


def _key_of(row: Row[Any], wanted: Container[str]) -> str:
    """Return the key by which the index found an inspection, even if the row's own copy of it is damaged."""
    return row.serial_key if row.serial_key in wanted else name_key(str(row.serial))


def _damage_hold(table: Table, row: Row[Any], after_disposition: int) -> Intervention:
    """Return the hold that stands in for a damaged decision, until a later disposition settles it."""
    note = f"Row {row.id} of {table.name} is damaged, and has been set aside."
    return Intervention(0, 0, "hold", note, "QA Anomaly", datetime.fromtimestamp(0, UTC), 0, after_disposition)


def _rows_of(
    connection: Connection, query: Select[*tuple[Any, ...]], serial_keys: Sequence[str] | None, before: int | None
) -> Iterator[Row[Any]]:
    """Yield a query's rows for these serials or for all, leaving out what came from inspection `before` on."""
    columns = query.selected_columns
    query = query.order_by(columns.id)
    if before:
        query = query.where(columns.get("after_inspection", columns.id) < before)
    if serial_keys is None:
        yield from connection.execute(query).all()
        return
    for block in blocks(len(serial_keys)):
        yield from connection.execute(query.where(columns.serial_key.in_(serial_keys[block]))).all()
