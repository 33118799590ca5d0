"""Shows edits of the plan at once, stores them in order, and undoes them."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.edits import merged
from qa_anomaly.errors import ConflictError, QaError
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import confirm, show_message
from qa_anomaly.project.planning import edit_warning
from qa_anomaly.project.project import Project

Edit = tuple[Plan, Plan]  # before and after


class _EditCommand(QUndoCommand):
    def __init__(self, edit: Edit, apply: Callable[[Edit], object]) -> None:
        super().__init__()
        self.edit, self._apply = edit, apply

    def redo(self) -> None:
        self._apply(self.edit)

    def undo(self) -> None:
        self._apply(self.edit[::-1])


class PlanEditor(QObject):
    changed = Signal()
    accepted = Signal()
    refused = Signal(str)

    def __init__(self, session: Session, page: QWidget) -> None:
        super().__init__(page)
        self._session, self._page = session, page
        self.plan = session.state.plan  # with the edits that are still on their way to the project
        self.history = QUndoStack(self)
        self._unsaved: deque[Edit] = deque()
        self._storing = 0
        self._was_empty = not self.has_readings
        session.state_changed.connect(self._follow)
        session.units_changed.connect(self._follow_units)

    @property
    def has_readings(self) -> bool:
        """Return whether the project has readings. While the units are still loading, assume that it has."""
        units = self._session.units
        return units is None or len(units) > 0 or self._session.state.inspection_count > 0

    def edit(self, change: Callable[[Plan], Plan], before: Plan | None = None) -> None:
        """Change the plan. `before` is the plan that the user began typing in, so later changes are kept."""
        before = before or self.plan
        try:
            after = change(before)
        except QaError as error:
            self.refused.emit(str(error))
        else:
            self.accepted.emit()
            if after != before:
                self._check_and_make(
                    (before, after), lambda: self.history.push(_EditCommand((before, after), self._apply))
                )

    def undo(self) -> None:
        if self.history.canUndo():
            self._check_and_make(self._edit_at(self.history.index() - 1)[::-1], self.history.undo)

    def redo(self) -> None:
        if self.history.canRedo():
            self._check_and_make(self._edit_at(self.history.index()), self.history.redo)

    def _edit_at(self, index: int) -> Edit:
        return cast(_EditCommand, self.history.command(index)).edit

    def _check_and_make(self, edit: Edit, make: Callable[[], None]) -> None:
        """Make an edit unless it collides with another engineer's, and ask first if it suspends the model."""

        def made() -> None:
            make()
            self.changed.emit()

        try:
            plan = merged(*edit, self.plan)
        except QaError as error:
            self.changed.emit()
            show_message(self._page, str(error))
            return
        if warning := edit_warning(self._session.state, self.plan, plan, self.has_readings):
            confirm(self._page, warning, "Make the edit", made)
        else:
            made()

    def _apply(self, edit: Edit) -> None:
        with suppress(ConflictError):  # the plan changed while the question was open, and storing the edit will say so
            self.plan = merged(*edit, self.plan)
        self._unsaved.append(edit)
        self._storing += 1
        self._session.store(lambda project: self._store(project, edit), self._stored, self._failed)

    def _store(self, project: Project, waiting: object) -> None:
        """Store the pending edits, on the storage thread. Edits queued behind a failed or blocked one wait with it."""
        if self._unsaved and self._unsaved[0] is waiting:
            while self._unsaved:
                project.plans.apply(*self._unsaved[0])
                self._unsaved.popleft()

    def _stored(self, _: object) -> None:
        self._storing -= 1
        self._follow()

    def _failed(self, error: QaError) -> None:
        count = len(self._unsaved)
        self.history.clear()  # it holds edits that were never made
        self._unsaved = deque()
        self._session.store(lambda _: None, self._stored, self._stored)  # reads what the project holds now
        show_message(self._page, f"{error} Your last {'edit was' if count < 2 else f'{count} edits were'} not stored.")

    def _follow_units(self) -> None:
        """Clear the undo history when the first reading arrives, as undoing an earlier rename would hide readings."""
        if self._was_empty and self.has_readings:
            self.history.clear()
        self._was_empty = not self.has_readings

    def _follow(self) -> None:
        if not self._storing:
            self.plan = self._session.state.plan
        self.changed.emit()
