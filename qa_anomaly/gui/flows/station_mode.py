"""Station mode: full screen, for entry only."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qa_anomaly.gui.main_window import MainWindow


class StationMode:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        window.addAction(window.add_command("station_mode", "Station", "Station &mode", self._toggle, "F11"))

    def _toggle(self) -> None:
        window, entering = self._window, not self._window.isFullScreen()
        if window.workspace:
            window.workspace.show_page("Station")
            window.workspace.rail.setVisible(not entering)
        window.menuBar().setVisible(not entering)
        window.showFullScreen() if entering else window.showNormal()
