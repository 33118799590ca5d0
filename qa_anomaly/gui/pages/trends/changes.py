"""Lists the process changes, shows the units of one, and lets the engineer accept or reject it."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.trends.change_wording import change_text
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, column, label, line_edit, row, shared, text_row

_MOST_LISTED = 500
_ADVICE = (
    "Look at a few of its units first. Accepting releases those that were held for this change alone, and teaches "
    "the model. Rejecting keeps them on hold."
)
_NO_CHANGE = (
    "No process change has been found since the model was approved. It appears here once, for you to decide on."
)


class ChangesView(QWidget):
    chart_wanted = Signal(object)  # a ProcessChange

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._changes: list[ProcessChange] = []
        self._units: list[Inspection] = []
        self.table = TextTable("Process changes", TextRows(("No.", "State", "Change")), stretch=[2])
        self.table.setWordWrap(True)
        self.table.verticalHeader().setMinimumSectionSize(30)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.selectionModel().selectionChanged.connect(self._show_chosen)
        self.units = TextTable("Its latest units", TextRows(("Serial", "Verdict", "Reasons")), stretch=[2])
        self.units.activated.connect(self._show_in_units)
        self._advice = label(role="muted", wrap=True)
        self.note = line_edit("Note", placeholderText="Note, such as “new material lot”", maxLength=2000)
        self.note.textChanged.connect(self._enable)
        self.note_button = button("Note beforehand", self._note)
        self.note_button.setToolTip("Records a change that is about to happen, and marks the charts")
        self._chart = button("Show the chart", lambda: self.chart_wanted.emit(self._chosen), "link")
        self.reject_button, self.accept_button = (
            button("Reject", self._reject),
            button("Accept", self._accept, "primary"),
        )
        deciding = row(self.note, self.note_button, self.reject_button, self.accept_button, grows=self.note)
        self.setLayout(shared(column(self.table, self.units, text_row(self._advice, self._chart), deciding), 2, 3))

    def show_changes(self, changes: list[ProcessChange]) -> None:
        """List the changes, with the open ones first. The chosen one stays chosen."""
        chosen, changes = self._chosen, sorted(changes, key=lambda each: each.state != "open")
        if changes != self._changes:
            self._changes = changes
            self.table.fill([(str(x.id or "–"), x.state.capitalize(), change_text(x)) for x in changes])
            self.table.selectRow(next((row for row, x in enumerate(changes) if chosen and x.id == chosen.id), 0))
        self._enable()

    @property
    def _chosen(self) -> ProcessChange | None:
        return next((self._changes[row] for row in self.table.chosen_rows() if row < len(self._changes)), None)

    def _show_chosen(self) -> None:
        def show(units: list[Inspection]) -> None:
            self._units = units[::-1][:_MOST_LISTED]
            self.units.fill([(each.serial, each.verdict, " ".join(verdict_lines(each))) for each in self._units])

        self._enable()
        changes, chosen = self._session.project.changes, self._chosen
        self._session.runner.run(
            Lane.QUICK, lambda _: changes.units_of(chosen) if chosen and chosen.id else [], show, name="change units"
        )

    def _enable(self) -> None:
        state = self._chosen.state if self._chosen else ""
        self.accept_button.setEnabled(state in ("open", "rejected"))
        self.reject_button.setEnabled(state == "open")
        self.note_button.setEnabled(bool(self.note.text().strip()))
        self._chart.setVisible(state not in ("", "noted"))
        self._advice.setText(_ADVICE if self.accept_button.isEnabled() else "" if self._changes else _NO_CHANGE)

    def _accept(self) -> None:
        if (change := self._chosen) and (number := change.id):
            note, seen = self.note.text(), max(change.last_id, number)
            self._session.store(
                lambda project: project.changes.accept(number, note, seen), lambda x: self._done(x.text)
            )

    def _reject(self) -> None:
        if (change := self._chosen) and (number := change.id):
            note, done = self.note.text(), "The change is rejected. Its units stay on hold."
            self._session.store(lambda project: project.changes.reject(number, note), lambda _: self._done(done))

    def _note(self) -> None:
        note = self.note.text()
        self._session.store(lambda project: project.changes.note(note), lambda _: self._done("The change is noted."))

    def _done(self, message: str) -> None:
        self.note.clear()
        self._session.said.emit(message)

    def _show_in_units(self) -> None:
        number = np.array(self._units[self.units.currentIndex().row()].id)
        self._session.page_wanted.emit("Units", int(unit_ids(Origin.INSPECTION, number)))
