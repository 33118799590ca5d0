"""Gives all read-only tables the same appearance and keys."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from qa_anomaly.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MEASURED = 64  # rows that set the width of a column
_WIDEST, _READABLE = 300, 150  # pixels


class SizedHeader(QHeaderView):
    """Has a fixed size hint. Qt would otherwise query hundreds of sections each time that the table is laid out."""

    def __init__(self, orientation: Qt.Orientation, depth: int, table: QTableView) -> None:
        super().__init__(orientation, table)
        self._size = QSize(0, depth) if orientation == Qt.Orientation.Horizontal else QSize(depth, 0)
        self.setSectionsClickable(True)
        (table.setHorizontalHeader if self._size.height() else table.setVerticalHeader)(self)

    def sizeHint(self) -> QSize:
        return self._size


class ReadOnlyTable(QTableView):
    """Selects whole rows, and lets Tab move the focus on."""

    def __init__(self, name: str, model: QAbstractTableModel, parent: QWidget | None = None) -> None:
        super().__init__(parent, showGrid=False, wordWrap=False)
        self.setModel(model)
        self.setAccessibleName(name)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        font = self.font()
        font.setFeature(QFont.Tag("tnum"), 1)  # digits of one width
        self.setFont(font)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setHighlightSections(False)

    def width_for(self, heading: str, texts: Sequence[str]) -> int:
        """Return a column's width. Qt's own sizing reads a thousand rows, and reserves space for a sort arrow."""
        bold = self.font()
        bold.setWeight(QFont.Weight.DemiBold)
        headings = map(QFontMetrics(bold).horizontalAdvance, heading.splitlines())
        return min(18 + max(0, *headings, *map(self.fontMetrics().horizontalAdvance, texts)), _WIDEST)


class TextRows(QAbstractTableModel):
    """Holds rows of text. The `numeric` columns are right-aligned."""

    def __init__(self, headings: Sequence[str], numeric: Collection[int] = (), tips: Mapping[str, str] = {}) -> None:
        super().__init__()
        self.headings, self._numeric, self._tips = list(headings), numeric, tips
        self.rows: Sequence[Sequence[str]] = []

    def show(self, rows: Sequence[Sequence[str]]) -> None:
        """Replace the rows. If rows were only added at the top, the selection is kept."""
        added = len(rows) - len(self.rows)
        if self.rows and added > 0 and rows[added:] == self.rows:
            self.beginInsertRows(QModelIndex(), 0, added - 1)
            self.rows = rows
            self.endInsertRows()
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        heading = self.headings[section]
        return self._tips.get(heading) if role == Role.ToolTipRole else self._shown(heading, section, role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        return self._shown(self.rows[index.row()][index.column()], index.column(), role)

    def _shown(self, text: str, column: int, role: int) -> Any:
        match role:
            case Role.DisplayRole:
                return " ".join(text[:300].split())
            case Role.TextAlignmentRole:
                return RIGHT if column in self._numeric else LEFT
            case Role.ToolTipRole if len(text) > 16:
                return tooltip(text[:2000])
        return None


class TextTable(ReadOnlyTable):
    """Fits columns to their texts. Those in `stretch`, or all if it is empty, share the remaining width.

    In a narrow table they shrink to a readable minimum, and then the table scrolls.
    """

    def __init__(self, name: str, texts: TextRows, stretch: Collection[int] = (0,)) -> None:
        super().__init__(name, texts)
        self.texts, self._stretch = texts, stretch
        self._widths: list[int] = []
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names and serials often differ only at their ends
        self.fill([])

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.texts.show(rows)
        self._widths = [
            self.width_for(heading, [line for cells in rows[:_MEASURED] for line in cells[place].splitlines()])
            for place, heading in enumerate(self.texts.headings)
        ]
        self._share_width()

    def chosen_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        sharing = self._stretch or range(len(self._widths))
        widths = [min(each, _READABLE) if place in self._stretch else each for place, each in enumerate(self._widths)]
        spare = max(self.viewport().width() - sum(widths), 0)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width + spare // len(sharing) * (place in sharing))
