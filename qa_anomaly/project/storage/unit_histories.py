"""Reads what is on record about serials. Every result is by `name_key` of the serial, in the order of commits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from qa_anomaly.core.inspection import Decision, Disposition, Finding, Intervention
from qa_anomaly.core.status import Attempt, UnitHistory, UnitRecord
from qa_anomaly.core.verdict import Reason
from qa_anomaly.core.watermark import Watermark
from qa_anomaly.project.storage.inspection_rows import PlanLookup, attempt_of, inspection_of
from qa_anomaly.project.storage.rows import append_many, checked, newest_id
from qa_anomaly.project.storage.schema import dispositions, inspections, interventions, lessons, marks
from qa_anomaly.stats.arrays import blocks


def read_histories(
    connection: Connection, serial_keys: Iterable[str], before: int | None = None
) -> dict[str, UnitHistory[Attempt]]:
    """Return the history of each serial that was inspected: as it is now, or as inspection `before` found it."""
    keys, attempts = list(set(serial_keys)), defaultdict(list)
    for row in _rows_of(connection, select(inspections), keys, before):
        attempts[row.serial_key].append(attempt_of(row))
    decided, intervened = read_decisions(connection, list(attempts), before)
    return {key: UnitHistory(each, decided[key], intervened[key]) for key, each in attempts.items()}


def read_records(connection: Connection, plan_of: PlanLookup, serial_keys: Sequence[str]) -> dict[str, UnitRecord]:
    attempts = defaultdict(list)
    for row in _rows_of(connection, select(inspections), serial_keys, None):
        attempts[row.serial_key].append(inspection_of(row, plan_of))
    decided, intervened = read_decisions(connection, list(attempts))
    return {key: UnitRecord(each, decided[key], intervened[key]) for key, each in attempts.items()}


def open_holds(connection: Connection, serial_keys: Iterable[str], before: int | None = None) -> dict[str, Reason]:
    """Return the `open_hold` reason of each of these serials that has one, or had when `before` was judged."""
    histories = read_histories(connection, serial_keys, before)
    return {key: reason for key, each in histories.items() if (reason := each.open_hold)}


def read_decisions(
    connection: Connection, serial_keys: Sequence[str] | None, before: int | None = None
) -> tuple[defaultdict[str, list[Disposition]], defaultdict[str, list[Intervention]]]:
    """Return the dispositions and interventions of these serials, or of all."""

    decided, intervened = defaultdict[str, list[Disposition]](list), defaultdict[str, list[Intervention]](list)
    with_serials = select(dispositions, inspections.c.serial).join(inspections)
    for row in checked(dispositions, _rows_of(connection, with_serials, serial_keys, before)):
        earlier, amends = decided[row.serial_key], row.amends
        if amends is None:  # in format 1, a later disposition of the same inspection replaced the earlier
            amends = max((each.id for each in earlier if each.inspection_id == row.inspection_id), default=0)
        found = Finding(row.finding), Decision(row.decision), row.note, row.author, datetime.fromisoformat(row.time)
        earlier.append(Disposition(row.id, row.serial, row.inspection_id, *found, row.after_inspection, amends))
    for row in checked(interventions, _rows_of(connection, select(interventions), serial_keys, before)):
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
