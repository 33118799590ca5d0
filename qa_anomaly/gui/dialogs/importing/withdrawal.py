"""Lists what was imported, and withdraws an import."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from qa_anomaly.core.language import counted
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tables import RIGHT
from qa_anomaly.gui.widgets import button, confirm, fit_screen, label, plain_list, row, tooltip

if TYPE_CHECKING:
    from qa_anomaly.project.history import Import


class ImportsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, imports: "list[Import]") -> None:
        super().__init__(parent, "Withdraw an import", manual="importing")
        self._session = session
        self.list = plain_list("Imports", {"File": 260, "Units": 90, "When": 140, "By": 110, "Withdrawn because": 180})
        self.list.headerItem().setTextAlignment(1, RIGHT)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.reason = QLineEdit(placeholderText="What was wrong with it?")
        self.reason.setAccessibleName("Reason")
        self._withdraw = button("&Withdraw", self._withdraw_chosen, "primary")
        advice = (
            "Select an import and give a reason. Its units leave the history, and the file can be imported again. "
            "A model that was fitted on them is suspended."
        )
        said = label(advice if imports else "Nothing has been imported yet.", wrap=True)
        self.lay_out(said, self.list, row(label("Reason"), self.reason), action=self._withdraw)
        fit_screen(self, 860, 420)
        for each in reversed(imports):
            self._add(each)
        self.list.itemSelectionChanged.connect(self._update)
        self.reason.textChanged.connect(self._update)
        self._update()

    def _add(self, each: "Import") -> None:
        texts = [each.source, f"{each.units:,}", f"{each.time:%Y-%m-%d %H:%M}", each.author, each.withdrawn or ""]
        item = QTreeWidgetItem(self.list, texts)
        item.setData(0, Qt.ItemDataRole.UserRole, each.id)
        item.setTextAlignment(1, RIGHT)
        item.setToolTip(0, tooltip(each.source))
        item.setDisabled(each.withdrawn is not None)

    def _update(self) -> None:
        self._withdraw.setEnabled(bool(self.list.selectedItems() and self.reason.text().strip()))

    def _withdraw_chosen(self) -> None:
        chosen = [item.data(0, Qt.ItemDataRole.UserRole) for item in self.list.selectedItems()]
        session, reason = self._session, self.reason.text()

        def withdrawn(count: int) -> None:
            session.said.emit(f"{counted(count, 'unit')} withdrawn. Fit again for a model without them.")

        def withdraw() -> None:
            session.store(
                lambda project: project.history.withdraw(*chosen, reason=reason, warn=lambda _: None), withdrawn
            )
            self.accept()

        session.store(
            lambda project: project.history.withdrawal_warning(*chosen),
            lambda warning: confirm(self, warning, "Suspend the model", withdraw) if warning else withdraw(),
        )
