"""Defines what an engineer can do with the selected units."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget
from shiboken6 import isValid

from qa_anomaly.core.language import listed
from qa_anomaly.core.status import Status
from qa_anomaly.core.unit_ids import is_inspection
from qa_anomaly.core.unit_listing import as_spreadsheet_text
from qa_anomaly.core.units import key_of
from qa_anomaly.gui.dialogs.recording import DispositionDialog
from qa_anomaly.gui.marking import Marker
from qa_anomaly.gui.pages.units.table import UnitTable
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import add_action, show_message
from qa_anomaly.project.holds import MOST_AT_ONCE, Disposed
from qa_anomaly.project.marks import Mark
from qa_anomaly.stats.arrays import Ints

_MOST_COPIED = 2_000_000  # cells
_MARKS: dict[Mark, str] = {
    "good": "Label as &good",
    "defective": "Label as &defective",
    "unlabelled": "&Remove the label",
    "excluded": "&Exclude from fits…",
    "included": "&Include in fits again",
}


class UnitActions(QObject):
    """Each action applies to the units as the table showed them when it was triggered."""

    def __init__(
        self, session: Session, table: UnitTable, page: QWidget, filter_by: Callable[[str, str], None]
    ) -> None:
        super().__init__(page)
        self._session, self._table, self._page, self._filter_by = session, table, page, filter_by
        self.dispose = add_action(page, "Dis&position…", self._dispose, "Ctrl+D")
        self.marks = [add_action(page, text, partial(self._mark, mark)) for mark, text in _MARKS.items()]
        self._marker = Marker(session, page)
        self.undo = add_action(page, "&Undo the last of these", self._marker.undo, QKeySequence.StandardKey.Undo)
        self.undo.setEnabled(False)
        self._marker.changed.connect(lambda: self.undo.setEnabled(bool(self._marker.last)))
        self.copy = add_action(table, "&Copy rows", self._copy, QKeySequence.StandardKey.Copy)
        self._sort = add_action(table, "&Sort by this column", table.sort_by_current, "Alt+Down")
        table.activated.connect(self.dispose.trigger)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._show_menu)

    def enable_for(self, ids: Ints) -> None:
        for action in (*self.marks, self.copy):
            action.setEnabled(ids.size > 0)
        self.dispose.setEnabled(bool(is_inspection(ids).any()))

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self._table)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for group in ([self.dispose], [*self.marks, self.undo], [self.copy, self._sort]):
            menu.addActions(group)
            menu.addSeparator()
        cell, contents = self._table.currentIndex(), self._table.cells.contents
        if contents and cell.isValid() and (field := contents.fields[cell.column()]).kind == "tag" and cell.data():
            text = f"Show only {field.name} {cell.data()}".replace("&", "&&")
            menu.addAction(text, partial(self._filter_by, field.name, cell.data()))
        menu.popup(self._table.viewport().mapToGlobal(at))

    def _dispose(self) -> None:
        if not (contents := self._table.cells.contents) or not self.dispose.isEnabled():
            return
        selected = self._table.selected_rows()
        rows, seen = selected[contents.units.is_inspection[selected]], contents.units.seen
        if len(rows) > MOST_AT_ONCE:
            show_message(self._page, f"A disposition is for at most {MOST_AT_ONCE:,} units at a time. Select fewer.")
            return
        facts = contents.units.facts.select("number", "serial", "status", "held", "finding")[rows]
        serials = facts.filter(key_of(pl.col("serial")).is_first_distinct())["serial"]
        heading = _named(serials.to_list())

        def record(dialog: DispositionDialog) -> None:
            def recorded(disposed: Disposed) -> None:
                dialog.accept()
                self._session.said.emit(f"Disposition recorded for {heading}.")
                if held := disposed.still_held:
                    names = _named(held)
                    show_message(self._page, f"Recorded, but still on hold because of a later attempt: {names}.")

            entry = facts["number"].to_list(), dialog.finding, dialog.decision, dialog.note.text(), seen
            teach = dialog.teach.isChecked()
            self._session.store(lambda project: project.holds.dispose_attempts(*entry, teach), recorded, dialog.refuse)

        dialog = DispositionDialog(self._page, heading, _warnings(facts, len(selected)), record)
        dialog.open()
        self._session.store(
            lambda project: project.holds.lessons(serials.to_list(), seen.inspection),
            lambda cleared: dialog.show_lessons(cleared) if isValid(dialog) else None,
        )

    def _mark(self, mark: Mark) -> None:
        if contents := self._table.cells.contents:
            self._marker.mark(contents.units.ids[self._table.selected_rows()], mark)

    def _copy(self) -> None:
        if not (contents := self._table.cells.contents):
            return
        rows, most = self._table.selected_rows(), _MOST_COPIED // len(contents.fields)

        def copied(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._session.said.emit(f"Rows copied: {len(rows):,}.")

        if len(rows) > most:
            show_message(
                self._page, f"At most {most:,} rows can be copied at a time. Select fewer, or export a report."
            )
        else:
            self._session.runner.run(
                Lane.QUICK, lambda _: as_spreadsheet_text(contents.units, rows, contents.fields), copied, name="copy"
            )


def _named(serials: Sequence[str]) -> str:
    return serials[0] if len(serials) == 1 else f"{len(serials):,} units ({listed(serials, 5)})"


def _warnings(facts: pl.DataFrame, selected: int) -> list[str]:
    settled, held = facts.filter(~pl.col("held"))["finding"].count(), int(facts["held"].sum())
    if selected == 1:
        if settled:
            return ["This amends the earlier disposition, which stays on record."]
        if facts["status"][0] == Status.SCRAPPED:
            return ["This unit is scrapped. To undo that, amend the disposition that scrapped it."]
        return [] if held else ["This attempt is not on hold. Record what was found later."]
    counts = {
        "Rows with a disposition, which this amends": settled,
        "Rows that are not on hold": len(facts) - settled - held,
        "Imported rows, which are left out": selected - len(facts),
    }
    lines = [f"{what}: {count:,}" for what, count in counts.items() if count]
    return ["\n".join(lines)] if lines else []
