"""Times the Station and watches its memory: `python -m tests.benchmarks.station [UNITS] [CHARACTERISTICS]`.

The time runs from the last Enter to the end of the paint that shows the verdict, the commit included.
Memory is the resident size on Linux. Every twentieth unit waits for its plot.
"""

import gc
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qa_anomaly import Project
from qa_anomaly.gui import theme
from qa_anomaly.gui.main_window import MainWindow
from qa_anomaly.gui.pages.station.panel import Panel
from qa_anomaly.importers.files import read_file


def machined(count, width, seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(count, 1)) + random.normal(size=(count, width))
    return np.geomspace(8, 250, width).round() + 0.007 * noise


def build(folder, width):
    """A project of simulated parts, with a model in force."""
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


def main(count=300, width=7):
    application, painted, paint = QApplication([]), QEventLoop(), Panel.paintEvent
    Panel.paintEvent = lambda panel, event: (
        paint(panel, event),
        panel.notice.tone != "quiet" and painted.quit(),
    )[0]
    theme.follow_system(application)
    gc.disable()
    sys.setswitchinterval(0.0005)
    with TemporaryDirectory() as folder:
        os.environ["QA_ANOMALY_HOME"] = folder
        window = MainWindow()
        window.show()
        window.open_project(str(build(Path(folder), width)))
        while window.threads.tasks or not application.focusWidget():
            pause(100)
        times = []
        for number, unit in enumerate(machined(count, width, 1), 1):
            unit[0] += 0.0555 * (number % 10 == 0)
            for key in "\r".join([f"S-{number}", *(f"{value:.3f}" for value in unit)]):
                QTest.keyClick(application.focusWidget(), key)
            pause(0)
            start = time.perf_counter(), time.process_time()
            QTest.keyClick(application.focusWidget(), "\r")
            painted.exec()
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
            if window.workspace.page("Station").desk.question:
                times.pop()
                QTest.keyClick(application.focusWidget(), Qt.Key.Key_F6)
                painted.exec()
            if number % 20 == 0:
                pause(200)
                gc.collect(1)
            if number % max(count // 10, 1) == 0 and sys.platform == "linux":
                gc.collect()
                print(f"{number:7,} units: {resident_megabytes():.0f} MB", flush=True)
        for name, taken in zip(("wall", "processor"), 1000 * np.array(times).T, strict=True):
            print(f"Enter to verdict, {name}: median {np.median(taken):.1f} ms, 95% {np.quantile(taken, 0.95):.1f} ms")
        window.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
