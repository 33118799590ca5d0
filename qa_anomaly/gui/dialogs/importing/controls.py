"""The drop-down list of the import dialog."""

from collections.abc import Iterable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox


class Choice(QComboBox):
    """Each item's data is its value. Scrolling past it does not change it."""

    def __init__(self, name: str, items: Iterable[tuple[str, object]] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(items, None)

    def offer(self, items: Iterable[tuple[str, object]], chosen: object) -> None:
        with QSignalBlocker(self):
            self.clear()
            for text, value in items:
                self.addItem(text, value)
        self.choose(chosen)

    def choose(self, value: object) -> None:
        """Select a value without emitting a signal."""
        with QSignalBlocker(self):
            self.setCurrentIndex(max(self.findData(value), 0) if value else 0)

    def showPopup(self) -> None:
        """Size the list only now, because sizing a dozen of them would delay the dialog."""
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
