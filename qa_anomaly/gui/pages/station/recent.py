"""Lists the most recent inspections."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from qa_anomaly.core.language import tr
from qa_anomaly.gui.pages.station.notices import verdict_word
from qa_anomaly.gui.pages.station.verdict_queue import VerdictQueue
from qa_anomaly.gui.theme import colours, verdict_colour


class RecentUnits(QTreeWidget):
    chosen = Signal(object)  # an inspection's id

    def __init__(self) -> None:
        super().__init__()
        self._ids: list[int] = []
        self.setAccessibleName(tr("Last units"))
        self.setHeaderLabels([tr("Last units"), tr("Verdict"), tr("Time")])
        self.setRootIsDecorated(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setProperty("role", "list")
        self.setMinimumWidth(290)
        self.setToolTip(tr("To see a verdict again, click one of the last units or press Ctrl+↓."))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._clicked)

    def present(self, verdicts: VerdictQueue) -> None:
        self._ids = [each.id for each in verdicts.recent]
        for place, each in enumerate(verdicts.recent):
            item = self.topLevelItem(place) or QTreeWidgetItem(self)
            word, colour = verdict_word(each.verdict), verdict_colour(each.verdict)
            if verdicts.is_superseded(each):
                word, colour = tr("OK (superseded)"), colours().muted
            for column, text in enumerate((each.serial, word, f"{each.time:%H:%M}")):
                item.setText(column, text)
            item.setForeground(1, QColor(colour))

    def _clicked(self, item: QTreeWidgetItem) -> None:
        self.chosen.emit(self._ids[self.indexOfTopLevelItem(item)])
