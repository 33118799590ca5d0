"""Shows a message with details that can be copied."""

from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.widgets import button, fit_screen, label


class DetailsDialog(Dialog):
    def __init__(self, parent: QWidget, heading: str, advice: str, details: str) -> None:
        super().__init__(parent, "QA Anomaly")
        self.details = QPlainTextEdit(details, readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details")
        copy = button("&Copy details", lambda: QApplication.clipboard().setText(details))
        close = button("Close", self.accept, "primary")
        texts = label(heading, "heading", wrap=True), label(advice, wrap=True)
        self.lay_out(*texts, self.details, action=close, cancel="", aside=[copy])
        fit_screen(self, 700, 400)
        close.setFocus()
