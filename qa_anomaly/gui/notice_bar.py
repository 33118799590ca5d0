"""The bar above the pages warns when the project cannot be reached, written or backed up."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.errors import UnreachableError
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, label, text_row


class NoticeBar(QWidget):
    def __init__(self, clear_lock: QAction, accept_records: QAction) -> None:
        super().__init__()
        self._session: Session | None = None
        self.text = label(role="notice", wrap=True)
        self._unlock = button("Clear the lock…", clear_lock.trigger)
        clear_lock.enabledChanged.connect(self._unlock.setEnabled)
        self._accept = button("Accept the records…", accept_records.trigger)
        accept_records.enabledChanged.connect(self._accept.setEnabled)
        layout = text_row(self.text, self._unlock, self._accept)
        layout.setContentsMargins(10, 6, 10, 6)
        self.setLayout(layout)

    def follow(self, session: Session | None) -> None:
        self._session = session
        if session:
            session.reachable_changed.connect(self._show)
            session.state_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        notice, session = "", self._session
        if session and isinstance(session.unreachable, UnreachableError):
            notice = tr(
                "The server does not answer, so no unit can be judged. Typed readings are kept, "
                "and the connection comes back by itself."
            )
        elif session:
            notice = (
                str(session.unreachable or "")
                or session.state.read_only
                or session.state.lost_records
                or session.backup_problem
            )
        self.announce(notice)

    def announce(self, notice: str) -> None:
        """Show a notice until the session next changes."""
        self.text.setText(f"⚠  {notice}")
        self._unlock.setVisible(bool(self._session and notice == self._session.state.read_only))
        self._accept.setVisible(bool(self._session and notice == self._session.state.lost_records))
        self.setVisible(bool(notice))
