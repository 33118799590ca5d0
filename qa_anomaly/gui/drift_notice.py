"""The Station's warning that the process is moving."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from qa_anomaly.core.language import tr
from qa_anomaly.core.trends.drift_wording import drift_lines
from qa_anomaly.core.trends.process import Drift
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane


class DriftNotice(QLabel):
    """Shows and hides itself."""

    def __init__(self, session: Session) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "notice")
        self.hide()
        self._session = session
        session.state_settled.connect(self._look)
        session.settle_soon()

    def _look(self) -> None:
        project = self._session.project
        self._session.runner.run(
            Lane.QUICK, lambda _: project.trends.station_drifts(), self._show, lambda _: None, name="drift"
        )

    def _show(self, drifts: list[Drift]) -> None:
        self.setText("\n".join([*drift_lines(drifts), tr("Tell the engineer. Verdicts are not affected.")]))
        self.setVisible(bool(drifts))
