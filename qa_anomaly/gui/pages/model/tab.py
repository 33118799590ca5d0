"""The base of the Model page's tabs, which compute their content only while they are visible."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import Units
from qa_anomaly.errors import QaError
from qa_anomaly.gui.pages.lazy_view import LazyView
from qa_anomaly.gui.pages.model.controller import DraftController, DraftView
from qa_anomaly.gui.tasks import Lane, Task
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import button, column, label, panel, row

T = TypeVar("T")
NO_FIT = "There is no model yet. Press Fit."
NO_DEFECTS = "No unit is labelled defective, so there is nothing to count.\nLabel units under Contours, and fit again."


class ModelTab(LazyView):
    needs_fit = True

    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts.session)
        self.drafts = drafts
        self._unit_count = 0
        self._task: Task | None = None
        self._message, self._again = label(role="muted", wrap=True), button("Start again", self.invalidate)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._views = QStackedLayout(self)
        self._views.addWidget(panel(column(None, self._message, row(None, self._again, None), None)))
        drafts.changed.connect(self.refresh_if_stale)
        drafts.fit_started.connect(self._yield_to_fit)
        drafts.epsilon_settled.connect(self.refresh_if_stale)
        drafts.epsilon_moved.connect(self._epsilon_moved)
        self.session.runner.tasks_changed.connect(self._show_if_cancelled)

    def show_units(self, units: Units) -> None:
        """Fill the tab. If `needs_fit` is true, `current` exists and matches the plan."""
        raise NotImplementedError

    def follow_epsilon(self) -> None:
        """Update the tab for a new epsilon. This is called at every step of a drag, so it must be quick."""

    def also_depends_on(self) -> tuple[object, ...]:
        """Return the values whose change calls for a refresh, besides the fit, the plan, imports and labels."""
        return ()

    @property
    def current(self) -> DraftView:
        assert self.drafts.current
        return self.drafts.current

    def set_content(self, layout: QLayout) -> None:
        self._views.addWidget(panel(layout))

    def say(self, message: str, can_retry: bool = False) -> None:
        """Show a message in place of the content."""
        self._message.setText(message)
        self._again.setVisible(can_retry)
        self._views.setCurrentIndex(0)

    def work(self, job: Callable[[Progress], T], done: Callable[[T], object], doing: str = "") -> None:
        """Run a job for this tab. A `doing` text hides the content meanwhile, so that old figures are not misread."""

        def finished(result: T) -> None:
            self._task = None
            self._views.setCurrentIndex(1)
            done(result)

        def failed(error: QaError) -> None:
            self._task = None
            self.say(str(error), can_retry=True)

        if doing:
            self.say(doing)
        self._cancel_task()
        self._task = self.session.runner.run(Lane.LONG, job, finished, failed, name=type(self).__name__)

    def showEvent(self, event: QShowEvent) -> None:
        # Other stations' inspections are picked up here only: they would keep resetting what is being looked at.
        if self.session.units and len(self.session.units) != self._unit_count:
            self._drawn = None
        self.refresh_if_stale()
        self._epsilon_moved()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._task:
            self._drawn = None
            self._cancel_task()

    def depends_on(self) -> tuple[object, ...] | None:
        if not (units := self.session.units):
            return None
        return self.drafts.current, units.plan.version, self.session.revision, colours(), *self.also_depends_on()

    def refresh(self) -> None:
        current, units = self.drafts.current, self.session.units
        assert units
        self._unit_count = len(units)
        self._cancel_task()
        if self.needs_fit and not current:
            self.say(NO_FIT)
        elif self.needs_fit and current and (changed := current.model.changed_in(units.plan)):
            self.say(f"{', '.join(changed)} changed in the plan after this model was fitted. Press Fit.")
        else:
            self._views.setCurrentIndex(1)
            self.show_units(units)

    def _epsilon_moved(self) -> None:
        if self.isVisible() and self.drafts.current and self._views.currentIndex():
            self.follow_epsilon()

    def _cancel_task(self) -> None:
        if self._task:
            self._task.stale, self._task = True, None

    def _yield_to_fit(self) -> None:
        """Cancel this tab's task, so that a new fit does not wait for figures that it will make obsolete."""
        if self._task:
            self._cancel_task()
            self.say("Stopped for the fit.", can_retry=True)

    def _show_if_cancelled(self) -> None:
        if self._task and self._task not in self.session.runner.tasks:
            self._task = None
            self.say("Cancelled.", can_retry=True)
