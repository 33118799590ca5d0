"""Open holds, and the dispositions that settle them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, func, select

from qa_anomaly.core.inspection import Decision, Disposition, Finding
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Kind, Reason, Verdict
from qa_anomaly.errors import InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.database import append, newest_id
from qa_anomaly.project.schema import dispositions, inspections


class Holds:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access

    def dispose(self, serials: Sequence[str], finding: Finding, decision: Decision, note: str = "") -> None:
        """Records what was found and decided for each serial's attempts so far."""
        with self._context.database.write() as connection:
            self._access.require(connection, "Settling a hold")
            for serial in serials:
                key = name_key(serial)
                latest = connection.scalar(select(func.max(inspections.c.id)).where(inspections.c.serial_key == key))
                if latest is None:
                    raise InputError(f"No unit with the serial '{serial}' has been inspected. Check the serial.")
                append(
                    connection,
                    dispositions,
                    inspection_id=latest,
                    serial_key=key,
                    after_inspection=newest_id(connection, inspections),
                    finding=Finding(finding).value,
                    decision=Decision(decision).value,
                    note=note,
                    **self._context.stamp(),
                )
                self._audit.record(connection, "disposition", serial, after=f"{finding}, {decision}. {note}".strip())

    def dispositions(self, serial: str | None = None) -> list[Disposition]:
        """Of one serial or of all, the oldest first."""
        query = select(dispositions, inspections.c.serial).join(inspections).order_by(dispositions.c.id)
        if serial is not None:
            query = query.where(dispositions.c.serial_key == name_key(serial))
        with self._context.database.read() as connection:
            rows = connection.execute(query).all()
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
            for row in rows
        ]


def open_holds(connection: Connection, serial_keys: Collection[str]) -> dict[str, Reason]:
    """The `open_hold` reason of each of these serials that has one."""
    flagged = connection.execute(
        select(inspections.c.serial_key, func.max(inspections.c.id))
        .where(inspections.c.serial_key.in_(serial_keys), inspections.c.verdict == Verdict.INSPECT.value)
        .group_by(inspections.c.serial_key)
    )
    last_flagged = dict(flagged.all())
    decided = select(dispositions).where(dispositions.c.serial_key.in_(serial_keys)).order_by(dispositions.c.id)
    latest = {row.serial_key: row for row in connection.execute(decided)}
    holds = {
        key: Reason(Kind.OPEN_HOLD)
        for key, flagged_id in last_flagged.items()
        if key not in latest or latest[key].inspection_id < flagged_id
    }
    scrapped = (key for key, row in latest.items() if row.decision == Decision.SCRAP)
    return holds | dict.fromkeys(scrapped, Reason(Kind.OPEN_HOLD, cause="scrapped"))
