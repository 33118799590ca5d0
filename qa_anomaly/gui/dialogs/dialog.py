"""The base of all dialogs. It sets the margins, the order of the buttons, and F1 for help."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton, QWidget

from qa_anomaly.gui.dialogs.manual import show_manual
from qa_anomaly.gui.widgets import Item, button, column, row


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, manual: str = "", kept: bool = False) -> None:
        """F1 opens the manual at the page `manual`. Unless `kept` is true, closing the dialog deletes it."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, not kept)
        self.setMinimumWidth(460)
        if manual:
            QShortcut("F1", self).activated.connect(lambda: show_manual(self, manual))

    def lay_out(
        self,
        *content: Item,
        action: QPushButton,
        others: Sequence[QPushButton] = (),
        cancel: str = "Cancel",
        aside: Sequence[Item] = (),
        grows: Item = None,
    ) -> QBoxLayout:
        """Lay out the dialog. Enter presses `action`, `aside` goes left of the buttons, and `grows` is stretched."""
        cancelling = [button(cancel, self.reject)] if cancel else []
        layout = column(*content, row(*aside, None, *cancelling, *others, action), spacing=10, grows=grows)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        action.setDefault(True)
        return layout
