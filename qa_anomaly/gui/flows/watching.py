"""The watched folder of the open project. It runs whichever page is showing."""

from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, QTimer

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.errors import QaError, worded
from qa_anomaly.gui.dialogs.watched_folder import WatchedFolder, WatchedFolderDialog, control_for
from qa_anomaly.gui.preferences import preferences, project_key
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.watch_bar import WatchBar
from qa_anomaly.importers.options import ReadOptions, Role

if TYPE_CHECKING:
    from qa_anomaly.project.watching import FolderWatch

_POLL_MS = 500


class WatchFlow(QObject):
    """One step at a time: look on a thread of its own, record on the storage thread, wait, and again.

    So a fit delays no verdict, and a share that hangs delays no typed unit.
    """

    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        self.watch: FolderWatch | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        self.bar = WatchBar()
        self.bar.hide()
        window.add_command("watch", "Station", "&Watch a folder…", self._ask)
        window.session_changed.connect(self._resume)
        self.bar.acknowledged.connect(self._forget_lost)
        window.closing.connect(self._close)

    def _close(self) -> None:
        self.watch = None

    def _forget_lost(self) -> None:
        if self.watch:
            self.watch.lost.clear()
            self.watch.remarks.clear()

    def _ask(self) -> None:
        if not (session := self._window.session):
            return

        def chosen(folder: WatchedFolder | None) -> None:
            preferences().setValue(_setting(session), msgspec.json.encode(folder).decode())
            self._resume()

        WatchedFolderDialog(self._window, _remembered(session), self._window.runner, chosen).open()

    def _resume(self) -> None:
        session, self.watch = self._window.session, None
        folder = _remembered(session) if session else None
        self.bar.follow(folder.path if folder else None)
        if session and folder:
            from qa_anomaly.project.watching import FolderWatch

            options = ReadOptions(roles=dict.fromkeys(folder.ignored, Role.IGNORE))
            self.watch = FolderWatch(
                session.project, folder.path, folder.pattern, folder.patience, options, unended=folder.unended
            )
            self._timer.start(0)

    def _look(self) -> None:
        watch, session = self.watch, self._window.session
        if not watch or not session:
            return

        def found(entries: list[Entry]) -> None:
            if entries and watch is self.watch:
                session.store(
                    lambda project: project.inspections.record(entries, operator=session.operator), recorded, rest
                )
            else:
                rest()

        def recorded(inspections: list[Inspection]) -> None:
            self.bar.judged += len(inspections)
            rest()
            for each in inspections:
                session.inspected.emit(each)

        def rest(error: QaError | None = None) -> None:
            if watch is self.watch:
                errors = [*([error] if error else []), *(each.error for each in watch.problems)]
                problems = [*(worded(each, control_for) for each in errors), *watch.remarks]
                self.bar.show_state(watch.waiting, problems, bool(watch.lost or watch.remarks))
                self._timer.start(0 if watch.has_backlog and not error else _POLL_MS)

        self._window.runner.run(Lane.FOLDER, lambda _: watch.look(), found, rest)


def _setting(session: Session) -> str:
    return f"watched/{project_key(session.project.database.location)}"


def _remembered(session: Session) -> WatchedFolder | None:
    return msgspec.json.decode(str(preferences().value(_setting(session), "null")), type=WatchedFolder | None)
