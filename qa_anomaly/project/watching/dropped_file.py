"""Which units of a result file are safe to judge, while its writer may still be at work."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.judging import accepted
from qa_anomaly.core.measurements import Remark
from qa_anomaly.core.plan import Plan
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.importers.bounds import refuse_past
from qa_anomaly.importers.judged_files import ToJudge
from qa_anomaly.importers.options import WORKBOOKS, ReadOptions
from qa_anomaly.project.measurement_keys import keys_of, measured_again, recorded_keys, unrecorded
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.watching.endings import LINE_ENDS, is_closed, may_be_cut_off

FileState = tuple[int, int, int]  # size, and the times of the last write and the last change
_SETTLING = 0.8  # seconds without a change, after which a file is read
_BUSY = 5  # seconds between readings of a file that never settles
_SLOWEST_RETRY = 300  # seconds
_MOST_REFUSALS = 100
_MOST_BYTES = 200_000_000  # a watched file is read whole at every change
_UNFINISHED = "Its last line is unfinished, so that unit waits. If this machine never ends its last line, say so."
_FAILED_LATE = "It marked {} as failed only after that unit had its verdict. Fetch the unit back, and wait longer."


def state_of(path: Path) -> FileState:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@dataclass
class DroppedFile:
    """A file in the watched folder. Times are seconds on the watcher's clock, as a share's cannot be trusted."""

    path: Path
    state: FileState
    changed_at: float
    patience: float
    options: ReadOptions
    read_at: float
    unended: bool  # its writer is known to put no line break after the last line
    endings: dict[object, str]  # how the folder's files of each kind were seen to end; shared by all of them
    line_end: int = 0  # its size when it was last seen to end in a line break
    queue: list[Entry] = field(default_factory=list)  # safe to judge, and not yet on record
    problem: InputError | None = None  # why it cannot be judged now
    mishaps: list[InputError] = field(default_factory=list)  # what no later reading puts right; the caller empties it
    remarks: list[Remark] = field(default_factory=list)  # on how it was last read
    last_key: str = ""
    _final: bool = False  # read in full after the patience ran out
    _is_read: bool = False  # since it last changed
    _fragment: bytes | None = None  # its text, while some of that is no whole unit
    _whole: list[Entry] = field(default_factory=list)  # units with every reading, waiting in case it says more
    _whole_in: bytes = b""  # the text that they were read from
    _open_since: dict[str, float] = field(default_factory=dict)  # by key, of units that it may say more about

    @property
    def is_waiting(self) -> bool:
        return bool(self.queue or self._whole) or not (self.problem or (self._is_read and self._fragment is None))

    @property
    def is_finished(self) -> bool:
        return self._final and not (self.is_waiting or self.problem)

    def notice(self, state: FileState, now: float) -> None:
        if state != self.state:
            self.read_at = now if self._is_read else self.read_at
            self.state, self.changed_at, self._final, self._is_read = state, now, False, False

    def notice_removal(self) -> None:
        """Queue the file's whole units, because nothing more can be said about them."""
        self.queue, self._whole = self.queue + self._whole, []
        if self._fragment is not None and not self.problem:
            self.mishaps.append(self._error("It was removed before all of it could be judged."))
        self._fragment = None

    def is_due(self, now: float) -> bool:
        quiet_for, unread_for = now - self.changed_at, now - self.read_at
        if not self._is_read:
            return quiet_for >= _SETTLING or unread_for >= _BUSY
        if self._final:  # a lock or the plan may have been the cause, so it is tried again, ever more rarely
            return bool(self.problem) and unread_for >= min(quiet_for / 2, _SLOWEST_RETRY)
        waits_end = (since + self.patience for since in self._open_since.values())
        return quiet_for >= self.patience or any(self.read_at < end <= now for end in waits_end)

    def read(self, project: ProjectRecords, now: float) -> None:
        """Read the file, and queue the units that are safe to judge."""
        self.read_at, self._is_read, self._final = now, True, now - self.changed_at >= self.patience
        content = fragment = b"" if self.problem else self._fragment or b""
        self._fragment, self.problem = (
            b"",
            self._error("It could not be read."),
        )  # stands if something unforeseen is raised
        try:
            refuse_past(_MOST_BYTES, self.path.stat().st_size, "bytes", self.path.name)
            content = self.path.read_bytes()
            self._fragment = b"" if content.startswith(WORKBOOKS) else content.rstrip(b"\0")
            problem = self._take(project, content, now)
        except OSError as error:
            problem = self._error(f"It cannot be opened: {error.strerror}.")
        except InputError as error:
            problem = error.with_traceback(None)
        self.problem = problem if self._final else None
        if self._final and not content.startswith(self._whole_in):  # by something that cannot be read
            self.queue, self._whole = self._whole + self.queue, []
        if not content.startswith(fragment):
            self.mishaps.append(self._error("It was overwritten before all of it could be judged."))

    def _error(self, text: str) -> InputError:
        return InputError(f"{self.path.name}: {text}")

    def _take(self, project: ProjectRecords, content: bytes, now: float) -> InputError | None:
        plan = project.plans.current()
        read = project.history.to_judge(self.path, self.options)
        found = _entries(plan, read)
        overwritten = [] if content.startswith(self._whole_in) else _not_among(self._whole, found)
        ending = self._ending(read, found)
        if ending in ("result", "end_row") and not read.ends_in:  # whatever is still to come may fail any unit
            self.queue, self._whole, self._whole_in = overwritten, [], b""
            return read.unfinished or self._error("It does not end with an overall result, as the files before it did.")
        is_complete = is_closed(content) or ending in ("result", "end_row")
        says_no_more = is_complete or (
            ending == "line" and read.a_line_a_unit and (len(found) > 1 or read.ending == "line")
        )
        remarks, unfinished = read.remarks, False
        if is_complete or content.endswith(LINE_ENDS):
            self.line_end = len(content)
        else:
            found, remarks, unfinished = self._in_whole_lines(project, plan, content, found, remarks)
        if busy := now - self.changed_at < _SETTLING or state_of(self.path) != self.state:
            found, self._is_read = found[:-1], False  # lines about the last unit may still follow
        usable, refusal = _accepted(plan, found)
        older_rows = {each.key for each in usable[:-1]}
        fresh = unrecorded(project, measured_again(project, usable, self.state[1] / 1e9, older_rows))
        ready = len(fresh) if self._final else self._count_ready(plan, fresh, says_no_more, now)
        if len(found) > 1 and not says_no_more and not all(each.failed_at_source for each in fresh[:ready]):
            self.endings.setdefault(read.kind, "line")  # a unit has waited in vain for a result
        self.last_key, self.queue = usable[-1].key if usable else "", overwritten + fresh[:ready]
        self._whole = [each for each in fresh[ready:] if not _is_incomplete(plan, each)]
        self._whole_in = content.rstrip(b"\0") if self._whole else b""
        self.remarks = remarks if fresh else []
        self.mishaps += [
            self._error(_FAILED_LATE.format(each)) for each in _failed_late(project, plan, read, fresh[:ready])
        ]
        if not (busy or refusal or unfinished) and ready + len(self._whole) == len(fresh):
            self._fragment = None
        if refusal or not unfinished:
            return self._error(refusal) if refusal else None
        return OptionError(f"{self.path.name}: {_UNFINISHED}", "unended")

    def _ending(self, read: ToJudge, found: list[Entry]) -> str:
        """Return how a complete file ends: as its profile says, or else as this folder's files were seen to."""
        if read.ends_in == "result" and self.endings.get(read.kind) != "result":
            # Some machines write a result only when it is a failure.
            self.endings[read.kind] = "wait" if any(each.failed_at_source for each in found) else "result"
        return read.ending or self.endings.get(read.kind, "wait")

    def _in_whole_lines(
        self, project: ProjectRecords, plan: Plan, content: bytes, found: list[Entry], remarks: list[Remark]
    ) -> tuple[list[Entry], list[Remark], bool]:
        """Drop a last unit whose line may be cut off, and say whether there was one."""
        doubted = content[: self.line_end].endswith(LINE_ENDS) or _is_incomplete(plan, found[-1])
        if self._final and (
            self.unended or not (doubted or may_be_cut_off(project, self.path, self.options, content, found[-1]))
        ):
            return found, remarks, False
        try:
            read = project.history.to_judge(self.path, replace(self.options, whole_lines=True))
            whole, remarks = _entries(plan, read), read.remarks
        except InputError:  # that line held its only unit
            whole, remarks = [], []
        if self._final and _said(whole) == _said(found):  # the line says nothing about a unit
            return found, remarks, False
        return whole[: len(found) - 1], remarks, True

    def _count_ready(self, plan: Plan, fresh: list[Entry], says_no_more: bool, now: float) -> int:
        """Count the units before the first that lacks a reading or could yet be failed, and is still new."""
        self._open_since = {
            each.key: self._open_since.get(each.key, now)
            for each in fresh
            if _is_incomplete(plan, each) or not (says_no_more or each.failed_at_source)
        }
        waiting = {key for key, since in self._open_since.items() if now < since + self.patience}
        return next((place for place, each in enumerate(fresh) if each.key in waiting), len(fresh))


