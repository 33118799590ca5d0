"""Where a project is kept: in a file, or on the server that a URL names."""

import re
from pathlib import Path
from urllib.parse import unquote

URL_FORM = "postgresql://USER@SERVER/DATABASE"
_PASSWORD_AFTER_USER = re.compile(r"(postgres[\w+]*:[/\\]+[^:/\s]*):.*@", re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&])(?:ssl)?password=[^&\n]*&?", re.IGNORECASE)


def is_url(target: str | Path) -> bool:
    return "://" in str(target)


def without_passwords(text: str) -> str:
    """Remove the passwords from any URLs in the text. In doubt it removes too much."""
    return _PASSWORD_AFTER_USER.sub(r"\1@", _PASSWORD_PARAMETER.sub("", text))


def short_name(location: str) -> str:
    """Return the name of the file or of the database."""
    return unquote(location.partition("?")[0].rpartition("/")[2]) if is_url(location) else Path(location).name
