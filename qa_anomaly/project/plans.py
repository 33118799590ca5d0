"""Reading and editing the plan. An edit appends a version."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import islice, zip_longest

from sqlalchemy import Connection, select

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.edits import merged
from qa_anomaly.errors import ConflictError, DamagedError, InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.plan_history import PlanHistory
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.import_rows import unfinished_imports
from qa_anomaly.project.storage.inspection_rows import PlanLookup
from qa_anomaly.project.storage.rows import append, checked_rows, is_intact, newest_id
from qa_anomaly.project.storage.schema import audit_log, imports, inspections, plans


class Plans:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access
        self._versions = {0: Plan(part=context.database.name)}
        self._history = PlanHistory()
        self._format_1_versions: list[int] = []

    def current(self) -> Plan:
        with self._context.database.read() as connection:
            return self.read(connection)

    def version(self, version: int) -> Plan:
        if version > 0 and version in self._versions:
            return self._versions[version]
        with self._context.database.read() as connection:
            if not 0 < version <= (newest := newest_id(connection, plans)):
                raise InputError(f"There is no plan {version}. The newest is {newest}.")
            return self.read(connection, version)

    def save(self, plan: Plan) -> Plan:
        """Store an edit of the current plan as the next version."""
        with self._context.database.write() as connection:
            return self.write(connection, plan)

    def put(self, *characteristics: Characteristic) -> Plan:
        """Add characteristics, or replace those of the same names."""
        with self._context.database.write() as connection:
            return self.write(connection, self.read(connection).with_characteristics(characteristics))

    def apply(self, before: Plan, after: Plan) -> Plan:
        """Merge the change from `before` to `after` into the current plan, and store it. Swap them to undo it."""
        with self._context.database.write() as connection:
            return self.write(connection, merged(before, after, self.read(connection)))

    def read(self, connection: Connection, version: int | None = None) -> Plan:
        """Return a version of the plan, by default the current one."""
        version = newest_id(connection, plans) if version is None else version
        if version not in self._versions:
            if not (rows := checked_rows(connection, plans, select(plans).where(plans.c.version == version))):
                raise DamagedError(f"plan {version} is missing")
            self._versions[version] = replace(documents.load(Plan, rows[0].plan), version=version)
        return self._versions[version]

    def lookup(self, connection: Connection) -> PlanLookup:
        return partial(self.read, connection)

    def write(self, connection: Connection, plan: Plan) -> Plan:
        current = self.read(connection)
        if plan.version != current.version:
            raise ConflictError("Someone else changed the plan meanwhile. Check their change, then make yours again.")
        if plan == current:
            return current
        self._access.require(connection, "Editing the plan")
        self._check_renames(connection, current, plan)
        saved = replace(plan, version=current.version + 1)
        append(connection, plans, plan=documents.dump(saved), **self._context.stamp())
        for subject, before, after in _audit_entries(current, saved):
            self._audit.record(connection, "plan", subject, before, after)
        return saved

    def stored_names(self, connection: Connection, last_import: int, last_inspection: int) -> Iterator[Sequence[str]]:
        """Yield each list of names under which readings are stored, up to that import and that inspection."""
        for names in connection.scalars(select(imports.c.characteristics).where(imports.c.id <= last_import)).all():
            yield documents.load(list[str], names)
        for version in _versions_inspected(connection, last_inspection):
            yield self.read(connection, version).names

    def history(self, connection: Connection) -> PlanHistory:
        """Return what each name has stood for in all versions so far."""
        known = self._history
        rows = connection.execute(select(plans).where(plans.c.version > known.version).order_by(plans.c.version))
        self._history = history = known.extended((row.version, row.plan) for row in rows if is_intact(plans, row))
        return history

    def versions_imported_under(self, connection: Connection) -> dict[int, int]:
        """Return the version of the plan that each finished import's readings belong to, by the import's id."""
        unfinished = unfinished_imports(connection)
        rows = connection.execute(select(imports.c.id, imports.c.plan_version).order_by(imports.c.id))
        versions = {row.id: row.plan_version for row in rows if row.id not in unfinished}
        if older := [import_id for import_id, version in versions.items() if version is None]:
            self._format_1_versions = self._format_1_versions or list(islice(self._audited(connection), len(older)))
            versions |= dict(zip_longest(older, self._format_1_versions, fillvalue=1))
        return versions

    def _audited(self, connection: Connection) -> Iterator[int]:
        """Yield the version in force at each import. Format 1 tells that only by the order of the audit log."""
        query = select(audit_log.c.action).where(audit_log.c.action.in_(["plan", "import"])).order_by(audit_log.c.id)
        version = entries_left = 0
        for action in connection.scalars(query).all():
            if action == "import":
                yield version
            elif entries_left:
                entries_left -= 1
            else:
                version += 1
                entries_left = (
                    len(_audit_entries(self.read(connection, version - 1), self.read(connection, version))) - 1
                )

    def _check_renames(self, connection: Connection, old: Plan, new: Plan) -> None:
        """Refuse a rename to a removed characteristic's name, which would mix up their stored readings."""
        taken = [name for each in new.characteristics if each.former_names for name in each.all_names]
        if not (taken := [name for name in taken if old.find(name) is None]):
            return
        for names in self.stored_names(connection, newest_id(connection, imports), newest_id(connection, inspections)):
            columns = Counter(map(new.find, names))
            if shared := [name for name in reversed(taken) if columns[new.find(name)] > 1]:
                raise InputError(f"Readings of a removed characteristic are stored as '{shared[0]}'. Use another name.")


def _versions_inspected(connection: Connection, last: int) -> Iterator[int]:
    """Yield the plan versions that have inspections. They ascend with the ids, so bisection finds them quickly."""

    def version_of(row_id: int) -> int:
        nearest = select(inspections.c.plan_version).where(inspections.c.id <= row_id).order_by(inspections.c.id.desc())
        return connection.scalar(nearest.limit(1)) or 0

    ids, place = range(1, last + 1), 0
    while place < len(ids):
        yield (version := version_of(ids[place]))
        place = bisect_right(ids, version, place + 1, key=version_of)


def _audit_entries(old: Plan, new: Plan) -> list[tuple[str, str, str]]:
    return list(_differences(old, new)) or [("Order of characteristics", "", "")]


def _differences(old: Plan, new: Plan) -> Iterator[tuple[str, str, str]]:
    if (old.part, old.revision) != (new.part, new.revision):
        yield "Part", f"{old.part} {old.revision}".strip(), f"{new.part} {new.revision}".strip()
    unmatched = {new.find(each.name): each for each in old.characteristics}
    for column, each in enumerate(new.characteristics):
        if (before := unmatched.get(column)) != each:
            yield each.name, _described(before, each), _described(each, before)
    yield from ((each.name, _described(each, None), "") for each in old.characteristics if new.find(each.name) is None)


def _described(characteristic: Characteristic | None, other: Characteristic | None) -> str:
    """Describe the fields in which a characteristic differs from `other`, or from the defaults."""
    if characteristic is None:
        return ""
    base = other or Characteristic("?")
    values = ((each.name, getattr(characteristic, each.name)) for each in fields(base) if each.name != "former_names")
    differing = ((name.replace("_", " "), value) for name, value in values if value != getattr(base, name))
    return ", ".join(f"{name} {'none' if value in (None, '') else value}" for name, value in differing)
