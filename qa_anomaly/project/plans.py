"""Reading and editing the plan. An edit appends a version."""

from collections.abc import Iterator
from dataclasses import fields, replace

from sqlalchemy import Connection, select

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.errors import ConflictError
from qa_anomaly.project import documents
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.database import append, newest_id
from qa_anomaly.project.schema import plans


class Plans:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access
        self._versions = {0: Plan(part=context.database.name)}

    def current(self) -> Plan:
        with self._context.database.read() as connection:
            return self.read(connection)

    def save(self, plan: Plan) -> Plan:
        """Stores an edit of the current plan as the next version."""
        with self._context.database.write() as connection:
            return self.write(connection, plan)

    def put(self, *characteristics: Characteristic) -> Plan:
        """Adds characteristics, or replaces those of the same names."""
        return self.save(self.current().with_characteristics(characteristics))

    def read(self, connection: Connection, version: int | None = None) -> Plan:
        """The current plan by default."""
        version = newest_id(connection, plans) if version is None else version
        if version not in self._versions:
            document = connection.scalar(select(plans.c.plan).where(plans.c.version == version))
            self._versions[version] = replace(documents.load(Plan, document or ""), version=version)
        return self._versions[version]

    def write(self, connection: Connection, plan: Plan) -> Plan:
        current = self.read(connection)
        if plan.version != current.version:
            raise ConflictError("Someone else changed the plan meanwhile. Check their change, then make yours again.")
        if plan == current:
            return current
        self._access.require(connection, "Editing the plan")
        saved = replace(plan, version=current.version + 1)
        append(connection, plans, plan=documents.dump(saved), **self._context.stamp())
        for subject, before, after in list(_differences(current, saved)) or [("Order of characteristics", "", "")]:
            self._audit.record(connection, "plan", subject, before, after)
        return saved


def _differences(old: Plan, new: Plan) -> Iterator[tuple[str, str, str]]:
    if (old.part, old.revision) != (new.part, new.revision):
        yield "Part", f"{old.part} {old.revision}".strip(), f"{new.part} {new.revision}".strip()
    unmatched = {new.find(each.name): each for each in old.characteristics}
    for column, each in enumerate(new.characteristics):
        if (before := unmatched.get(column)) != each:
            yield each.name, _described(before, each), _described(each, before)
    yield from ((each.name, _described(each, None), "") for each in old.characteristics if new.find(each.name) is None)


def _described(characteristic: Characteristic | None, other: Characteristic | None) -> str:
    """The fields in which it differs from `other`, or from a bare characteristic."""
    if characteristic is None:
        return ""
    base = other or Characteristic("?")
    values = ((each.name, getattr(characteristic, each.name)) for each in fields(base) if each.name != "former_names")
    differing = ((name.replace("_", " "), value) for name, value in values if value != getattr(base, name))
    return ", ".join(f"{name} {'none' if value in (None, '') else value}" for name, value in differing)
