"""Asks for the engineer's passphrase."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLineEdit, QWidget

from qa_anomaly.gui.session import PassphraseRequest


def ask_passphrase(parent: QWidget, request: PassphraseRequest) -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Engineer's passphrase")
    dialog.setLabelText(f"<p>{escape(request.reason)}</p>")
    dialog.setTextEchoMode(QLineEdit.EchoMode.Password)
    dialog.textValueSelected.connect(request.answer)
    dialog.rejected.connect(request.decline)
    dialog.open()
