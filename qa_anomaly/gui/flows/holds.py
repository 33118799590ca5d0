"""The way to the open holds from anywhere in the window."""

from typing import TYPE_CHECKING

from qa_anomaly.core.filters import UnitFilter

if TYPE_CHECKING:
    from qa_anomaly.gui.main_window import MainWindow


class HoldsFlow:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        window.add_command("holds", "Project", "Open &holds", self._show)

    def _show(self) -> None:
        if session := self._window.session:
            session.page_wanted.emit("Units", UnitFilter(held=True))
