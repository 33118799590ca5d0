"""Open holds, and the dispositions that settle them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from qa_anomaly.core.holds import Seen, UnitRecord, checked, covering, in_force
from qa_anomaly.core.inspection import Decision, Disposition, Finding, disposition_text
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Kind, Reason
from qa_anomaly.errors import ConflictError, InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.storage.database import append_many, newest_id, sound_rows
from qa_anomaly.project.storage.inspection_rows import inspection_of
from qa_anomaly.project.storage.schema import IS_FLAGGED, dispositions, inspections
from qa_anomaly.stats.arrays import blocks

MOST_AT_ONCE = 20_000  # the write lock is held meanwhile, and stations wait for it
_DISPOSITIONS = select(dispositions, inspections.c.serial).join(inspections).order_by(dispositions.c.id)


@dataclass(frozen=True)
class Disposed:
    serials: tuple[str, ...]
    still_held: tuple[str, ...]  # by attempts that came after those that were covered


@dataclass(frozen=True)
class _Target:
    """The last attempt that a new disposition covers."""

    serial: str
    inspection_id: int
    replaces: Disposition | None


class Holds:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access

    def waiting(self) -> list[UnitRecord]:
        """The units on hold, the longest waiting first."""
        settled = exists().where(
            dispositions.c.serial_key == inspections.c.serial_key, dispositions.c.inspection_id >= inspections.c.id
        )
        keys: list[str] = []
        with self._context.database.read() as connection:
            last = newest_id(connection, inspections)
        for block in blocks(last, 65_536):  # short transactions, so that no verdict waits
            held = select(inspections.c.serial_key).where(inspections.c.id.between(block.start + 1, block.stop))
            with self._context.database.read() as connection:
                keys += connection.scalars(held.where(IS_FLAGGED, ~settled).order_by(inspections.c.id))
        return [each for each in self.records(keys) if each.held_by]

    def records(self, serials: Sequence[str]) -> list[UnitRecord]:
        """The attempts and dispositions of each of these serials that was ever inspected."""
        keys, records = list(dict.fromkeys(map(name_key, serials))), []
        for block in blocks(len(keys), 512):
            query = select(inspections).where(inspections.c.serial_key.in_(keys[block])).order_by(inspections.c.id)
            with self._context.database.read() as connection:
                rows, decided = connection.execute(query).all(), _by_serial(connection, keys[block])
            attempts = defaultdict(list)
            for row in rows:
                attempts[row.serial_key].append(inspection_of(row))
            records += [UnitRecord(tuple(attempts[key]), tuple(decided[key])) for key in keys[block] if key in attempts]
        return records

    def dispositions(self, serial: str | None = None) -> list[Disposition]:
        """Of one serial or of all, the oldest first. Those that were mended are among them."""
        chosen = [] if serial is None else [dispositions.c.serial_key == name_key(serial)]
        with self._context.database.read() as connection:
            return _read(connection, *chosen)

    def dispose(
        self,
        serials: Sequence[str],
        finding: str,
        decision: str,
        note: str = "",
        up_to: int | None = None,
        amend: bool = False,
    ) -> Disposed:
        """Records what was found and decided, for all of the serials or none.

        It covers each one's attempts as far as inspection `up_to`, or all so far.
        Where those have a disposition already, only `amend` replaces it.
        """
        spellings = {name_key(each): each for each in ([serials] if isinstance(serials, str) else serials)}
        with self._context.database.write() as connection:
            self._admit(connection, len(spellings))
            latest, decided = _latest(connection, spellings, up_to), _by_serial(connection, spellings)
            targets = []
            for key, serial in spellings.items():
                if key not in latest:
                    when = "has been inspected" if up_to is None else f"was inspected up to number {up_to}"
                    raise InputError(f"No unit with the serial '{serial}' {when}. Check the serial.")
                earlier = covering(decided[key], latest[key])
                if earlier and not amend:
                    raise ConflictError(f"{_told(earlier)} Nothing was recorded. To replace that, amend it.")
                targets.append(_Target(serial, earlier.inspection_id if earlier else latest[key], earlier))
            return self._append(connection, targets, finding, decision, note)

    def dispose_attempts(
        self, inspection_ids: Sequence[int], finding: str, decision: str, note: str, seen: Seen
    ) -> Disposed:
        """The same for attempts picked from a view of the units, with that view's `seen`.

        One that had a disposition has it mended. Any other is settled with its serial's attempts that were in view.
        """
        with self._context.database.write() as connection:
            self._admit(connection, len(inspection_ids))
            picked: list[Row[int, str, str]] = []
            for block in blocks(len(inspection_ids)):
                query = select(*inspections.c["id", "serial", "serial_key"]).order_by(inspections.c.id)
                picked += connection.execute(query.where(inspections.c.id.in_(inspection_ids[block]))).all()
            if len(picked) < len(set(inspection_ids)) or max(inspection_ids) > seen.inspection:
                raise InputError("Not all of these are inspections that were in view. Select the units again.")
            keys = {row.serial_key for row in picked}
            latest, decided = _latest(connection, keys, seen.inspection), _by_serial(connection, keys)
            targets = {}
            for attempt, serial, key in picked:
                if decided[key] and decided[key][-1].id > seen.disposition:
                    raise ConflictError(f"Meanwhile, {_told(decided[key][-1])} Nothing was recorded. Look again.")
                earlier = covering(decided[key], attempt)
                last = earlier.inspection_id if earlier else latest[key]
                targets[last] = _Target(serial, last, earlier)
            return self._append(connection, list(targets.values()), finding, decision, note)

    def _admit(self, connection: Connection, count: int) -> None:
        if not 0 < count <= MOST_AT_ONCE:
            raise InputError(f"A disposition is for 1 to {MOST_AT_ONCE:,} units at a time, not {count:,}.")
        self._access.require(connection, "Settling a hold")

    def _append(self, connection: Connection, targets: list[_Target], found: str, decided: str, note: str) -> Disposed:
        (finding, decision), note = checked(found, decided), note.strip()
        shared: dict[str, object] = {
            "finding": finding.value,
            "decision": decision.value,
            "note": note,
            **self._context.stamp(),
        }
        shared["after_inspection"] = newest_id(connection, inspections)
        rows = [
            {"inspection_id": each.inspection_id, "serial_key": name_key(each.serial), **shared} for each in targets
        ]
        keys = {name_key(each.serial): each.serial for each in targets}
        held_before = _waiting(connection, keys)
        append_many(connection, dispositions, rows)

        def before(target: _Target) -> str:
            held = name_key(target.serial) in held_before
            return target.replaces.text if target.replaces else "on hold" if held else "not on hold"

        after = disposition_text(finding, decision, note)
        self._audit.record_many(connection, "disposition", [(each.serial, before(each), after) for each in targets])
        return Disposed(tuple(keys.values()), tuple(sorted(keys[key] for key in _waiting(connection, keys))))


def open_holds(connection: Connection, serial_keys: Collection[str], before: int | None = None) -> dict[str, Reason]:
    """The `open_hold` reason of each of these serials that has one now, or had when inspection `before` was judged."""
    holds = {}
    decided = _by_serial(connection, serial_keys, *([dispositions.c.after_inspection < before] if before else []))
    flagged = _latest(connection, serial_keys, before - 1 if before else None, IS_FLAGGED)
    for key in {*flagged, *decided}:
        last = in_force(decided[key])
        if last and last.decision is Decision.SCRAP:
            holds[key] = Reason(Kind.OPEN_HOLD, cause="scrapped")
        elif flagged.get(key, 0) > (last.inspection_id if last else 0):
            holds[key] = Reason(Kind.OPEN_HOLD)
    return holds


def _waiting(connection: Connection, keys: Collection[str]) -> set[str]:
    decided = _by_serial(connection, keys)
    return {
        key for key, last in _latest(connection, keys, None, IS_FLAGGED).items() if not covering(decided[key], last)
    }


def _latest(
    connection: Connection, serial_keys: Collection[str], up_to: int | None, *conditions: ColumnElement[bool]
) -> dict[str, int]:
    """The id of each serial's last attempt."""
    query = select(inspections.c.serial_key, func.max(inspections.c.id)).where(*conditions).group_by("serial_key")
    if up_to is not None:
        query = query.where(inspections.c.id <= up_to)
    keys, latest = list(serial_keys), dict[str, int]()
    for block in blocks(len(keys)):
        latest |= dict(connection.execute(query.where(inspections.c.serial_key.in_(keys[block]))).all())
    return latest


def _by_serial(
    connection: Connection, serial_keys: Collection[str], *conditions: ColumnElement[bool]
) -> defaultdict[str, list[Disposition]]:
    keys, found = list(serial_keys), defaultdict(list)
    for block in blocks(len(keys)):
        for each in _read(connection, dispositions.c.serial_key.in_(keys[block]), *conditions):
            found[name_key(each.serial)].append(each)
    return found


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Disposition]:
    return [
        Disposition(
            row.id,
            row.serial,
            row.inspection_id,
            Finding(row.finding),
            Decision(row.decision),
            row.note,
            row.author,
            datetime.fromisoformat(row.time),
        )
        for row in sound_rows(connection, dispositions, _DISPOSITIONS.where(*conditions))
    ]


def _told(disposition: Disposition) -> str:
    when = f"{disposition.time:%Y-%m-%d %H:%M}"
    return f"{disposition.decided_by} settled {disposition.serial} on {when} ({disposition.text})."
