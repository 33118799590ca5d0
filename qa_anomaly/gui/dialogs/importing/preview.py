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
from qa_anomaly.gui.widgets import column, tooltip
from qa_anomaly.importers.options import Role

_ROOT = QModelIndex()
# Looked up once, because Qt asks for every role of every cell.
_SHOWN, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_INK, _PAPER = Qt.ItemDataRole.ForegroundRole, Qt.ItemDataRole.BackgroundRole
_ALIGNED = Qt.ItemDataRole.TextAlignmentRole
_MOST_DECIMALS = 8
_ROLE_TIPS = {
    Role.MEASUREMENT: "Numbers that become a characteristic",
    Role.SERIAL: "Names the unit",
    Role.TIME: "The date, the clock time or both",
    Role.LABEL: "Says good or defective",
    Role.TAG: "Kept as text, such as the lot or the machine",
    Role.IGNORE: "Left out",
    Role.EXCLUDED: "A unit with text here is kept out of fits",
    Role.CHARACTERISTIC: "Names what each row measures, in a table with a reading a row",
}


class _Columns(QAbstractTableModel):
    """The two rows of the strip: the role, and what the column is read as."""

    def __init__(self, excerpt: Excerpt) -> None:
        super().__init__()
        self.excerpt = excerpt

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 2

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.excerpt.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _SHOWN) -> Any:
        if role not in (_SHOWN, _TIP):
            return None
        text = self.excerpt.headers[section] if orientation == Qt.Orientation.Horizontal else self._row_name(section)
        return text if role == _SHOWN else tooltip(text)

    def _row_name(self, row: int) -> str:
        return ("Role", "Limits")[row]

    def data(self, index: Index, role: int = _SHOWN) -> Any:
        text = self.excerpt.read_as[index.column()] if index.row() else ""
        if role in (_SHOWN, _TIP):
            return text if role == _SHOWN or not text else tooltip(text)
        return QColor(theme.colours().muted) if role == _INK else RIGHT if role == _ALIGNED else None


