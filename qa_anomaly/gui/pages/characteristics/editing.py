"""Edits of the plan: shown at once, stored in order, and undone."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.edits import merged
from qa_anomaly.errors import QaError
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import confirm, show_message
from qa_anomaly.project.planning import suspension_warning

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

Edit = tuple[Plan, Plan]  # before and after


class PlanEditor(QObject):
    changed = Signal()
    accepted = Signal()
    refused = Signal(str)

    def __init__(self, session: Session, page: QWidget) -> None:
        super().__init__(page)
        self._session, self._page = session, page
        self.plan = session.state.plan  # with the edits that are still on their way to the project
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._unsaved: deque[tuple[Edit, list[Edit], list[Edit]]] = deque()  # each with the history before it
        self._storing = 0
        self._was_empty = not self.has_readings
        session.state_changed.connect(self._follow)
        session.units_changed.connect(self._follow_units)

    @property
    def has_readings(self) -> bool:
        """True too while that is not known yet."""
        units = self._session.units
        return units is None or len(units) > 0 or self._session.state.inspection_count > 0

    def edit(self, change: Callable[[Plan], Plan], before: Plan | None = None) -> None:
        """`before` is the plan that the user saw when they began to type, so that a change since is not overwritten."""
        before = before or self.plan
        try:
            after = change(before)
        except QaError as error:
            self.refused.emit(str(error))
        else:
            self.accepted.emit()
            if after != before:
                self._make((before, after), [*self.done, (before, after)], [])

    def undo(self) -> None:
        if self.done:
            self._make(self.done[-1][::-1], self.done[:-1], [*self.undone, self.done[-1]])

    def redo(self) -> None:
        if self.undone:
            self._make(self.undone[-1], [*self.done, self.undone[-1]], self.undone[:-1])

    def _make(self, edit: Edit, done: list[Edit], undone: list[Edit], warned: bool = False) -> None:
        try:
            plan = merged(*edit, self.plan)
        except QaError as error:
            self.changed.emit()
            show_message(self._page, str(error))
            return
        if not warned and (warning := suspension_warning(self._session.state, self.plan, plan)):
            confirm(self._page, warning, "Suspend the model", lambda: self._make(edit, done, undone, warned=True))
            return
        waiting = (edit, self.done, self.undone)
        self.plan, self.done, self.undone = plan, done, undone
        self._unsaved.append(waiting)
        self._storing += 1
        self._session.store(lambda project: self._store(project, waiting), self._stored, self._failed)
        self.changed.emit()

    def _store(self, project: "Project", waiting: object) -> None:
        """On the storage thread. Edits behind one that failed, or that waits for the passphrase, share its fate."""
        if self._unsaved and self._unsaved[0] is waiting:
            while self._unsaved:
                project.plans.apply(*self._unsaved[0][0])
                self._unsaved.popleft()

    def _stored(self, _: object) -> None:
        self._storing -= 1
        self._follow()

    def _failed(self, error: QaError) -> None:
        count = len(self._unsaved)
        if count:
            _, self.done, self.undone = self._unsaved[0]
        self._unsaved = deque()
        self._session.store(lambda _: None, self._stored, self._stored)  # reads what the project holds now
        show_message(self._page, f"{error} Your last {'edit was' if count < 2 else f'{count} edits were'} not stored.")

    def _follow_units(self) -> None:
        """Renames before the first reading forget the old name, so undoing one afterwards would hide readings."""
        if self._was_empty and self.has_readings:
            self.done, self.undone = [], []
        self._was_empty = not self.has_readings

    def _follow(self) -> None:
        if not self._storing:
            self.plan = self._session.state.plan
        self.changed.emit()
