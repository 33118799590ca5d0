"""The units as they are read, under a strip that holds each column's role."""

from itertools import accumulate
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs.importing.controls import Choice
from qa_anomaly.gui.dialogs.importing.outcome import Excerpt
from qa_anomaly.gui.tables import LEFT, RIGHT, Index, SizedHeader
from qa_anomaly.gui.widgets import column, label, row, tooltip
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.importers.options import Role

_ROOT = QModelIndex()
# Looked up once, because Qt asks for every role of every cell.
_SHOWN, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_INK, _PAPER = Qt.ItemDataRole.ForegroundRole, Qt.ItemDataRole.BackgroundRole
_ALIGNED = Qt.ItemDataRole.TextAlignmentRole
_MOST_DECIMALS = 8
_CHARACTERISTICS = (Role.MEASUREMENT, Role.ATTRIBUTE)
_ROLE_TIPS = {
    Role.MEASUREMENT: "Numbers that become a characteristic",
    Role.ATTRIBUTE: "A characteristic that passes or fails",
    Role.SERIAL: "Names the unit",
    Role.TIME: "The date, the clock time or both",
    Role.LABEL: "Says good or defective",
    Role.TAG: "Kept as text, such as the lot or the machine",
    Role.IGNORE: "Left out",
    Role.EXCLUDED: "A unit with text here is kept out of fits",
    Role.CHARACTERISTIC: "Names what each row measures, in a table with a reading a row",
}


def _read_as(parsed: ParsedFile, place: int) -> str:
    if parsed.roles[place] not in _CHARACTERISTICS:
        return parsed.table.columns[place].use
    each = parsed.measurements.characteristics[sum(map(parsed.roles[:place].count, _CHARACTERISTICS))]
    return f"{each.tolerance_text or 'none'} {each.uom}".strip()


class _Columns(QAbstractTableModel):
    """The two rows of the strip: the role, and what the column is read as."""

    def __init__(self, excerpt: Excerpt) -> None:
        super().__init__()
        self.parsed, self.units = excerpt.parsed, excerpt.units

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 2

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.parsed.table.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _SHOWN) -> Any:
        if role not in (_SHOWN, _TIP):
            return None
        text = self._row_name(section) if orientation == Qt.Orientation.Vertical else self.parsed.table.headers[section]
        return text if role == _SHOWN else tooltip(text)

    def _row_name(self, row: int) -> str:
        return ("Role", "Limits")[row]

    def data(self, index: Index, role: int = _SHOWN) -> Any:
        text = _read_as(self.parsed, index.column()) if index.row() else ""
        if role in (_SHOWN, _TIP):
            return text if role == _SHOWN or not text else tooltip(text)
        return QColor(theme.colours().muted) if role == _INK else RIGHT if role == _ALIGNED else None


class _Units(_Columns):
    def __init__(self, excerpt: Excerpt) -> None:
        super().__init__(excerpt)
        self._faults = {each.cell: str(each) for each in excerpt.parsed.problems}
        self._measured = [count - 1 for count in accumulate(role in _CHARACTERISTICS for role in excerpt.parsed.roles)]
        self._decimals: dict[int, int] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.units)

    def _row_name(self, row: int) -> str:
        return f"{self.units[row] + 1:,}"

    def data(self, index: Index, role: int = _SHOWN) -> Any:
        if role not in (_SHOWN, _TIP, _INK, _PAPER, _ALIGNED):
            return None
        row, place, colours = index.row(), index.column(), theme.colours()
        if role == _ALIGNED:
            return RIGHT if self.parsed.roles[place] is Role.MEASUREMENT else LEFT
        fault = self._faults.get((self.parsed.table.headers[place], int(self.units[row])))
        if role == _PAPER:
            return QColor(colours.bad_tint) if fault else None
        written = self.parsed.table.columns[place].cells[row] or ""
        if role == _TIP:
            return tooltip(fault or f"In the file: {written}") if fault or written else None
        text = f"⚠ {written}" if fault else self.text(row, place)
        if role == _INK:
            return QColor(colours.muted) if text == "missing" or self.parsed.roles[place] is Role.IGNORE else None
        return text

    def text(self, row: int, place: int) -> str:
        role, written = self.parsed.roles[place], self.parsed.table.columns[place].cells[row] or ""
        if role is Role.MEASUREMENT:
            return self._reading(row, self._measured[place])
        if role is Role.ATTRIBUTE:
            return self.parsed.measurements.texts.item(row, self._measured[place]) or "missing"
        if role is Role.TIME and (time := self.parsed.measurements.facts.item(row, "time")):
            parts = [other for other, each in enumerate(self.parsed.roles) if each is role]
            day, clock = f"{time:%Y-%m-%d}", f"{time:%H:%M:%S}"
            return f"{day} {clock}" if len(parts) == 1 else clock if parts.index(place) else day
        if role is Role.LABEL and (defective := self.parsed.measurements.facts.item(row, "defective")) is not None:
            return f"{written} → {'defective' if defective else 'good'}"
        return " ".join(written.split())

    def _reading(self, row: int, column: int) -> str:
        """Write a reading, never rounded, with as many decimals as its column needs for the digits to line up."""
        values = self.parsed.measurements.values[:, column]
        if column not in self._decimals:
            known = values[np.isfinite(values)]
            enough = (count for count in range(_MOST_DECIMALS) if np.array_equal(known.round(count), known))
            self._decimals[column] = next(enough, _MOST_DECIMALS)
        if np.isnan(value := float(values[row])):
            return "missing"
        text = f"{value:.{self._decimals[column]}f}"
        return text if float(text) == value else repr(value)


