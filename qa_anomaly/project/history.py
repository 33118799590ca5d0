"""Imported units, which are history to learn from: reading files for a project, adding them, and withdrawing them."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, select

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.plan import Plan, part_keys
from qa_anomaly.core.plans.merging import merged_plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import ConflictError, InputError, OptionError
from qa_anomaly.importers.options import ALL, Pasted, ReadOptions, Source
from qa_anomaly.project import suspension
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.import_profiles import Confirmed, Profiles
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_profiles import read_profiles
from qa_anomaly.project.storage.import_rows import active_imports, unfinished_imports
from qa_anomaly.project.storage.rows import append, newest_id
from qa_anomaly.project.storage.schema import approvals, imports, withdrawals
from qa_anomaly.project.storage.settings import read_setting, write_setting

if TYPE_CHECKING:
    from qa_anomaly.core.measurements import Measurements
    from qa_anomaly.importers.interpreting import ParsedFile
    from qa_anomaly.importers.judged_files import ToJudge
    from qa_anomaly.importers.tables import RawCells
    from qa_anomaly.project.storage.import_writing import ImportWriter

_PARTS = "imported part numbers"  # each with some of the imports that named it
_TAG_NAMES = "imported tag names"
_NAMESAKE = "A file of this name was imported before. If this one holds the same units, withdraw the earlier import."


@dataclass(frozen=True)
class Imported:
    source: str
    units: int
    known: bool = False  # the project already had this file, so nothing was added
    new_characteristics: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if self.known:
            return f"{self.source} is already in the project, so nothing was added."
        return f"{self.source}: {counted(self.units, 'unit')} added."


@dataclass(frozen=True)
class Import:
    id: int
    source: str
    units: int
    author: str
    time: datetime
    withdrawn: str | None  # the reason


@dataclass(frozen=True)
class ImportEffect:
    """What adding some files would do."""

    plan: Plan  # as it is now
    new_characteristics: tuple[str, ...]
    known: tuple[str, ...]  # the files that the project already has
    notes: tuple[str, ...]  # on files that have the name of an earlier one


class History:
    def __init__(self, context: Context, audit: Audit, plans: Plans, access: Access) -> None:
        self._context, self._audit, self._plans, self._access = context, audit, plans, access
        self.profiles = Profiles(context, audit, access)

    def import_files(
        self, *sources: Source, options: ReadOptions | None = None, progress: Progress = quietly
    ) -> list[Imported]:
        """Read files and folders, and add all of them or none."""
        return self.add_parsed(self.read(sources, options, part_of(progress, 0, 0.8)), part_of(progress, 0.8, 1))

    def read(
        self,
        sources: Sequence[Source],
        options: ReadOptions | None = None,
        progress: Progress = quietly,
        judging: bool = False,
        show_cells: Callable[["RawCells"], object] = lambda _: None,
    ) -> list["ParsedFile"]:
        """Parse files by the project's profiles and the plan's names, and store nothing."""
        from qa_anomaly.importers.files import read_sources

        with self._context.database.read() as connection:
            plan, profiles = self._plans.read(connection), read_profiles(connection)
        return read_sources(sources, options, progress, plan, profiles, judging, show_cells)

    def effect_of(self, files: Sequence["Measurements"]) -> ImportEffect:
        """Say what adding the files would do. Raises where one contradicts the plan."""
        with self._context.database.read() as connection:
            before, has_model = self._plans.read(connection), _has_model(connection)
        new = _unknown(self._context.database, files, self._plans.current())
        after = _planned(before, list(new.values()), has_model)
        known = tuple(each.source for each in files if each not in new)
        notes = dict.fromkeys(rest.notes[-1].text for whole, rest in new.items() if rest is not whole)
        return ImportEffect(before, after.names[len(before.names) :], known, tuple(notes))

    def add(self, measurements: "Measurements", progress: Progress = quietly) -> Imported:
        return self._add([measurements], [], progress)[0]

    def add_parsed(self, parsed_files: Sequence["ParsedFile"], progress: Progress = quietly) -> list[Imported]:
        """Add all the files or none, and store how they were read as import profiles."""
        from qa_anomaly.importers.files import settled

        files = settled(parsed_files)
        self.check_parts(parsed_files)
        return self._add(files, _confirmed(parsed_files), progress)

    def confirm(self, parsed_files: Sequence["ParsedFile"]) -> list[str]:
        """Store how these files were read as import profiles, without their units. Return the profiles' names."""
        from qa_anomaly.importers.files import settled

        settled(parsed_files)
        return self.profiles.confirm(_confirmed(parsed_files))

    def check_parts(self, parsed_files: Sequence["ParsedFile"], judging: bool = False) -> None:
        """Refuse a file that names another part number than the project has, unless the user has named that part."""
        unsure = [each.measurements for each in parsed_files if each.measurements.part and not each.options.part]
        if not unsure:
            return
        with self._context.database.read() as connection:
            part, known = self._plans.read(connection).part, _part_numbers(connection)
        is_named = judging and part not in ("", self._context.database.name)  # a new plan is called after its project
        keys = part_keys(part) | set(map(name_key, known))
        for file in unsure:
            if (known or is_named) and name_key(file.part) not in keys:
                ours = listed([*([part] if is_named else []), *(each for each in known if each != part)], 4)
                cause = f"{file.source} is for part {file.part}, but this project is for {ours}"
                raise OptionError(f"{cause}. If it is the same part, name it.", "part", choices=(file.part, ALL))

    def imports(self) -> list[Import]:
        """List the imports, the oldest first and withdrawn ones included."""
        query = select(imports, withdrawals.c.reason).outerjoin(withdrawals).order_by(imports.c.id)
        with self._context.database.read() as connection:
            unfinished = unfinished_imports(connection)
            rows = [row for row in connection.execute(query) if row.id not in unfinished]
        return [Import(r.id, r.source, r.unit_count, r.author, datetime.fromisoformat(r.time), r.reason) for r in rows]

    def withdrawal_warning(self, *import_ids: int) -> str:
        with self._context.database.read() as connection:
            return suspension.withdrawal_warning(connection, import_ids)

    def withdraw(self, *import_ids: int, reason: str, warn: Callable[[str], object] = warnings.warn) -> int:
        """Take their units out of the history, and return how many.

        `warn` is called before that suspends the model in force, and stops the withdrawal by raising.
        """
        if not reason.strip():
            raise InputError("Withdrawing an import needs a reason. Say what was wrong with it.")
        self._access.check("Withdrawing an import")
        if warning := self.withdrawal_warning(*import_ids):
            warn(warning)
        count = 0
        with self._context.database.write() as connection:
            self._access.require(connection, "Withdrawing an import")
            active = {row.id: row for row in active_imports(connection)}
            for import_id in dict.fromkeys(import_ids):
                if (row := active.get(import_id)) is None:
                    raise InputError(f"There is no import {import_id}, or it is withdrawn already. List the imports.")
                stamp = self._context.stamp()
                append(connection, withdrawals, import_id=import_id, reason=reason.strip(), **stamp)
                self._audit.record(connection, "withdrawal", row.source, f"{row.unit_count:,} units", reason.strip())
                count += row.unit_count
            suspension.suspend_if_withdrawn(connection, self._audit)
        return count

    def entries_from(
        self, path: Source, options: ReadOptions | None = None, progress: Progress = quietly
    ) -> list[Entry]:
        """Return a file's units, ready to be judged."""
        return [entry for file in self.to_judge(path, options, progress).files for entry in file.entries()]

    def to_judge(self, path: Source, options: ReadOptions | None = None, progress: Progress = quietly) -> "ToJudge":
        """Read a file strictly, by a profile or by the plan's names. Raises where it fits neither."""
        from qa_anomaly.importers.judged_files import to_judge

        parsed_files = self.read([path], options, progress, judging=True)
        self.check_parts(parsed_files, judging=True)
        return to_judge(parsed_files, self._plans.current())

    def _add(self, files: Sequence["Measurements"], confirmed: Confirmed, progress: Progress) -> list[Imported]:
        from qa_anomaly.project.storage.import_writing import ImportWriter

        while True:
            writer = ImportWriter(self._context.database, self._context.stamp())
            try:
                return self._store(writer, files, confirmed, progress)
            except ConflictError:  # it starts again after another's change, as long as that leaves nothing behind
                if writer.has_begun:
                    raise

    def _store(
        self, writer: "ImportWriter", files: Sequence["Measurements"], confirmed: Confirmed, progress: Progress
    ) -> list[Imported]:
        fresh = _unknown(self._context.database, files, self._plans.current())
        new = list(fresh.values())
        with self._context.database.read() as connection:
            before, had_model = self._plans.read(connection), _has_model(connection)
            tag_names = _tag_names(connection, new)
            self.profiles.authorise(connection, confirmed)
        if (plan := _planned(before, new, had_model)) != before:
            self._access.check("Editing the plan")  # now, and not only once all is stored
        writer.add(new, plan, tag_names, progress)
        with writer.finishing() as connection:
            current, has_model = self._plans.read(connection), _has_model(connection)
            unchanged = (current, has_model) == (before, had_model)
            self._plans.write(connection, plan if unchanged else _planned(current, new, has_model))
            self.profiles.store(connection, confirmed)
            if parts := {each.part: import_id for import_id, each in enumerate(new, writer.first_id) if each.part}:
                stored = read_setting(connection, _PARTS, dict[str, list[int]]) or {}
                write_setting(
                    connection, _PARTS, stored | {part: [*stored.get(part, [])[:9], at] for part, at in parts.items()}
                )
            if tag_names != _tag_names(connection, []):
                write_setting(connection, _TAG_NAMES, tag_names)
            self._audit.record_many(connection, "import", [(each.source, "", f"{len(each):,} units") for each in new])
        return [_imported(each, fresh.get(each), before) for each in files]


