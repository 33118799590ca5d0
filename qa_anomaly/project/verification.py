"""Checks all that is stored, and judges every inspection again, in short transactions so that no verdict waits."""

import math
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby, starmap, zip_longest
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import Row, Table

from qa_anomaly.core.inspection import Decision, Inspection
from qa_anomaly.core.judging import judge, values_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.status import Attempt, UnitHistory
from qa_anomaly.core.verdict import Judgement, Kind, Reason, Verdict
from qa_anomaly.errors import DamagedError, InputError
from qa_anomaly.project.in_force import InForce
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents, schema
from qa_anomaly.project.storage.chunks import decode_chunk
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.file_copies import KeptChanging
from qa_anomaly.project.storage.guards import guard_problems
from qa_anomaly.project.storage.inspection_blocks import InspectionColumns, columns_in, columns_of, read_block
from qa_anomaly.project.storage.inspection_rows import inspection_of
from qa_anomaly.project.storage.integrity import passes_checksum, tally_problems
from qa_anomaly.project.storage.schema import BLOCK
from qa_anomaly.project.storage.snapshot import Snapshot
from qa_anomaly.project.storage.unit_histories import read_histories
from qa_anomaly.project.suspension import Suspension, suspension_of
from qa_anomaly.stats.arrays import Floats

MOST_PROBLEMS = 100
_ROUNDING = 1e-6  # a unit scored alone, in a batch or on another processor differs in the last bits


@dataclass(frozen=True)
class Verification:
    inspections: int  # judged again
    imported_units: int
    problems: tuple[str, ...]  # the first MOST_PROBLEMS
    problem_count: int
    structure_checked: bool  # of the file, below its rows
    gone_back: bool = False  # this computer has seen records that it no longer has

    @property
    def ok(self) -> bool:
        return not self.problem_count

    @property
    def summary(self) -> str:
        if self.ok:
            counts = (
                f"Imported units checked: {self.imported_units:,}. "
                f"Inspections judged again, with the same verdicts: {self.inspections:,}."
            )
            if self.structure_checked:
                return f"The project is intact. {counts}"
            return (
                f"The records are intact. {counts} The structure of the file was not checked, because another program "
                "kept writing to it. To check that too, verify in that program's window, or when it rests."
            )
        if self.gone_back and self.problem_count == 1:
            return "The records are intact, but later ones are lost. Restore those, or accept the records as they are."
        found = "1 problem was" if self.problem_count == 1 else f"{self.problem_count:,} problems were"
        return f"The project is damaged or has been edited: {found} found. Keep it as it is, and restore a backup."


def verify(database: Database, progress: Progress, against_seen: bool = True) -> Verification:
    """Verify a project. A new copy is not held `against_seen`, which is what this computer saw in its place before."""
    return _Verifier(database).run(progress, against_seen)


