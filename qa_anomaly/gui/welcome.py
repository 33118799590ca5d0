"""The welcome page is shown while no project is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from qa_anomaly.gui import theme
from qa_anomaly.gui.preferences import recent_projects
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.widgets import button, card, clear, column, label, panel, row, scrolled, shared, tooltip
from qa_anomaly.project.storage.locations import short_name

PURPOSE = "Learns what good units measure like, and flags each new one OK or INSPECT."
_STARTS = {
    "new_from_file": ("New from a file", "Learn from measurements that you have: CSV, Excel, Q-DAS or Calypso."),
    "new_from_drawing": ("New from a drawing", "Type the characteristics and tolerances, and start inspecting."),
    "example": ("Try the example", "2,000 simulated engines, with a model ready to use."),
}
_WAYS_TO_OPEN = {"open": "Open…", "connect": "Connect to server…", "restore": "Restore a backup…"}


class Welcome(QWidget):
    def __init__(self, window: Shell) -> None:
        super().__init__()
        self._window = window
        self._recent = column(spacing=0)
        logo = label()
        logo.setPixmap(theme.icon("app").pixmap(56))
        heading = column(
            label("QA Anomaly", "title"),
            label(PURPOSE, "muted"),
            spacing=2,
        )
        starts = [
            card(
                button(text, window.commands[name].trigger, "primary" if name == "new_from_file" else ""),
                label(advice, "muted", wrap=True),
                None,
            )
            for name, (text, advice) in _STARTS.items()
        ]
        ways = [button(text, window.commands[name].trigger) for name, text in _WAYS_TO_OPEN.items()]
        opening = row(label("Recent projects", "heading"), None, *ways)
        cards = shared(row(*starts, spacing=12), 1, 1, 1)
        hint = label(
            "You can also drop a file of measurements, or a project, on this window. F1 opens the manual.", "muted"
        )
        content = panel(
            column(row(logo, heading, None, spacing=16), cards, card(opening, self._recent), hint, spacing=20)
        )
        content.setFixedWidth(780)
        centred = row(None, column(None, content, None, None), None)
        centred.setContentsMargins(12, 12, 12, 12)
        self.setLayout(column(scrolled(centred)))

    def showEvent(self, event: QShowEvent) -> None:
        clear(self._recent)
        for location in recent_projects():
            self._add_recent(location)
        if not self._recent.count():
            self._recent.addWidget(label("Projects that you open will be listed here.", "muted"))

    def _add_recent(self, location: str) -> None:
        def fitted(text: str, width: int) -> str:
            return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)

        name = fitted(short_name(location), 280).replace("&", "&&")
        link = button(name, lambda: self._window.open_project(location), "link")
        link.setToolTip(tooltip(location))
        self._recent.addLayout(row(link, None, label(fitted(location, 430), "muted")))
