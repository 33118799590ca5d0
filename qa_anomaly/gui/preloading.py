"""Loads libraries and pages soon after the window shows, so that the first visit to a page does not wait for them."""

from collections.abc import Sequence
from importlib import import_module

from PySide6.QtCore import QTimer

from qa_anomaly.core.progress import Progress
from qa_anomaly.gui.pages import TITLES, module_of
from qa_anomaly.gui.threads import Threads

_WITHOUT_QT = ("qa_anomaly.project.project", "polars", "scipy.special", "qa_anomaly.project.reporting")
# PySide builds a Qt class at its first import, and crashes if the window's thread meets one that is half built.
# So whatever imports Qt is loaded on that thread alone.
_WITH_QT = (
    "pyqtgraph",
    *(module_of(title) for title in TITLES),
    "qa_anomaly.gui.dialogs.importing.dialog",
    "qa_anomaly.gui.dialogs.report.dialog",
)
_BETWEEN_MS = 30  # in which keys and verdicts get their turn


def preload(threads: Threads) -> None:
    def in_background(progress: Progress) -> None:
        for name in _WITHOUT_QT:
            progress(0, "")  # gives way to a verdict, and stops when the window closes
            import_module(name)

    def one_by_one(names: Sequence[str]) -> None:
        if names:
            import_module(names[0])
            QTimer.singleShot(_BETWEEN_MS, threads, lambda: one_by_one(names[1:]))

    threads.upkeep(in_background, lambda _: one_by_one(_WITH_QT), shown=False)
