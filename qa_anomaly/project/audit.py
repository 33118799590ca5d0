"""The audit log: who changed what, when, from what to what."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from qa_anomaly.project.context import Context
from qa_anomaly.project.database import append
from qa_anomaly.project.schema import audit_log


@dataclass(frozen=True)
class Change:
    id: int
    action: str
    subject: str
    before: str
    after: str
    author: str
    time: datetime


class Audit:
    def __init__(self, context: Context) -> None:
        self._context = context

    def record(self, connection: Connection, action: str, subject: str, before: str = "", after: str = "") -> None:
        """Called inside the transaction that makes the change."""
        append(
            connection, audit_log, action=action, subject=subject, before=before, after=after, **self._context.stamp()
        )

    def changes(self) -> list[Change]:
        """The newest first."""
        with self._context.database.read() as connection:
            rows = connection.execute(select(audit_log).order_by(audit_log.c.id.desc())).mappings().all()
        return [Change(**{**row, "time": datetime.fromisoformat(row["time"])}) for row in rows]
