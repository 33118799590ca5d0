"""The audit log: who changed what, when, from what to what."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, or_, select

from qa_anomaly.project.context import Context
from qa_anomaly.project.storage.rows import append_many
from qa_anomaly.project.storage.schema import audit_log

HEADINGS = ["When", "Who", "What", "Subject", "Before", "After"]
_AS_STORED = ("id", "action", "subject", "before", "after", "author")


@dataclass(frozen=True)
class AuditEntry:
    id: int
    action: str
    subject: str
    before: str
    after: str
    author: str
    time: datetime

    @property
    def cells(self) -> list[str]:
        """The table row that goes under `HEADINGS`."""
        return [f"{self.time:%Y-%m-%d %H:%M:%S}", self.author, self.action, self.subject, self.before, self.after]


class Audit:
    def __init__(self, context: Context) -> None:
        self._context = context

    def record(self, connection: Connection, action: str, subject: str, before: str = "", after: str = "") -> None:
        """Log a change. Call it inside the transaction that makes the change."""
        self.record_many(connection, action, [(subject, before, after)])

    def record_many(self, connection: Connection, action: str, changes: Sequence[tuple[str, str, str]]) -> None:
        """Log several changes, each given as its subject, its state before and its state after."""
        shared = {"action": action, **self._context.stamp()}
        rows = [{"subject": subject, "before": before, "after": after, **shared} for subject, before, after in changes]
        append_many(connection, audit_log, rows)

    def changes(self, search: str = "", limit: int | None = None) -> list[AuditEntry]:
        """Return the entries that contain `search` in any column, the newest first."""
        query = select(audit_log).order_by(audit_log.c.id.desc()).limit(limit)
        if search := search.strip():
            columns = audit_log.c["action", "subject", "before", "after", "author", "time"]
            # SQLite folds only ASCII, so the text is also tried with capitals, as names have.
            query = query.where(
                or_(*(each.icontains(text, autoescape=True) for each in columns for text in {search, search.title()}))
            )
        with self._context.database.read() as connection:
            rows = connection.execute(query).mappings().all()
        return [
            AuditEntry(**{name: row[name] for name in _AS_STORED}, time=datetime.fromisoformat(row["time"]))
            for row in rows
        ]
