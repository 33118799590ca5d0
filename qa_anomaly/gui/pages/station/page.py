"""The Station: a serial and readings in, a verdict out."""

from PySide6.QtWidgets import QFormLayout, QLineEdit

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import parse_reading
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import QaError, ReadingError
from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.theme import VERDICT_SYMBOLS, verdict_colour
from qa_anomaly.gui.widgets import button, card, clear, empty_state, label, panel, row, scrolled


class StationPage(Page):
    needs_units = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.serial = QLineEdit()
        self.serial.returnPressed.connect(lambda: self._entered(self.serial))
        self.fields: dict[str, QLineEdit] = {}
        self._plan: Plan | None = None
        self._form = QFormLayout()
        self.problem = label(role="error", wrap=True)
        self.verdict, self.reasons = label(), label(wrap=True)
        entry = card(label("Serial", "heading"), self.serial, scrolled(self._form), self.problem)
        self._content = panel(row(entry, card(self.verdict, self.reasons, None), spacing=12))
        to_plan = button("Add characteristics", lambda: session.page_wanted.emit("Characteristics", None), "primary")
        self._empty = empty_state("Nothing to measure yet", "The plan has no characteristics.", to_plan)
        session.inspected.connect(self._show_verdict)

    def refresh(self) -> None:
        plan = self.session.state.plan
        self.show_view(self._content if plan.measured else self._empty)
        if plan != self._plan:
            self._plan, typed = plan, {name: field.text() for name, field in self.fields.items()}
            clear(self._form)
            self.fields = {each.name: QLineEdit(typed.get(each.name, "")) for each in plan.measured}
            for name, field in self.fields.items():
                field.returnPressed.connect(lambda field=field: self._entered(field))
                self._form.addRow(label(f"{plan[name].title}  {plan[name].tolerance_text}"), field)
            self.serial.setFocus()

    def _entered(self, field: QLineEdit) -> None:
        if not field.text().strip():
            return
        order = [self.serial, *self.fields.values()]
        try:
            if field is not self.serial:
                parse_reading(field.text(), self.session.state.plan.measured[order.index(field) - 1].uom)
        except ReadingError as error:
            self._refuse(error)
            return
        self.problem.clear()
        self.verdict.clear()
        self.reasons.clear()
        if empty := [each for each in order if not each.text().strip()]:
            empty[0].setFocus()
        else:
            readings = {name: each.text() for name, each in self.fields.items()}
            self._content.setEnabled(False)
            self.session.inspect(Entry(self.serial.text(), readings), self._refuse)

    def _refuse(self, error: QaError) -> None:
        self._content.setEnabled(True)
        self.problem.setText(str(error))

    def _show_verdict(self, inspection: Inspection) -> None:
        self.verdict.setText(f"{VERDICT_SYMBOLS[inspection.verdict]} {inspection.verdict}")
        self.verdict.setStyleSheet(f"font-size: 60pt; font-weight: 700; color: {verdict_colour(inspection.verdict)}")
        self.reasons.setText("\n".join([inspection.serial, *verdict_lines(inspection)]))
        for field in (self.serial, *self.fields.values()):
            field.clear()
        self._content.setEnabled(True)
        self.serial.setFocus()
