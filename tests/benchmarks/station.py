"""Measures the Station: `python -m tests.benchmarks.station time|memory [UNITS] [CHARACTERISTICS]`.

Time runs from the last Enter to the end of the paint that shows the verdict, the commit included. Memory is the
resident size on Linux, over units typed in bursts of 50 with the plot drawn after each. One unit in ten is INSPECT.
"""

import gc
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qa_anomaly import Project
from qa_anomaly.gui import theme
from qa_anomaly.gui.main_window import MainWindow
from qa_anomaly.gui.pages.station.panel import VerdictPanel
from qa_anomaly.importers.files import read_file


def machined(count, width, seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(count, 1)) + random.normal(size=(count, width))
    return np.geomspace(8, 250, width).round() + 0.007 * noise


def build(folder, width):
    """Create a project of simulated parts, with a model in force."""
    nominal = np.geomspace(8, 250, width).round()
    rows = [["Serial", *(f"Diameter {number + 1} [mm]" for number in range(width))]]
    rows += [
        [name, *(f"{value:.3f}" for value in values)]
        for name, values in (("LSL", nominal - 0.05), ("USL", nominal + 0.05))
    ]
    rows += [
        [f"H-{number}", *(f"{value:.3f}" for value in unit)] for number, unit in enumerate(machined(2000, width, 0))
    ]
    (folder / "history.csv").write_text("\n".join(",".join(row) for row in rows))
    with Project.create(folder / "shaft.qaproj") as project:
        project.history.add(read_file(folder / "history.csv"))
        project.approve(project.fit()[0])
    return folder / "shaft.qaproj"


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def type_unit(number, unit):
    """Type a unit, except for its last Enter."""
    texts = [f"{value:.3f}" for value in unit]
    for key in "\r".join([f"S-{number}", *texts[:-1], texts[-1] if number % 10 else f"{unit[-1] + 0.777:.3f}"]):
        QTest.keyClick(QApplication.focusWidget(), key)


def settle(window):
    controller = window.workspace.page("Station").controller
    while controller.work.waiting:
        pause(20)
        if controller.question:
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_F6)
    pause(120)
    gc.collect(1)


class UntilVerdict(QEventLoop):
    """Time until the frame in which the panel is painted with a verdict or a question."""

    def eventFilter(self, panel, event):
        if event.type() == QEvent.Type.Paint and panel.notice.tone != "quiet":
            self.quit()
        return False


def measure_time(window, units):
    painted, times = UntilVerdict(), []
    window.findChild(VerdictPanel).installEventFilter(painted)
    for number, unit in enumerate(units, 1):
        type_unit(number, unit)
        pause(20)
        start = time.perf_counter(), time.process_time()
        QTest.keyClick(QApplication.focusWidget(), "\r")
        painted.exec()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        if number % 10 == 0 or window.workspace.page("Station").controller.question:
            settle(window)
    window.findChild(VerdictPanel).removeEventFilter(painted)
    for name, taken in zip(("wall", "processor"), 1000 * np.array(times).T, strict=True):
        print(f"{name}: median {np.median(taken):.1f} ms, 95% within {np.quantile(taken, 0.95):.1f} ms")


def measure_memory(window, units):
    for number, unit in enumerate(units, 1):
        type_unit(number, unit)
        QTest.keyClick(QApplication.focusWidget(), "\r")
        if number % 50 == 0:
            settle(window)
        if number % 1000 == 0:
            gc.collect()
            print(f"{window.session.state.inspection_count:7,} units: {resident_megabytes():.0f} MB", flush=True)


def main(what="time", count=300, width=7):
    application = QApplication([])
    theme.follow_system(application)
    gc.disable()  # as in the application
    sys.setswitchinterval(0.0005)
    with TemporaryDirectory() as folder:
        os.environ["QA_ANOMALY_HOME"] = folder
        window = MainWindow()
        window.show()
        window.open_project(str(build(Path(folder), int(width))))
        while window.runner.tasks or not application.focusWidget():
            pause(100)
        {"time": measure_time, "memory": measure_memory}[what](window, machined(int(count), int(width), 1))
        window.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
