"""The process changes of a project, and the engineer's decisions on them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.groups import GroupLabels, group_of
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.lessons import flagged_by_model_alone
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Status, UnitRecord
from qa_anomaly.core.trends.change_detection import UnitSeries, blamed_readings, find_changes, in_groups, rows_in
from qa_anomaly.core.trends.change_wording import change_text
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.errors import ConflictError, InputError
from qa_anomaly.project.context import now
from qa_anomaly.project.lessons import add_lessons
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import append, newest_id
from qa_anomaly.project.storage.schema import inspections, process_changes
from qa_anomaly.project.storage.unit_histories import read_records
from qa_anomaly.project.trends import Trends
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.cleared_units import MOST_CLEARED

_MOST_UNITS, _MOST_READINGS, _FEWEST_UNITS = 10_000, 500_000, 1000  # the latest, among which changes are looked for
_STEP = 500  # inspections by which that span moves on, so that a change at its start keeps its number for a while
_MOST_LESSONS, _FEWEST_LESSONS = 50, 10  # from each group of an accepted change


@dataclass(frozen=True)
class Accepted:
    released: tuple[str, ...]
    still_held: tuple[str, ...]  # out of tolerance, or odd in another way too
    taught: int  # units that the model has learnt from

    @property
    def text(self) -> str:
        done = (
            f"Released {counted(len(self.released), 'unit')}. The model has learnt from {counted(self.taught, 'unit')}."
        )
        rest = f" Still on hold, for more than this change: {listed(self.still_held, 5)}." if self.still_held else ""
        return done + rest


class _Recent(NamedTuple):
    """The latest inspections, with their (n, d) readings in the plan's order and the readings that held them."""

    plan: Plan
    process: ProcessLimits
    inspected: list[Inspection]
    groups: list[str]
    values: Floats
    blamed: Bools


