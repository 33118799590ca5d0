"""The frame of the window: its menus, the open project and the status bar. Flows add their commands to it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

import qa_anomaly as qa
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import LoginError, QaError, UnreachableError
from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs.passphrase import ask_passphrase
from qa_anomaly.gui.notice_bar import NoticeBar
from qa_anomaly.gui.preferences import preferences, remember_project
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.status_bar import StatusBar
from qa_anomaly.gui.tasks import Lane, Task, TaskRunner
from qa_anomaly.gui.widgets import column, fit_screen, panel, show_message
from qa_anomaly.gui.workspace import Workspace

if TYPE_CHECKING:
    from qa_anomaly.project.records import State

_RETRY_MS = 2000
_USUAL_SIZE = QSize(1440, 860)


class Shell(QMainWindow):
    session_changed = Signal()
    project_closed = Signal()
    login_refused = Signal(str, object, object)  # the URL, the error, and what to do once the project is open
    closing = Signal()  # the window, before its project does

    def __init__(self) -> None:
        super().__init__()
        self.runner = TaskRunner(self)
        self.session: Session | None = None
        self.workspace: Workspace | None = None
        self.commands: dict[str, QAction] = {}
        self.menus = {name: self.menuBar().addMenu(f"&{name}") for name in ("File", "Project", "Station", "Help")}
        self.may_close: Callable[[], bool] = lambda: True
        self._opening: Task | None = None
        self._project_commands: list[QAction] = []
        self.status = StatusBar(self.runner)
        self.setStatusBar(self.status)
        self._stack = QStackedWidget()
        self.setWindowIcon(theme.icon("app"))
        self._place()
        self.runner.failed.connect(self.show_error)
        self.runner.tasks_changed.connect(self._show_when_opened)

    def lay_out(self, welcome: QWidget, footer: QWidget) -> None:
        """Fill the window, once the flows have added their commands."""
        self._stack.addWidget(welcome)
        self.notice = NoticeBar(self.commands["clear_lock"], self.commands["accept_records"])
        self.setCentralWidget(panel(column(self.notice, self._stack, footer, spacing=0, grows=self._stack)))
        self._show_session()

    @property
    def in_station_mode(self) -> bool:
        return bool(self.session and self.session.in_station_mode)

    @property
    def is_opening(self) -> bool:
        return self._opening in self.runner.tasks

    def add_command(
        self,
        name: str,
        menu: str,
        text: str,
        run: Callable[[], object],
        shortcut: QKeySequence.StandardKey | str = "",
        needs_project: bool = True,
    ) -> QAction:
        """Add a menu entry. Pages can also trigger it by name through `Session.action_wanted`."""
        action = self.commands[name] = self.menus[menu].addAction(text)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: run())
        if needs_project:
            self._project_commands.append(action)
        return action

    def start_with(self, location: str, then: Callable[[Session], object]) -> None:
        """Open a project at launch, disabling the window meanwhile. Keep retrying a server that does not answer."""

        def failed(error: QaError) -> None:
            if not isinstance(error, UnreachableError):
                self._refused(location, then, error)
            elif not self.session:  # after a power cut, a station is up before its server
                self.notice.announce(f"{error} The project opens as soon as it answers.")
                QTimer.singleShot(_RETRY_MS, self, retry)

        def retry() -> None:
            if not self.session and not self.runner.shown():
                self.open_project(location, then, failed)
            elif not self.session:
                QTimer.singleShot(_RETRY_MS, self, retry)

        self.open_project(location, then, failed)
        self._stack.hide()
        self.menuBar().setEnabled(False)

    def open_project(
        self,
        location: str,
        then: Callable[[Session], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
    ) -> Task:
        """Open a project, and ask for the password if its server needs one."""
        failed = failed or partial(self._refused, location, then)
        return self.load(lambda progress: qa.Project.open(location, progress), then, failed)

    def load(
        self,
        make: Callable[[Progress], "qa.Project"],
        then: Callable[[Session], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
    ) -> Task:
        """Open or create a project on the storage thread. If that fails, the current project stays open."""

        def job(progress: Progress) -> "tuple[qa.Project, State]":
            project = make(progress)
            try:
                progress(1, "Opening the project")
                return project, project.state()
            except BaseException:
                project.close()
                raise

        def adopt(loaded: "tuple[qa.Project, State]") -> None:
            self.set_session(Session(*loaded, self.runner), then)

        self._opening = self.runner.run(Lane.STORAGE, job, adopt, failed, shown=True)
        return self._opening

    def set_session(self, session: Session | None, then: Callable[[Session], object] | None = None) -> None:
        if self.session and self.workspace:
            self.session.close()
            self._stack.removeWidget(self.workspace)
            self.workspace.discard()
            self.project_closed.emit()
        self.session, self.workspace = session, Workspace(session) if session else None
        if session and self.workspace:
            session.passphrase_needed.connect(partial(ask_passphrase, self))
            self.workspace.page_shown.connect(self.status.note_page)
            session.action_wanted.connect(lambda name: self.commands[name].trigger())
            self._stack.setCurrentIndex(self._stack.addWidget(self.workspace))
            self.workspace.page("Station")  # it keeps track of verdicts from now on, whichever page shows
            remember_project(session.project.database.location)
        self._show_session()
        self.session_changed.emit()
        if session and then:
            then(session)
        if session and self.workspace and not self.workspace.title:
            self.workspace.show_page("Station" if session.state.plan.measured else "Characteristics")

    def show_error(self, error: QaError) -> None:
        show_message(self, str(error))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.may_close():
            event.ignore()
            return
        self.closing.emit()
        preferences().setValue("geometry", self.saveGeometry())
        if self.session:
            self.session.close()
        self.hide()  # the last writes may have to wait for a lost server
        self.runner.close()

    def _refused(self, location: str, then: Callable[[Session], object] | None, error: QaError) -> None:
        if isinstance(error, LoginError):
            self.login_refused.emit(location, error, then)
        else:
            self.show_error(error)

    def _show_when_opened(self) -> None:
        if self._stack.isHidden() and not self.is_opening:
            self._stack.show()
            self.menuBar().setEnabled(True)

    def _place(self) -> None:
        """Restore the last geometry. Without one, maximise the window on a small screen."""
        fit_screen(self, _USUAL_SIZE.width(), _USUAL_SIZE.height())
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _USUAL_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_session(self) -> None:
        self.setWindowTitle(f"{self.session.project.database.name} – QA Anomaly" if self.session else "QA Anomaly")
        self.status.follow(self.session)
        self.notice.follow(self.session)
        for action in self._project_commands:
            action.setEnabled(self.session is not None)
