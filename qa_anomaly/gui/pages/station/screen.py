"""Lays out the Station: the form on the left; the verdict, the plot and the last units on the right."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from qa_anomaly.core.codes import read_code
from qa_anomaly.core.language import tr
from qa_anomaly.core.typed import LOT
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import ExportError, InputError
from qa_anomaly.gui.pages.station.controller import StationController
from qa_anomaly.gui.pages.station.explanation import Explanation
from qa_anomaly.gui.pages.station.first_model import FirstModelNotice
from qa_anomaly.gui.pages.station.form import EntryForm
from qa_anomaly.gui.pages.station.header import Header
from qa_anomaly.gui.pages.station.hold_tag import print_tag
from qa_anomaly.gui.pages.station.notices import notice_for
from qa_anomaly.gui.pages.station.panel import UnseenBar, VerdictPanel
from qa_anomaly.gui.pages.station.recent import RecentUnits
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, card, column, label, panel, row, shared, show_text

_ANSWER_KEYS = ("F5", "F6", "F7", "F8")
_ROOM_FOR_PLOT, _ROOM_FOR_LIST, _NARROWEST_FORM = 580, 400, 350  # pixels
_RESIZING = (QEvent.Type.Resize, QEvent.Type.LayoutRequest)
_DETAILS_MS = 80  # after the verdict is painted, and once for a burst of them


class StationScreen(QWidget):
    language_changed = Signal()

    def __init__(self, session: Session, controller: StationController, drift: QWidget) -> None:
        super().__init__()
        self._session, self._controller, self._plan = session, controller, session.state.plan
        self.form, self.message = EntryForm(self._plan, controller.tags.grouping), label(role="notice", wrap=True)
        self._echoed: object = None  # the unit that the empty form shows as placeholder text
        self.header = Header(session, controller, self._key_button)
        self._clear = self._key_button("F9", tr("Clear"), controller.clear)
        self._incomplete = self._key_button("F12", tr("Record incomplete"), self.form.submit)
        self._incomplete.setToolTip(tr("Records the unit with readings missing. It is then put on hold."))
        self._tag = self._key_button("Ctrl+P", tr("Print hold tag"), self._print_tag)
        answers = [self._key_button(key, "", partial(self._answer, place)) for place, key in enumerate(_ANSWER_KEYS)]
        self.panel = VerdictPanel(answers, self._tag)
        self.unseen = UnseenBar(
            self._key_button("F4", tr("Show"), lambda: controller.review(next(iter(controller.verdicts.unseen)))),
            self._key_button("Shift+F4", tr("All are set aside"), controller.dismiss_unseen),
        )
        self.explanation, self.recent = Explanation(session), RecentUnits()
        self._drift, self._first_model = drift, FirstModelNotice(session, self)
        self._lay_out()
        self._details = QTimer(self, singleShot=True, interval=_DETAILS_MS)
        self._details.timeout.connect(self._present_details)
        self._connect()

    def take_over(self, old: "StationScreen | None") -> None:
        """Load the controller's unfinished unit into this screen's form, continuing from the `old` screen."""
        unit, journal = self._controller.work.form, self._controller.journal
        typed = [name for name, text in unit.readings.items() if text.strip()]
        lacking = unit.follow(self._plan)
        self._load()
        if old:
            self.form.continue_from(old.form)
        elif unentered := [name for name, text in unit.readings.items() if text and name not in unit.first_entered]:
            self.form.resume_at(unentered[-1])
        if journal.is_damaged and not old:
            self._say(tr("What was being typed before could not be read back. Check the last units."))
        elif unit.is_begun and (lacking or len(typed) != sum(bool(text.strip()) for text in unit.readings.values())):
            self._say(tr("The plan changed while this unit was being typed. Check the fields."))
        elif unit.is_begun and not old:
            self._say(tr("This unit was not finished. Finish it, or clear it with F9."))
        self._controller.resume()

    def detach(self) -> None:
        self._controller.changed.disconnect(self._present)
        self._session.state_changed.disconnect(self._present)
        self._controller.form_replaced.disconnect(self._load)
        self.explanation.present(None)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():  # the colour scheme changed
            QTimer.singleShot(0, self, self._recolour)

    def event(self, event: QEvent) -> bool:
        if event.type() in _RESIZING:
            self._share_height()
        return super().event(event)

    def _share_height(self) -> None:
        """Hide the plot, and then the last units, when the panel needs the space. A question hides both."""
        room = self.height() - sum(
            bar.height() for bar in (self._drift, self._first_model, self.unseen) if bar.isVisible()
        )
        has_plot = self.height() >= _ROOM_FOR_PLOT and room >= _ROOM_FOR_PLOT - 100
        self.explanation.setVisible(has_plot)
        self._below.setVisible(room >= _ROOM_FOR_LIST and not self.panel.notice.answers)
        shared(self._right, 0, 7, 0, 0, 5 if has_plot else 2)

    def _recolour(self) -> None:
        self.panel.recolour()
        self.recent.present(self._controller.verdicts)
        self.explanation.draw()

    def _lay_out(self) -> None:
        self.message.hide()
        entry = card(self.form, self.message, row(self._clear, None, self._incomplete))
        self._below = panel(shared(row(self.explanation, self.recent, spacing=10), 3, 2))
        for widget in (entry, self.recent, self._below):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        captions = f"F9   {max(tr('Clear'), tr('Bring back'), key=len)}{self._incomplete.text()}"
        entry.setMinimumWidth(max(self.fontMetrics().horizontalAdvance(captions) + 104, _NARROWEST_FORM))
        parts = self.unseen, self.panel, self._drift, self._first_model, self._below
        self._right = shared(column(*parts, spacing=10), 0, 7, 0, 0, 5)
        body = shared(row(entry, self._right, spacing=12), 4, 7)
        self.setLayout(column(self.header, body, spacing=10, grows=body))

    def _connect(self) -> None:
        controller, form = self._controller, self.form
        controller.changed.connect(self._present)
        self._session.state_changed.connect(self._present)
        controller.form_replaced.connect(self._load)
        controller.record_missing.connect(self._record_missing)
        controller.journal.failed.connect(self._journal_failed)
        form.typed.connect(controller.type)
        form.tag_typed.connect(controller.type_tag)
        form.serial_entered.connect(self._serial_entered)
        form.reading_entered.connect(self._reading_entered)
        form.completed.connect(controller.submit)
        form.refused.connect(self._refused)
        self.recent.chosen.connect(controller.review)
        self.header.language_changed.connect(self.language_changed)
        for key, pages in (("PgUp", -1), ("PgDown", 1)):
            QShortcut(QKeySequence(key), self).activated.connect(partial(self.panel.scroll_lines, pages))
        for key, step in (("Ctrl+Up", -1), ("Ctrl+Down", 1)):
            QShortcut(QKeySequence(key), self).activated.connect(partial(self._review_beside, step))

    def _review_beside(self, step: int) -> None:
        if inspection := self._controller.verdicts.neighbour(step):
            self._controller.review(inspection.id)

    def _key_button(self, key: str, text: str, run: Callable[[], object]) -> QPushButton:
        """Return a button with a shortcut. It never takes the focus, so a scanner's Enter cannot press it."""
        widget = button("", run)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.setProperty("key", QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText))
        _caption(widget, text)
        shortcut = QShortcut(QKeySequence(key), widget)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(lambda: None if self.form.is_mid_scan else widget.click())
        return widget

    def _load(self) -> None:
        self._controller.work.form.follow(self._plan)  # the session's may be newer while the page is hidden
        self._present_tags()
        self.form.load(self._controller.work.form)
        self._echoed = None
        self.message.hide()

    def _serial_entered(self, text: str) -> None:
        """Take a serial, a code that holds one, a badge, or the label of a tag."""
        self.message.hide()
        try:
            code = read_code(text)
            if code:
                code.check_part(self._plan.part, self._session.project.database.name)
        except InputError as error:
            self._forget_serial()
            self._refused(str(error))
            return
        if code and code.serial:
            self._controller.take_code(text.strip(), code)
        elif code:
            self.header.set_tag(LOT, code.lot)
            self._forget_serial()
        elif self.header.take_label(text):
            self._forget_serial()
        else:
            self._controller.look_up()

    def _forget_serial(self) -> None:
        self.form.serial.clear()
        self._controller.type(None, "")

    def _reading_entered(self, name: str) -> None:
        self.message.hide()
        self._controller.enter_reading(name)

    def _answer(self, place: int) -> None:
        self.panel.notice.answers[place][1]()

    def _present(self) -> None:
        controller, unit, current = self._controller, self._controller.work.form, self._controller.verdicts.current
        # A quick commit goes straight from "Measuring" to the verdict: a frame in between would only delay it.
        if not (controller.is_saving and self.panel.notice.tone == "quiet" and not unit.is_begun):
            self._present_notice()
        self._present_tags()
        self.unseen.present(list(islice(controller.verdicts.unseen.values(), 4)), len(controller.verdicts.unseen))
        echoed = (
            None if unit.is_begun or unit.serial else controller.work.waiting[0] if controller.work.waiting else current
        )
        if echoed is not self._echoed:
            self._echoed = echoed
            self.form.echo(echoed.serial if echoed else "", echoed.readings if echoed else {})
        undoing = controller.cleared is not None and not unit.is_begun
        _caption(self._clear, tr("Bring back") if undoing else tr("Clear"))
        self._clear.setEnabled(undoing or (unit.is_begun and not unit.questioned))
        self._incomplete.setEnabled(bool(unit.serial.strip()))
        self._details.start()

    def _present_tags(self) -> None:
        tags = self._controller.tags
        values = tags.of(self._controller.work.form)
        self.form.show_tags({name: (values.get(name, ""), tags.mode(name)) for name in self.form.tags})

    def _present_notice(self) -> None:
        notice = notice_for(self._controller, self._session.state.read_only or self._session.state.lost_records)
        self._tag.setVisible(notice.tone in (Verdict.INSPECT, Verdict.NOT_JUDGED))
        self.panel.present(notice)
        self._share_height()

    def _present_details(self) -> None:
        self._present_notice()
        self.recent.present(self._controller.verdicts)
        if (current := self._controller.verdicts.current) or self._controller.question:
            self.explanation.present(current)

    def _print_tag(self) -> None:
        if inspection := self._controller.verdicts.current:
            try:
                path = print_tag(inspection, self._plan)
            except ExportError as error:
                self._refused(str(error))
            else:
                saved = tr("This computer has no printer. The hold tag is saved as {path}", path=path)
                self._say(saved if path else tr("The hold tag was sent to the printer."))

    def _record_missing(self, serial: str) -> None:
        self._say(
            tr("The project no longer has the record of {serial}. Keep it back and call the engineer.", serial=serial)
        )

    def _journal_failed(self, cause: str) -> None:
        self._say(tr("This computer cannot keep half-typed units safe: {cause}.", cause=cause))

    def _refused(self, problem: str) -> None:
        self._say(problem)
        self._controller.attention_needed.emit()

    def _say(self, text: str) -> None:
        show_text(self.message, text)


def _caption(widget: QPushButton, text: str) -> None:
    widget.setText(f"{widget.property('key')}   {text}")
