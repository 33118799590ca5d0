"""Holds, and the dispositions that settle them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, Row, exists, select

from qa_anomaly.core.inspection import Decision, Disposition, Inspection, disposition_text
from qa_anomaly.core.lessons import CLEARING, lesson_of
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Attempt, Status, UnitHistory, UnitRecord, check_evidence, checked_disposition
from qa_anomaly.core.watermark import Watermark
from qa_anomaly.errors import ConflictError, InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.lessons import add_lessons, take_lessons_back
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.rows import append_many, newest_id
from qa_anomaly.project.storage.schema import IS_FLAGGED, dispositions, inspections, interventions
from qa_anomaly.project.storage.set_aside import serials_set_aside
from qa_anomaly.project.storage.unit_histories import append_interventions, read_decisions, read_histories, read_records
from qa_anomaly.stats.arrays import blocks

MOST_AT_ONCE = 20_000  # the write lock is held meanwhile, and stations wait for it


@dataclass(frozen=True)
class Disposed:
    serials: tuple[str, ...]
    still_held: tuple[str, ...]  # by attempts that came after those that were covered
    taught: tuple[str, ...] = ()  # the serials that the model has learnt from


class _Target(NamedTuple):
    serial: str
    history: UnitHistory[Attempt]
    inspection_id: int  # the last attempt that the new disposition covers
    replaces: Disposition | None


class Holds:
    def __init__(self, context: Context, audit: Audit, access: Access, plans: Plans) -> None:
        self._context, self._audit, self._access, self._plans = context, audit, access, plans

    def waiting(self) -> list[UnitRecord]:
        """Return the units on hold, the longest waiting first."""
        settled = exists().where(
            dispositions.c.serial_key == inspections.c.serial_key, dispositions.c.inspection_id >= inspections.c.id
        )
        with self._context.database.read() as connection:
            last = newest_id(connection, inspections)
            by_engineers = connection.scalars(
                select(interventions.c.serial_key).where(interventions.c.action == "hold")
            ).all()
        keys: list[str] = []
        for block in blocks(last, 65_536):  # short transactions, so that no verdict waits
            flagged = select(inspections.c.serial_key).where(inspections.c.id.between(block.start + 1, block.stop))
            with self._context.database.read() as connection:
                keys += connection.scalars(flagged.where(IS_FLAGGED, ~settled).order_by(inspections.c.id))
        held = (
            each
            for each in self.records([*keys, *by_engineers, *serials_set_aside(self._context.database)])
            if each.status is Status.ON_HOLD
        )
        return sorted(held, key=lambda each: each.held_since)

    def records(self, serials: Sequence[str]) -> list[UnitRecord]:
        """Return all that is on record about each of these serials that was ever inspected."""
        keys, records = list(dict.fromkeys(map(name_key, serials))), []
        for block in blocks(len(keys), 512):
            with self._context.database.read() as connection:
                found = read_records(connection, self._plans.lookup(connection), keys[block])
            records += [found[key] for key in keys[block] if key in found]
        return records

    def statuses(self, serials: Iterable[str]) -> dict[str, Status]:
        """Return the status of each of these serials that was ever inspected, by its `name_key`."""
        with self._context.database.read() as connection:
            return {key: each.status for key, each in read_histories(connection, map(name_key, serials)).items()}

    def dispositions(self, serial: str | None = None) -> list[Disposition]:
        """Return the dispositions of one serial or of all, the oldest first, including those that were amended."""
        with self._context.database.read() as connection:
            decided, _ = read_decisions(connection, None if serial is None else [name_key(serial)])
        return sorted(chain(*decided.values()), key=lambda each: each.id)

    def lessons(self, serials: Sequence[str], up_to: int) -> list[Inspection]:
        """Return the attempts that would teach the model if these units were found good and released."""
        return list(filter(None, (lesson_of(each, up_to) for each in self.records(serials) if not each.scrap)))

    def place(self, serials: Sequence[str], reason: str) -> None:
        """Put inspected units on hold, whatever their verdicts. A scrapped unit stays scrapped."""
        if not reason.strip():
            raise InputError("A hold needs a reason. Say why the units must wait.")
        with self._context.database.write() as connection:
            units = self._authorised_histories(connection, serials, "Putting units on hold")
            attempts = [(history.attempts[-1].id, name_key(serial)) for serial, history in units]
            append_interventions(connection, attempts, action="hold", note=reason.strip(), **self._context.stamp())
            take_lessons_back(connection, (key for _, key in attempts), self._context.stamp())
            self._audit.record_many(
                connection, "hold", [(serial, each.status.text, reason.strip()) for serial, each in units]
            )

    def dispose(
        self,
        serials: Sequence[str],
        finding: str,
        decision: str,
        note: str = "",
        up_to: int | None = None,
        amend: bool = False,
        teach: bool = True,
    ) -> Disposed:
        """Record what was found and decided, for all of the serials or none.

        It covers each one's attempts as far as inspection `up_to`, or all so far. Where those have a disposition
        already, only `amend` replaces it. A unit that only the model flagged, and that is found good and released,
        teaches the model unless `teach` is false.
        """
        with self._context.database.write() as connection:
            targets = []
            for serial, history in self._authorised_histories(connection, serials, "Settling a hold"):
                if not (covered := [each.id for each in history.attempts if up_to is None or each.id <= up_to]):
                    raise InputError(
                        f"No unit with the serial '{serial}' was inspected up to number {up_to}. Check the serial."
                    )
                earlier = history.covering(covered[-1])
                if earlier and not amend and not _needs_new_disposition(history):
                    raise ConflictError(f"{_settled_text(earlier)} Nothing was recorded. To replace that, amend it.")
                replaces = earlier if amend else None
                targets.append(_Target(serial, history, replaces.inspection_id if replaces else covered[-1], replaces))
            return self._append(connection, targets, finding, decision, note, teach)

    def dispose_attempts(
        self, inspection_ids: Sequence[int], finding: str, decision: str, note: str, seen: Watermark, teach: bool = True
    ) -> Disposed:
        """Record a disposition for attempts that were picked from a view of the units, loaded at the watermark `seen`.

        An attempt that has a disposition has it amended. Any other is settled with all of its serial that were in view.
        """
        with self._context.database.write() as connection:
            picked: list[Row[int, str]] = []
            for block in blocks(len(inspection_ids)):
                query = select(inspections.c.id, inspections.c.serial).order_by(inspections.c.id)
                picked += connection.execute(query.where(inspections.c.id.in_(inspection_ids[block]))).all()
            if len(picked) < len(set(inspection_ids)) or max(inspection_ids, default=0) > seen.inspection:
                raise InputError("Not all of these are inspections that were in view. Select the units again.")
            units = self._authorised_histories(connection, [row.serial for row in picked], "Settling a hold")
            histories, targets = {name_key(serial): history for serial, history in units}, {}
            for attempt, serial in picked:
                history = histories[name_key(serial)]
                _refuse_unseen(serial, history, seen)
                in_view = max(each.id for each in history.attempts if each.id <= seen.inspection)
                replaces = history.covering(attempt)
                if _needs_new_disposition(history) or (
                    history.scrap and len(picked) > 1
                ):  # one of many never undoes a scrap
                    replaces = None
                last = replaces.inspection_id if replaces else in_view
                targets[last] = _Target(serial, history, last, replaces)
            return self._append(connection, list(targets.values()), finding, decision, note, teach)

    def release_as_good(self, connection: Connection, serials: Sequence[str], note: str) -> None:
        """Release held units within the caller's transaction. The caller chooses which of them teach the model."""
        units = self._authorised_histories(connection, serials, "Settling a hold")
        targets = [_Target(serial, history, history.attempts[-1].id, None) for serial, history in units]
        self._append(connection, targets, *CLEARING, note, teach=False)

    def _authorised_histories(
        self, connection: Connection, serials: Sequence[str], doing: str
    ) -> list[tuple[str, UnitHistory[Attempt]]]:
        """Return each serial once with its history, if the engineer may act on them all."""
        spellings = {name_key(each): each for each in ([serials] if isinstance(serials, str) else serials)}
        if not 0 < len(spellings) <= MOST_AT_ONCE:
            raise InputError(f"{doing} is for 1 to {MOST_AT_ONCE:,} units at a time, not {len(spellings):,}.")
        self._access.require(connection, doing)
        histories = read_histories(connection, spellings)
        if unknown := [serial for key, serial in spellings.items() if key not in histories]:
            raise InputError(f"No unit with the serial '{unknown[0]}' has been inspected. Check the serial.")
        return [(serial, histories[key]) for key, serial in spellings.items()]

    def _append(
        self, connection: Connection, targets: list[_Target], found: str, decided: str, note: str, teach: bool
    ) -> Disposed:
        (finding, decision), note = checked_disposition(found, decided), note.strip()
        for serial, history, _, replaces in targets:
            if (scrap := history.scrap) and not replaces and decision is not Decision.SCRAP:
                raise InputError(
                    f"{serial} is scrapped, so nothing was recorded. {_settled_text(scrap)} Only an amendment of that "
                    f"decision, for inspection {scrap.inspection_id}, undoes it."
                )
        ships = decision in (Decision.RELEASE, Decision.CONCESSION)
        keys = [name_key(each.serial) for each in targets if ships]
        records = read_records(connection, self._plans.lookup(connection), keys)
        covered = [(records[key], each.inspection_id) for key, each in zip(keys, targets, strict=False)]
        for record, last in covered:
            check_evidence([each for each in record.attempts if each.id <= last], finding, decision, note)
        rows = [
            {"inspection_id": last, "serial_key": name_key(serial), "amends": replaces.id if replaces else 0}
            for serial, _, last, replaces in targets
        ]
        shared = {"finding": finding.value, "decision": decision.value, "note": note, **self._context.stamp()}
        append_many(connection, dispositions, rows, after_inspection=newest_id(connection, inspections), **shared)

        cleared = _cleared(covered) if teach and (finding, decision) == CLEARING else []
        overruled = (each for each in targets if each.replaces or (finding, decision) != CLEARING)
        take_lessons_back(connection, (name_key(each.serial) for each in overruled), self._context.stamp())
        add_lessons(connection, cleared, self._context.stamp())

        def before(target: _Target) -> str:
            held = target.history.status is Status.ON_HOLD
            return target.replaces.text if target.replaces else "on hold" if held else "not on hold"

        after = disposition_text(finding, decision, note)
        self._audit.record_many(connection, "disposition", [(each.serial, before(each), after) for each in targets])
        serials = {name_key(each.serial): each.serial for each in targets}
        held = (
            serials[key] for key, each in read_histories(connection, serials).items() if each.status is Status.ON_HOLD
        )
        return Disposed(tuple(serials.values()), tuple(sorted(held)), tuple(each.serial for each in cleared))


