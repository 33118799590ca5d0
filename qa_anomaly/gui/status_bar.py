"""The status bar: project, model in force, operator, and progress with Cancel."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from qa_anomaly.gui.session import Session
from qa_anomaly.gui.threads import Threads
from qa_anomaly.gui.widgets import button, label, panel, row

_WORTH_A_MODEL = 20  # units


class StatusBar(QStatusBar):
    def __init__(self, threads: Threads) -> None:
        super().__init__(sizeGripEnabled=False)
        self._threads = threads
        self._session: Session | None = None
        self.facts, self._doing = label(), label()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(160)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", threads.cancel_shown)
        self._progress = panel(row(self._doing, self._bar, self.cancel))
        self._progress.hide()
        self.addPermanentWidget(self._progress)
        self.next_step = button("", self._take_next_step, "link")
        self.next_step.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a scanner's Enter must not press it
        self.addPermanentWidget(self.facts)
        self.addPermanentWidget(self.next_step)
        self.setMinimumHeight(30)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        threads.tasks_changed.connect(self._tasks_changed)

    def follow(self, session: Session | None) -> None:
        self._session = session
        if session:
            session.said.connect(self.say)
            session.reachable_changed.connect(self._show_facts)
        self._show_facts()

    def say(self, news: str) -> None:
        self.showMessage(news, 10_000)

    def _tasks_changed(self) -> None:
        self._show_facts()
        if not self._threads.shown():
            self._timer.stop()
            self._progress.hide()
        elif not self._timer.isActive():
            self._timer.start()  # work that ends before the first tick never flashes a bar

    def _show_progress(self) -> None:
        if task := next(iter(self._threads.shown()), None):
            self._doing.setText("Cancelling…" if task.cancelled else f"{task.doing or 'Working'}…")
            self._bar.setValue(round(1000 * task.share))
            self._progress.show()

    def _show_facts(self) -> None:
        if not (session := self._session):
            self.facts.clear()
            self.next_step.hide()
            return
        state = session.state
        model = f"Model {state.in_force.version}" if state.in_force else "No model"
        standing = "suspended" if state.suspended_by else "in force"
        facts = [session.project.database.name, f"{model} {standing}", f"Operator: {session.project.operator}"]
        trouble = ["⚠ Project unreachable"] if session.unreachable else ["Read-only"] if state.read_only else []
        self.facts.setText("   ·   ".join(trouble + facts))
        can_learn = len(session.units or ()) >= _WORTH_A_MODEL and not self.window().isFullScreen()
        self.next_step.setVisible(can_learn and (not state.in_force or bool(state.suspended_by)))
        is_fitted = state.newest_model and not state.in_force
        self.next_step.setText("Next: approve the model" if is_fitted else "Next: fit a model")

    def _take_next_step(self) -> None:
        if self._session:
            self._session.page_wanted.emit("Model", None)
