"""The commands that reach the holds, the audit log and the watched folder from anywhere in the window."""

from typing import TYPE_CHECKING

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.gui.flows.watching import WatchFlow

if TYPE_CHECKING:
    from qa_anomaly.gui.main_window import MainWindow


class HoldsFlow:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        window.add_command("holds", "Project", "Open &holds", self._show_holds, "Ctrl+H")
        window.add_command("audit", "Project", "A&udit log", lambda: self._show("audit"))
        self.watching = WatchFlow(window)

    def _show_holds(self) -> None:
        self._show(UnitFilter(held=True))

    def _show(self, subject: object) -> None:
        if session := self._window.session:
            session.page_wanted.emit("Units", subject)
