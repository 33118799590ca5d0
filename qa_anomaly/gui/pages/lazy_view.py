"""The base of pages and tabs: they are drawn only while they can be seen, and only when their data has changed."""

from PySide6.QtWidgets import QWidget

from qa_anomaly.gui.session import Session


class LazyView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._drawn: tuple[object, ...] | None = None
        session.units_replaced.connect(self._units_replaced)

    def depends_on(self) -> tuple[object, ...] | None:
        """Return the values whose change calls for a refresh, or None while the view cannot be drawn."""
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    def release_units(self) -> None:
        """Drop the cached unit arrays while the view is hidden, or each view would keep a long history in memory."""

    def refresh_if_stale(self) -> None:
        if self.isVisible() and (current := self.depends_on()) not in (None, self._drawn):
            self._drawn = current
            self.refresh()

    def invalidate(self) -> None:
        """Refresh now or, while the view is hidden, when it is next shown."""
        self._drawn = None
        self.refresh_if_stale()

    def hasHeightForWidth(self) -> bool:
        """Return False, or Qt would measure every wrapped label of every view hundreds of times for each layout."""
        return False

    def _units_replaced(self) -> None:
        if not self.isVisible():
            self._drawn = None
            self.release_units()
