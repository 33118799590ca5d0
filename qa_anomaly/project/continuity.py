"""Notices that a project has lost records. Any of them may have been a hold, so it then gives no verdict.

Deleted rows show against the tallies. An older copy in the project's place is consistent in itself, so each computer
remembers how far it has seen the project come.
"""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from sqlalchemy import Connection, func, select

from qa_anomaly.core.language import counted, listed
from qa_anomaly.errors import DamagedError, InputError
from qa_anomaly.project import backups
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context, now
from qa_anomaly.project.home import data_folder
from qa_anomaly.project.storage import documents, schema
from qa_anomaly.project.storage.guards import guard_version
from qa_anomaly.project.storage.integrity import Checkpoint, continues, deleted_rows, read_checkpoint
from qa_anomaly.project.storage.rows import added_query, newest_id_query
from qa_anomaly.project.storage.settings import read_setting, write_setting

T = TypeVar("T")
_SETTING = "accepted records"
_REMEDY = "No unit is judged until an engineer restores the records, or accepts them as they are."


@dataclass(frozen=True)
class _Accepted:
    """What engineers have accepted so far."""

    tokens: tuple[str, ...] = ()  # a random one for each time, by which other computers notice it
    deleted: dict[str, int] = field(default_factory=dict)  # rows, by table
    damage: int = 0  # as a backup counts it


@dataclass(frozen=True)
class _Seen:
    project: str | None  # the checksum of its first change, which tells it from another project in its place
    checkpoint: Checkpoint
    tokens: tuple[str, ...]
    time: datetime = field(compare=False)


@dataclass(frozen=True)
class _Counted:
    """The deleted rows of each table, with the signs that would have changed if more had been deleted since."""

    signs: tuple[str | int | None, ...]
    deleted: dict[str, int]


