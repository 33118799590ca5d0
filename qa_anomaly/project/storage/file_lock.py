"""One computer at a time writes a project file, because locks on network shares cannot be trusted.

The lock is a tiny SQLite file beside the project that names the computer. Each program there keeps a read
transaction open on it, so the last to leave can tell that it is the last, even after others have crashed.
"""

import getpass
import socket
import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Holder:
    computer: str
    user: str
    since: str


class FileLock:
    """The lock file of a project. `take` raises `sqlite3.Error` or `OSError` if the folder cannot be written."""

    def __init__(self, project: Path) -> None:
        self.path = project.with_name(f"{project.name}.lock")
        self.rival: Holder | None = None  # as last seen
        self._computer = socket.gethostname()
        self.kept_out = False
        self._held: sqlite3.Connection | None = None
        self._signature: tuple[int, int] | None = None
        self._mutex = threading.RLock()

    def take(self) -> Holder | None:
        """Take the lock, or return the other computer that has it. This costs one `stat` while nothing changes."""
        with self._mutex:
            if self._held is None or self._signature != self._signature_now():
                self._close_handle()
                self._claim()
            return self.rival

    def look(self) -> Holder | None:
        """Do as `take`, except that a computer that was kept out stays out, since the holder may only be restarting."""
        with self._mutex, suppress(sqlite3.Error, OSError):
            if not self.kept_out:
                self.take()
            elif (signature := self._signature_now()) is None:
                self.rival = None
            elif signature != self._signature:
                self.take()
        return self.rival

    def clear(self) -> None:
        """Take the lock from another computer, which can then only read."""
        with self._mutex:
            if self.take():
                self.path.unlink(missing_ok=True)
                self.take()

    def release(self) -> None:
        with self._mutex, suppress(sqlite3.Error, OSError):
            ours = self._held is not None and self._signature == self._signature_now()
            self._close_handle()
            if ours:
                with closing(self._connect(timeout=0)) as connection:
                    connection.execute("BEGIN EXCLUSIVE")  # fails while another program here has the project open
                self.path.unlink()

    def _claim(self) -> None:
        try:
            connection, holder = self._enter()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            self.path.unlink(missing_ok=True)  # torn by a power cut
            connection, holder = self._enter()
        self.kept_out = holder.computer != self._computer
        self._signature = self._signature_now()
        if not self.kept_out:
            self.rival, self._held = None, connection
        else:
            self.rival = holder
            connection.close()

    def _enter(self) -> tuple[sqlite3.Connection, Holder]:
        """Sign the lock file if it is blank, and leave a read transaction open on it."""
        connection = self._connect(timeout=2)
        try:
            if not connection.execute("PRAGMA schema_version").fetchall()[0][0]:
                connection.executescript("PRAGMA journal_mode=MEMORY; BEGIN IMMEDIATE")
                if not connection.execute("PRAGMA schema_version").fetchall()[0][0]:
                    signed = (self._computer, getpass.getuser(), f"{datetime.now():%Y-%m-%d %H:%M}")
                    connection.execute("CREATE TABLE holder (computer, user, since)")
                    connection.execute("INSERT INTO holder VALUES (?, ?, ?)", signed)
                    connection.commit()
                connection.rollback()
            connection.execute("BEGIN")
            rows = connection.execute("SELECT computer, user, since FROM holder LIMIT 1").fetchall()
        except sqlite3.Error:
            connection.close()
            raise
        return connection, Holder(*map(str, rows[0] if rows else "???"))

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout, isolation_level=None, check_same_thread=False)

    def _close_handle(self) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def _signature_now(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns
