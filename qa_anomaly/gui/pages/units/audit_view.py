"""Shows the audit log: who changed what and when, with the values before and after."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from qa_anomaly.gui.pages.lazy_view import LazyView
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import column, label, line_edit, panel, row
from qa_anomaly.project.audit import HEADINGS, AuditEntry

_MOST = 5000


class AuditView(LazyView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.search = line_edit("Search the audit log", placeholderText="Search the log", clearButtonEnabled=True)
        self.search.setFixedWidth(220)
        self.count = label(role="muted")
        self.table = TextTable("Audit log", TextRows(HEADINGS), stretch=(4, 5))
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.before, self.after = _whole_text("Before"), _whole_text("After")
        texts = [column(label(each.accessibleName(), "heading"), each, spacing=4) for each in (self.before, self.after)]
        whole = panel(row(*texts, spacing=12))
        whole.setFixedHeight(6 * self.fontMetrics().lineSpacing())
        self.setLayout(column(row(self.search, self.count, None, spacing=12), self.table, whole))
        self.search.textChanged.connect(self.refresh_if_stale)
        session.state_changed.connect(self.refresh_if_stale)
        self.table.selectionModel().currentRowChanged.connect(self._show_current)
        self.table.texts.modelReset.connect(self._show_current)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh_if_stale()

    def depends_on(self) -> tuple[str, int]:
        return self.search.text(), self.session.state.change_count

    def refresh(self) -> None:
        def show(changes: list[AuditEntry]) -> None:
            if (rows := [each.cells for each in changes[:_MOST]]) != self.table.texts.rows:
                self.table.fill(rows)
            if not self.table.chosen_rows():
                self.table.selectRow(0)
            cut = f"The newest {_MOST:,} entries. Search to reach older ones."
            self.count.setText(cut if len(changes) > _MOST else f"Entries: {len(changes):,}")

        search, audit = self.search.text(), self.session.project.audit
        self.session.runner.run(Lane.QUICK, lambda _: audit.changes(search, _MOST + 1), show, name="audit log")

    def _show_current(self) -> None:
        at, rows = self.table.currentIndex().row(), self.table.texts.rows
        *_, before, after = rows[at] if 0 <= at < len(rows) else ("", "")
        self.before.setPlainText(before)
        self.after.setPlainText(after)


def _whole_text(name: str) -> QPlainTextEdit:
    text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    text.setAccessibleName(name)
    return text
