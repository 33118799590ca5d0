"""Inspects the units of a file, however large. Each is recorded once, so a run that was cut short can go on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from qa_anomaly.core.inspection import Entry, Inspection, new_key
from qa_anomaly.core.judging import accepted
from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import StorageError
from qa_anomaly.importers.options import Pasted, ReadOptions, Source
from qa_anomaly.project.inspections import batch_size
from qa_anomaly.project.measurement_keys import keys_of, measured_again, recorded_keys
from qa_anomaly.project.records import ProjectRecords, State
from qa_anomaly.project.storage.unit_histories import open_holds
from qa_anomaly.stats.arrays import blocks


class FileToInspect:
    def __init__(
        self,
        project: ProjectRecords,
        path: Source,
        options: ReadOptions | None,
        tags: Mapping[str, str],
        progress: Progress = quietly,
    ) -> None:
        read, state = project.history.to_judge(path, options, progress), project.state()
        if read.unfinished:
            raise read.unfinished
        self._project, self._files, self._tags = project, read.files, tags
        self.remarks = [each.text for each in read.remarks]
        for file in filter(len, self._files):
            accepted(state.plan, _likeliest_refused(file))  # now, and not after earlier batches
        self._keys = keys_of(state.plan, self._files)
        self._written = None if isinstance(path, Pasted) else Path(path).stat().st_mtime
        self._batch = batch_size(max(len(each.characteristics) for each in self._files))

    def record(self, take: Callable[[list[Inspection]], object], progress: Progress = quietly) -> None:
        """Judge and record the units, and give `take` each batch once it is committed.

        A unit that is on record gives that inspection, unless its verdict is out of date.
        """
        keys, count, known = iter(self._keys), len(self._keys), 0
        entries = (entry for file in self._files for entry in file.entries(self._tags, keys))
        with self.noting_how_far():
            for block in blocks(count, self._batch):
                state = self._project.state()
                batch = list(islice(entries, self._batch))
                if state.inspection_count:
                    batch = measured_again(
                        self._project, batch, self._written, set(self._keys[block]) - {self._keys[-1]}
                    )
                recorded = self._project.inspections.record(
                    batch, part_of(progress, block.start / count, block.stop / count)
                )
                if any(each.id <= state.inspection_count for each in recorded):
                    recorded = self._up_to_date(recorded, batch, state)
                known += sum(each.id <= state.inspection_count for each in recorded)
                take(recorded)
        if known:
            self.remarks.append(f"{known:,} of the {count:,} units were on record already, and are not recorded again.")

    @contextmanager
    def noting_how_far(self) -> Iterator[None]:
        """Add a note on how many units are recorded to whatever stops the work."""
        try:
            yield
        except BaseException as stop:
            stop.add_note(self._how_far())
            raise

    def _up_to_date(self, recorded: list[Inspection], entries: list[Entry], state: State) -> list[Inspection]:
        """Judge again each unit that was judged on another basis, or that passed and has been stopped since."""
        record, newest = self._project.inspections.record, state.inspection_count
        basis = state.plan.version, state.in_force.version if state.in_force else None
        suffix = f"-by-{basis[0]}-{basis[1] or 0}" + ("-withdrawn" if state.withdrawn else "")
        outdated = [
            i
            for i, each in enumerate(recorded)
            if each.id <= newest
            and ((each.plan_version, each.model_version) != basis or (state.withdrawn and each.verdict is Verdict.OK))
        ]
        for place, anew in zip(
            outdated, record([replace(entries[i], key=entries[i].key + suffix) for i in outdated]), strict=True
        ):
            recorded[place] = anew
        last = entries[-1]
        if last.key == self._keys[-1] and self._is_another_unit(last, recorded[-1]):
            (recorded[-1],) = record([replace(last, key=f"{last.key}-at-{self._written}")])
        passed = [i for i, each in enumerate(recorded) if each.id <= newest and each.verdict is not Verdict.INSPECT]
        with self._project.database.read() as connection:
            held = open_holds(connection, [name_key(recorded[i].serial) for i in passed])
        own_keys = set(self._keys) if held else set()
        for unit in self._project.holds.records(list(held)):
            if unit.held_by and unit.held_by.entry.key in own_keys:  # a later row of this file says so
                del held[name_key(unit.serial)]
        stopped = [i for i in passed if name_key(recorded[i].serial) in held]
        for place, anew in zip(stopped, record([replace(entries[i], key=new_key()) for i in stopped]), strict=True):
            recorded[place] = anew
        return recorded

    def _is_another_unit(self, entry: Entry, recorded: Inspection) -> bool:
        """Without a serial or a time, only the file's own time tells a unit from an earlier one that read the same."""
        is_nameless = entry.measured_at is None and not self._files[-1].facts["serial"][-1]
        return is_nameless and (self._written or 0) > recorded.time.timestamp()

    def _how_far(self) -> str:
        with suppress(StorageError):
            if (done := len(recorded_keys(self._project, self._keys))) == len(self._keys):
                return "All units are recorded."
            if not done:
                return "No unit was recorded."
            return (
                f"{done:,} of {len(self._keys):,} units are recorded. Inspect the file again to record just the rest."
            )
        return "Some units may be recorded. Inspect the file again to record just the rest."


def _likeliest_refused(file: Measurements) -> Entry:
    """Return an entry with the longest serial, the only thing by which one unit can be refused alone."""
    serials = file.judged_serials
    return Entry(serials[serials.str.len_chars().arg_max() or 0], {each.name: "" for each in file.characteristics})
