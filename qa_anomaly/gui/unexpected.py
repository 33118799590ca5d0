"""Logs and shows unexpected errors, and keeps the window running."""

import sys
import threading
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QWidget

from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs.details import DetailsDialog
from qa_anomaly.gui.widgets import show_message
from qa_anomaly.project.home import log_error, log_path


class UnexpectedErrors(QObject):
    _raised = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._showing = False
        # Queued: the error may come from another thread, or from the middle of a paint.
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._hook
        threading.excepthook = lambda raised: self._raised.emit(raised.exc_value)

    def _hook(self, _kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        self._raised.emit(error)

    def _show(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
            return
        parent = QApplication.activeModalWidget() or self._window
        if isinstance(error, QaError):
            show_message(parent, str(error))
            return
        details = log_error(error)
        if not self._showing:  # an error that repeats must not bury the window in dialogs
            self._showing = True
            advice = (
                "The last step may not have been done. All that was recorded is safe, and you can carry on.\n"
                f"To report this, copy the details. They are also in {log_path()}."
            )
            dialog = DetailsDialog(parent, "Something unexpected went wrong", advice, details)
            dialog.destroyed.connect(self._dismissed)
            dialog.open()

    def _dismissed(self) -> None:
        self._showing = False
