"""Asks an engineer to accept a project that has lost records, or has damaged ones."""

from PySide6.QtWidgets import QLineEdit, QWidget

from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, fit_screen, label, row

_ADVICE = (
    "If you accept, every computer gives verdicts again. A unit whose hold or scrap was lost can then be OK, so hold "
    "it again. To get the records back instead, choose File ▸ Restore a backup."
)
_NOTHING_SEEN = "This computer has noticed no loss. Accept only if another computer says that records are missing."


class AcceptanceDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Accept the records as they are", manual="sharing")
        self._session = session
        self.reason = QLineEdit(placeholderText="What was lost, and how were the units checked?")
        self.reason.setAccessibleName("Reason")
        accept = button("&Accept the records", self._accept_records, "primary")
        accept.setEnabled(False)
        self.reason.textChanged.connect(lambda text: accept.setEnabled(bool(text.strip())))
        found = label(session.state.lost_records or session.backup_problem or _NOTHING_SEEN, wrap=True)
        self.lay_out(found, label(_ADVICE, wrap=True), row(label("Reason"), self.reason), action=accept)
        fit_screen(self, 640, 230)

    def _accept_records(self) -> None:
        session, reason = self._session, self.reason.text()

        def accepted(_: object) -> None:
            session.note_backup("")
            session.said.emit("The records are accepted as they are.")

        session.store(lambda project: project.continuity.accept(reason), accepted)
        self.accept()
