"""The plan as an editable grid. The last row adds a characteristic."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.errors import InputError

_FIELDS = ("name", "uom", "lower", "nominal", "upper", "resolution", "transform", "formula")
_NUMBERS = ("lower", "nominal", "upper", "resolution")


class PlanGrid(QTableWidget):
    edited = Signal(object)  # Plan
    refused = Signal(object)  # InputError

    def __init__(self) -> None:
        super().__init__(0, len(_FIELDS))
        self._plan = Plan()
        self.setHorizontalHeaderLabels([field.capitalize() for field in _FIELDS])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.itemChanged.connect(self._edit)

    def show_plan(self, plan: Plan) -> None:
        self._plan = plan
        self.blockSignals(True)
        self.setRowCount(len(plan.characteristics) + 1)
        for row, each in enumerate((*plan.characteristics, None)):
            for column, field in enumerate(_FIELDS):
                value = getattr(each, field, None)
                item = self.item(row, column) or QTableWidgetItem()
                item.setText("" if value is None else str(value))
                if item.tableWidget() is None:
                    self.setItem(row, column, item)
        self.blockSignals(False)

    def _edit(self, item: QTableWidgetItem) -> None:
        field, text = _FIELDS[item.column()], item.text().strip()
        change: dict[str, Any] = {field: text or None if field in _NUMBERS else text}
        try:
            if item.row() == len(self._plan.characteristics):
                changed = Characteristic(text if field == "name" else "")
                plan = replace(self._plan, characteristics=(*self._plan.characteristics, changed))
            else:
                each = self._plan.characteristics[item.row()]
                changed = each.renamed(text) if field == "name" else replace(each, **change)
                plan = self._plan.with_characteristics([changed])
        except InputError as error:
            self.refused.emit(error)
        else:
            self.edited.emit(plan)
