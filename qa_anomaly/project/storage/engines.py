"""Chooses the engine that keeps a project."""

from pathlib import Path

from qa_anomaly.errors import InputError, StorageError
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.locations import URL_FORM, is_url


def engine_for(target: str | Path) -> type[Database]:
    """Return the database class for a path or a URL, and load only the driver that it needs."""
    if not is_url(target):
        return FileDatabase
    if not str(target).startswith(("postgresql://", "postgres://")):
        raise InputError(f"A project is a file or a URL of the form {URL_FORM}.")
    try:
        from qa_anomaly.project.storage.server_database import ServerDatabase
    except ImportError as error:
        raise StorageError("A project on a server needs the driver: pip install 'qa-anomaly[postgres]'.") from error
    return ServerDatabase