def _cleared(covered: Iterable[tuple[UnitRecord, int]]) -> list[Inspection]:
    """Return the attempts that teach the model once these units are released as good up to them, the oldest first."""
    lessons = (lesson_of(record, last) for record, last in covered if not record.scrap)
    return sorted(filter(None, lessons), key=lambda each: each.id)


def _needs_new_disposition(history: UnitHistory[Attempt]) -> bool:
    """Whether an engineer has held or labelled the unit since its dispositions, so that it needs another."""
    return not history.scrap and (history.engineer_hold is not None or history.status is Status.DEFECTIVE)


def _refuse_unseen(serial: str, history: UnitHistory[Attempt], seen: Watermark) -> None:
    if history.dispositions and history.dispositions[-1].id > seen.disposition:
        raise ConflictError(f"Meanwhile, {_settled_text(history.dispositions[-1])} Nothing was recorded. Look again.")
    if history.interventions and (last := history.interventions[-1]).id > seen.intervention:
        raise ConflictError(f"Meanwhile, {last.author} held or labelled {serial}. Nothing was recorded. Look again.")


def _settled_text(disposition: Disposition) -> str:
    when = f"{disposition.time:%Y-%m-%d %H:%M}"
    return f"{disposition.decided_by} settled {disposition.serial} on {when} ({disposition.text})."
