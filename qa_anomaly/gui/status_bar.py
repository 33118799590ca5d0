"""The status bar shows the project, model and operator, a new project's next step, and progress with Cancel."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QStatusBar

from qa_anomaly.gui.session import Session
from qa_anomaly.gui.task_progress import TaskProgress
from qa_anomaly.gui.tasks import TaskRunner
from qa_anomaly.gui.widgets import button, label, show_text

_WORTH_A_MODEL = 20  # units
_WIDEST_NAME = 200  # pixels


class StatusBar(QStatusBar):
    def __init__(self, runner: TaskRunner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runner = runner
        self._session: Session | None = None
        self._visited: list[str] = []  # the titles of pages, the one that is showing last
        self._next_page = ""
        self.facts, self.cancel = label(), button("Cancel", runner.cancel_shown)
        self.next_step = button("", self._take_next_step, "link")
        self._exported = QUrl()
        self._open = button("Open the file", lambda: QDesktopServices.openUrl(self._exported), "link")
        for each in (self.next_step, self._open):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a scanner's Enter must not press it
        self._progress = TaskProgress(lambda: next(iter(runner.shown()), None), self.cancel)
        for part in (self._open, self._progress, self.facts, self.next_step):
            self.addPermanentWidget(part)
        self._open.hide()
        self.messageChanged.connect(self._open.hide)
        self.facts.setMinimumWidth(1)  # or it would widen a narrow window whenever progress shows
        self.setMinimumHeight(30)
        runner.tasks_changed.connect(self._tasks_changed)

    def follow(self, session: Session | None) -> None:
        self._session, self._visited = session, []
        self.clearMessage()
        if session:
            session.said.connect(self.say)
            session.exported.connect(self._offer_to_open)
            session.reachable_changed.connect(self.show_facts)
        self.show_facts()

    def say(self, news: str) -> None:
        self.showMessage(news, 20_000)

    def note_page(self, title: str) -> None:
        self._visited = [*(each for each in self._visited if each != title), title]
        self.show_facts()

    def _offer_to_open(self, path: Path) -> None:
        """Show a link to the exported file until the status message changes."""
        self._exported = QUrl.fromLocalFile(path)
        self._open.setVisible(not (self._session and self._session.in_station_mode))

    def _tasks_changed(self) -> None:
        self.show_facts()
        if self._runner.shown():
            self._progress.start()
        else:
            self._progress.stop()

    def show_facts(self) -> None:
        if not (session := self._session):
            self.facts.clear()
            self.next_step.hide()
            return
        state = session.state
        model = f"Model {state.in_force.version}" if state.in_force else "No model"
        model_state = "suspended" if state.suspended_by else "in force"
        engineer = session.project.context.engineer
        name, person = (
            self.fontMetrics().elidedText(each, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)
            for each in (session.project.database.name, engineer or session.operator)
        )
        trouble = ["⚠ Project unreachable"] if session.unreachable else ["Read-only"] if state.read_only else []
        who = f"{'Engineer' if engineer else 'Operator'}: {person}"
        self.facts.setText("   ·   ".join([*trouble, name, f"{model} {model_state}", who]))
        self._next_page, step = self._next_step(session)
        is_wanted = self._next_page not in ("", *self._visited[-1:]) and not session.in_station_mode
        show_text(self.next_step, f"Next: {step}" if is_wanted else "")

    def _next_step(self, session: Session) -> tuple[str, str]:
        """Return the page to go to next, and what to do there."""
        state = session.state
        if state.in_force and not state.suspended_by:
            return ("", "") if "Station" in self._visited else ("Station", "inspect a unit")
        if "Characteristics" not in self._visited and not any(each.tolerance_text for each in state.plan.measured):
            return "Characteristics", "set the tolerances"
        if len(session.units or ()) >= _WORTH_A_MODEL:
            return "Model", "approve the model" if state.newest_model and not state.in_force else "fit a model"
        return ("Station", "inspect a unit") if state.plan.measured and "Station" not in self._visited else ("", "")

    def _take_next_step(self) -> None:
        if self._session:
            self._session.page_wanted.emit(self._next_page, None)
