"""The strip under every page that says what the watched folder is doing, and names the files that it cannot judge."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.gui.widgets import button, column, label, show_text, text_row, tooltip

_SEEN_KEY = "Ctrl+G"
_MOST_PROBLEMS, _LONGEST_PROBLEM = 2, 300


class WatchBar(QWidget):
    acknowledged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._folder, self.judged = "", 0
        self._problems: list[str] = []
        self.state, self.trouble = label(role="muted"), label(role="notice", wrap=True)
        self._seen = button(f"{tr('Seen')} ({_SEEN_KEY})", self.acknowledged.emit)
        self._seen.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the scanner keeps typing into the Station
        self._seen.setShortcut(_SEEN_KEY)
        for each in (self.state, self.trouble):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(column(text_row(self.trouble, self._seen), self.state, spacing=4))
        self.setContentsMargins(16, 4, 16, 6)

    def follow(self, folder: str | None) -> None:
        self._folder, self.judged = folder or "", 0
        self.setVisible(bool(folder))
        self.show_state([], [], False)

    def show_state(self, waiting: Sequence[str], problems: list[str], any_lost: bool) -> None:
        state = [tr("Watching {folder}", folder=self._folder), tr("Units judged: {count}", count=f"{self.judged:,}")]
        if waiting:
            state.append(tr("Waiting for {file} to be finished.", file=waiting[0]))
        self.state.setText("   ·   ".join(state))
        if set(problems) - set(self._problems):
            QApplication.beep()
        self._problems = problems
        lines = [f"⚠ {each[:_LONGEST_PROBLEM]}" for each in problems[:_MOST_PROBLEMS]]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(tr("More files that could not be judged: {count}", count=len(problems) - _MOST_PROBLEMS))
        show_text(self.trouble, "\n".join(lines))
        self.trouble.setToolTip(tooltip("\n".join(problems[:30])) if problems else "")
        self._seen.setVisible(any_lost)
