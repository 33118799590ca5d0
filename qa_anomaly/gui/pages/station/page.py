"""The Station page takes a serial and its readings, and shows the verdict."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.gui.change_notice import ChangeNotice
from qa_anomaly.gui.languages import speak_chosen_language
from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.pages.station.controller import StationController
from qa_anomaly.gui.pages.station.screen import StationScreen
from qa_anomaly.gui.pages.station.setup import sound_is_on
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, column, empty_state, panel


class StationPage(Page):
    """Rebuilds its screen when the plan, the groups or the language change. The controller keeps what is typed."""

    needs_units = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        speak_chosen_language()
        self.controller = StationController(session, self)
        beep_soon = QTimer(self, singleShot=True, interval=30)  # once for a file's many verdicts
        beep_soon.timeout.connect(self._beep)
        self.controller.attention_needed.connect(beep_soon.start)
        self._drift = ChangeNotice(session)
        self.view: QWidget | None = None
        self._built_for: object = None

    def refresh(self) -> None:
        self.controller.follow_model()
        if (self.session.state.plan.version, self.controller.tags.grouping) != self._built_for:
            self._build()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.project.access.lock()  # the engineer has handed the keyboard back
        if isinstance(self.view, StationScreen):
            self.view.form.take_focus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.journal.save()

    def _build(self) -> None:
        plan, old = self.session.state.plan, self.view
        self._built_for = plan.version, self.controller.tags.grouping
        if plan.measured:
            self.view = StationScreen(self.session, self.controller, self._drift)
            self.view.language_changed.connect(self._translate)
        else:
            add = button(
                tr("Add characteristics"), lambda: self.session.page_wanted.emit("Characteristics", None), "primary"
            )
            empty = empty_state(tr("Nothing to measure yet"), tr("The plan has no characteristics."), add)
            self.view = panel(column(empty, self._drift))
        if isinstance(old, StationScreen):
            old.detach()
        self.show_view(self.add_view(self.view))
        if isinstance(self.view, StationScreen):
            self.view.take_over(old if isinstance(old, StationScreen) else None)
        if old:
            old.deleteLater()

    def _translate(self) -> None:
        speak_chosen_language()
        self._build()

    def _beep(self) -> None:
        if sound_is_on():
            QApplication.beep()