class _Memory(Generic[T]):
    """A value that all programs on this computer share through a file. This one keeps it even if that fails."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._path, self._kind = data_folder() / "seen" / name, kind
        self.own: T | None = None

    def shared(self) -> T | None:
        try:
            return documents.load(self._kind, self._path.read_text("ascii"))
        except (OSError, UnicodeError, DamagedError):
            return None

    def save(self, value: T) -> None:
        """Overwrite the file in place, because replacing or emptying it makes some file systems wait for the disk."""
        self.own = value
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="ascii") as file:
                file.write(documents.dump(value))
                file.truncate()


class Continuity:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._database, self._audit, self._access = context.database, audit, access
        name = documents.checksum(context.database.address)
        self._seen, self._counted = _Memory(f"{name}.seen", _Seen), _Memory(f"{name}.counted", _Counted)
        self._accepted: tuple[int | None, _Accepted] = None, _Accepted()  # with the id of its row

    def problem(self) -> str:
        """Return why no verdict can be given, or "" if no record is lost."""
        with self._database.read() as connection:
            return self.check(connection)

    def gone_back(self) -> str:
        """Say how the project is behind what this computer has seen, unless deleted rows explain it. Else return ""."""
        with self._database.read() as connection:
            return self._problems(connection, recount=True)[1]

    def check(self, connection: Connection) -> str:
        """Do as `problem`. Call it first in a transaction, which must see all that this computer has seen."""
        deleted, gone_back = self._problems(connection)
        return f"{deleted or gone_back} {_REMEDY}" if deleted or gone_back else ""

    def remember(self, checkpoint: Checkpoint) -> None:
        """Remember a state that was committed after `check` found nothing."""
        if seen := self._seen.own:
            self._seen.save(_Seen(seen.project, checkpoint, seen.tokens, now()))

    def accept(self, reason: str) -> None:
        """Go on with the project as it is, on every computer. Units whose holds were lost are not held again."""
        if not reason.strip():
            raise InputError("Accepting the records needs a reason. Say what was lost, and how the units were checked.")
        with self._database.write() as connection:
            problem = "".join(self._problems(connection))
            self._access.require(connection, "Accepting the records as they are")
            tokens, deleted = (*self._accepted[1].tokens, secrets.token_hex(8)), deleted_rows(connection)
            write_setting(connection, _SETTING, _Accepted(tokens, deleted, max(self._damage_found(), len(deleted))))
            self._audit.record(connection, "acceptance", "Records as they are", problem, reason.strip())

    def damage_warning(self) -> str:
        """Return a warning if this computer's latest backup found damage that no engineer has accepted, or else ""."""
        self.problem()
        return backups.DAMAGE_FOUND if self._damage_found() > self._accepted[1].damage else ""

    def _problems(self, connection: Connection, recount: bool = False) -> tuple[str, str]:
        """Return what is said of deleted rows, and of an older state. If both are "", remember the present one."""
        remembered = [each for each in (self._seen.own, self._seen.shared()) if each]
        project, accepted_id, *gaps = connection.execute(_STATE).one()
        accepted, checkpoint = self._read_accepted(connection, accepted_id), read_checkpoint(connection)
        own = self._seen.own
        if (
            own
            and own.checkpoint.of_changes != checkpoint.of_changes
            and not continues(connection, own.checkpoint.of_changes)
        ):
            self._database.distrust_caches()
        if deleted := self._newly_deleted(connection, accepted, (project, *gaps), recount):
            return f"Records have been deleted from {self._database.name}: {listed(deleted, 3)}.", ""
        for seen in remembered:
            binding = seen.project == project and set(accepted.tokens) <= set(seen.tokens)
            if binding and seen.checkpoint != checkpoint and not continues(connection, seen.checkpoint):
                return "", f"The project {self._database.name} has gone back in time. {_compared(seen, checkpoint)}"
        present = _Seen(project, checkpoint, accepted.tokens, now())
        if remembered != [present, present]:
            self._seen.save(present)
        return "", ""

    def _damage_found(self) -> int:
        return sum(each.damage for each in backups.backups_of(self._database.location)[:1])

    def _read_accepted(self, connection: Connection, row_id: int | None) -> _Accepted:
        known_id, accepted = self._accepted
        if known_id != row_id:
            try:
                accepted = read_setting(connection, _SETTING, _Accepted) or _Accepted()
            except DamagedError:  # then it has to be accepted again
                accepted = _Accepted()
            self._accepted = row_id, accepted
        return accepted

    def _newly_deleted(
        self, connection: Connection, accepted: _Accepted, signs: tuple[str | int | None, ...], recount: bool
    ) -> list[str]:
        """Describe the deleted rows. Counting is slow, so it waits for a change to the guards or the newest rows."""
        guards, found = guard_version(connection), self._counted.shared() or self._counted.own
        if recount or guards is None or not found or found.signs != (guards, *signs):
            self._counted.save(found := _Counted((guards, *signs), deleted_rows(connection)))
        new = {table: count - accepted.deleted.get(table, 0) for table, count in found.deleted.items()}
        return [f"{counted(count, 'row')} of {table}" for table, count in new.items() if count > 0]


def _compared(seen: _Seen, current: Checkpoint) -> str:
    counts = [
        f"{counted(e.inspection, 'inspection')} and {counted(e.change, 'change')}" for e in (seen.checkpoint, current)
    ]
    is_behind = current.inspection < seen.checkpoint.inspection or current.change < seen.checkpoint.change
    now_has = f"it now has {counts[1]}" if is_behind else "some of those are no longer in it"
    return f"On {seen.time:%Y-%m-%d %H:%M} this computer saw {counts[0]} in it, and {now_has}."


_STATE = select(
    select(schema.audit_log.c.checksum).where(schema.audit_log.c.id == 1).scalar_subquery(),
    select(func.max(schema.settings.c.id)).where(schema.settings.c.name == _SETTING).scalar_subquery(),
    *(
        added_query(table).scalar_subquery() - newest_id_query(table).scalar_subquery()
        for table in (schema.inspections, schema.dispositions, schema.interventions)
    ),
)
