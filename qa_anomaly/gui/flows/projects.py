"""Creates, opens and closes projects."""

from platformdirs import user_documents_path
from PySide6.QtGui import QKeySequence

import qa_anomaly as qa
from qa_anomaly.core.progress import Progress
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.preferences import recent_projects
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.widgets import confirm


class ProjectFlow:
    def __init__(self, window: Shell) -> None:
        self._window = window
        keys = QKeySequence.StandardKey
        window.add_command("new_from_drawing", "File", "New from a &drawing…", self._new, keys.New, needs_project=False)
        window.add_command("open", "File", "&Open…", self._open, keys.Open, needs_project=False)
        self._recent = window.menus["File"].addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        window.commands["recent"] = self._recent.menuAction()
        window.add_command("close", "File", "&Close project", lambda: window.set_session(None), keys.Close)
        window.add_command("example", "Help", "Try the &example", self._example, needs_project=False)
        window.add_command("clear_lock", "Project", "Clear another computer's &lock…", self._clear_lock)

    def _list_recent(self) -> None:
        self._recent.clear()
        for location in recent_projects():
            action = self._recent.addAction(location.replace("&", "&&"))
            action.triggered.connect(lambda _=False, location=location: self._window.open_project(location))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)

    def _clear_lock(self) -> None:
        if not (session := self._window.session):
            return
        if not session.state.read_only:
            session.said.emit("No other computer has this project locked.")
            return
        question = (
            "Clear the lock only if the other computer has crashed, is switched off or has closed the project.\n\n"
            "If it is still at work, it will be unable to record anything more."
        )
        confirm(self._window, question, "Clear the lock", lambda: session.store(lambda project: project.clear_lock()))

    def _new(self) -> None:
        if path := files.ask_to_save(self._window, "New project", files.PROJECTS, "part.qaproj", replace=False):
            self._window.load(lambda _: qa.Project.create(path))

    def _open(self) -> None:
        for path in files.ask_to_open(self._window, "Open a project", files.PROJECTS):
            self._window.open_project(str(path))

    def _example(self) -> None:
        def built(progress: Progress) -> "qa.Project":
            from qa_anomaly.project.example import build_example

            return qa.Project.open(build_example(user_documents_path() / "QA Anomaly example", progress)[0])

        self._window.load(built)