def _imported(file: "Measurements", added: "Measurements | None", before: Plan) -> Imported:
    if added is None:
        return Imported(file.source, 0, known=True)
    new = tuple(each.name for each in file.characteristics if before.find(each.name) is None)
    problems, notes = (tuple(each.text for each in remarks) for remarks in (file.problems, added.notes))
    return Imported(file.source, len(added), False, new, problems, notes)


def _unknown(database: Database, files: Sequence["Measurements"], plan: Plan) -> dict["Measurements", "Measurements"]:
    """Map each file that the project does not have to the units of it that are new."""
    from qa_anomaly.core.measurements import Remark
    from qa_anomaly.project.storage.chunks import units_repeated
    from qa_anomaly.project.storage.import_overlap import repeated_units

    seen, namesakes, new = set(), defaultdict[str, list[Row[Any]]](list), {}
    with database.read() as connection:
        active = active_imports(connection)
    for row in active:
        seen.add(row.fingerprint)
        if row.source != Pasted.name and row.unit_count > 0:
            namesakes[row.source].append(row)
    sources = Counter(each.source for each in files)  # a name that many files share is not that of a log
    for each in files:
        if each.fingerprint not in seen:
            seen.add(each.fingerprint)
            if not (earlier := namesakes[each.source]):
                new[each] = each
            elif not (repeated := units_repeated(database, each, earlier if sources[each.source] == 1 else [])):
                new[each] = replace(each, notes=(*each.notes, Remark("namesake", _NAMESAKE)))
            elif repeated < len(each):
                note = Remark("grown", f"Its first {repeated:,} units were imported from an earlier file of this name.")
                new[each] = replace(each.take(slice(repeated, None)), notes=(*each.notes, note))
    for (whole, rest), mask in zip(
        list(new.items()), repeated_units(database, list(new.values()), active, plan), strict=True
    ):
        if len(rest) and mask.all():
            del new[whole]
        elif mask.any():
            note = Remark("overlap", f"{counted(int(mask.sum()), 'unit')} that another import has too will count once.")
            new[whole] = replace(rest.take((~mask).nonzero()[0]), notes=(*rest.notes, note))
    return new


