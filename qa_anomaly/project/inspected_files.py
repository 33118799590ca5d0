"""Inspecting the units of a file, however large, so that a run that was cut short can be taken up again."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count, islice

from qa_anomaly.core.inspection import Entry, Inspection, new_key
from qa_anomaly.core.judging import accepted
from qa_anomaly.core.measurements import Measurements, remarks_for_judging
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import StorageError
from qa_anomaly.importers.files import settled
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.project.inspections import batch_size
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.unit_histories import open_holds
from qa_anomaly.stats.arrays import blocks

_RUN_LETTERS = 24


class FileToInspect:
    """A unit's key is that of the run, and its place in the file. A run is unfinished while its last key is missing."""

    def __init__(self, project: ProjectRecords, tables: Sequence[ParsedFile], tags: Mapping[str, str]) -> None:
        state = project.state()
        self._project, self._inspections = project, project.inspections
        self._files, self._tags = settled(tables), tags
        self.remarks = [each.text for each in remarks_for_judging(self._files, state.plan)]
        for file in filter(len, self._files):
            accepted(state.plan, _likeliest_refused(file))  # now, and not after earlier batches
        self._count = sum(map(len, self._files))
        self._batch = batch_size(max(len(each.characteristics) for each in self._files))
        self._run, self._earlier = new_key()[:_RUN_LETTERS], 0  # the units that a run before this one recorded
        if self._count > self._batch:
            # Under another plan or model, the earlier verdicts would be out of date, so all units are judged anew.
            basis = state.plan.version, state.in_force and state.in_force.version, tags
            how = [(each.measurements.source, each.measurements.fingerprint, each.options.chosen) for each in tables]
            runs = (documents.checksum(repr((number, basis, how)))[:_RUN_LETTERS] for number in count())
            self._run = next(run for run in runs if not self._inspections.has_key(_key(run, self._count - 1)))
            self._earlier = self._recorded()
        if self._earlier:
            self.remarks.append(f"The first {self._earlier:,} units were recorded by a run that was cut short.")

    def record(self, take: Callable[[list[Inspection]], object], progress: Progress = quietly) -> None:
        """Judge and record the units, and give `take` each batch once it is committed."""
        entries = self._entries()
        with self.noting_how_far():
            for block in blocks(self._count, self._batch):
                share = part_of(progress, block.start / self._count, block.stop / self._count)
                batch = self._inspections.record(list(islice(entries, self._batch)), share)
                take(self._heeding_later_holds(batch) if block.start < self._earlier else batch)

    @contextmanager
    def noting_how_far(self) -> Iterator[None]:
        """Add a note on how many units are recorded to whatever stops the work."""
        try:
            yield
        except BaseException as stop:
            stop.add_note(self._how_far())
            raise

    def _heeding_later_holds(self, batch: list[Inspection]) -> list[Inspection]:
        """Judge again each unit that passed in the earlier run and has been stopped since."""
        passed = [each for each in batch if each.verdict is not Verdict.INSPECT]
        with self._project.database.read() as connection:
            held = open_holds(connection, [name_key(each.serial) for each in passed])
        for unit in self._project.holds.records(list(held)):
            if unit.held_by and unit.held_by.entry.key.startswith(self._run):  # a later row of the file says so
                del held[name_key(unit.serial)]
        stale = [each for each in passed if name_key(each.serial) in held]
        anew = self._inspections.record([replace(each.entry, key=new_key()) for each in stale])
        instead = {old.id: new for old, new in zip(stale, anew, strict=True)}
        return [instead.get(each.id, each) for each in batch]

    def _entries(self) -> Iterator[Entry]:
        keys = (_key(self._run, place) for place in count())
        for file in self._files:
            yield from file.entries(self._tags, keys)

    def _recorded(self) -> int:
        """Count the units on record. Batches are committed in order, so a bisection finds the end."""
        return bisect_left(range(self._count), True, key=lambda at: not self._inspections.has_key(_key(self._run, at)))

    def _how_far(self) -> str:
        with suppress(StorageError):
            if (done := self._recorded()) == self._count:
                return "All units are recorded. Inspecting the file again would add an attempt at each."
            if not done:
                return "No unit was recorded."
            return f"{done:,} of {self._count:,} units are recorded. Inspect the file again to record just the rest."
        return "Some units may be recorded. Look at the latest ones before you inspect the file again."


def _likeliest_refused(file: Measurements) -> Entry:
    """Return an entry with the longest serial, the only thing by which one unit can be refused alone."""
    serials = file.serials.fill_null("")
    longest = serials[serials.str.len_chars().arg_max() or 0]
    return Entry(longest or "?", {each.name: "" for each in file.characteristics})


def _key(run: str, place: int) -> str:
    return f"{run}{place:08x}"
