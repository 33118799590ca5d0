"""What all pages share: they redraw only while they can be seen."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import Item, button, empty_state, label, row


class Page(QWidget):
    needs_units = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True
        self._views = QStackedLayout(self)
        self.setContentsMargins(16, 12, 16, 12)
        self.add_view(QWidget())
        self._loading = self.add_view(empty_state("Loading the units…", "", button("Load again", session.reload_units)))
        session.state_changed.connect(self._changed)
        session.units_replaced.connect(self._units_replaced)
        session.units_changed.connect(self._units_changed)

    def refresh(self) -> None:
        """Shows the session's state. Where `needs_units`, `session.units` is loaded and has the current plan."""
        raise NotImplementedError

    def prepare(self) -> None:
        """Builds what the first visit would wait for, at a time when the window has nothing else to do."""

    def let_go(self) -> None:
        """Of the earlier units, while it is hidden. Or each page would keep a whole long history in memory."""

    def reveal(self, subject: object) -> None:
        """Brings something that another page points at into view."""

    def add_view(self, view: QWidget) -> QWidget:
        """As soon as it is built: a view that belongs to no page would outlive it, and keep its units in memory."""
        self._views.addWidget(view)
        return view

    def show_view(self, view: QWidget) -> None:
        """Switches between the page's content and its empty states."""
        self._views.setCurrentWidget(view)

    def asking_for_units(
        self, heading: str, advice: str = "Import a file, or inspect units at the Station."
    ) -> QWidget:
        importing = button("Import measurements…", lambda: self.session.action_wanted.emit("import"), "primary")
        return empty_state(heading, advice, importing)

    def hasHeightForWidth(self) -> bool:
        """Or each layout of the window would measure every wrapped label on every page, hundreds of times."""
        return False

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._changed()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and not self._stale:  # the colour scheme changed
            self._redraw()

    def _changed(self) -> None:
        self._stale = True
        if not self.needs_units:
            self._redraw()
        elif self.isVisible():
            self.session.need_units()
            if self.session.units is None:
                self.show_view(self._loading)
            elif not self.session.threads.is_working("units"):
                self._redraw()

    def _units_replaced(self) -> None:
        if not self.isVisible():
            self.let_go()

    def _units_changed(self) -> None:
        if self.needs_units:
            self._redraw()
            if self.isVisible():
                self.session.need_units()

    def _redraw(self) -> None:
        units = self.session.units
        ready = not self.needs_units or (units is not None and units.plan == self.session.state.plan)
        self._stale = not (ready and self.isVisible())
        if not self._stale:
            self.refresh()


def heading(title: str, beside: QWidget, *tools: Item) -> QLayout:
    """The top line of a page."""
    start = row(label(title, "title"), beside, spacing=18, grows=beside)
    layout = row(start, *tools, grows=start)
    layout.addStrut(beside.fontMetrics().height() + 20)  # so that the title stays put from page to page
    return layout
