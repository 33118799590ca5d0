"""Inspecting the units of a file, however large, so that a run that was cut short can be taken up again."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import TYPE_CHECKING

from qa_anomaly.core.inspection import Entry, Inspection, new_key
from qa_anomaly.core.judging import accepted
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.errors import StorageError
from qa_anomaly.importers.files import settled
from qa_anomaly.importers.interpreting import Reading
from qa_anomaly.project.history import remarks_on
from qa_anomaly.project.inspections import batch_size
from qa_anomaly.project.storage import documents

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project


class FileToInspect:
    """A unit's key is that of the run, and its place in the file. A run is unfinished while its last key is missing."""

    def __init__(self, project: "Project", readings: Sequence[Reading], tags: Mapping[str, str]) -> None:
        state = project.state()
        self._inspections, self._files, self._tags = project.inspections, settled(readings), tags
        self.remarks = remarks_on(self._files, state.plan)
        for file in self._files:  # what `record` would refuse only after earlier batches
            serials, names = file.serials.fill_null(""), (each.name for each in file.characteristics)
            longest = serials[serials.str.len_chars().arg_max() or 0] if len(file) else ""
            accepted(state.plan, Entry(longest or "?", dict.fromkeys(names, "")))
        self._count = sum(map(len, self._files))
        self._batch = batch_size(max(len(each.characteristics) for each in self._files))
        self._run = new_key()
        if self._count > self._batch:
            # Under another plan or model, the earlier verdicts would be out of date, so all units are judged anew.
            basis = state.plan.version, state.in_force and state.in_force.version, tags
            how = [(each.measurements.source, each.measurements.fingerprint, each.options.chosen) for each in readings]
            runs = (documents.checksum(repr((number, basis, how))) for number in count())
            self._run = next(run for run in runs if not self._inspections.has_key(_key(run, self._count - 1)))
            if done := self._recorded():
                self.remarks.append(
                    f"The first {done:,} units were recorded by a run that was cut short. Their verdicts are from then."
                )

    def record(self, take: Callable[[list[Inspection]], object], progress: Progress = quietly) -> None:
        """Gives `take` each batch once it is committed. Whatever stops it gets a note on how far it came."""
        entries = self._entries()
        try:
            for start in range(0, self._count, self._batch):
                batch = list(islice(entries, self._batch))
                shares = start / self._count, (start + len(batch)) / self._count
                take(self._inspections.record(batch, part_of(progress, *shares)))
        except BaseException as stop:
            stop.add_note(self._how_far())
            raise

    def _entries(self) -> Iterator[Entry]:
        keys = (_key(self._run, place) for place in count())
        for file in self._files:
            yield from file.entries(self._tags, keys)

    def _recorded(self) -> int:
        """Batches are committed in order, so they are the first so many."""
        return bisect_left(range(self._count), True, key=lambda at: not self._inspections.has_key(_key(self._run, at)))

    def _how_far(self) -> str:
        with suppress(StorageError):
            if (done := self._recorded()) == self._count:
                return "All units are recorded. Inspecting the file again would add an attempt at each."
            if not done:
                return "No unit was recorded."
            return f"{done:,} of {self._count:,} units are recorded. Inspect the file again to record just the rest."
        return "Some units may be recorded. Look at the latest ones before you inspect the file again."


def _key(run: str, place: int) -> str:
    return f"{run[:24]}{place:08x}"