def _confirmed(parsed_files: Sequence["ParsedFile"]) -> Confirmed:
    return [(each.proposal, each.profile) for each in parsed_files]


def _part_numbers(connection: Connection) -> list[str]:
    """Return the part numbers that the imported files named, without those whose imports were withdrawn."""
    stored = read_setting(connection, _PARTS, dict[str, list[int]]) or {}
    withdrawn = set(connection.scalars(select(withdrawals.c.import_id)))
    return [part for part, import_ids in stored.items() if not withdrawn.issuperset(import_ids)]


def _has_model(connection: Connection) -> bool:
    return bool(newest_id(connection, approvals))


def _planned(plan: Plan, files: Sequence["Measurements"], has_model: bool) -> Plan:
    """Merge the files' characteristics into the plan. No uom is filled in beside a model, which that would suspend."""
    before = plan
    for each in files:
        planned = all(before.find(one.name) is not None for one in each.characteristics)
        where = "the plan" if planned or plan is before else "the plan or an earlier file"
        plan = merged_plan(plan, each.characteristics, each.source, where, fill_uoms=not has_model)
    return plan


def _tag_names(connection: Connection, files: Sequence["Measurements"]) -> dict[str, str]:
    """Return the first spelling of each tag's name by its key, so that LOT and Lot are one tag."""
    known = read_setting(connection, _TAG_NAMES, dict[str, str]) or {}
    return {name_key(name): name for each in reversed(files) for name in each.tags.columns} | known