def _entries(plan: Plan, read: ToJudge) -> list[Entry]:
    keys = iter(keys_of(plan, read.files))
    return [entry for file in read.files for entry in file.entries(keys=keys)]


def _failed_late(project: ProjectRecords, plan: Plan, read: ToJudge, ready: list[Entry]) -> list[str]:
    """Return the serials of the units that their file marks as failed, and that were recorded before it did."""
    if not (failed := [each for each in ready if each.failed_at_source]):
        return []
    as_passed = dict(zip(keys_of(plan, read.files), keys_of(plan, read.files, as_passed=True), strict=True))
    known = recorded_keys(project, [as_passed[each.key] for each in failed if each.key in as_passed])
    return [each.serial for each in failed if as_passed.get(each.key) in known]


def _is_incomplete(plan: Plan, entry: Entry) -> bool:
    return sum(bool(text.strip()) for text in entry.readings.values()) < len(plan.measured)


def _said(entries: list[Entry]) -> list[object]:
    return [(each.readings, each.failed_at_source) for each in entries]


def _not_among(earlier: list[Entry], found: list[Entry]) -> list[Entry]:
    """Return the earlier units that a rewritten file no longer holds, and those that it had failed."""
    again = {(each.serial, *each.readings.values()) for each in found}
    return [each for each in earlier if each.failed_at_source or (each.serial, *each.readings.values()) not in again]


def _accepted(plan: Plan, entries: Iterable[Entry]) -> tuple[list[Entry], str]:
    """Return the usable entries and the first refusal, which must not keep the others from their verdicts."""
    usable, refusals = [], []
    for number, entry in enumerate(entries, 1):
        try:
            usable.append(accepted(plan, entry))
        except InputError as error:
            refusals.append(f"Unit {number} was not judged. {error}")
            if len(refusals) == _MOST_REFUSALS:
                break
    return usable, "".join(refusals[:1])
