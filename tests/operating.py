"""Operates the Station by keys, and reads its screen."""

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


class Operator:
    def __init__(self, driver, usual):
        self.driver, self.usual = driver, usual

    @property
    def project(self):
        return self.driver.window.session.project

    @property
    def screen(self):
        return self.driver.window.workspace.page("Station").view

    @property
    def notice(self):
        return self.screen.panel.notice

    @property
    def says(self):
        """Return the panel's headline, without its symbol, and the serial under it."""
        return self.notice.headline.lstrip("✓✕?⚠ "), self.notice.serial

    @property
    def typed(self):
        return [field.text() for field in (self.screen.form.serial, *self.screen.form.fields.values())]

    @property
    def unseen(self):
        """Return the serials that the red bar lists."""
        bar = self.screen.unseen
        return bar._text.text().partition(": ")[2] if bar.isVisible() else ""

    @property
    def cursor(self):
        return QApplication.focusWidget().accessibleName().partition(" (")[0]

    def keys_for(self, serial, end="\n", **changed):
        return "".join(text + end for text in (serial, *{**self.usual, **changed}.values()))

    def type(self, text):
        self.driver.type(text)
        self.driver.settle()

    def enter(self, serial, **changed):
        self.type(self.keys_for(serial, **changed))

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))
        self.driver.settle()
        top = QApplication.activeModalWidget() or self.driver.window
        top.activateWindow()  # as a window manager would
        self.driver.qtbot.waitUntil(top.isActiveWindow)

    def attempts(self, serial):
        return self.project.inspections.attempts(serial)

    def look(self):
        """Act as if the verdict had been on the panel for a second."""
        self.driver.window.workspace.page("Station").controller.verdicts._since -= 1

    def restart(self):
        path = self.project.database.location
        self.driver.stop()
        self.driver.start()
        self.driver.open(path)
