"""The transactions of a project, whichever engine keeps it."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Row, Select, Table, func, inspect, literal_column, select

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import DamagedError, StorageError
from qa_anomaly.project.storage import schema
from qa_anomaly.stats.arrays import blocks

SUFFIX = ".qaproj"
PATIENCE = 30  # seconds that a transaction waits for another's lock
Fill = Callable[[Connection], object]


class Standing(NamedTuple):
    """How far the record has come, and what is in force. One query reads it."""

    changes: int  # of everything but inspections
    inspections: int
    plan_version: int  # 0 for none
    newest_model: int  # 0 for none
    model_version: int | None  # in force


class Database(ABC):
    """Safe to use from several threads. Each transaction is short, because on SQLite a reader holds up writers."""

    name: str
    location: str  # a path or a URL; never holds a password
    _changes_seen = 0

    @abstractmethod
    def __init__(self, target: str | Path) -> None: ...

    @classmethod
    def open(cls, target: str | Path) -> Self:
        database = cls(target)
        try:
            with database.read() as connection:
                database._check(connection)
        except BaseException:
            database.close()
            raise
        return database

    @classmethod
    @abstractmethod
    def create(cls, target: str | Path, fill: Fill) -> Self:
        """Makes the tables and fills them, all or nothing. Never replaces a project."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def discard_if_empty(self) -> None:
        """Removes a project in which nothing was ever stored."""

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Sees one state of the project."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """Holds the project's one write lock from the start. Commits at the end, or changes nothing."""

    def structure_problems(self, progress: Progress) -> list[str]:
        """What is wrong below the rows, in the engine's own structures. A server checks those itself."""
        return []

    def held_elsewhere(self) -> str:
        """Why this computer may only read, or '' if it may write."""
        return ""

    def standing(self, connection: Connection) -> Standing:
        """Call it first in a transaction, before any cached version is trusted."""
        seen, standing = self._changes_seen, Standing._make(connection.execute(_STANDING).one())
        if standing.changes < seen:
            self._changes_seen = sys.maxsize  # its version numbers will be given out again, to other plans and models
            raise StorageError(f"{self.name} has been put back to an older state. Open the project again.")
        self._changes_seen = max(self._changes_seen, standing.changes)
        return standing

    def _check(self, connection: Connection) -> None:
        """Quick at any size. What decides the next verdict is checked now, and the rest when it is read."""
        if not is_project(connection):
            raise self._no_project()
        if (version := newest_id(connection, schema.project_format)) > schema.FORMAT_VERSION:
            raise StorageError(
                f"{self.name} has format {version}, from a newer QA Anomaly; this one reads up to format "
                f"{schema.FORMAT_VERSION}. Update QA Anomaly on this computer."
            )
        self._check_tables(connection)
        for table in (schema.project_format, schema.plans, schema.approvals):
            (key,) = table.primary_key
            sound_rows(connection, table, select(table).order_by(key.desc()).limit(1))

    def _check_tables(self, connection: Connection) -> None:  # noqa: B027 - a server's tables are its owner's
        """That they are those of the format."""

    @abstractmethod
    def _no_project(self) -> StorageError: ...


def is_project(connection: Connection) -> bool:
    return schema.project_format.name in inspect(connection).get_table_names()


def is_empty(connection: Connection) -> bool:
    """Every change but an inspection is in the audit log."""
    return not any(newest_id(connection, table) for table in (schema.audit_log, schema.inspections))


def start_project(connection: Connection) -> None:
    """The `Fill` of an empty project."""
    append(connection, schema.project_format, version=schema.FORMAT_VERSION)
    insert_rows(
        connection, schema.tallies, [(table.name, int(table is schema.project_format)) for table in schema.TABLES]
    )


@cache
def _newest(table: Table) -> Select[Any]:
    return select(func.coalesce(func.max(*table.primary_key), literal_column("0")))


_STANDING = select(
    *(_newest(each).scalar_subquery() for each in (schema.audit_log, schema.inspections, schema.plans, schema.models)),
    select(schema.approvals.c.model_version).order_by(schema.approvals.c.id.desc()).limit(1).scalar_subquery(),
)


def newest_id(connection: Connection, table: Table) -> int:
    """0 for an empty table."""
    return int(connection.execute(_newest(table)).scalar_one())


def sound_rows(
    connection: Connection, table: Table, query: Select[*tuple[Any, ...]]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """The result of a query that starts with all columns of the table, checked against their checksums."""
    rows, width = connection.execute(query).all(), len(table.columns)
    for row in rows:
        if not schema.is_intact(row[:width]):
            raise DamagedError(f"row {row[0]} of {table.name} fails its checksum")
    return rows


def append(connection: Connection, table: Table, **values: Any) -> int:
    """Inserts a row under the next id, and returns that."""
    return append_many(connection, table, [values])


def append_many(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> int:
    """Returns the first of their ids. A row that brings its own key keeps it."""
    key, *others, _ = table.columns.keys()
    first_id = newest_id(connection, table) + 1
    whole = [
        schema.with_checksum(row.get(key, row_id), *(row[name] for name in others))
        for row_id, row in enumerate(rows, first_id)
    ]
    insert_rows(connection, table, whole)
    return first_id


def insert_rows(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Whole rows, by each driver's quickest way, which takes a fraction of the time of `table.insert()`."""
    on_file = connection.dialect.name == "sqlite"
    if not on_file and len(rows) > 1:
        driver: Any = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    one = f"({', '.join(['?' if on_file else '%s'] * len(table.columns))})"
    for block in blocks(len(rows), 128):
        statement = f"INSERT INTO {table.name} VALUES {', '.join([one] * len(rows[block]))}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(rows[block])))
