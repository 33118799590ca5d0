"""The connection to a project, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, Table, create_engine, exc, func, inspect, select

from qa_anomaly.errors import StorageError
from qa_anomaly.project import schema

SUFFIX = ".qaproj"
_PATIENCE = 30  # seconds that a transaction waits for another's lock


class Database:
    """Safe to use from several threads. Each transaction is short, because on SQLite a reader holds up writers."""

    def __init__(self, target: str | Path) -> None:
        self.path = Path(target).absolute()
        self.location = str(self.path)
        self.name = self.path.stem
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool)

    @classmethod
    def open(cls, target: str | Path) -> "Database":
        database = cls(target)
        if not database.path.is_file():
            raise StorageError(f"There is no project at {target}. Check the path, or import a file to create it.")
        try:
            database._check_format()
        except StorageError:
            database.close()
            raise
        return database

    @classmethod
    def create(cls, target: str | Path) -> "Database":
        database = cls(target)
        try:
            database.path.touch(exist_ok=False)
        except OSError as error:
            raise StorageError(f"Cannot create {target}: {error.strerror}. Choose another name or folder.") from error
        with database.write() as connection:
            schema.metadata.create_all(connection)
            connection.execute(schema.project_format.insert().values(version=schema.FORMAT_VERSION))
        return database

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Sees one state of the project."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Holds the project's one write lock from the start. Commits at the end, or changes nothing."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except exc.DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise self._no_project() from error
            raise StorageError(f"Cannot use {self.path.name}: {error.orig}. Nothing was changed.") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False)
        # The default rollback journal, not WAL: users copy the open file and keep it on shares.
        with closing(connection.cursor()) as cursor:
            cursor.execute("PRAGMA synchronous=EXTRA")
            cursor.execute("PRAGMA foreign_keys=ON")
        return connection

    def _check_format(self) -> None:
        with self.read() as connection:
            if not inspect(connection).has_table(schema.project_format.name):
                raise self._no_project()
            if (version := newest_id(connection, schema.project_format)) > schema.FORMAT_VERSION:
                raise StorageError(f"{self.path.name} has format {version}, from a newer QA Anomaly. Update this one.")

    def _no_project(self) -> StorageError:
        return StorageError(f"{self.path.name} is not a QA Anomaly project. Open a {SUFFIX} file, or import this one.")


def newest_id(connection: Connection, table: Table) -> int:
    """0 for an empty table."""
    return connection.scalar(select(func.max(*table.primary_key))) or 0


def append(connection: Connection, table: Table, **values: Any) -> int:
    """Inserts a row under the next id, and returns that."""
    (key,) = table.primary_key
    row_id = newest_id(connection, table) + 1
    connection.execute(table.insert(), {key.name: row_id, **values})
    return row_id
