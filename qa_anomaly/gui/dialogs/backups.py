"""Lists this computer's backups, to choose one to restore."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from qa_anomaly.gui.widgets import button, column, label, row, tooltip

if TYPE_CHECKING:
    from qa_anomaly.project.backups import Backup


class BackupsDialog(QDialog):
    def __init__(self, parent: QWidget, backups: "list[Backup]", restore: Callable[["Backup"], object]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Restore a backup")
        self._backups, self._restore = backups, restore
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAllColumnsShowFocus(True)
        self.list.setAccessibleName("Backups")
        self.list.setHeaderLabels(["Project", "Made", "Size", "Backup of"])
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setStyleSheet("QTreeView::item { padding: 4px 6px; }")
        for each in backups:
            size = QLocale().formattedDataSize(each.size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            item = QTreeWidgetItem(self.list, [each.name, f"{each.time:%Y-%m-%d %H:%M}", size, each.origin])
            item.setToolTip(3, tooltip(each.origin))
        for place in range(3):
            self.list.resizeColumnToContents(place)
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.doubleClicked.connect(self._chosen)
        go = button("Restore to a new file…", self._chosen, "primary")
        advice = "A backup is restored to a new file. The project that it came from stays as it is."
        layout = column(
            label(advice, "muted", wrap=True), self.list, row(None, button("Cancel", self.reject), go), spacing=12
        )
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        self.resize(760, 400)
        go.setDefault(True)

    def _chosen(self) -> None:
        backup = self._backups[self.list.currentIndex().row()]
        self.accept()
        self._restore(backup)
