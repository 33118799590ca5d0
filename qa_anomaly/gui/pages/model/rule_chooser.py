"""Chooses the rule that sets epsilon, and its parameters. Each edit takes effect at once."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from qa_anomaly.core.readings import parse_reading
from qa_anomaly.core.settings import Rule
from qa_anomaly.errors import InputError
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.widgets import choice, column, label, line_edit, panel, restyle, row, show_text

RULES: dict[Rule, str] = {
    "default": "Rate, tightened for defects",
    "f1": "Best F1",
    "errors": "Fewest errors",
    "rate": "False-alarm rate",
    "workload": "Workload",
    "hand": "By hand",
}


class RuleChooser(QWidget):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__()
        self._drafts, self._applying = drafts, False
        self.rule = choice("How epsilon is set", chosen=self._apply)
        for rule, title in RULES.items():
            self.rule.addItem(title, rule)
        self.rate = self._field("False-alarm rate in percent; the default rule is never looser", 64)
        self.inspected, self.among = self._field("Units that can be inspected", 52), self._field("Out of", 64)
        self.inspected.setText("5")
        self.among.setText("400")
        self.log_epsilon = self._field("Natural log of epsilon", 96)
        self._fields = {
            ("default", "rate"): panel(row(self.rate, label("%"), spacing=4)),
            ("workload",): panel(row(self.inspected, label("in"), self.among, spacing=4)),
            ("hand",): panel(row(label("log ε"), self.log_epsilon, spacing=4)),
        }
        self._problem = label(role="error", wrap=True)
        self.setLayout(column(row(label("Epsilon"), self.rule, *self._fields.values(), None), self._problem, spacing=4))

    def show_settings(self) -> None:
        if self._applying or not (current := self._drafts.current):  # leaves the text as it is being typed
            return
        settings = current.settings
        self.rule.setItemText(0, RULES["default"] if current.tuning.defects.size else "Default false-alarm rate")
        self.rule.setCurrentIndex(self.rule.findData(settings.rule))
        self.rate.setText(f"{100 * settings.false_alarm_rate:.6g}")
        if settings.workload:
            among = int(text) if (text := self.among.text()).isdecimal() and int(text) else 1000
            self.among.setText(str(among))
            self.inspected.setText(f"{among * settings.workload:.6g}")
        self.log_epsilon.setText(f"{current.model.log_epsilon:.7g}")
        self._show_problem("")

    def _apply(self) -> None:
        if self._drafts.current and not self.log_epsilon.isVisible():
            self.log_epsilon.setText(f"{self._drafts.current.model.log_epsilon:.7g}")
        self._applying = True
        try:
            self._drafts.tune(**self._choice())
            self._drafts.epsilon_settled.emit()
            self._show_problem("")
        except InputError as error:
            self._show_problem(f"{error} Epsilon has not moved.")
        finally:
            self._applying = False

    def _choice(self) -> dict[str, Any]:
        match rule := self.rule.currentData():
            case "hand":
                return {"log_epsilon": _number(self.log_epsilon)}
            case "workload":
                return {"workload": _number(self.inspected) / among if (among := _number(self.among)) > 0 else 0}
            case "default" | "rate":
                if not 1e-7 <= (percent := _number(self.rate, "%")) <= 50:
                    raise InputError("Give a percentage above 0 and up to 50.")
                return {"epsilon_by": rule, "false_alarm_rate": percent / 100}
        return {"epsilon_by": rule}

    def _show_problem(self, problem: str) -> None:
        show_text(self._problem, problem)
        for rules, fields in self._fields.items():
            fields.setVisible(self.rule.currentData() in rules)
            for field in fields.findChildren(QLineEdit):
                restyle(field, "problem", bool(problem))

    def _field(self, name: str, width: int) -> QLineEdit:
        field = line_edit(name, alignment=Qt.AlignmentFlag.AlignRight)
        field.setToolTip(name)
        field.setFixedWidth(width)
        field.textEdited.connect(self._apply)
        return field


def _number(field: QLineEdit, uom: str = "") -> float:
    if not field.text().strip():
        raise InputError("Type a number.")
    return float(parse_reading(field.text(), uom))
