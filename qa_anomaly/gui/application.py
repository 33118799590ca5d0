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

_SWITCH_INTERVAL = 0.0001  # seconds; one paint must take the GIL from a busy worker hundreds of times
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
    """Collect garbage on the window's thread. This waits for pyqtgraph, which would double the time to launch."""
    from pyqtgraph.util.garbage_collector import GarbageCollector

    gc.freeze()  # or a collection would spend up to 90 ms on the modules' objects
    window.setProperty("garbage_collector", GarbageCollector())  # the property keeps it alive


def _free_closed_project() -> None:
    gc.unfreeze()  # preloading may have frozen its units along with the modules
    gc.collect()
    gc.freeze()
