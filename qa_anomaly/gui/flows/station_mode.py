"""Switches Station mode (full screen, for entry only) on and off, and sets the passphrase that guards it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAction

import qa_anomaly as qa
from qa_anomaly.errors import PassphraseError, QaError
from qa_anomaly.gui.dialogs.passphrase import NewPassphraseDialog, ask_passphrase
from qa_anomaly.gui.session import PassphraseRequest, Session, SignIn
from qa_anomaly.gui.shell import Shell

_RELOCK_AFTER = 300  # seconds after its last use at which the passphrase is needed again


class StationMode(QObject):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        self._disabled_actions: list[QAction] = []
        self._window_state = window.windowState()  # before Station mode
        self._asking = False
        window.addAction(window.add_command("station_mode", "Station", "Station &mode", self._toggle, "F11"))
        window.commands["station_mode"].setAutoRepeat(False)
        window.may_close = self._may_close
        window.installEventFilter(self)
        window.add_command("sign_in", "Station", "Sign in as &engineer…", self._sign_in)
        window.add_command("passphrase", "Station", "Engineer's &passphrase…", self._change_passphrase)
        self._timer = QTimer(self, interval=5000)
        self._timer.timeout.connect(self._lock_if_idle)
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.WindowStateChange
            and self._window.in_station_mode
            and not self._window.isFullScreen()
        ):
            QTimer.singleShot(0, self, self._fill_screen)  # the desktop's own shortcut made it a window again
        return False

    def _toggle(self) -> None:
        if self._window.in_station_mode:
            self._leave(lambda: None)
        else:
            self._enter()

    def _enter(self) -> None:
        window, session = self._window, self._window.session
        if not session:
            return
        session.page_wanted.emit("Station", None)
        leaving = window.commands["station_mode"]
        self._disabled_actions = [
            each for each in window.findChildren(QAction) if each.isEnabled() and each is not leaving
        ]
        self._window_state = window.windowState()
        self._restrict(True)
        window.status.clearMessage()  # and with it the link to an exported file
        window.showFullScreen()
        session.store(lambda project: project.access.lock())
        session.store(lambda project: project.access.is_protected())  # so that it is known if the server is lost

    def _restrict(self, on: bool) -> None:
        window = self._window
        if window.session and window.workspace:
            window.session.in_station_mode = on
            window.workspace.rail.setVisible(not on)
        window.menuBar().setVisible(not on)
        window.setAcceptDrops(not on)
        for action in self._disabled_actions:
            action.setEnabled(not on)

    def _leave(self, then: Callable[[], object]) -> None:
        def allowed(_: None) -> None:
            self._asking = False
            self._restrict(False)
            self._window.setWindowState(self._window_state)
            then()

        def refused(error: QaError) -> None:
            self._asking = False
            self._report(error)

        if (session := self._window.session) and not self._asking:
            self._asking = True
            session.store(lambda project: project.access.check("Leaving Station mode"), allowed, refused)

    def _may_close(self) -> bool:
        if self._window.in_station_mode:
            self._leave(self._window.close)
        return not self._window.in_station_mode

    def _fill_screen(self) -> None:
        if self._window.in_station_mode:
            self._window.showFullScreen()

    def _lock_if_idle(self) -> None:
        if session := self._window.session:
            session.project.access.lock(unused_for=_RELOCK_AFTER)
            self._window.status.show_facts()

    def _sign_in(self) -> None:
        def ask(session: Session, protected: bool) -> None:
            def answer(sign_in: SignIn) -> None:
                session.store_long(lambda *_: None, failed=self._report, shown=False, sign_in=sign_in)

            reason = "Your decisions, plan edits and approvals will carry your name until you go back to the Station."
            request = PassphraseRequest(reason, session.project.operator, answer, lambda: None)
            ask_passphrase(self._window, request, protected)

        if session := self._window.session:
            session.store(lambda project: project.access.is_protected(), partial(ask, session))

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


def _set(project: "qa.Project", passphrase: str) -> None:
    project.access.set_passphrase(passphrase)
    project.access.lock()
