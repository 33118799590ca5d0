"""Drives the real window with keys and clicks."""

import gc
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMessageBox

from qa_anomaly.core.language import set_translations
from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.main_window import MainWindow


class Driver:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.chosen_files = []  # what the next file dialogs answer
        self.start()

    def start(self, size=(1366, 740)):
        self.window = MainWindow()
        if size:
            self.window.setWindowState(Qt.WindowState.WindowNoState)
            self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def stop(self):
        self.window.may_close = lambda: True
        self.window.close()
        self.window.deleteLater()
        self.qtbot.wait(1)

    def settle(self):
        """Waits until its threads are idle and their results are shown."""
        deadline, quiet_turns = time.monotonic() + 60, 0
        while quiet_turns < 3:  # a result can start more work, and widgets show a turn after they are added
            self.qtbot.wait(1)
            quiet_turns = 0 if self.window.runner.tasks else quiet_turns + 1
            assert time.monotonic() < deadline, "the window's threads never came to rest"

    def open(self, path):
        self.window.open_project(str(path))
        self.settle()

    def go_to(self, title):
        self.qtbot.mouseClick(self.window.workspace.buttons[title], Qt.MouseButton.LeftButton)
        self.settle()
        return self.window.workspace.page(title)

    def click(self, text):
        """Click the one visible button with this text, in the open dialog if there is one."""
        (button,) = [each for each in self._visible(QAbstractButton) if each.text().replace("&", "") == text]
        assert button.isEnabled(), f"{text} is disabled"
        on_it = QPoint(8, button.height() // 2)  # a wide radio button takes no click at its centre
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton, pos=on_it)
        self.settle()

    def type(self, text):
        """Type into the widget that has the focus, key by key. A newline is Enter."""
        for character in text:
            key = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}.get(character, character)
            self.qtbot.keyClick(QApplication.focusWidget(), key)

    def texts(self):
        """Return the text of all visible labels."""
        return "\n".join(each.text() for each in self._visible(QLabel))

    def dismiss_message(self):
        """Closes the open message box, and returns what it said."""
        box = QApplication.activeModalWidget()
        assert isinstance(box, QMessageBox)
        text = box.text()
        box.close()
        self.window.activateWindow()
        self.settle()
        return text

    def _visible(self, kind):
        top = QApplication.activeModalWidget() or self.window
        return [each for each in top.findChildren(kind) if each.isVisible()]


@pytest.fixture(scope="session")
def themed(qapp):
    theme.follow_system(qapp)


@pytest.fixture
def driver(themed, qtbot, monkeypatch):
    gc.disable()  # as in the application: a plot must not be collected on the worker thread
    driver = Driver(qtbot)

    def chosen(dialog):
        answer = driver.chosen_files.pop(0)
        return [Path(each) for each in (answer if isinstance(answer, list) else [answer])]

    monkeypatch.setattr(files, "_chosen", chosen)
    yield driver
    driver.stop()
    set_translations({})
    gc.collect()
    gc.enable()
