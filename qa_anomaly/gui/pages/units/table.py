"""Units as table cells, read from their columns only when they are drawn."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from qa_anomaly.core.units import Units

Index = QModelIndex | QPersistentModelIndex
_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_FACTS = {"serial": "Serial", "time": "Time", "verdict": "Verdict", "defective": "Label"}


class UnitTable(QAbstractTableModel):
    def __init__(self, units: Units) -> None:
        super().__init__()
        self._units = units
        self._texts = [*units.facts.select(list(_FACTS)), *units.tags]
        self._titles = [*_FACTS.values(), *units.tags.columns, *(each.title for each in units.plan.characteristics)]

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._units)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        return self._titles[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        row, reading = len(self._units) - 1 - index.row(), index.column() - len(self._texts)
        if role == _ALIGNMENT and reading >= 0:
            return _RIGHT
        if role != _DISPLAY:
            return None
        if reading >= 0:
            value = self._units.values[row, reading]
            return "" if np.isnan(value) else f"{value:.12g}"
        fact = self._texts[index.column()][row]
        return {None: "", True: "defective", False: "good"}.get(fact, str(fact))
