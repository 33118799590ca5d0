"""The Station's warning that the process is moving."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel

from qa_anomaly.core.language import tr
from qa_anomaly.core.trends.drift_wording import drift_lines
from qa_anomaly.core.trends.process import Drift
from qa_anomaly.gui.session import Session


class DriftNotice(QLabel):
    """Shows and hides itself."""

    def __init__(self, session: Session) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "notice")
        self.hide()
        self._session = session
        # Looked for a moment after the verdict, and once for a burst of them.
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(self._look)
        session.state_changed.connect(self._look_soon)
        self._look_soon()

    def _look_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _look(self) -> None:
        project = self._session.project
        self._session.threads.work("drift", lambda _: project.trends.station_drifts(), self._show, lambda _: None)

    def _show(self, drifts: list[Drift]) -> None:
        self.setText("\n".join([*drift_lines(drifts), tr("Tell the engineer. Verdicts are not affected.")]))
        self.setVisible(bool(drifts))
