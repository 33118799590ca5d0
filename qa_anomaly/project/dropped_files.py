"""Which units of a result file are safe to judge, while its writer may still be at work."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.judging import accepted, judge, values_of
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key, value_of
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import REMEMBERED, ReadOptions
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.schema import inspections
from qa_anomaly.stats.arrays import blocks

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

Signature = tuple[int, int, int]  # size, and the times of the last write and the last change
SETTLING = 0.8  # seconds without a change, after which a file's whole units are judged
_BUSY = 5  # seconds between readings of a file that never settles
_SLOWEST_RETRY = 300  # seconds
_MOST_REFUSALS = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LINE_ENDS = (b"\n", b"\r", b"\n\0", b"\r\0", b"\nEND")  # Calypso closes a table with END
_BUFFER = 512  # a writer that has not flushed leaves a multiple of this many bytes
_UNFINISHED = (
    "Its last line is unfinished, so that unit waits. If this machine never ends its last line, say so in the "
    "folder's settings or with --unended."
)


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
    unended: bool  # its writer is known to put no line break after the last line
    line_end: int = 0  # its size when it was last seen to end in a line break
    queue: list[Entry] = field(default_factory=list)  # safe to judge, and not yet on record
    problem: str = ""
    remarks: list[str] = field(default_factory=list)  # on how it was last read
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
        open_line = not content.startswith(_WORKBOOKS) and not content.endswith(_LINE_ENDS)
        self.line_end = self.line_end if open_line else len(content)
        found, remarks, _ = project.history.to_inspect(self.path, self.options)
        if open_line and (not self.final or self._may_be_cut_off(project, plan, content, found[-1])):
            try:
                whole, remarks, _ = project.history.to_inspect(self.path, replace(self.options, whole_lines=True))
            except InputError:  # that line held its only unit
                whole, remarks = [], []
            if not self.final or _said(whole) != _said(found):  # it starts the last unit, or says more about it
                found, problem = whole[: len(found) - 1], _UNFINISHED
        busy = now - self.changed_at < SETTLING or signature_of(self.path) != self.signature
        if busy:
            found, self.is_read = found[:-1], False  # lines about the last unit may still follow
        held_back = busy
        usable, refusal = _accepted(plan, found)
        keyed = _keyed(plan, usable)
        self.last_key = keyed[-1].key if keyed else ""
        self.queue = unrecorded(project, keyed)
        self.remarks = [each for each in remarks if self.queue and not each.endswith(REMEMBERED)]
        if not self.final:
            incomplete = [each.key for each in self.queue if _is_incomplete(plan, each)]
            since = {key: self._incomplete_since.get(key, now) for key in incomplete}
            doubted = (at for at, each in enumerate(self.queue) if now - since.get(each.key, -math.inf) < self.patience)
            ready = next(doubted, len(self.queue))
            held_back |= ready < len(self.queue)
            self._incomplete_since, self.queue = since, self.queue[:ready]
        if not (held_back or refusal or problem):
            self.unjudged = None
        return refusal or problem

    def _may_be_cut_off(self, project: "Project", plan: Plan, content: bytes, last: Entry) -> bool:
        """Of a last line that has stood without a line break for the whole wait."""
        if self.unended:
            return False
        if content[: self.line_end].endswith(_LINE_ENDS) or not len(content) % _BUFFER or _is_incomplete(plan, last):
            return True
        if not _passes(project, last):  # whatever else was to come, it is held
            return False
        *_, previous, line = [b"", *content.replace(b"\0", b"").splitlines()]
        if _is_shorter(line, previous):
            return True
        if re.search(rb'(?:[A-Za-z"]|[eE][+-]\d\d+)$', line):  # a word or a whole exponent takes no more digits
            return False
        try:
            longer = project.history.entries_from(self.path, replace(self.options, appended="999"))
            return not _passes(project, longer[-1])
        except InputError:
            return True


def _is_incomplete(plan: Plan, entry: Entry) -> bool:
    return sum(bool(text.strip()) for text in entry.readings.values()) < len(plan.measured)


def _said(entries: list[Entry]) -> list[object]:
    return [(each.readings, each.failed_at_source) for each in entries]


def _is_shorter(line: bytes, previous: bytes) -> bool:
    """Whether it lacks a cell or the exponent that the line before it has. An AQDEF field is a line by itself."""
    mark = next((each for each in (b"\x0f", b"\t", b";", b",") if each in previous), b"\n")
    exponents = [bool(re.search(rb"\d[eE][+-]\d\d+$", each)) for each in (line, previous)]
    return not re.match(rb"K\d{4}", line) and (line.count(mark) < previous.count(mark) or exponents == [False, True])


def _passes(project: "Project", entry: Entry) -> bool:
    with project.database.read() as connection:
        plan, in_force = project.plans.read(connection), project.models.read_in_force(connection)
    entries = [accepted(plan, entry)]
    (judgement,) = judge(plan, in_force.model if in_force else None, entries, values_of(plan, entries), {})
    return judgement.verdict is not Verdict.INSPECT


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
