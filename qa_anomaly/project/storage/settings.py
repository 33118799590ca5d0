"""Named values that belong to a project, and so to every station that works on it."""

from typing import TypeVar

from sqlalchemy import Connection, select

from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import append, checked_rows
from qa_anomaly.project.storage.schema import settings

T = TypeVar("T")


def read_setting(connection: Connection, name: str, kind: type[T]) -> T | None:
    latest = select(settings).where(settings.c.name == name).order_by(settings.c.id.desc()).limit(1)
    rows = checked_rows(connection, settings, latest)
    return documents.load(kind, rows[0].document) if rows and rows[0].document != "null" else None


def write_setting(connection: Connection, name: str, value: object) -> None:
    """Store a setting, or remove it if `value` is None."""
    append(connection, settings, name=name, document=documents.dump(value))
