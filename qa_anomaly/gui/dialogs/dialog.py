"""What all dialogs share: margins, the order of the buttons, and F1."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton, QWidget

from qa_anomaly.gui.dialogs.manual import show_manual
from qa_anomaly.gui.widgets import Item, button, column, row


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, manual: str = "", kept: bool = False) -> None:
        """F1 opens the page `manual`. Unless the dialog is `kept`, it is deleted when it closes."""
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
        """Enter presses `action`. `aside` goes at the far left of the buttons, and `grows` takes the spare height."""
        cancelling = [button(cancel, self.reject)] if cancel else []
        layout = column(*content, row(*aside, None, *cancelling, *others, action), spacing=10, grows=grows)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        action.setDefault(True)
        return layout
