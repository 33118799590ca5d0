"""The list and the choice that the import dialogs are built from."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QTreeWidget


class Choice(QComboBox):
    """Each item's data is its value. Scrolling past it does not change it."""

    def __init__(self, name: str, items: Iterable[tuple[str, object]] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(items, None)

    def offer(self, items: Iterable[tuple[str, object]], chosen: object) -> None:
        self.blockSignals(True)
        self.clear()
        for text, value in items:
            self.addItem(text, value)
        self.blockSignals(False)
        self.choose(chosen)

    def choose(self, value: object) -> None:
        """Without telling anyone."""
        self.blockSignals(True)
        self.setCurrentIndex(max(self.findData(value), 0) if value else 0)
        self.blockSignals(False)

    def showPopup(self) -> None:
        """The list is made only now, because a dozen of them would delay the dialog."""
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def plain_list(name: str, widths: dict[str, int]) -> QTreeWidget:
    """Rows of text under these headers."""
    rows = QTreeWidget()
    rows.setAccessibleName(name)
    rows.setRootIsDecorated(False)
    rows.setUniformRowHeights(True)
    rows.setStyleSheet("QTreeView::item { padding: 2px 5px; }")
    rows.setHeaderLabels(list(widths))
    for place, width in enumerate(widths.values()):
        rows.setColumnWidth(place, width)
    return rows
