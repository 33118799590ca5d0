"""The main window: menus, the welcome page or an open project, and the status bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import LoginError, QaError, UnreachableError
from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs.passphrase import ask_passphrase
from qa_anomaly.gui.flows import exporting, helping, importing, keeping, projects, servers, station_mode, watching
from qa_anomaly.gui.notice_bar import NoticeBar
from qa_anomaly.gui.preferences import preferences, remember_project
from qa_anomaly.gui.session import PassphraseRequest, Session
from qa_anomaly.gui.status_bar import StatusBar
from qa_anomaly.gui.threads import Task, Threads
from qa_anomaly.gui.welcome import Welcome
from qa_anomaly.gui.widgets import column, fit_screen, panel, show_message
from qa_anomaly.gui.workspace import Workspace

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project, State

_RETRY_MS = 2000
_USUAL_SIZE = QSize(1440, 860)

# Commands that are not named here stay at the top of their menu. A '|' is a separator.
_MENU_ORDER = {
    "File": "new_from_file new_from_drawing | open recent connect restore | save_copy copy_to_server | close | quit",
    "Project": "| report model_record export_units | holds audit | verify clear_lock",
    "Station": "station_mode passphrase",
    "Help": "manual example | about",
}


class MainWindow(QMainWindow):
    session_changed = Signal()
    project_closed = Signal()
    closing = Signal()  # the window, before its project does

    def __init__(self) -> None:
        super().__init__()
        self.threads = Threads(self)
        self.session: Session | None = None
        self.workspace: Workspace | None = None
        self.commands: dict[str, QAction] = {}
        self.menus = {name: self.menuBar().addMenu(f"&{name}") for name in _MENU_ORDER}
        self.may_close: Callable[[], bool] = lambda: True
        self._opening: Task | None = None
        self._project_commands: list[QAction] = []
        self.status = StatusBar(self.threads)
        self.setStatusBar(self.status)
        self.servers, self.keeping = servers.ServerFlow(self), keeping.KeepingFlow(self)
        watched = watching.WatchFlow(self)
        self._flows = [
            projects.ProjectFlow(self),
            importing.ImportFlow(self),
            exporting.ExportFlow(self),
            station_mode.StationMode(self),
            helping.HelpFlow(self),
        ]
        self.add_command("holds", "Project", "&Holds waiting", partial(self._reveal, UnitFilter(held=True)), "Ctrl+H")
        self.add_command("audit", "Project", "A&udit log", partial(self._reveal, "audit"))
        self.add_command("quit", "File", "&Quit", self.close, QKeySequence.StandardKey.Quit, needs_project=False)
        self._arrange_menus()
        self._stack = QStackedWidget()
        self._stack.addWidget(Welcome(self))
        self.notice = NoticeBar(self.commands["clear_lock"])
        self.setCentralWidget(panel(column(self.notice, self._stack, watched.bar, spacing=0, grows=self._stack)))
        self.setWindowIcon(theme.icon("app"))
        self._place()
        self.threads.failed.connect(self.show_error)
        self.threads.tasks_changed.connect(self._show_when_opened)
        self._show_session()

    @property
    def in_station_mode(self) -> bool:
        return bool(self.session and self.session.in_station_mode)

    @property
    def is_opening(self) -> bool:
        return self._opening in self.threads.tasks

    def add_command(
        self,
        name: str,
        menu: str,
        text: str,
        run: Callable[[], object],
        shortcut: QKeySequence.StandardKey | str = "",
        needs_project: bool = True,
    ) -> QAction:
        """A menu entry, which pages can also ask for by name through `Session.action_wanted`."""
        action = self.commands[name] = self.menus[menu].addAction(text)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: run())
        if needs_project:
            self._project_commands.append(action)
        return action

    def start_with(self, location: str, then: Callable[[Session], object]) -> None:
        """Nothing else can be chosen until the project has opened, or failed to. A server is waited for."""

        def failed(error: QaError) -> None:
            if not isinstance(error, UnreachableError):
                self._refused(location, then, error)
            elif not self.session:  # after a power cut, a station is up before its server
                self.notice.announce(f"{error} The project opens as soon as it answers.")
                QTimer.singleShot(_RETRY_MS, self, retry)

        def retry() -> None:
            if not self.session and not self.threads.shown():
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
        """Asks for the password of a server that wants one."""

        def opened(_: Progress) -> "Project":
            from qa_anomaly.project.project import Project

            return Project.open(location)

        return self.load(opened, then, failed or partial(self._refused, location, then))

    def load(
        self,
        make: Callable[[Progress], "Project"],
        then: Callable[[Session], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
    ) -> Task:
        """Opens or makes a project on the storage thread. The current one stays open if that fails."""

        def job(progress: Progress) -> "tuple[Project, State]":
            project = make(progress)
            try:
                progress(1, "Opening the project")
                return project, project.state()
            except BaseException:
                project.close()
                raise

        def adopt(loaded: "tuple[Project, State]") -> None:
            self.set_session(Session(*loaded, self.threads), then)

        self._opening = self.threads.store(job, adopt, failed, shown=True)
        return self._opening

    def set_session(self, session: Session | None, then: Callable[[Session], object] | None = None) -> None:
        if self.session and self.workspace:
            self.session.close()
            self._stack.removeWidget(self.workspace)
            self.workspace.discard()
            self.project_closed.emit()
        self.session, self.workspace = session, Workspace(session) if session else None
        if session and self.workspace:
            session.passphrase_needed.connect(self._ask_passphrase)
            self.workspace.page_shown.connect(self.status.note_page)
            session.action_wanted.connect(self._trigger)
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
        self.threads.close()

    def _refused(self, location: str, then: Callable[[Session], object] | None, error: QaError) -> None:
        if isinstance(error, LoginError):
            self.servers.connect(location, error, then)
        else:
            self.show_error(error)

    def _show_when_opened(self) -> None:
        if self._stack.isHidden() and not self.is_opening:
            self._stack.show()
            self.menuBar().setEnabled(True)

    def _place(self) -> None:
        """Where it was last, or else over the whole of a small screen."""
        fit_screen(self, _USUAL_SIZE.width(), _USUAL_SIZE.height())
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _USUAL_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _arrange_menus(self) -> None:
        for title, menu in self.menus.items():
            for name in _MENU_ORDER[title].split():
                if name == "|":
                    menu.addSeparator()
                else:
                    menu.addAction(self.commands[name])

    def _show_session(self) -> None:
        self.setWindowTitle(f"{self.session.project.database.name} – QA Anomaly" if self.session else "QA Anomaly")
        self.status.follow(self.session)
        self.notice.follow(self.session)
        for action in self._project_commands:
            action.setEnabled(self.session is not None)

    def _ask_passphrase(self, request: PassphraseRequest) -> None:
        ask_passphrase(self, request)

    def _reveal(self, subject: object) -> None:
        if self.workspace:
            self.workspace.show_page("Units", subject)

    def _trigger(self, name: str) -> None:
        self.commands[name].trigger()
