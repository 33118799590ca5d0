"""Station mode (full screen, for entry only), and the passphrase that guards it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAction

from qa_anomaly.errors import PassphraseError, QaError
from qa_anomaly.gui.dialogs.passphrase import NewPassphraseDialog
from qa_anomaly.gui.session import Session

if TYPE_CHECKING:
    from qa_anomaly.gui.main_window import MainWindow
    from qa_anomaly.project.project import Project

_ALLOWED = ("station_mode",)
_VISIT = 300  # seconds after its last use at which the passphrase is needed again


class StationMode(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._restore: Callable[[], None] | None = None  # set while in Station mode
        self._asking = False
        window.addAction(window.add_command("station_mode", "Station", "Station &mode", self._toggle, "F11"))
        window.commands["station_mode"].setAutoRepeat(False)
        window.add_command("passphrase", "Station", "Engineer's &passphrase…", self._change_passphrase)
        self._timer = QTimer(self, interval=5000)
        self._timer.timeout.connect(self._end_visit)
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowStateChange and not self._window.isFullScreen():
            QTimer.singleShot(0, self, self._fill_screen)  # the desktop's own shortcut made it a window again
        return False

    def _toggle(self) -> None:
        if self._restore:
            self._leave(lambda: None)
        else:
            self._enter()

    def _enter(self) -> None:
        window, session, workspace = self._window, self._window.session, self._window.workspace
        if not (session and workspace):
            return
        workspace.show_page("Station")
        allowed = [window.commands[name] for name in _ALLOWED]
        barred = [each for each in window.findChildren(QAction) if each.isEnabled() and each not in allowed]
        before = window.may_close, window.acceptDrops(), window.windowState()

        def confine(on: bool) -> None:
            for action in barred:
                action.setEnabled(not on)
            window.menuBar().setVisible(not on)
            workspace.rail.setVisible(not on)
            window.may_close = self._may_close if on else before[0]
            window.setAcceptDrops(before[1] and not on)
            if on:
                session.page_wanted.disconnect(workspace.show_page)
                window.installEventFilter(self)
                window.showFullScreen()
            else:
                session.page_wanted.connect(workspace.show_page)
                window.removeEventFilter(self)
                window.setWindowState(before[2])

        confine(True)
        self._restore = lambda: confine(False)
        session.store(lambda project: project.access.lock())
        session.store(lambda project: project.access.is_protected())  # so that it is known if the server is lost

    def _leave(self, then: Callable[[], object]) -> None:
        def allowed(_: None) -> None:
            restore, self._restore, self._asking = self._restore, None, False
            if restore:
                restore()
                then()

        def refused(error: QaError) -> None:
            self._asking = False
            self._report(error)

        if (session := self._window.session) and not self._asking:
            self._asking = True
            session.store(lambda project: project.access.check("Leaving Station mode"), allowed, refused)

    def _may_close(self) -> bool:
        self._leave(self._window.close)
        return False

    def _fill_screen(self) -> None:
        if self._restore:
            self._window.showFullScreen()

    def _end_visit(self) -> None:
        if session := self._window.session:
            session.project.access.lock(unused_for=_VISIT)

    def _change_passphrase(self) -> None:
        def ask(session: Session, protected: bool) -> None:
            NewPassphraseDialog(self._window, protected, lambda new: change(session, new)).open()

        def change(session: Session, new: str) -> None:
            news = "The passphrase is set." if new else "The passphrase is removed."
            session.store(lambda project: _set(project, new), lambda _: session.said.emit(news), self._report)

        if session := self._window.session:
            session.store(lambda project: project.access.is_protected(), lambda protected: ask(session, protected))

    def _report(self, error: QaError) -> None:
        if not isinstance(error, PassphraseError):  # that one was cancelled by the user
            self._window.show_error(error)


def _set(project: "Project", passphrase: str) -> None:
    project.access.set_passphrase(passphrase)
    project.access.lock()
