"""Copies a SQLite file that is in use, page by page, and checks the structure of the copy."""

import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from qa_anomaly.core.progress import Progress

_PAGES_A_STEP = 256  # 2 MB, so that a verdict waits for a few milliseconds at most
_MOST_STARTS = 3
_LONGEST_HOLD = 1  # seconds for which another program's writes may be kept waiting


class KeptChanging(Exception):
    """Another program writes to the file more often than it can be copied."""


def scratch_connection(path: Path) -> sqlite3.Connection:
    """Connect without durability, for a file that nobody else sees yet and that is discarded on any failure."""
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA trusted_schema=OFF; PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF")
    return connection


def copy_pages(source: sqlite3.Connection, write_lock: threading.Lock, partial: Path, progress: Progress) -> None:
    """Copy `source` in steps. The caller holds `write_lock`, which is released between steps to let verdicts in.

    SQLite starts the copy again after a write through any other connection. In the end such writers have to wait.
    """
    last_left, starts, deadline = 0, 0, None

    def between_steps(status: int, left: int, pages: int) -> None:
        nonlocal last_left, starts, deadline
        last_left, starts = left, starts + (status == sqlite3.SQLITE_OK and left >= last_left)
        share = 1 - left / max(pages, 1)
        if starts > _MOST_STARTS:
            if deadline is None:
                source.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
                deadline = time.monotonic() + _LONGEST_HOLD
            if left and time.monotonic() >= deadline:
                raise KeptChanging
            progress(share, "Copying the project")
            return
        write_lock.release()
        try:
            progress(share, "Copying the project")
            os.fsync(file.fileno())  # or a verdict's commit waits for the disk behind the whole backlog
            time.sleep(0.0002)  # a lock is not fair: this lets a waiting writer have it
        finally:
            write_lock.acquire()

    with partial.open("r+b") as file, closing(scratch_connection(partial)) as copy:
        try:
            source.backup(copy, pages=_PAGES_A_STEP, progress=between_steps, sleep=0.01)
        finally:
            source.rollback()


def broken_structures(copy: Path, progress: Progress, check: str) -> list[str]:
    """Return the problems that SQLite's `integrity_check` or `quick_check` finds."""
    stops: list[BaseException] = []

    def stop() -> bool:
        try:
            progress(0.5, "Checking the file")
        except BaseException as error:  # noqa: BLE001 - raised below, as sqlite3 would swallow it
            stops.append(error)
        return bool(stops)

    with closing(scratch_connection(copy)) as connection:
        connection.set_progress_handler(stop, 500_000)
        try:
            found = [" ".join(line.split()) for (line,) in connection.execute(f"PRAGMA {check}(10)")]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT and not stops:
                raise KeyboardInterrupt from None  # it came as `stop` was entered, where nothing can catch it
            found = [str(error)]
    if stops:
        raise stops[0]
    return [] if found == ["ok"] else found
