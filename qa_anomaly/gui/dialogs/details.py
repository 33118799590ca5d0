"""A message with details to read and copy."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from qa_anomaly.gui.widgets import button, column, label, row


class DetailsDialog(QDialog):
    def __init__(self, parent: QWidget, heading: str, advice: str, details: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("QA Anomaly")
        self.details = QPlainTextEdit(details, readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details")
        copy = button("&Copy details", lambda: QApplication.clipboard().setText(details))
        close = button("Close", self.accept, "primary")
        texts = label(heading, "heading", wrap=True), label(advice, wrap=True)
        layout = column(*texts, self.details, row(copy, None, close), spacing=10)
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        self.resize(700, 400)
        close.setDefault(True)
        close.setFocus()
