"""Follows the files of a folder as they come, change and go."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import msgspec

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import WATCH_PATIENCE, ReadOptions
from qa_anomaly.project.home import data_folder
from qa_anomaly.project.measurement_keys import recorded_keys, unrecorded
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.database import SUFFIX
from qa_anomaly.project.watching.dropped_file import DroppedFile, FileState, state_of

_NO_RESULTS = (".*", "~*", "*.tmp", "*.part", "*.crdownload", "thumbs.db", "desktop.ini", f"*{SUFFIX}*")
_MOST_UNITS, _MOST_FILES = 200, 25  # a look, so that a backlog holds up no typed unit and no notice


@dataclass(frozen=True)
class Problem:
    file: str  # its name; empty for the folder itself
    error: InputError  # its message names the file

    @property
    def text(self) -> str:
        return str(self.error)


def result_files(folder: Path, pattern: str = "*") -> list[Path]:
    """List the files that match `pattern`, or several split by `;`. Hidden and temporary files are left out."""
    from qa_anomaly.importers.sources import is_companion

    def like(path: Path, patterns: list[str] | tuple[str, ...]) -> bool:
        return any(fnmatch(path.name.lower(), each.strip()) for each in patterns)

    named = (p for p in folder.iterdir() if like(p, pattern.lower().split(";")) and not like(p, _NO_RESULTS))
    return [path for path in named if path.is_file() and not is_companion(path)]


class FolderWatch:
    """Call `poll` about once a second, from one thread at a time.

    `patience` is for how many seconds a unit that may be unfinished must stay unchanged before it is judged.
    `unended` says that the machine puts no line break after a file's last line.
    """

    def __init__(
        self,
        project: ProjectRecords,
        folder: str | Path,
        pattern: str = "*",
        patience: float = WATCH_PATIENCE,
        options: ReadOptions | None = None,
        clock: Callable[[], float] = time.monotonic,
        unended: bool = False,
    ) -> None:
        if not 1 <= patience <= 3600:
            raise InputError("The wait for an unfinished file must be 1 to 3,600 seconds.")
        self.folder, self.pattern, self._patience = Path(folder).absolute(), pattern or "*", patience
        self._project, self._options, self._clock = project, options or ReadOptions(), clock
        self._files: dict[Path, DroppedFile] = {}
        self._finished: _Finished | None = None
        self._unreachable: list[Problem] = []
        self.lost: list[Problem] = []  # what no later reading puts right, such as a file that went too soon
        self.remarks: list[str] = []  # on how files were read, each kind once; the caller may empty it
        self._remarked: set[str] = set()
        self._endings: dict[object, str] = {}
        self._unended, self.has_backlog = unended, False

    @property
    def problems(self) -> list[Problem]:
        """Return what keeps units from their verdicts. A file's problem stands until it is mended or removed."""
        files = [Problem(path.name, each.problem) for path, each in self._files.items() if each.problem]
        return [*self._unreachable, *self.lost, *files]

    @property
    def waiting(self) -> list[str]:
        """Return the names of the files with units that are yet to be judged."""
        return [path.name for path, each in self._files.items() if each.is_waiting]

    def poll(self) -> list[Inspection]:
        """Judge and record the units that are ready."""
        entries = self.look()
        return self._project.inspections.record(entries) if entries else []

    def look(self) -> list[Entry]:
        """Return the next units to record, the oldest first. They come again until they are on record."""
        now, ready, files_read = self._clock(), dict[str, Entry](), 0
        finished = self._finished = self._finished or _Finished(self._project, self.folder)
        present = self._list(finished, now)
        self.has_backlog = False
        for file in sorted(self._files.values(), key=lambda each: (each.state[1], each.path)):
            if len(ready) >= _MOST_UNITS or files_read >= _MOST_FILES:
                self.has_backlog = True
                break
            file.queue[:_MOST_UNITS] = unrecorded(self._project, file.queue[:_MOST_UNITS])
            if not file.queue and file.path in present and file.is_due(now):
                files_read += 1
                file.read(self._project, now)
                self._hear(file)
            ready |= {each.key: each for each in file.queue[: _MOST_UNITS - len(ready)]}
            self.has_backlog |= len(ready) >= _MOST_UNITS
            if file.is_finished:
                finished.add(self._files.pop(file.path))
        return list(ready.values())

    def _hear(self, file: DroppedFile) -> None:
        self.lost += [Problem(file.path.name, error) for error in file.mishaps]
        file.mishaps.clear()
        for code, text in file.remarks:  # a machine that writes a file a unit would earn the same one with each
            if code not in self._remarked:
                self._remarked.add(code)
                self.remarks.append(text)

    def _list(self, finished: "_Finished", now: float) -> set[Path]:
        try:
            paths, self._unreachable = result_files(self.folder, self.pattern), []
        except OSError as error:
            self._unreachable = [Problem("", InputError(f"The folder {self.folder} cannot be read: {error.strerror}."))]
            return set()
        for path in paths:
            with suppress(FileNotFoundError):  # gone since the listing
                state = state_of(path)
                if path in self._files:
                    self._files[path].notice(state, now)
                elif (note := finished.notes.get(path.name)) is None or note.state != state:
                    file = DroppedFile(
                        path, state, now, self._patience, self._options, now, self._unended, self._endings
                    )
                    self._files[path], file.line_end = file, note.line_end if note else 0
        for path in self._files.keys() - set(paths):
            (file := self._files[path]).notice_removal()
            self._hear(file)
            if not file.queue:
                del self._files[path]
        return set(paths)


class _Note(NamedTuple):
    name: str
    state: FileState
    line_end: int
    last_key: str


class _Finished:
    """The files that need no reading after a restart, noted on this computer.

    A note counts while the project has that file's last unit, which a restored backup may not.
    """

    def __init__(self, project: ProjectRecords, folder: Path) -> None:
        self._path = data_folder() / f"watched-{documents.checksum(project.database.location, str(folder))}.jsonl"
        notes = {}
        with suppress(OSError, msgspec.DecodeError):
            lines = msgspec.json.Decoder(_Note).decode_lines(self._path.read_bytes())
            notes = {note.name: note for note in lines}
        known = recorded_keys(project, [note.last_key for note in notes.values()])
        self.notes = {name: note for name, note in notes.items() if note.last_key in known}
        with suppress(OSError):
            self._path.write_bytes(msgspec.json.Encoder().encode_lines(self.notes.values()))

    def add(self, file: DroppedFile) -> None:
        note = self.notes[file.path.name] = _Note(file.path.name, file.state, file.line_end, file.last_key)
        with suppress(OSError, UnicodeError), self._path.open("ab") as notes:
            notes.write(msgspec.json.encode(note) + b"\n")
