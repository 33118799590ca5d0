"""Starts Qt and shows the main window."""

import ctypes
import gc
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from qa_anomaly.gui import theme
from qa_anomaly.gui.main_window import MainWindow
from qa_anomaly.gui.preloading import preload
from qa_anomaly.gui.unexpected import UnexpectedErrors

_SWITCH_INTERVAL = 0.0001  # seconds. A paint takes the interpreter back hundreds of times from a busy worker.
_SETTLED_MS = 400
_M_ARENA_MAX = -8  # from glibc's malloc.h


def run_window(location: str | None, station: bool = False) -> int:
    # Left to itself, Python may collect a plot on the worker thread, and that crashes Qt.
    gc.disable()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    threadpool_limits(1, "blas")  # its threads spin on after each product, on cores that the window needs
    if sys.platform == "linux":  # or each thread keeps the arrays that it has freed: 400 MB with a million units
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("QA Anomaly")
    theme.follow_system(application)
    window = MainWindow()
    UnexpectedErrors(window)
    window.project_closed.connect(lambda: QTimer.singleShot(_SETTLED_MS, window, _free_closed_project))
    if location:
        window.start_with(location, lambda _: window.commands["station_mode"].trigger() if station else None)
    window.show()
    QTimer.singleShot(_SETTLED_MS, window, lambda: _preload_once_open(window))
    return application.exec()


def _preload_once_open(window: MainWindow) -> None:
    if window.is_opening:  # the Station comes first
        QTimer.singleShot(_SETTLED_MS // 4, window, lambda: _preload_once_open(window))
    else:
        preload(window.runner, lambda: _start_collecting(window))


def _start_collecting(window: MainWindow) -> None:
    gc.freeze()  # or a collection would spend up to 90 ms on the modules' objects
    collector = QTimer(window, interval=1000)
    collector.timeout.connect(_collect_garbage)
    collector.start()


def _free_closed_project() -> None:
    gc.unfreeze()  # preloading may have frozen its units along with the modules
    gc.collect()
    gc.freeze()


def _collect_garbage() -> None:
    """What Python would do by itself. pyqtgraph has the same, but loading it would double the time to launch."""
    young, middle, old = (count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True))
    if young:
        gc.collect(2 if middle and old else 1 if middle else 0)
