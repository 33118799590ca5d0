"""Rotating backups. They are kept in this computer's own folder, so they survive the loss of a network share.

Each backup is checked as it is made. A label in its file name says that it is damaged, or why it is kept for good.
"""

import re
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import select

from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.errors import StorageError
from qa_anomaly.project.copying import copy_database
from qa_anomaly.project.home import data_folder
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.database import SUFFIX, Database
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.integrity import continues, count_damage, read_checkpoint
from qa_anomaly.project.storage.locations import is_url, short_name
from qa_anomaly.project.storage.new_files import PARTIAL
from qa_anomaly.project.storage.schema import audit_log

INTERVAL = timedelta(hours=1)
DAMAGE_FOUND = (
    "The latest backup found damaged records in the project. The last sound backup, if there is one, is kept for good. "
    "Verify the records to see which they are."
)
_NEWEST, _DAYS, _WEEKS = 3, 4, 4  # keep the newest 3, and the last of each of 4 days and 4 weeks
_STAMP = "%Y-%m-%dT%H-%M-%S.%fZ"
_ORIGIN = "origin.txt"
_LAST_SOUND, _BEFORE_LOSS = "last sound", "before records were lost"
_DAMAGED = re.compile(r"damaged (\d+)").fullmatch


@dataclass(frozen=True)
class Backup:
    path: Path
    origin: str  # the project's location
    time: datetime
    size: int  # bytes

    @property
    def name(self) -> str:
        return short_name(self.origin)

    @property
    def label(self) -> str:
        return self.path.stem.partition(" ")[2]

    @property
    def damage(self) -> int:
        """The number of problems that were found in it."""
        return int(found[1]) if (found := _DAMAGED(self.label)) else 0

    @property
    def is_rotated(self) -> bool:
        return not self.label or self.damage > 0

    @property
    def note(self) -> str:
        return "Damaged" if self.damage else f"Kept: {self.label}" if self.label else ""


def every_backup() -> list[Backup]:
    """Return the backups of all projects, the newest first."""
    found = [each for folder in (data_folder() / "backups").glob("*") for each in _backups_in(folder)]
    return sorted(found, key=lambda each: each.time, reverse=True)


def backups_of(location: str) -> list[Backup]:
    """Return a project's backups, the newest first. The project itself need not exist any more."""
    return _backups_in(_folder(location))


def is_due(database: Database) -> bool:
    """Return whether a file has changed and its last backup is `INTERVAL` old. Servers make their own backups."""
    if is_url(database.location) or database.held_elsewhere() or Path(database.location).with_name(_ORIGIN).exists():
        return False
    try:
        changed = datetime.fromtimestamp(Path(database.location).stat().st_mtime, UTC)
    except OSError:
        return False
    now = datetime.now(UTC)
    past = [each.time for each in backups_of(database.location) if each.time <= now]  # a clock may have been wrong
    # Half an interval to spare, as the file's time is by the share's clock.
    return not past or (now - past[0] >= INTERVAL and changed > past[0] - INTERVAL / 2)


def is_a_day_at_risk(database: Database) -> bool:
    """Return whether a day has passed since the last backup or, if there is none, since the project's first change."""
    now = datetime.now(UTC)
    with database.read() as connection:
        begun = connection.scalar(select(audit_log.c.time).where(audit_log.c.id == 1))
    times = [each.time for each in backups_of(database.location) if each.time <= now]
    return now - max(times, default=datetime.fromisoformat(begun) if begun else now) >= timedelta(days=1)


