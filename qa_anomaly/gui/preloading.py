"""Loads libraries and pages soon after the window shows, so that the first visit to a page does not wait for them.

PySide builds a Qt class when it is first named, and crashes if the window's thread meets one that is half built.
So whatever imports Qt is loaded on that thread alone, in short steps, after all the rest.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from time import perf_counter

from PySide6.QtCore import QObject, QTimer

from qa_anomaly.core.progress import Progress
from qa_anomaly.gui.pages import TITLES, module_of
from qa_anomaly.gui.tasks import Lane, TaskRunner, window_first

_WITHOUT_QT = (
    "qa_anomaly.project.project",
    "polars",
    "scipy.stats",
    "contourpy",
    "numpy.ma",
    "biip.gs1_messages",
    "qa_anomaly.project.reporting",
    "qa_anomaly.gui.dialogs.importing.outcome",
    *("cProfile", "multiprocessing.connection", "pydoc", "xml.etree.ElementTree"),  # for pyqtgraph
)
_QT = ("QtCore", "QtGui", "QtWidgets", "QtOpenGL", "QtOpenGLWidgets", "QtSvg", "QtTest")
_WITH_QT = (
    "qa_anomaly.gui.dialogs.importing.dialog",
    "qa_anomaly.gui.dialogs.report.dialog",
    "pyqtgraph",
    *(module_of(title) for title in TITLES),
)
_TURN = 0.005  # seconds of loading before other events are handled
_BETWEEN_MS = 10


def preload(runner: TaskRunner, done: Callable[[], object]) -> None:
    def qt_steps() -> Iterator[object]:
        yield from loading_with_qt()
        done()

    # Beside a busy worker, the step that loads pyqtgraph would stall the window for a quarter of a second.
    runner.run(Lane.MAINTENANCE, load_libraries, lambda _: in_turns(qt_steps(), runner, runner.has_work), shown=False)


def load_libraries(progress: Progress) -> None:
    """Import the libraries that do not use Qt, on any thread. Meanwhile, large paints take four times as long."""
    for name in _WITHOUT_QT:
        progress(0, "Getting ready")  # gives way to a verdict, and stops when the window closes
        import_module(name)


def in_turns(steps: Iterator[object], owner: QObject, must_wait: Callable[[], bool] = lambda: False) -> None:
    """Run the steps on the window's thread, a few at a time, for as long as `owner` exists."""
    end = perf_counter() + _TURN
    with window_first:
        has_more = must_wait() or any(perf_counter() > end for _ in steps)
    if has_more:
        QTimer.singleShot(_BETWEEN_MS, owner, lambda: in_turns(steps, owner, must_wait))


def loading_with_qt() -> Iterator[object]:
    """Return steps that import Qt, pyqtgraph and every page. Run them on the window's thread."""
    for name in _QT:  # pyqtgraph would build all their classes in one go, which is half of its loading time
        module = import_module(f"PySide6.{name}")
        yield from (getattr(module, each) for each in dir(module))
    yield from map(import_module, _WITH_QT)
