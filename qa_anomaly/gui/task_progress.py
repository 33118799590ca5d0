"""Shows what a task is doing, and its progress."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from qa_anomaly.gui.tasks import Task
from qa_anomaly.gui.widgets import label, row


class TaskProgress(QWidget):
    """Appears only after a tenth of a second, so that quick work does not flash a progress bar."""

    def __init__(self, current: Callable[[], Task | None], *beside: QWidget) -> None:
        super().__init__()
        self._current, self._doing = current, label(role="muted")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(140)
        self._bar.setAccessibleName("Progress")
        self.setLayout(row(self._doing, self._bar, *beside))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.hide()
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show)

    def start(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self.hide()

    def _show(self) -> None:
        if task := self._current():
            self._doing.setText("Cancelling…" if task.cancelled else f"{task.doing or 'Working'}…")
            self._bar.setValue(round(1000 * task.share))
            self.show()
