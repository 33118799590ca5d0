"""Judging and recording units, and reading the record back."""

import time
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, Select, bindparam, select

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.judging import accepted, judge, values_of
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import ConflictError, UnconfirmedError, UnreachableError
from qa_anomaly.project.context import Context, now
from qa_anomaly.project.database import insert_rows, newest_id
from qa_anomaly.project.holds import open_holds
from qa_anomaly.project.inspection_rows import inspection_of, row_of
from qa_anomaly.project.models import Models
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.schema import inspections
from qa_anomaly.stats.arrays import blocks

_BY_KEYS = select(inspections).where(inspections.c.key.in_(bindparam("keys", expanding=True)))
_WAIT_FOR_SERVER = 10  # seconds, after a commit that it did not confirm


class Inspections:
    def __init__(self, context: Context, plans: Plans, models: Models) -> None:
        self._context, self._plans, self._models = context, plans, models

    def record(
        self,
        entries: Sequence[Entry],
        progress: Progress = quietly,
        *,
        operator: str | None = None,
        plan_version: int | None = None,
    ) -> list[Inspection]:
        """Judges and appends all of them in one transaction, or none. A key that is on record gives that inspection.

        `plan_version` is that of the form in which they were typed: another plan may give the numbers other meanings.
        """

        def attempt() -> list[Inspection]:
            recorded = []
            with self._context.database.write() as connection:
                self._context.database.count_changes(connection)
                for block in blocks(len(entries)):
                    progress(block.start / len(entries), "Judging the units")
                    recorded += self._record(connection, entries[block], operator, plan_version)
            return recorded

        try:
            return attempt()
        except UnconfirmedError:  # the keys make it safe to ask again
            deadline = time.monotonic() + _WAIT_FOR_SERVER
            while time.monotonic() < deadline:
                try:
                    return attempt()
                except UnreachableError:
                    time.sleep(0.2)
            raise

    def attempts(self, serial: str) -> list[Inspection]:
        """The oldest first."""
        return self._read(select(inspections).where(inspections.c.serial_key == name_key(serial)).order_by("id"))

    def latest(self, count: int) -> list[Inspection]:
        """The newest first."""
        return self._read(select(inspections).order_by(inspections.c.id.desc()).limit(count))

    def by_id(self, ids: Sequence[int]) -> Iterator[Inspection]:
        """Ascending ids come back in order, a short transaction a block."""
        for block in blocks(len(ids)):
            yield from self._read(select(inspections).where(inspections.c.id.in_(ids[block])).order_by("id"))

    def _read(self, query: Select[*tuple[object, ...]]) -> list[Inspection]:
        with self._context.database.read() as connection:
            rows = connection.execute(query).mappings().all()
        return [inspection_of(row) for row in rows]

    def _record(
        self, connection: Connection, entries: Sequence[Entry], operator: str | None, plan_version: int | None
    ) -> list[Inspection]:
        retried = connection.execute(_BY_KEYS, {"keys": [each.key for each in entries]})
        by_key = {row["key"]: inspection_of(row) for row in retried.mappings()}
        plan, in_force = self._plans.read(connection), self._models.read_in_force(connection)
        firsts = {key: each.entry for key, each in by_key.items()}
        for entry in entries:
            first = firsts.setdefault(entry.key, entry)
            if first is not entry and _attempt(plan, first) != _attempt(plan, entry):
                raise ConflictError(f"{first.serial} was recorded under this key with other readings. Enter it anew.")
        if plan_version not in (None, plan.version) and any(each.key not in by_key for each in entries):
            raise ConflictError("The plan has just been changed. Check the readings against it, then enter them again.")
        new = list({each.key: accepted(plan, each) for each in entries if each.key not in by_key}.values())
        if new:
            values = values_of(plan, new)
            holds = open_holds(connection, {name_key(each.serial) for each in new})
            judgements = judge(plan, in_force.model if in_force else None, new, values, holds)
            first_id, moment = newest_id(connection, inspections) + 1, now()
            for place, (entry, judgement) in enumerate(zip(new, judgements, strict=True)):
                by_key[entry.key] = Inspection(
                    first_id + place,
                    entry,
                    judgement.verdict,
                    judgement.reasons,
                    judgement.log_density,
                    plan.version,
                    in_force.version if in_force else None,
                    operator or self._context.operator,
                    self._context.station,
                    moment,
                )
            rows = [row_of(by_key[entry.key], numbers) for entry, numbers in zip(new, values, strict=True)]
            insert_rows(connection, inspections, rows)
        return [by_key[each.key] for each in entries]


def _attempt(plan: Plan, entry: Entry) -> object:
    """What a retry must repeat: a reused key must never lend one unit's verdict to other readings."""
    columns = {name: plan.find(name) for name in entry.readings}  # the same under a former name
    readings = {name_key(name) if at is None else at: entry.readings[name] for name, at in columns.items()}
    return entry.serial.strip(), readings, entry.failed_at_source
