"""The Units page."""

from PySide6.QtWidgets import QTableView

from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.pages.units.table import UnitTable
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, column, empty_state, label, panel, row


class UnitsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = QTableView(showGrid=False)
        self.table.setAlternatingRowColors(True)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        report = button("Report…", lambda: session.action_wanted.emit("report"))
        self._content = panel(column(row(label("Units", "title"), None, report), self.table))
        importing = button("Import measurements…", lambda: session.action_wanted.emit("import"), "primary")
        self._empty = empty_state("No units yet", "Import a file, or inspect units at the Station.", importing)

    def refresh(self) -> None:
        units = self.session.units
        self.show_view(self._content if units else self._empty)
        if units:
            self._model = UnitTable(units)
            self.table.setModel(self._model)
            self.table.resizeColumnsToContents()
