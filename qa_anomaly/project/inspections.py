"""Judging and recording units, and reading the record back."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.judging import accepted, judge, values_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Judgement, Reason
from qa_anomaly.errors import ConflictError, LostRecordsError, UnconfirmedError, UnreachableError
from qa_anomaly.project.context import Context, now
from qa_anomaly.project.continuity import Continuity
from qa_anomaly.project.lessons import Lessons
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.database import LatestIds
from qa_anomaly.project.storage.inspection_rows import append_inspections, id_among, read_inspections
from qa_anomaly.project.storage.integrity import read_checkpoint
from qa_anomaly.project.storage.schema import BLOCK, inspections
from qa_anomaly.project.storage.unit_histories import open_holds
from qa_anomaly.project.suspension import suspension_of
from qa_anomaly.stats.arrays import blocks

_Judged = list[tuple[Entry, Judgement]]
_HAS_KEY = inspections.c.key.in_(bindparam("keys", expanding=True))
# A count, as for EXISTS PostgreSQL would hope for an early match and read the whole table.
_KNOWN = select(func.count()).where(_HAS_KEY | inspections.c.serial_key.in_(bindparam("serials", expanding=True)))
_MOST_JUDGED_UNDER_LOCK = 100  # units; more are judged before the write lock is taken
_WAIT_FOR_SERVER = 10  # seconds, after a commit that it did not confirm


def batch_size(readings_each: int) -> int:
    """Return how many units go into one transaction, so that other stations wait a few tenths of a second at most."""
    return min(max(160_000 // max(readings_each, 1), 128), 8192)


@dataclass(frozen=True)
class _VerdictInputs:
    """Everything stored that the verdicts on some entries depend on."""

    plan: Plan
    model_version: int | None
    last_lesson: int
    model: Model | None = field(compare=False)
    recorded: dict[str, Inspection] = field(default_factory=dict)  # under the same keys
    holds: dict[str, Reason] = field(default_factory=dict)
    is_withdrawn: bool = False  # something that the model was fitted on


class Inspections:
    def __init__(self, context: Context, plans: Plans, lessons: Lessons, continuity: Continuity) -> None:
        self._context, self._plans, self._lessons = context, plans, lessons
        self._continuity = continuity

    def record(
        self,
        entries: Sequence[Entry],
        progress: Progress = quietly,
        *,
        operator: str | None = None,
        plan_version: int | None = None,
    ) -> list[Inspection]:
        """Judge and store entries in order, in batches. An entry whose key is on record returns that inspection.

        So after an error or a cancel, the same call records just the rest.
        `plan_version` is that of the form in which they were typed: another plan may give the numbers other meanings.
        """
        recorded: list[Inspection] = []
        for block in blocks(len(entries), batch_size(len(entries[0].readings) if entries else 0)):
            share = part_of(progress, block.start / len(entries), block.stop / len(entries))
            recorded += _with_retry(partial(self._record, entries[block], share, operator, plan_version))
        return recorded

    def attempts(self, serial: str) -> list[Inspection]:
        """Return every inspection of a serial, the oldest first."""
        return self._read(inspections.c.serial_key == name_key(serial))

    def latest(self, count: int) -> list[Inspection]:
        """Return the latest inspections, the newest first."""
        return self._read(inspections.c.id > select(func.max(inspections.c.id) - count).scalar_subquery())[::-1]

    def by_id(self, ids: Sequence[int]) -> Iterator[Inspection]:
        """Yield the inspections with these ascending ids, reading each block in a short transaction."""
        for block in blocks(len(ids)):
            yield from self._read(id_among(ids[block]))

    def _read(self, condition: ColumnElement[bool]) -> list[Inspection]:
        with self._context.database.read() as connection:
            return read_inspections(connection, self._plans.lookup(connection), condition)

    def _record(
        self, entries: Sequence[Entry], progress: Progress, operator: str | None, form_version: int | None
    ) -> list[Inspection]:
        """Record one batch. A large one is judged before the write lock, and again only if its inputs changed."""
        database, earlier, inputs, judged = self._context.database, None, None, None
        if len(entries) > _MOST_JUDGED_UNDER_LOCK:
            with database.read() as connection:
                earlier = database.latest_ids(connection)
                inputs = self._verdict_inputs(connection, earlier, entries)
            judged = _judge(inputs, entries, form_version)
        progress(0.5, "Judging and recording the units")
        with database.write() as connection:
            lost, latest = self._continuity.check(connection), database.latest_ids(connection)
            if lost:
                raise LostRecordsError(lost)
            current = inputs if inputs and latest == earlier else self._verdict_inputs(connection, latest, entries)
            if current != inputs:
                judged = _judge(current, entries, form_version)
            appended = (
                self._append(connection, latest, current.plan, judged, operator or self._context.operator)
                if judged
                else []
            )
            checkpoint = read_checkpoint(connection)
        self._continuity.remember(checkpoint)
        by_key = current.recorded | {each.entry.key: each for each in appended}
        return [by_key[each.key] for each in entries]

    def _verdict_inputs(self, connection: Connection, latest: LatestIds, entries: Sequence[Entry]) -> _VerdictInputs:
        version, lesson = latest.model_version, latest.last_lesson
        model = self._lessons.model(connection, version, lesson).model if version else None
        inputs = _VerdictInputs(self._plans.read(connection, latest.plan_version), version, lesson, model)
        inputs = replace(inputs, is_withdrawn=suspension_of(connection, latest.model_version) is not None)
        for block in blocks(len(entries)):
            keys, serials = [each.key for each in entries[block]], [name_key(each.serial) for each in entries[block]]
            if connection.scalar(_KNOWN, {"keys": keys, "serials": serials}):
                retried = read_inspections(connection, self._plans.lookup(connection), inspections.c.key.in_(keys))
                inputs.recorded.update({each.entry.key: each for each in retried})
                inputs.holds.update(open_holds(connection, serials))
        return inputs

    def _append(
        self, connection: Connection, latest: LatestIds, plan: Plan, judged: _Judged, operator: str
    ) -> list[Inspection]:
        shared = (latest.plan_version, latest.model_version, operator, self._context.station, now())
        first = max(latest.inspections, latest.inspections_added or 0) + 1  # a deleted row's number is not used again
        batch = [
            Inspection(
                row_id,
                entry,
                each.verdict,
                each.reasons,
                each.log_density,
                *shared,
                each.is_complete,
                each.notes,
                latest.last_lesson,
            )
            for row_id, (entry, each) in enumerate(judged, first)
        ]
        append_inspections(connection, plan, batch)
        for last in range(((first - 1) // BLOCK + 1) * BLOCK, batch[-1].id + 1, BLOCK):
            from qa_anomaly.project.storage.inspection_blocks import store_block

            store_block(connection, self._plans.lookup(connection), last, batch[: last - first + 1][-BLOCK:])
        return batch


def _with_retry(record: Callable[[], list[Inspection]]) -> list[Inspection]:
    """Retry if the server was lost during the commit. The entries' keys prevent a double record."""
    try:
        return record()
    except UnconfirmedError:
        deadline = time.monotonic() + _WAIT_FOR_SERVER
        while time.monotonic() < deadline:
            try:
                return record()
            except UnreachableError:
                time.sleep(0.2)
        raise


