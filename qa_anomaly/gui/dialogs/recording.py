"""These dialogs record a disposition or an exclusion. They stay open, with their input, until it is stored."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLayout, QLineEdit, QRadioButton, QWidget

from qa_anomaly.core.inspection import Decision, Finding, Inspection
from qa_anomaly.core.language import listed
from qa_anomaly.core.lessons import CLEARING, blamed_by_model
from qa_anomaly.errors import ConflictError, QaError
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.widgets import Item, button, card, column, label, panel, row, show_text

_FINDINGS = {
    Finding.GOOD: ("&Good", "Nothing is wrong with the unit. The next fit learns it as good."),
    Finding.DEFECTIVE: ("&Defective", "The unit has a fault. The next fit learns it as a defect."),
    Finding.MEASUREMENT_ERROR: ("&Measurement error", "The readings are wrong. No fit uses them."),
}
_DECISIONS = {
    Decision.RELEASE: ("&Release", "The unit goes on."),
    Decision.REWORK: ("Re&work", "The unit is repaired, and can pass when it is measured again."),
    Decision.SCRAP: ("&Scrap", "This serial never passes again."),
    Decision.CONCESSION: ("&Concession", "The unit is accepted as it is."),
}


class _Recording(Dialog):
    def __init__(self, parent: QWidget, title: str, action: str, record: Callable[[], object]) -> None:
        super().__init__(parent, title, manual="holds")
        self._record = record
        self._waiting = False
        self.note, self._problem = QLineEdit(maxLength=2000), label(role="error", wrap=True)
        self._go = button(action, self._start, "primary")

    def refuse(self, error: QaError) -> None:
        self._waiting = False
        show_text(self._problem, str(error))
        self._go.setEnabled(not isinstance(error, ConflictError))  # the engineer has to look again first

    def reject(self) -> None:
        if not self._waiting:  # a write that is under way cannot be called back
            super().reject()

    def _lay_out(self, heading: str, *items: Item) -> None:
        layout = self.lay_out(label(heading, "heading", wrap=True), *items, self._problem, action=self._go)
        layout.addStrut(500)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self._problem.hide()

    def _noted(self, text: str) -> QLayout:
        name = label(text)
        name.setBuddy(self.note)
        self.note.setAccessibleName(text.replace("&", ""))
        return column(name, self.note, spacing=4)

    def _start(self) -> None:
        self._waiting = True
        self._go.setEnabled(False)
        self._record()


class DispositionDialog(_Recording):
    """Starts with nothing chosen, so that an accidental Enter cannot release a unit."""

    def __init__(
        self, parent: QWidget, heading: str, warnings: list[str], record: Callable[["DispositionDialog"], object]
    ) -> None:
        super().__init__(parent, "Disposition", "Record", lambda: record(self))
        self._findings, self._decisions = self._group(_FINDINGS.values()), self._group(_DECISIONS.values())
        self._meaning = label(role="muted")
        self._meaning.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        found = card(label("What was found", "heading"), *self._findings.buttons(), None)
        decided = card(label("What happens to it", "heading"), *self._decisions.buttons())
        notices = [label(each, "notice", wrap=True) for each in warnings]
        self._lesson, self.teach = label(wrap=True), QCheckBox("&Teach the model. Untick to release without teaching")
        self.teach.setChecked(True)
        self._teaching = panel(column(self.teach, self._lesson, spacing=2))
        choices = row(found, decided, spacing=12)
        self._lay_out(heading, *notices, choices, self._meaning, self._teaching, self._noted("&Note"))
        self._findings.button(0).setFocus()
        self._chosen()

    @property
    def finding(self) -> Finding:
        return list(_FINDINGS)[self._findings.checkedId()]

    @property
    def decision(self) -> Decision:
        return list(_DECISIONS)[self._decisions.checkedId()]

    def show_lessons(self, cleared: list[Inspection]) -> None:
        """Say what the model will learn from these attempts if they are released as good."""
        names, serials = listed(blamed_by_model(cleared), 4), listed([each.serial for each in cleared], 3)
        like = f"units like {serials}" + (f" in {names}" if names else "")
        self._lesson.setText(
            f"Every station will accept {like} from now on. Amending this finding takes that back." if cleared else ""
        )
        self._chosen()

    def _group(self, choices: Iterable[tuple[str, str]]) -> QButtonGroup:
        group = QButtonGroup(self)
        for place, (text, meaning) in enumerate(choices):
            group.addButton(QRadioButton(text), place)
            group.button(place).setToolTip(meaning)
        group.idToggled.connect(self._chosen)
        return group

    def _chosen(self) -> None:
        chosen = [each for group in (self._findings, self._decisions) if (each := group.checkedButton())]
        self._meaning.setText("\n".join(each.toolTip() for each in chosen) or "Choose one on each side.")
        self._go.setEnabled(len(chosen) == 2 and not self._waiting)
        is_clearing = len(chosen) == 2 and (self.finding, self.decision) == CLEARING
        self._teaching.setVisible(is_clearing and bool(self._lesson.text()))


class ExclusionDialog(_Recording):
    def __init__(self, parent: QWidget, heading: str, record: Callable[["ExclusionDialog"], object]) -> None:
        super().__init__(parent, "Exclude from fits", "Exclude", lambda: record(self))
        advice = label(
            "Excluded units stay on record with their verdicts. No later fit learns from them.", "muted", True
        )
        self._lay_out(heading, advice, self._noted("&Reason"))
        self.note.setFocus()
