"""Provides the units as a table model. Cells are formatted only when they are drawn."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QBrush, QColor
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.status import Status
from qa_anomaly.core.unit_listing import TIME_FORMAT, ListColumn
from qa_anomaly.core.units import Units
from qa_anomaly.gui import theme
from qa_anomaly.gui.tables import LEFT, RIGHT, Index, Role
from qa_anomaly.gui.widgets import tooltip
from qa_anomaly.stats.arrays import Floats, Ints

_BLOCK = 32  # rows of a column that are formatted at a time
_MOST_BLOCKS = 2000


@dataclass(frozen=True)
class TableContents:
    """Holds what the table shows. It is computed on a worker thread."""

    units: Units
    rows: Ints  # of `units`, from the top down
    fields: list[ListColumn]
    decimals: dict[str, int]  # by characteristic
    sorting: tuple[ListColumn, bool] | None  # and whether it descends


def decimals_of(units: Units) -> dict[str, int]:
    """Return the number of decimals of each characteristic's readings, so that their decimal points line up."""
    sample = units.values[:: len(units) // 200 + 1]
    return {
        name: _decimals(column[np.isfinite(column)]) for name, column in zip(units.plan.names, sample.T, strict=True)
    }


def _decimals(readings: Floats) -> int:
    if not readings.size:
        return 0
    size = float(np.ptp(readings) or abs(readings[0]) or 1)
    most = max(4 - math.floor(math.log10(size)), 0)  # for computed values: five digits of their spread
    exact = (each for each in range(most + 3) if (abs(readings.round(each) - readings) < 1e-10 * size).all())
    return next(exact, most)


def reading_text(value: float, characteristic: Characteristic, decimals: int) -> tuple[str, bool]:
    """Return a reading's text and whether it is out of tolerance. Rounding never moves it across a limit."""
    full = f"{value:.12g}" if characteristic.formula else repr(value)
    value = float(full)
    text = f"{value:.{decimals}f}" if decimals < 10 and abs(value) < 1e12 else f"{value:.4e}"
    lower = -math.inf if characteristic.lower is None else float(characteristic.lower)
    upper = math.inf if characteristic.upper is None else float(characteristic.upper)
    inside = lower <= value <= upper
    typed_longer = float(text) != value and len(full) <= 12 and not characteristic.formula
    if typed_longer or inside != (lower <= float(text) <= upper):
        text = full
    return (text, False) if inside else (f"{'▲' if value > upper else '▼'} {text}", True)


class UnitCells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.contents: TableContents | None = None
        self._size = (0, 0)
        self._blocks: dict[tuple[int, int], list[dict[int, Any]]] = {}

    def show(self, contents: TableContents) -> None:
        self.beginResetModel()
        self.contents, self._size, self._blocks = contents, (len(contents.rows), len(contents.fields)), {}
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self._size[0]

    def columnCount(self, parent: Index | None = None) -> int:
        return self._size[1]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation is not Qt.Orientation.Horizontal or not self.contents or section >= self._size[1]:
            return None
        field, units, sorting = self.contents.fields[section], self.contents.units, self.contents.sorting
        arrow = "" if not sorting or sorting[0] != field else "↓ " if sorting[1] else "↑ "
        title = arrow + field.title(units)
        if field.kind == "reading":
            each = units.plan[field.name]
            title = f"{arrow}{each.name}\n{f'{each.tolerance_text} {each.uom}'.strip()}".strip()
        if role == Role.ToolTipRole:
            return tooltip(title)
        return _aligned(title, field).get(role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = self.cell(index.row(), index.column())
        if role == Role.ToolTipRole and len(text := cell[Role.DisplayRole]) > 20:
            return tooltip(text)
        return cell.get(role)

    def cell(self, row: int, column: int) -> dict[int, Any]:
        """Return a cell's values by item data role."""
        block, place = divmod(row, _BLOCK)
        if (block, column) not in self._blocks and (contents := self.contents):
            if len(self._blocks) > _MOST_BLOCKS:
                self._blocks.clear()
            field = contents.fields[column]
            rows = contents.rows[block * _BLOCK : (block + 1) * _BLOCK]
            values = field.of(contents.units, rows).to_list() if column else contents.units.names(rows)
            self._blocks[block, column] = [_cell(value, field, contents) for value in values]
        return self._blocks[block, column][place]


class TintingDelegate(QStyledItemDelegate):
    """Tints selected rows itself, because Qt's highlight would paint over the marks of a cell."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if option.state & QStyle.StateFlag.State_Selected:
            option.state &= ~QStyle.StateFlag.State_Selected
            if index.data(Role.BackgroundRole) is None:
                option.backgroundBrush = QBrush(QColor(theme.colours().accent_tint))


def _aligned(text: str, field: ListColumn) -> dict[int, Any]:
    is_number = field.kind == "reading" or (field.kind == "fact" and field.name in ("log_density", "model_version"))
    return {Role.DisplayRole: text, Role.TextAlignmentRole: RIGHT if is_number else LEFT}


def _cell(value: Any, field: ListColumn, contents: TableContents) -> dict[int, Any]:
    colours, fact = theme.colours(), field.name if field.kind == "fact" else ""
    text, colour, tint = "" if value is None else str(value), "", ""
    if value is None:
        text, colour = "imported" if fact == "verdict" else "", colours.muted
    elif field.kind == "reading":
        text, outside = reading_text(value, contents.units.plan[field.name], contents.decimals[field.name])
        colour, tint = (colours.bad, colours.bad_tint) if outside else ("", "")
    elif fact == "verdict":
        text, colour = f"{theme.VERDICT_SYMBOLS[value]} {value}", theme.verdict_colour(value)
    elif fact == "status":
        status = Status.from_text(value)
        colour = (
            "" if status.may_ship else colours.bad if status in (Status.SCRAPPED, Status.DEFECTIVE) else colours.warning
        )
        tint = colours.warning_tint if status is Status.ON_HOLD else ""
    elif fact in ("time", "recorded_at"):
        text = value.strftime(TIME_FORMAT)
    elif fact == "log_density":
        text = f"{value:.2f}" if abs(value) < 1e6 else f"{value:.2e}"
    looks: dict[int, Any] = {Role.ForegroundRole: colour, Role.BackgroundRole: tint}
    return _aligned(text, field) | {role: QColor(each) for role, each in looks.items() if each}
