"""Which units of a result file are safe to judge, while its writer may still be at work."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.judging import accepted
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key, value_of
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ReadOptions
from qa_anomaly.project import documents
from qa_anomaly.project.schema import inspections
from qa_anomaly.stats.arrays import blocks

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

Signature = tuple[int, int, int]  # size, and the times of the last write and the last change
SETTLING = 0.8  # seconds without a change, after which a file's whole units are judged
_BUSY = 5  # seconds between readings of a file that never settles
_SLOWEST_RETRY = 300  # seconds
_MOST_REFUSALS = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LINE_ENDS = (b"\n", b"\r", b"\n\0", b"\r\0")
_BUFFER = 512  # a writer that has not flushed leaves a multiple of this many bytes


def signature_of(path: Path) -> Signature:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@dataclass
class DroppedFile:
    """Times are seconds on the watcher's own clock: that of a share cannot be trusted."""

    path: Path
    signature: Signature
    changed_at: float
    patience: float
    options: ReadOptions
    read_at: float
    line_end: int = 0  # its size when it was last seen to end in a line break
    queue: list[Entry] = field(default_factory=list)  # safe to judge, and not yet on record
    problem: str = ""
    final: bool = False  # read in full after the patience ran out
    is_read: bool = False  # since it last changed
    last_key: str = ""
    unjudged: bytes | None = None  # its text, while some of that is held back
    _incomplete_since: dict[str, float] = field(default_factory=dict)

    @property
    def is_waiting(self) -> bool:
        return bool(self.queue) or not (self.problem or (self.is_read and self.unjudged is None))

    def notice(self, signature: Signature, now: float) -> None:
        if signature != self.signature:
            self.read_at = now if self.is_read else self.read_at
            self.signature, self.changed_at, self.final, self.is_read = signature, now, False, False

    def is_due(self, now: float) -> bool:
        quiet_for, unread_for = now - self.changed_at, now - self.read_at
        if not self.is_read:
            return quiet_for >= SETTLING or unread_for >= _BUSY
        if self.final:  # a lock or the plan may have been the cause, so it is tried again, ever more rarely
            return bool(self.problem) and unread_for >= min(quiet_for / 2, _SLOWEST_RETRY)
        return quiet_for >= self.patience

    def read(self, project: "Project", now: float) -> bool:
        """Fills `queue`. Returns whether units that were held back have been overwritten."""
        self.read_at, self.is_read, self.final = now, True, now - self.changed_at >= self.patience
        held_back, self.unjudged = None if self.problem else self.unjudged, b""
        self.problem = "It could not be read."  # stands if something unforeseen is raised
        content = held_back or b""
        try:
            content = self.path.read_bytes()
            self.unjudged = b"" if content.startswith(_WORKBOOKS) else content.rstrip(b"\0")
            problem = self._take(project, content, now)
        except OSError as error:
            problem = f"It cannot be opened: {error.strerror}."
        except InputError as error:
            problem = str(error)
        self.problem = problem if self.final else ""
        return not content.startswith(held_back or b"")

    def _take(self, project: "Project", content: bytes, now: float) -> str:
        plan, problem = project.plans.current(), ""

        def entries(whole_lines: bool) -> list[Entry]:
            return project.history.entries_from(self.path, replace(self.options, whole_lines=whole_lines))

        def is_incomplete(entry: Entry) -> bool:
            return sum(bool(text.strip()) for text in entry.readings.values()) < len(plan.measured)

        open_line = not content.startswith(_WORKBOOKS) and not content.endswith(_LINE_ENDS)
        self.line_end = self.line_end if open_line else len(content)
        found = entries(whole_lines=not self.final)
        ends_its_lines = content[: self.line_end].endswith(_LINE_ENDS)
        cut_off = ends_its_lines or not len(content) % _BUFFER or any(map(is_incomplete, found[-1:]))
        if self.final and open_line and cut_off and _readings(whole := entries(whole_lines=True)) != _readings(found):
            found, problem = whole, "Its last line is unfinished. That unit waits until the line is ended."
        busy = now - self.changed_at < SETTLING or signature_of(self.path) != self.signature
        if busy:
            found, self.is_read = found[:-1], False  # lines about the last unit may still follow
        held_back = busy or (open_line and not self.final)
        usable, refusal = _accepted(plan, found)
        keyed = _keyed(plan, usable)
        self.last_key = keyed[-1].key if keyed else ""
        self.queue = unrecorded(project, keyed)
        if not self.final:
            since = {each.key: self._incomplete_since.get(each.key, now) for each in self.queue if is_incomplete(each)}
            doubted = (at for at, each in enumerate(self.queue) if now - since.get(each.key, -math.inf) < self.patience)
            ready = next(doubted, len(self.queue))
            held_back |= ready < len(self.queue)
            self._incomplete_since, self.queue = since, self.queue[:ready]
        if not (held_back or refusal or problem):
            self.unjudged = None
        return refusal or problem


def _readings(entries: list[Entry]) -> list[object]:
    return [each.readings for each in entries]


def unrecorded(project: "Project", entries: list[Entry]) -> list[Entry]:
    known = recorded_keys(project, [each.key for each in entries])
    return [each for each in entries if each.key not in known]


def recorded_keys(project: "Project", keys: list[str]) -> set[str]:
    known: set[str] = set()
    for block in blocks(len(keys)):
        with project.database.read() as connection:
            known.update(connection.scalars(select(inspections.c.key).where(inspections.c.key.in_(keys[block]))))
    return known


def _accepted(plan: Plan, entries: Iterable[Entry]) -> tuple[list[Entry], str]:
    """One unit that is refused must not keep the others from their verdicts."""
    usable, refusals = [], []
    for number, entry in enumerate(entries, 1):
        try:
            usable.append(accepted(plan, entry))
        except InputError as error:
            refusals.append(f"Unit {number} was not judged. {error}")
            if len(refusals) == _MOST_REFUSALS:
                break
    return usable, "".join(refusals[:1])


def _keyed(plan: Plan, entries: list[Entry]) -> list[Entry]:
    """Keys from what a unit says, so that it is recorded once however often and under whatever name it is read."""
    original = {each.name: (name_key((*each.former_names, each.name)[0]), each.uom) for each in plan.measured}
    keyed, times_seen = [], Counter[str]()
    for entry in entries:
        readings = sorted(
            (original[name][0], text if math.isnan(value := value_of(text, original[name][1])) else repr(value))
            for name, text in entry.readings.items()
            if text.strip()
        )
        said = [
            name_key(entry.serial),
            entry.measured_at,
            sorted(entry.tags.values()),
            entry.failed_at_source,
            readings,
        ]
        digest = documents.checksum(documents.dump(said))
        times_seen[digest] += 1  # two equal rows of one file are two attempts
        keyed.append(replace(entry, key=f"{digest}-{times_seen[digest]}"))
    return keyed