class _Verifier:
    def __init__(self, database: Database) -> None:
        # Its own readers, because the project's have cached what they read before any damage.
        self._database, self._fresh = database, ProjectRecords(database)
        self._problems: list[str] = []
        self._problem_count = self._judged = self._units = self._last_unit = 0
        self._structure_checked = False
        self._possibly_held: set[str] = set()  # the serials that may have a hold: those flagged so far, or ever settled
        self._unfinished: set[int] = set()  # imports, which need not be whole
        self._widths: dict[int, int] = {}  # by import
        self._units_missing: dict[int, int] = {}  # by import
        self._decided_after: list[int] = []  # the inspections after which the open holds changed
        self._in_force = InForce()
        self._suspensions: dict[int | None, Suspension | None] = {}  # by model
        self._set_aside: set[str] = set()  # serials with a damaged row, which did not yet hold their later attempts
        self._block: list[Inspection] = []  # the sound inspections since the end of the last chunk

    def run(self, progress: Progress, against_seen: bool) -> Verification:
        gone_back = ""
        with self._noting("The project cannot be read to its end. "):
            self._check_structure(part_of(progress, 0, 0.3))
            if against_seen and (gone_back := self._fresh.continuity.gone_back()):
                self._note(gone_back)
            snapshot = Snapshot(self._database)
            self._unfinished = snapshot.unfinished_imports
            # Inspections come last, as judging them again needs the dispositions.
            tables = sorted(snapshot.tables, key=lambda table: table is schema.inspections)
            for table, rows in snapshot.rows(tables, part_of(progress, 0.3, 1), "Checking the records"):
                self._check(table, rows)
            for problem in tally_problems(snapshot):
                self._note(problem)
            for import_id, missing in self._units_missing.items():
                if missing and import_id not in self._unfinished:
                    self._note(f"Import {import_id} lacks {missing:,} of its units.")
        return Verification(
            self._judged,
            self._units,
            tuple(self._problems),
            self._problem_count,
            self._structure_checked,
            bool(gone_back),
        )

    def _check_structure(self, progress: Progress) -> None:
        with suppress(KeptChanging):
            for problem in self._database.structure_problems(progress):
                self._note(problem)
            self._structure_checked = True
        with self._database.read() as connection:
            for problem in guard_problems(connection):
                self._note(problem)

    def _check(self, table: Table, rows: Sequence[Any]) -> None:
        if table is schema.inspections:
            self._check_inspections(rows)
            return
        (key,) = table.primary_key
        for row in rows:
            with self._noting():
                if table is schema.chunks:
                    self._check_chunk(row)
                elif table is schema.inspection_blocks:
                    columns_in(row, self._fresh.plans.version)
                elif passes_checksum(table, row):
                    self._in_force.add(table, row)
                    self._check_content(table, row)
                else:
                    self._set_aside.add(row._mapping.get("serial_key", ""))
                    self._note(f"Row {row._mapping[key]} of {table.name} fails its checksum.")

    def _check_inspections(self, rows: Sequence[Row[Any]]) -> None:
        sound = []
        for row in rows:
            try:
                sound.append((inspection_of(row, self._fresh.plans.version), row))
            except (DamagedError, InputError) as error:
                self._note(_cause(error))
                self._set_aside.add(row.serial_key)
            if row.verdict == Verdict.INSPECT:
                self._possibly_held.add(row.serial_key)
        for (plan_version, model_version, *_), run in groupby(sound, lambda each: self._circumstances(each[1])):
            with self._noting(f"Inspections of plan {plan_version} cannot be judged again. "):
                self._judge_again(plan_version, model_version, list(run))
        for inspection, _ in sound:
            self._block.append(inspection)
            if inspection.id % BLOCK == 0:
                self._compare_block(inspection.id)

    def _compare_block(self, last: int) -> None:
        rows, self._block = self._block, []
        with suppress(DamagedError, InputError), self._database.read() as connection:  # these were noted already
            plan_of = self._fresh.plans.lookup(connection)
            stored = read_block(connection, plan_of, last) if len(rows) == BLOCK else []
            if stored and not all(starmap(_same_columns, zip_longest(stored, columns_of(rows, plan_of)))):
                self._note(f"The columns of inspections {rows[0].id:,} to {last:,} differ from their rows.")

    def _check_content(self, table: Table, row: Any) -> None:
        if table is schema.plans:
            with self._database.read() as connection:
                self._fresh.plans.read(connection, row.version)
        elif table is schema.models:
            self._fresh.models.draft(row.version)
        elif table is schema.imports:
            self._widths[row.id] = len(documents.load(list[str], row.characteristics))
            self._units_missing[row.id] = row.unit_count
        elif table in (schema.dispositions, schema.interventions):
            insort(self._decided_after, row.after_inspection)
            self._possibly_held.add(row.serial_key)

    def _check_chunk(self, row: Any) -> None:
        if any(type(value) is not column.type.python_type for value, column in zip(row, schema.chunks.c, strict=True)):
            raise DamagedError(f"the imported units from {row.first_unit} on cannot be read")
        if row.import_id not in self._widths or row.first_unit != self._last_unit + 1:
            self._note(f"The imported units from {row.first_unit} on are out of place.")
        self._last_unit += row.unit_count
        if row.import_id not in self._unfinished:
            self._units += row.unit_count
        if row.import_id in self._widths:
            self._units_missing[row.import_id] -= row.unit_count
            decode_chunk(row, self._widths[row.import_id])

    def _circumstances(self, row: Row[Any]) -> tuple[Any, ...]:
        """Return what inspections must share to be judged again as one batch."""
        return (
            row.plan_version,
            row.model_version,
            row.last_lesson,
            row.rule,
            bisect_left(self._decided_after, row.id),
            self._is_withdrawn(row),
        )

    def _is_withdrawn(self, row: Row[Any]) -> bool:
        if row.model_version not in self._suspensions:
            self._suspensions[row.model_version] = None  # a damaged one has been noted with the settings
            with suppress(DamagedError), self._database.read() as connection:
                self._suspensions[row.model_version] = suspension_of(connection, row.model_version)
        suspension = self._suspensions[row.model_version]
        return suspension is not None and row.id > suspension.after_inspection

    def _judge_again(self, plan_version: int, model_version: int | None, run: list[tuple[Inspection, Any]]) -> None:
        entries = [each.entry for each, _ in run]
        with self._database.read() as connection:
            plan = self._fresh.plans.read(connection, plan_version)
            first, lessons = run[0][1], self._fresh.lessons
            model = lessons.model(connection, model_version, first.last_lesson or 0).model if model_version else None
            histories = read_histories(connection, self._possibly_held & {row.serial_key for _, row in run}, first.id)
        hold_of = _rule_1_hold if first.rule is None else attrgetter("open_hold")
        holds = {key: reason for key, each in histories.items() if (reason := hold_of(each))}
        values = values_of(plan, entries)
        for (each, row), again, numbers in zip(
            run, judge(plan, model, entries, values, holds, self._is_withdrawn(first)), values, strict=True
        ):
            problem = self._in_force.problem_of(row)
            if row.serial_key not in self._set_aside:
                problem = problem or _difference(each, again, model)
            if row.numbers and not problem and not _same_bytes(row.numbers, numbers):
                problem = "has numbers other than its readings"
            elif row.rule is not None and not problem and each.is_complete != again.is_complete:
                problem = "is stored with a wrong account of what was checked"
            if problem:
                self._note(f"Inspection {each.id} (serial {each.serial}) {problem}.")
        self._judged += len(run)

    def _note(self, problem: str) -> None:
        self._problem_count += 1
        if len(self._problems) < MOST_PROBLEMS:
            self._problems.append(problem)

    @contextmanager
    def _noting(self, lead: str = "") -> Iterator[None]:
        try:
            yield
        except (DamagedError, InputError) as error:
            self._note(lead + _cause(error))