class ImportPreview(QFrame):
    role_chosen = Signal(str, str)  # a header, and its role

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.strip, self.units = QTableView(), QTableView()
        self.strip.setAccessibleName("Roles")
        self.units.setAccessibleName("Units as they are read")
        self._parsed: ParsedFile | None = None
        self._models: tuple[_Columns, _Units] | None = None
        self._choices: dict[int, Choice] = {}
        line = self.fontMetrics().height()
        for view in (self.strip, self.units):
            view.setStyleSheet("QTableView, QTableCornerButton::section { border: none; border-radius: 0; }")
            view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
            view.setTabKeyNavigation(False)
            view.setWordWrap(False)
            view.setCornerButtonEnabled(False)
            SizedHeader(Qt.Orientation.Vertical, self.fontMetrics().horizontalAdvance("1,000,000") + 22, view)
            view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            view.verticalHeader().setDefaultSectionSize(line + (18 if view is self.strip else 10))
            view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so that both are equally wide
        self.strip.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.strip.verticalScrollBar().setStyleSheet("QScrollBar::handle { background: transparent; }")
        self.strip.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.strip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        SizedHeader(Qt.Orientation.Horizontal, line + 14, self.strip).setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.strip.setFixedHeight(3 * line + 52)
        self.units.horizontalHeader().hide()
        self.units.setAlternatingRowColors(True)
        self.units.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # long serials differ at either end
        self.strip.horizontalHeader().sectionResized.connect(lambda at, _, size: self.units.setColumnWidth(at, size))
        self.strip.horizontalScrollBar().valueChanged.connect(self.units.horizontalScrollBar().setValue)
        self.units.horizontalScrollBar().valueChanged.connect(self._scrolled)
        heading = row(label("As it is read", "heading"), None)
        heading.setContentsMargins(9, 5, 5, 4)
        self.setLayout(layout := column(heading, self.strip, self.units, spacing=0))
        layout.setContentsMargins(3, 3, 3, 3)

    def show_excerpt(self, excerpt: Excerpt) -> None:
        """Show the units. The roles' widgets and the focus stay while the columns are the same."""
        parsed = excerpt.parsed
        same = self._parsed is not None and self._parsed.table.headers == parsed.table.headers
        self._parsed, units = parsed, _Units(excerpt)
        position = self.units.horizontalScrollBar().value() if same else 0
        columns = self._models[0] if self._models and same else _Columns(excerpt)
        columns.parsed = parsed
        if not same:
            self._choices.clear()
            self.strip.setModel(columns)
        self.units.setModel(units)
        self._models = columns, units
        measure = self.fontMetrics().horizontalAdvance
        for place, header in enumerate(parsed.table.headers):
            first = [units.text(row, place) for row in range(min(len(excerpt.units), 3) if place < 30 else 0)]
            if parsed.roles[place] is Role.LABEL:
                first.append(f"{max(excerpt.labels, key=len, default='')} → defective")
            texts = [_read_as(parsed, place), *first]
            needed = max(measure(parsed.roles[place].value) + 30, measure(header) * 1.12, *map(measure, texts))
            for view in (self.strip, self.units):
                view.setColumnWidth(place, min(round(needed) + 22, 260))
        for place, choice in self._choices.items():
            choice.choose(parsed.roles[place].value)
        self.strip.viewport().update()
        self.units.horizontalScrollBar().setValue(position)
        self._scrolled()

    def reveal(self, header: str, unit: int) -> None:
        if self._parsed and self._models and header in self._parsed.table.headers:
            row, place = int(self._models[1].units.searchsorted(unit)), self._parsed.table.headers.index(header)
            self.units.setCurrentIndex(self.units.model().index(row, place))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._scrolled()

    def _scrolled(self) -> None:
        """Make a role's widget only when its column comes near, so that 5,000 columns open at once."""
        self.strip.horizontalScrollBar().setValue(self.units.horizontalScrollBar().value())
        if self._parsed:
            first = max(self.units.columnAt(0), 0)
            for place in range(
                max(first - 2, 0), min(first + self.width() // 100 + 3, len(self._parsed.table.headers))
            ):
                if place not in self._choices:
                    self._add_choice(self._parsed, place)

    def _add_choice(self, parsed: ParsedFile, place: int) -> None:
        header = parsed.table.headers[place]
        choice = Choice(f"Role of {header}", ((role.value.capitalize(), role.value) for role in Role))
        for item, role in enumerate(Role):
            choice.setItemData(item, _ROLE_TIPS[role], _TIP)
        choice.choose(parsed.roles[place].value)
        choice.currentIndexChanged.connect(lambda: self.role_chosen.emit(header, choice.currentData()))
        self.strip.setIndexWidget(self.strip.model().index(0, place), choice)
        earlier = max((other for other in self._choices if other < place), default=None)
        self.setTabOrder(self.strip if earlier is None else self._choices[earlier], choice)
        self._choices[place] = choice
