"""Starts Qt and shows the main window."""

import sys

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication

from qa_anomaly.gui import theme
from qa_anomaly.gui.main_window import MainWindow


def run_window(location: str | None, station: bool = False) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("QA Anomaly")
    theme.follow_system(application)
    # Left to itself, Python may collect a plot on the worker thread, and that crashes Qt.
    _collector = GarbageCollector()
    window = MainWindow()
    window.show()
    if location:
        window.open_project(location, lambda _: window.commands["station_mode"].trigger() if station else None)
    return application.exec()
