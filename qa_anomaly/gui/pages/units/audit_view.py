"""The audit log: who changed what and when, before and after."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QPlainTextEdit, QTableView, QWidget

from qa_anomaly.gui.pages.units.cells import PADDING, Index
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import column, label, panel, row
from qa_anomaly.project.audit import HEADINGS, Change

_MOST = 5000
_DISPLAY = Qt.ItemDataRole.DisplayRole


class _Changes(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.changes: list[Change] = []

    def show(self, changes: list[Change]) -> None:
        """New entries are put in at the top, which keeps the selection."""
        added = len(changes) - len(self.changes)
        if added > 0 and changes[added:] == self.changes:
            self.beginInsertRows(QModelIndex(), 0, added - 1)
            self.changes = changes
            self.endInsertRows()
        elif changes != self.changes:
            self.beginResetModel()
            self.changes = changes
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.changes)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        return HEADINGS[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        return " ".join(self.changes[index.row()].cells[index.column()][:300].split()) if role == _DISPLAY else None


class AuditView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._changes = session, _Changes()
        self._read: tuple[str, int] | None = None
        self.search = QLineEdit(placeholderText="Search the log", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the audit log")
        self.search.setFixedWidth(220)
        self.count = label(role="muted")
        self.table = self._table()
        self.before, self.after = _whole_text("Before"), _whole_text("After")
        texts = [column(label(each.accessibleName(), "heading"), each, spacing=4) for each in (self.before, self.after)]
        whole = panel(row(*texts, spacing=12))
        whole.setFixedHeight(8 * self.fontMetrics().lineSpacing())
        self.setLayout(column(row(self.search, self.count, None, spacing=12), self.table, whole))
        self.search.textChanged.connect(self._refresh)
        session.state_changed.connect(self._refresh)
        self.table.selectionModel().currentRowChanged.connect(self._show_current)
        self._changes.modelReset.connect(self._show_current)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _table(self) -> QTableView:
        table = QTableView(showGrid=False, wordWrap=False)
        table.setStyleSheet(PADDING)
        table.setAccessibleName("Audit log")
        table.setModel(self._changes)
        table.setAlternatingRowColors(True)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for place, digits in enumerate((22, 16, 15, 28)):
            table.setColumnWidth(place, self.fontMetrics().horizontalAdvance("0" * digits))
        for place in (4, 5):
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        return table

    def _refresh(self) -> None:
        def show(changes: list[Change]) -> None:
            self._changes.show(changes[:_MOST])
            cut = f"The newest {_MOST:,} entries. Search to reach older ones."
            self.count.setText(cut if len(changes) > _MOST else f"Entries: {len(changes):,}")

        wanted = search, _ = self.search.text(), self._session.state.change_count
        if self.isVisible() and wanted != self._read:
            self._read, audit = wanted, self._session.project.audit
            self._session.threads.work("audit log", lambda _: audit.changes(search, _MOST + 1), show)

    def _show_current(self) -> None:
        at = self.table.currentIndex().row()
        change = self._changes.changes[at] if 0 <= at < len(self._changes.changes) else None
        self.before.setPlainText(change.before if change else "")
        self.after.setPlainText(change.after if change else "")


def _whole_text(name: str) -> QPlainTextEdit:
    text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    text.setAccessibleName(name)
    return text
