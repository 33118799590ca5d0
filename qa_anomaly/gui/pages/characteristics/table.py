"""The plan as a table model. A last, empty row takes a new characteristic."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plan_rows import FIELDS, HEADINGS, field_text
from qa_anomaly.core.tolerances import EXAMPLES
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
COLUMNS = (*FIELDS, "checks")
FLAGS = ("in_model", "record_only")
HINTS = {
    "name": "Type a name in the last row to add a characteristic, or paste rows from a spreadsheet.",
    "uom": "The unit of measure, such as mm. Changing it converts no reading.",
    "nominal": f"A nominal, or the whole tolerance: {EXAMPLES}.",
    "lower": "The least reading that is in tolerance. Leave it empty if there is none.",
    "upper": "The greatest reading that is in tolerance. Leave it empty if there is none.",
    "resolution": "The smallest step that the gauge shows, such as 0.001.",
    "formula": "Derives it from others, as in load^2 / flow. There are also abs, sqrt, log, min and max.",
    "transform": "log, log(x + 2), sqrt, x^0.3, min-max or auto. It takes effect with the next fit.",
    "in_model": "Whether the next fit learns from it. Its tolerance is checked either way. Space switches it.",
    "record_only": "Kept for the record: a unit can be OK though nothing checks this. Space switches it.",
    "checks": "What checks it at the station today.",
}
_NUMBERS = ("nominal", "lower", "upper", "resolution")
_ROLE, _FLAG, _ALIGN = Qt.ItemDataRole, Qt.ItemFlag, Qt.AlignmentFlag
_TOP = QModelIndex()


class PlanTable(QAbstractTableModel):
    switched = Signal(QModelIndex)  # a check box

    def __init__(self) -> None:
        super().__init__()
        self.plan = Plan()
        self._modelled: set[int] = set()
        self._unchecked: set[str] = set()

    def show_plan(self, plan: Plan, modelled: set[int]) -> None:
        """Never a reset, which would close the cell that is being typed in."""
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
        checks = ["tolerance"] * each.has_tolerance + ["model"] * (row in self._modelled)
        return ", ".join(checks).capitalize() or "Not needed"

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.plan.names) + 1

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        field = COLUMNS[section]
        if role == _ROLE.DisplayRole:
            return (HEADINGS | {"nominal": "Nominal ±", "checks": "Checked by"})[field]
        return (
            HINTS[field]
            if role == _ROLE.ToolTipRole
            else _alignment(field)
            if role == _ROLE.TextAlignmentRole
            else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        field, flags = COLUMNS[index.column()], _FLAG.ItemIsEnabled | _FLAG.ItemIsSelectable
        if field == "checks" or (index.row() == len(self.plan.names) and field != "name"):
            return flags
        return flags | (_FLAG.ItemIsUserCheckable if field in FLAGS else _FLAG.ItemIsEditable)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        row, field = index.row(), COLUMNS[index.column()]
        if row == len(self.plan.names):
            prompt = {_ROLE.DisplayRole: "Add a characteristic…", _ROLE.ForegroundRole: QColor(colours().muted)}
            return prompt.get(_ROLE(role)) if field == "name" else None
        if field in FLAGS:
            ticked = Qt.CheckState.Checked if self.text(row, field) == "yes" else Qt.CheckState.Unchecked
            return ticked if role == _ROLE.CheckStateRole else None
        match role:
            case _ROLE.DisplayRole:
                return self.text(row, field)
            case _ROLE.TextAlignmentRole:
                return _alignment(field)
            case _ROLE.ToolTipRole if text := self.text(row, field):
                return tooltip(text)
            case _ROLE.ForegroundRole if field == "checks":
                return QColor(colours().warning if self.plan.names[row] in self._unchecked else colours().muted)
        return None

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        if role == _ROLE.CheckStateRole:
            self.switched.emit(self.index(index.row(), index.column()))
        return role == _ROLE.CheckStateRole


def _alignment(field: str) -> Qt.AlignmentFlag:
    return _ALIGN.AlignVCenter | (_ALIGN.AlignRight if field in _NUMBERS else _ALIGN.AlignLeft)
