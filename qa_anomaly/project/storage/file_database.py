"""A project in one SQLite file."""

import functools
import sqlite3
import stat
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine, exc

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.errors import DamagedError, ReadOnlyError, StorageError
from qa_anomaly.project.storage import guards, schema
from qa_anomaly.project.storage.database import LOCK_TIMEOUT, SUFFIX, Database, Fill, is_empty
from qa_anomaly.project.storage.file_copies import broken_structures, copy_pages, scratch_connection
from qa_anomaly.project.storage.file_lock import FileLock
from qa_anomaly.project.storage.new_files import new_file

_ERROR_ADVICE = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space, then try again.",
    sqlite3.SQLITE_IOERR: "The disk is full or failing, or the network share is gone. Check it, then try again.",
    sqlite3.SQLITE_READONLY: "The file or its folder is read-only. Make it writable, or save a copy elsewhere.",
    sqlite3.SQLITE_CANTOPEN: "The file or its folder cannot be opened for that. Check their permissions.",
    sqlite3.SQLITE_TOOBIG: "It is too large for one record. Split it up.",
    sqlite3.SQLITE_BUSY: f"Another program has kept it busy for {LOCK_TIMEOUT} s. Let that finish, then try again.",
}


class FileDatabase(Database):
    def __init__(self, target: str | Path) -> None:
        self.path = Path(target).resolve()  # so that all links to it share one lock
        self.location, self.name = str(self.path), self.path.stem
        self.lock = FileLock(self.path)
        self._release = weakref.finalize(self, self.lock.release)  # also where a program never closes the project
        self._inode: int | None = None
        self._damage: DamagedError | None = None
        self._readers = create_engine("sqlite://", creator=lambda: self._connect(2), poolclass=QueuePool)
        # One connection writes, and copies are made through it: SQLite restarts a copy after any other's write.
        # Its cache holds the indexes of a large batch, which locks readers out from the moment that it spills.
        self._writer = create_engine("sqlite://", creator=lambda: self._connect(32), poolclass=QueuePool, pool_size=1)
        self._writing = threading.Lock()

    @classmethod
    def create(cls, target: str | Path, fill: Fill, version: int = schema.FORMAT_VERSION) -> Self:
        database = cls(target)
        with new_file(database.path) as partial, database._translating_errors(f"create {database.path.name}"):
            engine = create_engine("sqlite://", creator=lambda: scratch_connection(partial), poolclass=NullPool)
            with engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA page_size=8192")  # less is left over beside rows of about 1 kB
                connection.exec_driver_sql("BEGIN")
                schema.metadata_of(version).create_all(connection, checkfirst=False)
                fill(connection)
                guards.add_guards(connection, schema.record_tables(version))
        return cls.open(target)

    @property
    def address(self) -> str:
        return str(self.path)

    def exists(self) -> bool:
        return self.path.exists()

    def close(self) -> None:
        self._disconnect()
        self._release()

    def discard_if_empty(self) -> None:
        with self.read() as connection:
            empty = is_empty(connection)
        self.close()
        if empty and not self.lock.path.exists():  # else another program has opened it meanwhile
            self.path.unlink()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._translating_errors(f"read {self.path.name}"):
            if self._inode is None:
                self.is_writable()
                self.lock.look()
            self.is_writable()
            with _transaction(self._readers, "BEGIN") as connection:
                yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._translating_errors(f"store this in {self.path.name}"), self._write_lock():
            if not self._release.alive:
                raise StorageError(f"{self.path.name} has been closed. Open it again.")
            if self._damage:
                raise DamagedError(self._damage.what)
            if not self.is_writable():
                raise StorageError(f"Cannot store this in {self.path.name}. {_ERROR_ADVICE[sqlite3.SQLITE_READONLY]}")
            was_kept_out = self.lock.kept_out
            if self.lock.take():
                raise ReadOnlyError(self.held_elsewhere())
            if was_kept_out:
                self._disconnect()
            with _transaction(self._writer, "BEGIN IMMEDIATE") as connection:
                yield connection
            self.is_writable()  # a commit into a file that was deleted meanwhile is none
            self.written = True

    def held_elsewhere(self) -> str:
        if not (holder := self._release.alive and self.lock.look()):
            return ""
        return (
            f"{self.path.name} is read-only here: {holder.user} on {holder.computer} opened it at {holder.since}, and "
            "one computer at a time can write to a project file. To share a project, copy it to a PostgreSQL server."
        )

    def clear_lock(self) -> None:
        """Take over the lock from the other computer."""
        with self._translating_errors(f"clear the lock on {self.path.name}"), self._write_lock():
            try:
                self.lock.clear()
            except PermissionError as error:  # Windows deletes no file that is open
                raise StorageError(
                    f"Cannot remove {self.lock.path.name}: the other computer still has it open, or the folder is "
                    "read-only. Close QA Anomaly there; after a crash, give the share a few minutes to notice."
                ) from error
            self._disconnect()

    def copy_to(self, partial: Path, progress: Progress) -> None:
        """Copy one consistent state while verdicts go on being recorded. It may raise `KeptChanging`."""
        with self._translating_errors(f"copy {self.path.name}"), self._write_lock():
            self.is_writable()
            with closing(self._writer.raw_connection()) as pooled:
                source: sqlite3.Connection = pooled.driver_connection  # type: ignore[assignment]
            copy_pages(source, self._writing, partial, progress)

    def structure_problems(self, progress: Progress) -> list[str]:
        """Run SQLite's check on a copy, because it is one long read that would hold up verdicts."""
        self._disconnect()  # or cached pages would stand in for what is on the disk now
        with tempfile.TemporaryDirectory(prefix="qa-anomaly-") as folder:
            (copy := Path(folder, "copy")).touch()
            self.copy_to(copy, part_of(progress, 0, 0.6))
            return self.problems_of_copy(copy, part_of(progress, 0.6, 1))

    def problems_of_copy(self, copy: Path, progress: Progress, check: str = "integrity_check") -> list[str]:
        if found := broken_structures(copy, progress, check):
            self._damage = DamagedError("the structure of its file is broken")
        return [f"The structure of the file is broken: {each}" for each in found]

    def _check_tables(self, connection: Connection) -> None:
        """Refuse altered tables and foreign triggers, with which a file could drop or change a record."""
        found = connection.exec_driver_sql("SELECT name, type, sql FROM sqlite_master").all()
        for name, kind, sql in found:
            if kind == "trigger" and sql != guards.SQLITE_TRIGGERS.get(name):
                raise DamagedError(f"it has a trigger, {name!r}, that QA Anomaly did not make")
        definitions = {name: " ".join(str(sql).upper().split()) for name, _, sql in found}
        for table in schema.metadata_of(self.format_version).tables.values():
            columns = connection.exec_driver_sql(f"SELECT name FROM pragma_table_info('{table.name}')").scalars().all()
            definition = definitions.get(table.name, "")
            plain = definition.startswith("CREATE TABLE") and "CONFLICT" not in definition
            if not plain or columns != table.columns.keys():
                raise DamagedError(f"its table {table.name} is missing or has been altered")

    def _no_project(self) -> StorageError:
        return StorageError(
            f"{self.path.name} is not a QA Anomaly project, or is damaged. Open a {SUFFIX} file, import this one, "
            "or restore a backup."
        )

    def is_writable(self) -> bool:
        """Return whether the file is writable. Raise if it is gone or replaced, which an open handle hides."""
        if not self.path.is_file():
            if self._inode is None:
                raise StorageError(f"There is no project at {self.path}. Check the path, or import a file into it.")
            raise StorageError(f"{self.path} is gone. Reconnect its drive or put it back, or restore a backup.")
        status = self.path.stat()
        if self._inode not in (None, status.st_ino):
            raise StorageError(f"{self.path.name} has been replaced by another file. Open the project again.")
        self._inode = status.st_ino
        return bool(status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        if not self._writing.acquire(timeout=LOCK_TIMEOUT):
            raise StorageError(f"{self.path.name} is still busy with other work. Let that finish, then try again.")
        try:
            yield
        finally:
            self._writing.release()

    @contextmanager
    def _translating_errors(self, doing: str) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged bytes
            raise DamagedError("the definition of its tables is broken") from error
        except (exc.DBAPIError, sqlite3.Error, OSError) as error:
            self._disconnect()  # a handle from before the trouble stays read-only or stale
            cause = error.orig if isinstance(error, exc.DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._no_project() from error
            if code == sqlite3.SQLITE_CORRUPT:
                self._damage = DamagedError("the structure of its file is broken")
                raise self._damage from error
            if isinstance(cause, sqlite3.ProgrammingError):
                raise
            if code in _ERROR_ADVICE or isinstance(cause, OSError):
                trouble = (
                    _ERROR_ADVICE.get(code) or f"{getattr(cause, 'strerror', cause)}. Check the file and its folder."
                )
                raise StorageError(f"Cannot {doing}. {trouble}") from error
            raise DamagedError(f"SQLite reports '{str(cause)[:120]}'") from error

    def _connect(self, cache_mb: int) -> sqlite3.Connection:
        path = self.path.as_posix()
        uri = f"file:///{quote(path.removeprefix('/'), errors='surrogateescape')}"  # `as_uri` fails for shares
        mode = "ro" if self.lock.kept_out else "rw"  # never "rwc", which would put an empty file where one vanished
        connection = sqlite3.connect(
            f"{uri}?mode={mode}", LOCK_TIMEOUT, isolation_level=None, check_same_thread=False, uri=True
        )
        # A damaged byte must fail its own row's checksum, and not the whole query.
        connection.text_factory = functools.partial(str, encoding="utf-8", errors="replace")
        try:
            # The default rollback journal, not WAL: users copy the open file and keep it on shares.
            connection.executescript("PRAGMA trusted_schema=OFF; PRAGMA synchronous=EXTRA; PRAGMA foreign_keys=ON")
            connection.execute("PRAGMA fullfsync=ON")  # on macOS, a plain sync leaves the commit in the disk's cache
            connection.execute(f"PRAGMA cache_size=-{cache_mb * 1024}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _disconnect(self) -> None:
        with suppress(sqlite3.Error):
            self._readers.dispose()
            self._writer.dispose()


@contextmanager
def _transaction(engine: Engine, begin: str) -> Iterator[Connection]:
    with engine.begin() as connection:
        connection.exec_driver_sql(begin)
        yield connection