class Changes:
    def __init__(self, project: ProjectRecords, trends: Trends) -> None:
        self._project, self._trends = project, trends
        self._recent: _Recent | None = None

    def all(self) -> list[ProcessChange]:
        """Return the changes that are open, decided or noted, the latest first."""
        decided = self._trends.decided_changes()
        found = self._found(decided)[0]
        latest = {each.id or -place: each for place, each in enumerate([*decided, *found])}
        return sorted(latest.values(), key=lambda each: -each.first_id)

    def carried_over(self, process: ProcessLimits) -> ProcessLimits:
        """Return new limits that reach back to the changes that still wait or last, so that an approval ends none."""
        unsettled = (
            x for x in self.all() if (x.state == "open" and x.held) or (x.state == "rejected" and x.is_lasting)
        )
        return replace(process, last_inspection=min([process.last_inspection, *(x.first_id - 1 for x in unsettled)]))

    def units_of(self, change: ProcessChange) -> list[Inspection]:
        """Return a change's inspections, the oldest first."""
        tags = process.grouping_tags if (process := self._trends.frozen_process()) else ()
        inspected = list(self._project.inspections.by_id(range(change.first_id, change.last_id + 1)))
        labels = GroupLabels.of([group_of(tags, each.entry.tags) for each in inspected], len(inspected))
        return [inspected[row] for row in np.flatnonzero(in_groups(labels, change.groups))]

    def note(self, text: str) -> None:
        """Note a change that is about to happen, such as a new tool. It marks the charts, and accepts nothing."""
        if not text.strip():
            raise InputError("Say what is going to change, such as a new tool or a new material lot.")
        with self._project.database.write() as connection:
            self._project.access.require(connection, "Noting a process change")
            following = newest_id(connection, inspections) + 1
            since = now().replace(tzinfo=None)
            self._store(
                connection, ProcessChange(None, "noted", (), (), following, following, since=since, note=text.strip())
            )

    def reject(self, change_id: int, note: str = "") -> None:
        """Record that a change is not wanted. Its units stay on hold, and the model learns nothing."""
        decided = self._trends.decided_changes()
        change = _chosen(change_id, self._found(decided)[0], decided)
        with self._project.database.write() as connection:
            self._check(connection, decided)
            self._store(connection, replace(change, state="rejected", note=note.strip() or change.note))

    def accept(self, change_id: int, note: str = "", up_to: int | None = None) -> Accepted:
        """Take a change as the process's new level, as far as inspection `up_to` or else as far as it has come.

        This releases the units that were held for the change alone, and teaches the model.
        """
        from qa_anomaly.core.trends.acceptance import explained_by

        decided, state = self._trends.decided_changes(), self._project.state()
        found, series, inspected = self._found(decided, up_to)
        change = replace(
            chosen := _chosen(change_id, found, decided), state="accepted", note=note.strip() or chosen.note
        )
        if not (series and state.model) or state.suspended_by:
            raise InputError("The model is suspended, so it cannot learn this change. Fit and approve a new model.")
        rows = rows_in(change, series)
        units = [inspected[row] for row in rows]
        explained = {inspected[row].id for row in rows[explained_by(change, state.model, series, rows)]}
        with self._project.database.write() as connection:
            self._check(connection, decided)
            accepted = self._release(connection, change, state.model, units, explained)
            self._store(connection, change)
        return accepted

    def _release(
        self, connection: Connection, change: ProcessChange, model: Model, units: list[Inspection], explained: set[int]
    ) -> Accepted:
        project, keys = self._project, list(dict.fromkeys(name_key(each.serial) for each in units))
        records = read_records(connection, project.plans.lookup(connection), keys).values()
        held = [each for each in records if each.status is Status.ON_HOLD]
        released = {each.attempts[-1].id: each for each in held if _is_held_only_for(each, explained)}
        passed = [
            each.attempts[-1] for each in records if each.status is Status.OK and each.attempts[-1].id in explained
        ]
        lessons = _lessons(model, [each.attempts[-1] for each in released.values()], passed)
        if released:
            reason = f"Process change {change.id} accepted" + (f": {change.note}" if change.note else "")
            project.holds.release_as_good(connection, [each.serial for each in released.values()], reason)
        add_lessons(connection, lessons, project.context.stamp())
        still_held = tuple(each.serial for each in held if each.attempts[-1].id not in released)
        return Accepted(tuple(each.serial for each in released.values()), still_held, len(lessons))

    def _check(self, connection: Connection, decided: Sequence[ProcessChange]) -> None:
        self._project.access.require(connection, "Deciding on a process change")
        if newest_id(connection, process_changes) != len(decided):
            raise ConflictError(
                "Meanwhile, someone else has decided on a process change. Nothing was recorded. Look again."
            )

    def _store(self, connection: Connection, change: ProcessChange) -> None:
        append(connection, process_changes, change=documents.dump(change), **self._project.context.stamp())
        subject = f"Process change {change.id or ''}".rstrip()
        self._project.audit.record(
            connection, "process change", subject, after=f"{change.state}: {change_text(change)}"
        )

    def _found(
        self, decided: Sequence[ProcessChange], up_to: int | None = None
    ) -> tuple[list[ProcessChange], UnitSeries | None, list[Inspection]]:
        if not (process := self._trends.frozen_process()):
            return [], None, []
        recent = self._read_recent(process)
        inspected = [each for each in recent.inspected if up_to is None or each.id <= up_to]

        def serial_and_time(row: int) -> tuple[str, datetime]:
            return inspected[row].serial, (inspected[row].entry.measured_at or inspected[row].time).replace(tzinfo=None)

        ids, count = np.array([each.id for each in inspected], np.int64), len(inspected)
        groups = GroupLabels.of(recent.groups[:count], count)
        series = UnitSeries(recent.plan, ids, serial_and_time, recent.values[:count], recent.blamed[:count], groups)
        return find_changes(series, process, decided), series, inspected

    def _read_recent(self, process: ProcessLimits) -> _Recent:
        """Return the latest inspections since the limits were set, reading only those that the last call did not."""
        plan = self._project.plans.current()
        with self._project.database.read() as connection:
            newest = newest_id(connection, inspections)
        span = min(max(_MOST_READINGS // max(len(plan.names), 1), _FEWEST_UNITS), _MOST_UNITS)
        after = max(process.last_inspection, (newest - span) // _STEP * _STEP)
        known = self._recent
        if not known or known.plan != plan or known.process is not process:
            known = self._in_columns(plan, process, [])
        start = sum(each.id <= after for each in known.inspected)
        last = max(known.inspected[-1].id if known.inspected else 0, after)
        new = self._in_columns(plan, process, list(self._project.inspections.by_id(range(last + 1, newest + 1))))
        recent = self._recent = _Recent(
            plan,
            process,
            known.inspected[start:] + new.inspected,
            known.groups[start:] + new.groups,
            np.vstack([known.values[start:], new.values]),
            np.vstack([known.blamed[start:], new.blamed]),
        )
        return recent

    def _in_columns(self, plan: Plan, process: ProcessLimits, inspected: list[Inspection]) -> _Recent:
        values, start = np.full((len(inspected), len(plan.names)), np.nan), 0
        for version, run in groupby(inspected, lambda each: each.plan_version):
            earlier = self._project.plans.version(version)
            stored = values_of(earlier, [each.entry for each in run])
            for column, meaning in enumerate(plan.meanings):
                if meaning in earlier.meanings:
                    values[start : start + len(stored), column] = stored[:, earlier.meanings.index(meaning)]
            start += len(stored)
        groups = [group_of(process.grouping_tags, each.entry.tags) for each in inspected]
        return _Recent(
            plan, process, inspected, groups, values, blamed_readings(plan, [each.reasons for each in inspected])
        )


def _chosen(change_id: int, found: Sequence[ProcessChange], decided: Sequence[ProcessChange]) -> ProcessChange:
    if any(each.id == change_id and each.state == "accepted" for each in decided):
        raise InputError(f"Process change {change_id} has been accepted. To undo a release, amend its disposition.")
    if change := next((each for each in found if each.id == change_id), None):
        return change
    raise InputError(f"There is no open process change {change_id}. List the changes again.")


def _is_held_only_for(record: UnitRecord, explained: set[int]) -> bool:
    """Whether only the model holds a unit, for readings that the change explains, and nobody has doubted it."""
    is_doubted = record.engineer_hold or any(each.action == "defective" for each in record.interventions)
    all_explained = all(each.id in explained for each in record.unsettled)
    return all_explained and not is_doubted and flagged_by_model_alone(record.unsettled) is not None


def _lessons(model: Model, released: list[Inspection], passed: list[Inspection]) -> list[Inspection]:
    """Return the latest released units of each group. Where those are few, as in a drift, passing ones make up."""
    by_group = defaultdict[str, list[Inspection]](list)
    groups = len({name_key(model.label_of(each.entry.tags)) for each in released + passed})
    share = max(MOST_CLEARED // 2 // max(groups, 1), 1)  # which leaves room for earlier lessons
    for units, most in ((released, min(_MOST_LESSONS, share)), (passed, min(_FEWEST_LESSONS, share))):
        for each in sorted(units, key=lambda each: -each.id):
            if len(chosen := by_group[name_key(model.label_of(each.entry.tags))]) < most:
                chosen.append(each)
    return sorted((each for chosen in by_group.values() for each in chosen), key=lambda each: each.id)
