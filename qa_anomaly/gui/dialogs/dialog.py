"""A small dialog: content above two buttons."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from qa_anomaly.gui.widgets import button, column, row


class Dialog(QDialog):
    """Enter accepts it. It is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, content: QLayout, accept: str, cancel: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        default = button(accept, self.accept, "primary")
        self.buttons = row(None, button(cancel, self.reject), default)
        layout = column(content, self.buttons, spacing=14)
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        default.setDefault(True)
