"""Asks for the engineer's name and passphrase, or for a new passphrase."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QLayout, QLineEdit, QWidget

from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.session import PassphraseRequest, SignIn
from qa_anomaly.gui.widgets import button, column, label, line_edit

_HIDDEN = QLineEdit.EchoMode.Password
_LONGEST_NAME = 200
_TIMEOUT_MS = 60_000  # a question that an operator opened by mistake must not block the Station for long


def ask_passphrase(parent: QWidget, request: PassphraseRequest, protected: bool = True) -> None:
    """Ask who the engineer is and, if the project is `protected`, for the passphrase."""
    name = line_edit("Your name, for the record", text=request.engineer, maxLength=_LONGEST_NAME)
    fields = [line_edit("Engineer's passphrase", echoMode=_HIDDEN), name] if protected else [name]
    dialog = Dialog(parent, "Sign in as engineer", manual="station#who-signs-a-record")
    action = button("Unlock" if protected else "Sign in", dialog.accept, "primary")
    dialog.lay_out(label(request.reason, wrap=True), *map(_titled, fields), action=action)
    name.textChanged.connect(lambda text: action.setEnabled(bool(text.strip())))
    dialog.accepted.connect(lambda: request.answer(SignIn(name.text(), fields[0].text() if protected else "")))
    dialog.rejected.connect(request.decline)
    QTimer.singleShot(_TIMEOUT_MS, dialog, dialog.reject)
    name.selectAll()
    fields[0].setFocus()
    dialog.open()


def _titled(field: QLineEdit) -> QLayout:
    return column(label(field.accessibleName()), field, spacing=4)


class NewPassphraseDialog(Dialog):
    def __init__(self, parent: QWidget, protected: bool, chosen: Callable[[str], object]) -> None:
        """`chosen` receives the new passphrase, or an empty string to remove it."""
        super().__init__(parent, "Engineer's passphrase", manual="station#station-mode-and-the-passphrase")
        self._first, self._second = (
            line_edit("New passphrase", echoMode=_HIDDEN),
            line_edit("The same again", echoMode=_HIDDEN),
        )
        self._problem, self._chosen = label(role="error"), chosen
        about = (
            "It is needed to leave Station mode, edit the plan, approve a model and record a disposition, on every "
            "computer that opens this project. It cannot be recovered, and it does not encrypt the project."
        )
        self.lay_out(
            label(about, wrap=True),
            *map(_titled, (self._first, self._second)),
            self._problem,
            action=button("Change" if protected else "Set", self.accept, "primary"),
            aside=[button("Remove the passphrase", lambda: self._choose(""))] if protected else [],
        )
        self._first.setFocus()

    def accept(self) -> None:
        first, second = self._first.text(), self._second.text()
        if not (first and second):
            (self._second if first else self._first).setFocus()
        elif first != second:
            self._problem.setText("The two differ. Type both again.")
            self._first.clear()
            self._second.clear()
            self._first.setFocus()
        else:
            self._choose(first)

    def _choose(self, passphrase: str) -> None:
        self.done(QDialog.DialogCode.Accepted)
        self._chosen(passphrase)
