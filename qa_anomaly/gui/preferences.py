"""What is remembered on this computer rather than in a project."""

import os
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

_MOST_RECENT = 8


def data_folder() -> Path:
    """Preferences, logs and half-typed units. QA_ANOMALY_HOME moves it, for a portable install."""
    folder = Path(os.environ.get("QA_ANOMALY_HOME") or user_data_path("qa-anomaly", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[str]:
    stored = preferences().value("recent", [], list)
    return [str(each) for each in stored] if isinstance(stored, list) else []


def remember_project(location: str) -> None:
    recent = dict.fromkeys([location, *recent_projects()])
    preferences().setValue("recent", list(recent)[:_MOST_RECENT])
