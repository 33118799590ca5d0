"""Starts the real application, operates it, and times it up to the end of the paint."""

import time
from functools import wraps
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from qa_anomaly.gui.application import run_window
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.main_window import MainWindow
from qa_anomaly.project.home import log_path
from tests.benchmarks.speed.measuring import TooLong, attempt, memory, note

LEFT = Qt.MouseButton.LeftButton
_BEAT_MS = 5


def in_window(script):
    """Runs `script(case, driver)` in place of the application's main loop, after all of its start-up."""

    @wraps(script)
    def group(case):
        def work(*_):
            (window,) = [each for each in QApplication.topLevelWidgets() if isinstance(each, MainWindow)]
            try:
                script(case, Driver(window))
                note(f"memory of window: {script.__name__}", memory())
            finally:
                window.may_close = lambda: True
                window.close()

        with patch.object(QApplication, "exec", work):
            run_window(None)

    return group


class Driver(QObject):
    def __init__(self, window):
        super().__init__()
        self.window, self._loop, self._wanted = window, QEventLoop(), None
        self._beat, self._stall = time.perf_counter(), 0.0
        self._heart = QTimer(self, interval=_BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._pulse)
        self._heart.start()
        window.runner.tasks_changed.connect(self._loop.quit)
        window.session_changed.connect(
            window.maintenance.backup_timer.stop
        )  # it would land on a different row each time
        window.showNormal()
        window.resize(1366, 740)
        window.activateWindow()
        self.settle()

    def open(self, path):
        self.window.open_project(str(path))
        self.settle()

    def page(self, title):
        return self.window.workspace.page(title)

    def go_to(self, title):
        QTest.mouseClick(self.window.workspace.buttons[title], LEFT)

    def command(self, name, file=None):
        self.choose(file)
        self.window.commands[name].trigger()

    def choose(self, file):
        """Set the answer of the next file dialog."""
        files._chosen = lambda _: [Path(file).resolve()]

    def wait(self, done, patience=600):
        end = time.perf_counter() + patience
        while not done():
            if time.perf_counter() > end:
                raise TooLong(patience)
            self._loop.exec()

    def pause(self, seconds):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    def settle(self, patience=600):
        """Wait until no thread has work, and the results are painted."""

        def idle():
            for _ in range(3):  # a plot's change takes that many turns to reach the screen
                if self.window.runner.tasks:
                    return False
                QApplication.processEvents()
            return not self.window.runner.tasks

        self.wait(idle, patience)
        self._raise_errors()

    def step(self, name, action, patience=600):
        """Notes the time until all is shown, and the longest gap between heartbeats on the way."""
        with attempt(f"window: {name}", f"stall: {name}"):
            self.settle()
            start = self._beat = time.perf_counter()
            self._stall = 0.0
            try:
                action()
                self.settle(patience)
                note(f"window: {name}", time.perf_counter() - start)
            except TooLong:
                self.window.runner.cancel_shown()
                raise
            finally:
                self._pulse()
                note(f"stall: {name}", self._stall)

    def until_painted(self, widget, action, shows=lambda: True):
        """Return the seconds from `action` to the end of the first paint of `widget` during which `shows()`."""
        self._wanted = shows
        widget.installEventFilter(self)
        try:
            start = time.perf_counter()
            action()
            self.wait(lambda: self._wanted is None, 30)
            return time.perf_counter() - start
        except TooLong:
            raise RuntimeError("It was never painted.") from None
        finally:
            widget.removeEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self._wanted and self._wanted():
            self._wanted = None
            self._loop.quit()  # takes effect once the whole window is painted
        return False

    def _pulse(self):
        now = time.perf_counter()
        self._beat, self._stall = now, max(self._stall, now - self._beat)
        self._loop.quit()

    def _raise_errors(self):
        """Work that ends in an error message must not pass for quick work."""
        problem, box = "", QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            problem = "" if box.icon() == QMessageBox.Icon.Information else box.text()
            box.close()
        elif type(box).__name__ == "DetailsDialog":
            problem = box.findChild(QLabel).text()
            box.close()
        if log_path().exists():
            problem = log_path().read_text().strip().splitlines()[-1]
            log_path().unlink()
        if problem:
            raise RuntimeError(problem)
