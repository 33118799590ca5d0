"""Checks stored rows against their checksums and tallies. `verification` adds what the rows mean."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, bindparam, func, select

from qa_anomaly.core.progress import Progress
from qa_anomaly.project.storage import documents, schema
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.rows import is_intact, newest_id_query
from qa_anomaly.project.storage.snapshot import Snapshot


class Checkpoint(NamedTuple):
    """A project's newest change and newest inspection. Any later state of that project has the same two rows."""

    change: int
    change_checksum: str | None
    inspection: int
    inspection_checksum: str | None

    @property
    def of_changes(self) -> "Checkpoint":
        return self._replace(inspection=0, inspection_checksum=None)


def read_checkpoint(connection: Connection) -> Checkpoint:
    return Checkpoint._make(connection.execute(_CHECKPOINT).one())


def continues(connection: Connection, earlier: Checkpoint) -> bool:
    """Return whether the project is in the state of a checkpoint, or has grown from it."""
    found = connection.execute(_CHECKSUMS, {"audit_log": earlier.change, "inspections": earlier.inspection}).one()
    return tuple(found) == (earlier.change_checksum, earlier.inspection_checksum)


def deleted_rows(connection: Connection) -> dict[str, int]:
    """Count the rows that are gone from each table that bears on a verdict."""
    added: dict[str, object] = dict(connection.execute(select(schema.tallies)).all())
    deleted = {}
    for table in schema.record_tables():
        if "facts" not in table.c and isinstance(tally := added.get(table.name), int):  # chunks decide no verdict
            deleted[table.name] = tally - connection.execute(select(func.count()).select_from(table)).scalar_one()
    return {name: count for name, count in deleted.items() if count > 0}


def passes_checksum(table: Table, row: Row[Any]) -> bool:
    if "facts" not in table.c:
        return is_intact(table, row)
    numbers = row.readings if "readings" in table.c else row.numbers
    return bool(documents.checksum(row.facts, numbers) == row.checksum)


def tally_problems(snapshot: Snapshot) -> Iterator[str]:
    """Compare the rows that were read from a snapshot with its tallies."""
    for table in snapshot.tables:
        added, found = snapshot.tallies.get(table.name), snapshot.found[table.name]
        if isinstance(added, int) and found < added:
            yield f"Rows have been deleted from {table.name}: {added - found:,}."
        elif found != added:
            yield f"The rows of {table.name} do not match their tally: {found:,} against {added}."


def count_damage(database: Database, progress: Progress) -> int:
    """Count the rows that fail their checksums, and the tables that differ from their tallies."""
    snapshot = Snapshot(database)
    blocks = snapshot.rows(snapshot.tables, progress, "Checking the copy")
    damaged = sum(not passes_checksum(table, row) for table, rows in blocks for row in rows)
    return damaged + len(list(tally_problems(snapshot)))


_TABLES = schema.audit_log, schema.inspections  # every change but an inspection is in the audit log
_CHECKPOINT = select(
    *(
        query.scalar_subquery()
        for table in _TABLES
        for query in (newest_id_query(table), select(table.c.checksum).order_by(table.c.id.desc()).limit(1))
    )
)
_CHECKSUMS = select(
    *(select(table.c.checksum).where(table.c.id == bindparam(table.name)).scalar_subquery() for table in _TABLES)
)
