"""Lists this computer's backups, so that the user can choose one to restore."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.tables import RIGHT
from qa_anomaly.gui.widgets import button, fit_screen, label, plain_list, tooltip

if TYPE_CHECKING:
    from qa_anomaly.project.backups import Backup


class BackupsDialog(Dialog):
    def __init__(self, parent: QWidget, backups: "list[Backup]", restore: Callable[["Backup"], object]) -> None:
        super().__init__(parent, "Restore a backup", manual="sharing")
        self._backups, self._restore = backups, restore
        self.list = plain_list("Backups", {"Project": 160, "Made": 130, "Size": 80, "Note": 230, "Backup of": 140})
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.headerItem().setTextAlignment(2, RIGHT)
        for each in backups:
            size = QLocale().formattedDataSize(each.size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            item = QTreeWidgetItem(self.list, [each.name, f"{each.time:%Y-%m-%d %H:%M}", size, each.note, each.origin])
            item.setTextAlignment(2, RIGHT)
            item.setToolTip(4, tooltip(each.origin))
        newest_sound = next((row for row, each in enumerate(backups) if not each.damage), 0)
        self.list.setCurrentIndex(self.list.model().index(newest_sound, 0))
        self.list.doubleClicked.connect(self._chosen)
        advice = label("A backup is restored to a new file. The project that it came from stays as it is.", wrap=True)
        self.lay_out(advice, self.list, action=button("Restore to a new file…", self._chosen, "primary"))
        fit_screen(self, 960, 400)

    def _chosen(self) -> None:
        backup = self._backups[self.list.currentIndex().row()]
        self.accept()
        self._restore(backup)