class _Units(_Columns):
    def __init__(self, excerpt: Excerpt) -> None:
        super().__init__(excerpt)
        self._faults = {each.cell: str(each) for each in excerpt.problems}
        self._measured = [count - 1 for count in accumulate(role is Role.MEASUREMENT for role in excerpt.roles)]
        self._decimals: dict[int, int] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.excerpt.units)

    def _row_name(self, row: int) -> str:
        return f"{self.excerpt.units[row] + 1:,}"

    def data(self, index: Index, role: int = _SHOWN) -> Any:
        if role not in (_SHOWN, _TIP, _INK, _PAPER, _ALIGNED):
            return None
        row, place, colours = index.row(), index.column(), theme.colours()
        if role == _ALIGNED:
            return RIGHT if self.excerpt.roles[place] is Role.MEASUREMENT else LEFT
        fault = self._faults.get((self.excerpt.headers[place], int(self.excerpt.units[row])))
        if role == _PAPER:
            return QColor(colours.bad_tint) if fault else None
        written = self.excerpt.cells.item(row, place) or ""
        if role == _TIP:
            return tooltip(fault or f"In the file: {written}") if fault or written else None
        text = f"⚠ {written}" if fault else self.text(row, place)
        if role == _INK:
            return QColor(colours.muted) if text == "missing" or self.excerpt.roles[place] is Role.IGNORE else None
        return text

    def text(self, row: int, place: int) -> str:
        """What a cell comes to."""
        role, written = self.excerpt.roles[place], self.excerpt.cells.item(row, place) or ""
        if role is Role.MEASUREMENT:
            return self._reading(row, self._measured[place])
        if role is Role.TIME and (time := self.excerpt.facts.item(row, "time")):
            parts = [other for other, each in enumerate(self.excerpt.roles) if each is role]
            day, clock = f"{time:%Y-%m-%d}", f"{time:%H:%M:%S}"
            return f"{day} {clock}" if len(parts) == 1 else clock if parts.index(place) else day
        if role is Role.LABEL and (defective := self.excerpt.facts.item(row, "defective")) is not None:
            return f"{written} → {'defective' if defective else 'good'}"
        return " ".join(written.split())

    def _reading(self, row: int, column: int) -> str:
        """With as many decimals as its column needs, so that the digits line up. It is never rounded."""
        values = self.excerpt.values[:, column]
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
        self._excerpt: Excerpt | None = None
        self._models: tuple[_Columns, _Units] | None = None
        self._choices: dict[int, Choice] = {}
        line = self.fontMetrics().height()
        for view in (self.strip, self.units):
            view.setStyleSheet(
                "QTableView { border: none; border-radius: 0; } QTableCornerButton::section { border: none; }"
            )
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
        self.strip.horizontalHeader().sectionResized.connect(
            lambda place, _, size: self.units.setColumnWidth(place, size)
        )
        self.strip.horizontalScrollBar().valueChanged.connect(self.units.horizontalScrollBar().setValue)
        self.units.horizontalScrollBar().valueChanged.connect(self._scrolled)
        self.setLayout(layout := column(self.strip, self.units, spacing=0))
        layout.setContentsMargins(3, 3, 3, 3)

    def show_excerpt(self, excerpt: Excerpt) -> None:
        """The roles' widgets stay, and so does the focus, while the columns are the same."""
        same = self._excerpt is not None and self._excerpt.headers == excerpt.headers
        self._excerpt, units = excerpt, _Units(excerpt)
        position = self.units.horizontalScrollBar().value() if same else 0
        columns = self._models[0] if self._models and same else _Columns(excerpt)
        columns.excerpt = excerpt
        if not same:
            self._choices.clear()
            self.strip.setModel(columns)
        self.units.setModel(units)
        self._models = columns, units
        measure = self.fontMetrics().horizontalAdvance
        for place, header in enumerate(excerpt.headers):
            first = [units.text(row, place) for row in range(min(len(excerpt.units), 3) if place < 30 else 0)]
            if excerpt.roles[place] is Role.LABEL:
                first.append("NOK → defective")
            needed = max(
                measure(excerpt.roles[place].value) + 30,
                measure(header) * 1.12,
                *map(measure, [excerpt.read_as[place], *first]),
            )
            for view in (self.strip, self.units):
                view.setColumnWidth(place, min(round(needed) + 22, 260))
        for place, choice in self._choices.items():
            choice.choose(excerpt.roles[place].value)
        self.strip.viewport().update()
        self.units.horizontalScrollBar().setValue(position)
        self._scrolled()

    def reveal(self, header: str, unit: int) -> None:
        if self._excerpt and header in self._excerpt.headers:
            row, place = int(self._excerpt.units.searchsorted(unit)), self._excerpt.headers.index(header)
            self.units.setCurrentIndex(self.units.model().index(row, place))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._scrolled()

    def _scrolled(self) -> None:
        """A role's widget is made when its column comes near, so that 5,000 columns open at once."""
        self.strip.horizontalScrollBar().setValue(self.units.horizontalScrollBar().value())
        if self._excerpt:
            first = max(self.units.columnAt(0), 0)
            for place in range(max(first - 2, 0), min(first + self.width() // 100 + 3, len(self._excerpt.headers))):
                if place not in self._choices:
                    self._add_choice(self._excerpt, place)

    def _add_choice(self, excerpt: Excerpt, place: int) -> None:
        header = excerpt.headers[place]
        choice = Choice(f"Role of {header}", ((role.value.capitalize(), role.value) for role in Role))
        for item, role in enumerate(Role):
            choice.setItemData(item, _ROLE_TIPS[role], _TIP)
        choice.choose(excerpt.roles[place].value)
        choice.currentIndexChanged.connect(lambda: self.role_chosen.emit(header, choice.currentData()))
        self.strip.setIndexWidget(self.strip.model().index(0, place), choice)
        earlier = max((other for other in self._choices if other < place), default=None)
        self.setTabOrder(self.strip if earlier is None else self._choices[earlier], choice)
        self._choices[place] = choice
