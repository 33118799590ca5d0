"""The Station's notice of a process change that waits for an engineer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.language import tr
from qa_anomaly.core.trends.change_wording import change_text
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane

_MOST_SHOWN = 2


class ChangeNotice(QLabel):
    """Shows and hides itself."""

    def __init__(self, session: Session) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "notice")
        self.hide()
        self._session = session
        session.state_settled.connect(self._look)
        session.settle_soon()

    def _look(self) -> None:
        changes = self._session.project.changes
        self._session.runner.run(Lane.QUICK, lambda _: changes.all(), self._show, lambda _: None, name="change notice")

    def _show(self, changes: list[ProcessChange]) -> None:
        lasting = [change_text(each) for each in changes if each.state == "open" and each.is_lasting]
        self.setText("\n".join([*lasting[:_MOST_SHOWN], tr("The process has changed. Tell the engineer.")]))
        self.setVisible(bool(lasting))