def _judge(inputs: _VerdictInputs, entries: Sequence[Entry], form_version: int | None) -> _Judged | None:
    """Judge the entries that are not on record yet, or return None if there are none."""
    plan = inputs.plan
    if not (new := _unrecorded(plan, entries, inputs.recorded)):
        return None
    if form_version not in (None, plan.version):
        raise ConflictError("The plan has just been changed. Check the readings against it, then enter them again.")
    new = [accepted(plan, each) for each in new]
    return list(
        zip(new, judge(plan, inputs.model, new, values_of(plan, new), inputs.holds, inputs.is_withdrawn), strict=True)
    )


def _unrecorded(plan: Plan, entries: Sequence[Entry], recorded: dict[str, Inspection]) -> list[Entry]:
    """Return the entries that are not on record yet, each key once."""
    firsts = {key: each.entry for key, each in recorded.items()}
    for entry in entries:
        first = firsts.setdefault(entry.key, entry)
        if first is not entry and _retry_signature(plan, first) != _retry_signature(plan, entry):
            raise ConflictError(f"{first.serial} was recorded under this key with other readings. Enter it anew.")
    return [entry for key, entry in firsts.items() if key not in recorded]


def _retry_signature(plan: Plan, entry: Entry) -> object:
    """Return what a retry must repeat, so that a reused key never gives one unit's verdict to other readings."""
    columns = {name: plan.find(name) for name in entry.readings}  # the same under a former name
    readings = {name_key(name) if at is None else at: entry.readings[name] for name, at in columns.items()}
    return entry.serial.strip(), readings, entry.failed_at_source
