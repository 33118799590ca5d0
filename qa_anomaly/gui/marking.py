"""Labels units or excludes them from fits, and undoes the last such change."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.language import counted
from qa_anomaly.gui.dialogs.recording import ExclusionDialog
from qa_anomaly.gui.session import Session
from qa_anomaly.project.marks import Mark, Marking
from qa_anomaly.stats.arrays import Ints

_DONE: dict[Mark, str] = {
    "good": "Labelled as good",
    "defective": "Labelled as defective",
    "unlabelled": "Label removed",
    "excluded": "Excluded from fits",
    "included": "Included in fits again",
}


class Marker(QObject):
    changed = Signal()  # units were marked, or that was undone

    def __init__(self, session: Session, page: QWidget) -> None:
        super().__init__(page)
        self._session, self._page = session, page
        self._undoing: list[Marking] = []
        self.last = ""  # what `undo` would take back, in words

    def mark(self, ids: Ints, mark: Mark) -> None:
        """Apply a mark to these units. For an exclusion, first ask for the reason."""
        count, units = counted(len(ids), "unit"), self._session.units

        def store(dialog: ExclusionDialog | None = None) -> None:
            def stored(undoing: list[Marking]) -> None:
                if dialog:
                    dialog.accept()
                self._remember(undoing, f"{count} {mark}", f"{_DONE[mark]}: {count}. Ctrl+Z undoes it.")

            reason, failed = (dialog.note.text(), dialog.refuse) if dialog else ("", None)
            self._session.store(lambda project: project.marks.add(ids, mark, reason, units), stored, failed)

        if mark == "excluded":
            ExclusionDialog(self._page, f"Exclude {count} from fits", store).open()
        else:
            store()

    def undo(self) -> None:
        if undoing := self._undoing:
            units, news = self._session.units, "The labels and exclusions are as they were."
            self._session.store(
                lambda project: project.marks.apply(undoing, units), lambda _: self._remember([], "", news)
            )

    def _remember(self, undoing: list[Marking], last: str, news: str) -> None:
        self._undoing, self.last = undoing, last
        self._session.said.emit(news)
        self.changed.emit()
