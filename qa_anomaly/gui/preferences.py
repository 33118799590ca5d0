"""What is remembered on this computer rather than in a project."""

from PySide6.QtCore import QSettings

from qa_anomaly.project.home import data_folder as data_folder

_MOST_RECENT = 8


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[str]:
    stored = preferences().value("recent", [], list)
    return [str(each) for each in stored] if isinstance(stored, list) else []


def remember_project(location: str) -> None:
    recent = dict.fromkeys([location, *recent_projects()])
    preferences().setValue("recent", list(recent)[:_MOST_RECENT])
