"""Stores the settings that belong to this computer rather than to a project."""

from hashlib import sha256

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter

from qa_anomaly.project.home import data_folder

_MOST_RECENT = 8


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def project_key(location: str) -> str:
    """Return a short key that identifies a project in the name of a setting or a file."""
    return sha256(location.encode()).hexdigest()[:16]


def recent_projects() -> list[str]:
    stored = preferences().value("recent", [], list)
    return [str(each) for each in stored] if isinstance(stored, list) else []


def remember_project(location: str) -> None:
    recent = dict.fromkeys([location, *recent_projects()])
    preferences().setValue("recent", list(recent)[:_MOST_RECENT])


def remember_position(splitter: QSplitter, name: str) -> bool:
    """Save a splitter's position whenever it moves. Return whether a saved position was restored."""
    splitter.splitterMoved.connect(lambda: preferences().setValue(f"splitters/{name}", splitter.saveState()))
    state = preferences().value(f"splitters/{name}")
    return isinstance(state, QByteArray) and splitter.restoreState(state)
