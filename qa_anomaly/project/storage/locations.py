"""Where a project is kept: in a file, or on the server that a URL names."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from qa_anomaly.errors import InputError, StorageError

if TYPE_CHECKING:
    from qa_anomaly.project.storage.database import Database

URL_FORM = "postgresql://USER@SERVER/DATABASE"
_PASSWORD_AFTER_USER = re.compile(r"(postgres[\w+]*:[/\\]+[^:/\s]*):.*@", re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&])(?:ssl)?password=[^&\n]*&?", re.IGNORECASE)


def is_url(target: str | Path) -> bool:
    return "://" in str(target)


def engine_for(target: str | Path) -> "type[Database]":
    """Loads only the driver that is needed."""
    if not is_url(target):
        from qa_anomaly.project.storage.file_database import FileDatabase

        return FileDatabase
    if not str(target).startswith(("postgresql://", "postgres://")):
        raise InputError(f"A project is a file or a URL of the form {URL_FORM}.")
    try:
        from qa_anomaly.project.storage.server_database import ServerDatabase
    except ImportError as error:
        raise StorageError("A project on a server needs the driver: pip install 'qa-anomaly[postgres]'.") from error
    return ServerDatabase


def without_passwords(text: str) -> str:
    """Any text, less the passwords of the URLs in it. In doubt it removes too much."""
    return _PASSWORD_AFTER_USER.sub(r"\1@", _PASSWORD_PARAMETER.sub("", text))


def short_name(location: str) -> str:
    """Of the file, or of the database."""
    return unquote(location.partition("?")[0].rpartition("/")[2]) if is_url(location) else Path(location).name
