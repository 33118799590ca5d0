"""The transactions of a project, whichever engine keeps it."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Self

from sqlalchemy import Connection, inspect, select

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import StorageError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.rows import added_query, append, checked_rows, insert_rows, newest_id, newest_id_query

SUFFIX = ".qaproj"
LOCK_TIMEOUT = 30  # seconds that a transaction waits for another's lock
Fill = Callable[[Connection], object]


class LatestIds(NamedTuple):
    """The newest ids and the versions in force, which one query reads."""

    changes: int  # of everything but inspections
    inspections: int
    plan_version: int  # 0 for none
    newest_model: int  # 0 for none
    last_lesson: int  # 0 for none
    model_version: int | None  # in force
    inspections_added: int | None  # more than `inspections` if the newest were deleted


class Database(ABC):
    """A thread-safe store. Keep each transaction short, because on SQLite a reader holds up writers."""

    name: str
    location: str  # a path or a URL; never holds a password
    format_version = schema.FORMAT_VERSION
    written = False  # by this program, since it was opened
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
    def create(cls, target: str | Path, fill: Fill, version: int = schema.FORMAT_VERSION) -> Self:
        """Create the tables and fill them, all or nothing. An existing project is never replaced."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def discard_if_empty(self) -> None:
        """Remove the project if nothing was ever stored in it."""

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Open a transaction that sees one consistent state of the project."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """Open a transaction that holds the project's write lock throughout, and commits all or nothing."""

    def structure_problems(self, progress: Progress) -> list[str]:
        """Return any damage to the engine's own structures. A server checks those itself."""
        return []

    @property
    @abstractmethod
    def address(self) -> str:
        """Where the rows are, without what differs from one login to the next."""

    def held_elsewhere(self) -> str:
        """Return why this computer may only read, or "" if it may write."""
        return ""

    def latest_ids(self, connection: Connection) -> LatestIds:
        """Read the newest ids. Call it first in a transaction, before any cached version is trusted."""
        seen, latest = self._changes_seen, LatestIds._make(connection.execute(_LATEST_IDS).one())
        if latest.changes < seen:
            self.distrust_caches()
            raise StorageError(f"{self.name} has been put back to an older state. Open the project again.")
        self._changes_seen = max(self._changes_seen, latest.changes)
        return latest

    def distrust_caches(self) -> None:
        """Refuse all further work, since version numbers will be given out again, to other plans and models."""
        self._changes_seen = sys.maxsize

    def _check(self, connection: Connection) -> None:
        """Check what decides the next verdict, which is quick at any size. The rest is checked when it is read."""
        if not is_project(connection):
            raise self._no_project()
        if (version := newest_id(connection, schema.project_format)) > schema.FORMAT_VERSION:
            raise StorageError(
                f"{self.name} has format {version}, from a newer QA Anomaly; this one reads up to format "
                f"{schema.FORMAT_VERSION}. Update QA Anomaly on this computer."
            )
        self.format_version = max(version, 1)
        self._check_tables(connection)
        for name in ("project_format", "plans", "approvals"):
            table = schema.metadata_of(self.format_version).tables[name]
            (key,) = table.primary_key
            checked_rows(connection, table, select(table).order_by(key.desc()).limit(1))

    def _check_tables(self, connection: Connection) -> None:  # noqa: B027 - a server's tables are its owner's
        """Check that the tables are those of the project's format."""

    @abstractmethod
    def _no_project(self) -> StorageError: ...


def is_project(connection: Connection) -> bool:
    return schema.project_format.name in inspect(connection).get_table_names()


def is_empty(connection: Connection) -> bool:
    """Return whether nothing is stored. Every change but an inspection is in the audit log."""
    return not any(newest_id(connection, table) for table in (schema.audit_log, schema.inspections))


def start_project(connection: Connection) -> None:
    """Write the first rows of an empty project."""
    append(connection, schema.project_format, version=schema.FORMAT_VERSION)
    insert_rows(
        connection,
        schema.tallies,
        [(table.name, int(table is schema.project_format)) for table in schema.record_tables()],
    )


_LATEST_IDS = select(
    *(
        newest_id_query(each).scalar_subquery()
        for each in (schema.audit_log, schema.inspections, schema.plans, schema.models, schema.lessons)
    ),
    select(schema.approvals.c.model_version).order_by(schema.approvals.c.id.desc()).limit(1).scalar_subquery(),
    added_query(schema.inspections).scalar_subquery(),
)
