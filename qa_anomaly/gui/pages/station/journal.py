"""Saves unrecorded entries and unacknowledged alarms on this computer's disk, so that they survive a crash."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from itertools import count
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from qa_anomaly.core.typed import TypedUnit
from qa_anomaly.gui.preferences import project_key
from qa_anomaly.project.home import data_folder

_DELAY_MS = 100  # a scanner's burst of keys is one write

# Not the storage thread: that may be waiting for the very database whose failure makes the journal matter.
_disk = ThreadPoolExecutor(1, "journal")


class TagMode(StrEnum):
    """How the next unit gets the value of a grouping tag."""

    ASK = "ask"
    CYCLE = "cycle"
    KEEP = "keep"


@dataclass
class StationState:
    form: TypedUnit = field(default_factory=TypedUnit)
    waiting: list[TypedUnit] = field(default_factory=list)  # submitted, the oldest first
    interrupted: TypedUnit | None = None  # the form's unit, while an earlier one is back in the form
    discarded: list[TypedUnit] = field(default_factory=list)  # cleared from the form
    tags: dict[str, str] = field(default_factory=dict)  # for the next unit
    tag_modes: dict[str, TagMode] = field(default_factory=dict)
    operator: str = ""
    counting: bool = False
    last_serial: str = ""  # of the newest unit that was no repeat; counting goes on from it
    unacknowledged: dict[int, str] = field(default_factory=dict)  # serials that are not OK, by inspection id


class Journal(QObject):
    failed = Signal(str)

    def __init__(self, location: str, parent: QObject) -> None:
        super().__init__(parent)
        self.path, _ = _claim(data_folder() / "unfinished", location)
        self.is_damaged = False
        try:
            self.work = msgspec.json.decode(_disk.submit(self.path.read_bytes).result(), type=StationState)
        except FileNotFoundError:
            self.work = StationState()
        except (OSError, msgspec.DecodeError):
            logging.getLogger(__name__).exception("Cannot read %s", self.path)
            self.work, self.is_damaged = StationState(), True
        self._newest = b""
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.save)

    def save_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def save(self) -> None:
        self._timer.stop()
        if (document := msgspec.json.encode(self.work)) != self._newest:
            self._newest = document
            _disk.submit(self._write, document)

    def _write(self, document: bytes) -> None:
        """Write the document, unless a newer one is waiting. This runs on the journal's thread."""
        if document is not self._newest:
            return
        try:
            spare = self.path.with_suffix(".new")
            spare.write_bytes(document)
            _flush(spare)
            _flush(spare.replace(self.path))  # again, so that the new name is on the disk too
        except OSError as error:
            self.failed.emit(error.strerror or str(error))


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@cache
def _claim(folder: Path, location: str) -> tuple[Path, QLockFile]:
    """Lock the project's first journal that no other window holds. The lock lasts until this process ends."""
    folder.mkdir(exist_ok=True)
    numbers = count(1)
    while True:
        path = folder / f"{project_key(location)}-{next(numbers)}.json"
        lock = QLockFile(f"{path}.lock")
        lock.setStaleLockTime(0)  # stale only when its process is gone
        if lock.tryLock(0) or lock.error() != QLockFile.LockError.LockFailedError:
            return path, lock