def back_up(database: Database, progress: Progress = quietly, kept_as: str = "") -> Backup:
    """Make a backup, and only then rotate the old ones. One that is `kept_as` something is never rotated out.

    A project with damaged rows is backed up too, as its newer records are nowhere else.
    """
    folder, time = _folder(database.location), datetime.now(UTC)
    unchecked = folder / f"{time:{_STAMP}}{PARTIAL}"
    try:
        _prepare(folder, database)
        copy_database(database, unchecked, part_of(progress, 0, 0.4))
        damage = 0 if kept_as else _damage_of(unchecked, part_of(progress, 0.4, 0.9))
        if damage:
            _keep_last_sound(folder, part_of(progress, 0.9, 1))
        _keep_lost_records(folder, database)
        path = _labelled(unchecked, f"damaged {damage}" if damage else kept_as)
    except OSError as error:
        raise StorageError(f"Cannot make a backup in {folder}: {error.strerror}. Check that folder.") from error
    finally:
        with suppress(OSError):
            unchecked.unlink()
    with suppress(OSError):
        path.chmod(path.stat().st_mode & ~0o222)  # read-only, so that nobody records into a backup
    made = next(each for each in _backups_in(folder) if each.path == path)
    # Those from a wrong clock's future would pass for the newest, and push the real ones out.
    backups = [each for each in _backups_in(folder) if each.is_rotated and each.time <= made.time]
    for old in set(backups) - _kept(backups):
        with suppress(OSError):  # it may be open; the next rotation tries again
            old.path.chmod(0o600)  # Windows deletes no read-only file
            old.path.unlink()
    return made


def _prepare(folder: Path, database: Database) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the project itself may be closed to this computer's users
    if not _backups_in(folder):
        (folder / _ORIGIN).write_text(database.location, "utf-8")
    _remove_leftovers(folder)
    needed = 0 if is_url(database.location) else 2 * Path(database.location).stat().st_size
    if shutil.disk_usage(folder).free < needed:  # a backup must not take the room that verdicts need
        raise StorageError(f"There is no room for a backup in {folder}. Free {needed / 2**20:,.0f} MB there.")


def _damage_of(path: Path, progress: Progress) -> int:
    try:
        with closing(FileDatabase.open(path)) as backup:
            return count_damage(backup, progress)
    except StorageError:
        return 1


def _keep_last_sound(folder: Path, progress: Progress) -> None:
    """Take the newest sound backup out of the rotation. It is checked again, since release 0.1.0 checked none."""
    for each in _backups_in(folder):
        if each.label == _LAST_SOUND:
            return
        if not each.label:
            damage = _damage_of(each.path, progress)
            _labelled(each.path, f"damaged {damage}" if damage else _LAST_SOUND)
            if not damage:
                return


def _keep_lost_records(folder: Path, database: Database) -> None:
    """Take the newest backup out of the rotation if it has records that the project no longer has."""
    now = datetime.now(UTC)
    newest = next((each for each in _backups_in(folder) if each.time <= now), None)
    if newest and newest.is_rotated:
        try:
            with closing(FileDatabase.open(newest.path)) as backup, backup.read() as connection:
                checkpoint = read_checkpoint(connection)
        except StorageError:
            return
        with database.read() as connection:
            if not continues(connection, checkpoint):
                _labelled(newest.path, _BEFORE_LOSS)


def _labelled(path: Path, label: str) -> Path:
    return path.rename(path.with_name(f"{path.stem.partition(' ')[0]} {label}".rstrip() + SUFFIX))


def _kept(backups: list[Backup]) -> set[Backup]:
    kept = set(backups[:_NEWEST])
    for period, count in (("%Y-%j", _DAYS), ("%G-%V", _WEEKS)):
        last_of = {f"{each.time:{period}}": each for each in reversed(backups)}
        kept.update(list(last_of.values())[-count:])
    return kept


def _remove_leftovers(folder: Path) -> None:
    """Delete the partial files of backups that were killed half-way."""
    for each in folder.glob(f"*{PARTIAL}"):
        with suppress(OSError):
            if datetime.now(UTC) - datetime.fromtimestamp(each.stat().st_mtime, UTC) > INTERVAL:
                each.unlink()


def _folder(location: str) -> Path:
    name = "".join(filter(str.isalnum, short_name(location).removesuffix(SUFFIX)))[:40]
    return data_folder() / "backups" / f"{name}-{documents.checksum(location)[:10]}"


def _backups_in(folder: Path) -> list[Backup]:
    backups = []
    for path in sorted(folder.glob(f"*{SUFFIX}"), reverse=True):
        with suppress(ValueError, OSError):  # not one of ours, or rotated away just now
            time = datetime.strptime(path.stem.partition(" ")[0], _STAMP).replace(tzinfo=UTC).astimezone()
            backups.append(Backup(path, (folder / _ORIGIN).read_text("utf-8"), time, path.stat().st_size))
    return backups
