"""Provides the plan as a table model. An empty last row accepts a new characteristic."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.rows import FIELDS, HEADINGS, field_text
from qa_anomaly.core.plans.tolerances import EXAMPLES
from qa_anomaly.gui.tables import LEFT, RIGHT, Index, Role
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import tooltip

COLUMNS = (*FIELDS, "checks")
FLAGS = ("in_model", "record_only", "attribute")
HINTS = {
    "name": "Type a name in the last row and its tolerance, such as 10 ±0.05, under Nominal. Or paste rows.",
    "uom": "The unit of measure, such as mm. Changing it converts no reading.",
    "nominal": f"A nominal, or the whole tolerance: {EXAMPLES}.",
    "lower": "The least reading that is in tolerance. Leave it empty if there is none.",
    "upper": "The greatest reading that is in tolerance. Leave it empty if there is none.",
    "resolution": "The smallest step that the gauge shows, such as 0.001.",
    "formula": "Derives it from others, as in load^2 / flow. There are also abs, sqrt, log, min and max.",
    "transform": "log, log(x + 2), sqrt, x^0.3, min-max or auto. It takes effect with the next fit.",
    "in_model": "Whether the next fit learns from it. Its tolerance is checked either way. Space switches it.",
    "record_only": "Kept for the record: a unit can be OK though nothing checks this. Space switches it.",
    "boundary": "lower, upper or both: a limit that no real part can pass, such as 0 for runout. Cpk leaves it out.",
    "attribute": "It is not measured, but entered as OK, NOK or a defect code. Space switches it.",
    "checks": "What checks it at the station today.",
}
_HEADINGS = HEADINGS | {
    "uom": "Unit of measure",
    "nominal": "Nominal ±",
    "boundary": "Boundary",
    "checks": "Checked by",
}
_NUMBERS = ("nominal", "lower", "upper", "resolution")
_FLAG = Qt.ItemFlag
_TOP = QModelIndex()


class PlanTable(QAbstractTableModel):
    switched = Signal(QModelIndex)  # a check box

    def __init__(self) -> None:
        super().__init__()
        self.plan = Plan()
        self._modelled: set[int] = set()
        self._unchecked: set[str] = set()

    def show_plan(self, plan: Plan, modelled: set[int]) -> None:
        """Update the rows without resetting the model, which would close the cell that is being edited."""
        if plan is self.plan and modelled == self._modelled:  # the grid would measure every cell again
            return
        had, has = self.rowCount(), len(plan.names) + 1
        if has != had:
            (self.beginInsertRows if has > had else self.beginRemoveRows)(_TOP, min(had, has), max(had, has) - 1)
        self.plan, self._modelled, self._unchecked = plan, modelled, set(plan.unchecked(modelled))
        if has != had:
            (self.endInsertRows if has > had else self.endRemoveRows)()
        self.dataChanged.emit(self.index(0, 0), self.index(has - 1, len(COLUMNS) - 1))

    def text(self, row: int, field: str) -> str:
        if row >= len(self.plan.names):
            return ""
        each = self.plan.characteristics[row]
        if field != "checks":
            return field_text(each, field)
        if each.name in self._unchecked:
            return "⚠ Nothing"
        if each.attribute:
            return "OK / NOK"
        checks = (["tolerance"] if each.has_tolerance else []) + (["model"] if row in self._modelled else [])
        return ", ".join(checks).capitalize() or "Not needed"

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.plan.names) + 1

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        field = COLUMNS[section]
        heading = _HEADINGS[field]
        by_role = {Role.DisplayRole: heading, Role.ToolTipRole: HINTS[field], Role.TextAlignmentRole: _alignment(field)}
        return by_role.get(Role(role))

    def flags(self, index: Index) -> Qt.ItemFlag:
        field, flags = COLUMNS[index.column()], _FLAG.ItemIsEnabled | _FLAG.ItemIsSelectable
        if field == "checks" or (index.row() == len(self.plan.names) and field != "name"):
            return flags
        return flags | (_FLAG.ItemIsUserCheckable if field in FLAGS else _FLAG.ItemIsEditable)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, field = index.row(), COLUMNS[index.column()]
        if row == len(self.plan.names):
            prompt = {Role.DisplayRole: "Add a characteristic…", Role.ForegroundRole: QColor(colours().muted)}
            return prompt.get(Role(role)) if field == "name" else None
        if field == "in_model" and self.plan.characteristics[row].attribute:
            return None
        if field in FLAGS:
            ticked = Qt.CheckState.Checked if self.text(row, field) == "yes" else Qt.CheckState.Unchecked
            return ticked if role == Role.CheckStateRole else None
        match role:
            case Role.DisplayRole:
                return self.text(row, field)
            case Role.TextAlignmentRole:
                return _alignment(field)
            case Role.ToolTipRole if text := self.text(row, field):
                return tooltip(text)
            case Role.ForegroundRole if field == "checks":
                return QColor(colours().warning if self.plan.names[row] in self._unchecked else colours().muted)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if role == Role.CheckStateRole:
            self.switched.emit(self.index(index.row(), index.column()))
        return role == Role.CheckStateRole


def _alignment(field: str) -> Qt.AlignmentFlag:
    return RIGHT if field in _NUMBERS else LEFT
