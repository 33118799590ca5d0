"""Holds the navigation rail and the pages of an open project."""

from importlib import import_module

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QToolButton, QWidget

from qa_anomaly.gui import theme
from qa_anomaly.gui.pages import TITLES, module_of
from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.preloading import in_turns, loading_with_qt
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import column, row


class Workspace(QWidget):
    page_shown = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(QWidget())  # so that a page is not shown by being the first that is built
        self.buttons = {title: self._rail_button(title, number) for number, title in enumerate(TITLES, 1)}
        self.rail = QFrame()
        self.rail.setObjectName("rail")
        buttons = column(*self.buttons.values(), None, spacing=4)
        buttons.setContentsMargins(6, 10, 7, 10)
        self.rail.setLayout(buttons)
        self.rail.setMinimumHeight(1)  # or notices would push a low window off the screen
        self.setLayout(row(self.rail, self._stack, spacing=0))
        session.page_wanted.connect(self.show_page)
        # Preloading waits for idle workers. After a long load, the first plot would otherwise stall for pyqtgraph.
        session.loading_units.connect(lambda: in_turns(loading_with_qt(), self), Qt.ConnectionType.SingleShotConnection)

    @property
    def title(self) -> str:
        """Return the title of the current page, or an empty string if none is shown yet."""
        return next((title for title, each in self.buttons.items() if each.isChecked()), "")

    def page(self, title: str) -> Page:
        """Return a page, importing and building it on first use."""
        if title not in self._pages:
            module = import_module(module_of(title))
            self._pages[title] = getattr(module, f"{title}Page")(self._session)
            self._stack.addWidget(self._pages[title])
        return self._pages[title]

    def show_page(self, title: str, subject: object = None) -> None:
        if self._session.in_station_mode:
            return
        self.buttons[title].setChecked(True)
        if any(each.hasFocus() for each in self.buttons.values()):
            self.buttons[title].setFocus()
        self._stack.setCurrentWidget(self.page(title))
        self.page_shown.emit(title)
        if subject is not None:
            self.page(title).reveal(subject)

    def discard(self) -> None:
        """Delete the workspace. Its timers stop first, so that none starts work for a page that is gone."""
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.deleteLater()

    def _rail_button(self, title: str, number: int) -> QToolButton:
        button = QToolButton()
        button.setText(title)
        button.setIcon(theme.icon(title.lower()))
        button.setIconSize(QSize(26, 26))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        button.setCheckable(True)
        button.setAutoExclusive(True)
        button.setShortcut(QKeySequence(f"Ctrl+{number}"))
        button.setToolTip(f"{title} ({button.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        button.clicked.connect(lambda: self.show_page(title))
        return button
