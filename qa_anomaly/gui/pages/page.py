"""The base of all pages. It loads the units that they need, and shows their empty states."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from qa_anomaly.gui.pages.lazy_view import LazyView
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import Item, button, empty_state, label, row


class Page(LazyView):
    needs_units = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._views = QStackedLayout(self)
        self.setContentsMargins(16, 12, 16, 12)
        self.add_view(QWidget())
        self._loading = self.add_view(empty_state("Loading the units…", "", button("Load again", session.reload_units)))
        session.state_changed.connect(self._changed)
        session.units_changed.connect(self._units_changed)

    def depends_on(self) -> tuple[object, ...] | None:
        """A page that `needs_units` is refreshed only once they are loaded, and have the current plan."""
        units = self.session.units
        return () if not self.needs_units or (units is not None and units.plan == self.session.state.plan) else None

    def reveal(self, subject: object) -> None:
        """Bring into view what another page has linked to."""

    def add_view(self, view: QWidget) -> QWidget:
        """Adopt a view as soon as it is built. Without a parent it would outlive the page and keep its units alive."""
        self._views.addWidget(view)
        return view

    def show_view(self, view: QWidget) -> None:
        """Switch between the page's content and its empty states."""
        self._views.setCurrentWidget(view)

    def asking_for_units(
        self, heading: str, advice: str = "Import a file, or inspect units at the Station."
    ) -> QWidget:
        importing = button("Import measurements…", lambda: self.session.action_wanted.emit("import"), "primary")
        return empty_state(heading, advice, importing)

    def showEvent(self, event: QShowEvent) -> None:
        if self._drawn is None:
            self._changed()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self._drawn is not None:  # the colour scheme changed
            self.invalidate()

    def _changed(self) -> None:
        self._drawn = None
        if not self.needs_units:
            self.invalidate()
        elif self.isVisible():
            self.session.need_units()
            if self.session.units is None:
                self.show_view(self._loading)
            elif not self.session.runner.is_working("units"):
                self.invalidate()

    def _units_changed(self) -> None:
        if self.needs_units:
            self.invalidate()
            if self.isVisible():
                self.session.need_units()


def heading(title: str, beside: QWidget, *tools: Item) -> QLayout:
    """Return the top row of a page, with its title and tools."""
    start = row(label(title, "title"), beside, spacing=18, grows=beside)
    layout = row(start, *tools, grows=start)
    layout.addStrut(beside.fontMetrics().height() + 20)  # so that the title stays put from page to page
    return layout