def _rule_1_hold(history: UnitHistory[Attempt]) -> Reason | None:
    """Return the open hold by the rule of release 0.1.0, which heeded only the disposition of the latest attempt."""
    if (latest := history.covering(history.settled_up_to)) and latest.decision is Decision.SCRAP:
        return Reason(Kind.OPEN_HOLD, cause="scrapped")
    return Reason(Kind.OPEN_HOLD) if any(each.verdict == Verdict.INSPECT for each in history.unsettled) else None


def _same_columns(stored: InspectionColumns | None, again: InspectionColumns | None) -> bool:
    if stored is None or again is None:
        return False
    return stored.plan == again.plan and stored.facts.equals(again.facts) and _same_numbers(stored.values, again.values)


def _same_bytes(stored: bytes, again: Floats) -> bool:
    return len(stored) == again.nbytes and _same_numbers(np.frombuffer(stored, "<f8"), again)


def _same_numbers(stored: Floats, again: Floats) -> bool:
    return stored.shape == again.shape and np.allclose(stored, again, rtol=1e-9, atol=0, equal_nan=True)


def _difference(stored: Inspection, again: Judgement, model: Model | None) -> str:
    if not _alike(stored.log_density, again.log_density):
        return f"has the log density {stored.log_density}, but its readings give {again.log_density}"
    if stored.verdict is again.verdict:
        return ""
    kinds = {reason.kind for reason in stored.reasons} ^ {reason.kind for reason in again.reasons}
    on_the_line = model and kinds == {Kind.UNUSUAL_PATTERN} and _alike(stored.log_density, model.log_epsilon)
    return "" if on_the_line else f"is stored as {stored.verdict}, but its own plan and model judge it {again.verdict}"


def _alike(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


def _cause(error: Exception) -> str:
    cause = error.what if isinstance(error, DamagedError) else str(error).rstrip(".")
    return f"{cause[:1].upper()}{cause[1:]}."
