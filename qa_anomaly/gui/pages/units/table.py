"""Shows the table of units. The selection and scroll position follow their units when rows are added or moved."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from qa_anomaly.core.unit_listing import ListColumn
from qa_anomaly.gui.pages.units.cells import TableContents, TintingDelegate, UnitCells
from qa_anomaly.gui.tables import Index, ReadOnlyTable, SizedHeader
from qa_anomaly.stats.arrays import Ints

_MOST_RUNS = 1000  # Qt's selections slow down with the number of separate runs of rows
_UNSORTED = -1
_ROOM_FOR = {
    ListColumn("fact", "verdict"): "✕ INSPECT",
    ListColumn("fact", "status"): "NOT JUDGED",
    ListColumn("fact", "label"): "defective",
}


class _Grid(ReadOnlyTable):
    def __init__(self, name: str, cells: UnitCells, parent: QWidget | None = None) -> None:
        super().__init__(name, cells, parent)
        self.setItemDelegate(TintingDelegate(self))
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        header = SizedHeader(Qt.Orientation.Horizontal, 2 * self.fontMetrics().height() + 14, self)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(_UNSORTED, Qt.SortOrder.AscendingOrder)
        self.detach_headers()

    def detach_headers(self) -> None:
        """Hide the selection from the headers, which would otherwise query every selected row at each paint."""
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSelectionModel(QItemSelectionModel(self.model(), header))


class UnitTable(_Grid):
    sorting_changed = Signal()
    selection_changed = Signal()

    def __init__(self) -> None:
        self.cells = UnitCells()
        self._serials: _Grid | None = None
        super().__init__("Units", self.cells)
        self.sorting: tuple[ListColumn, bool] | None = None  # and whether it descends
        self._widths: dict[ListColumn, int] = {}
        self._updating = False
        self._serials = self._pinned_serials()
        self.selectionModel().selectionChanged.connect(self._selected)
        self.horizontalHeader().sectionResized.connect(self._resized)
        for grid in (self, self._serials):
            grid.horizontalHeader().sortIndicatorChanged.connect(self._sort_by)

    def selected_rows(self) -> Ints:
        """Return the selected units' rows in `Units`, in the order of the table."""
        if not (contents := self.cells.contents):
            return np.empty(0, np.int64)
        chosen = np.zeros(len(contents.rows), bool)
        selection = self.selectionModel().selection()
        for run in map(selection.at, range(selection.count())):
            chosen[run.top() : run.bottom() + 1] = True
        return contents.rows[chosen]

    def show_units(self, contents: TableContents, stay: bool) -> None:
        """Replace the contents. With `stay`, keep the top unit in place, unless the table is at its very top."""
        top, current, across = self.rowAt(0), self.currentIndex(), self.horizontalScrollBar().value()
        old, kept = self.cells.contents, np.array([-1, -1])
        if old:
            kept = np.concatenate(
                [[old.rows[row] if row >= 0 else -1 for row in (top, current.row())], self.selected_rows()]
            )
            if old.units.imports != contents.units.imports:  # else units were only appended, and keep their rows
                kept = contents.units.rows_of(np.append(old.units.ids, 0)[kept])
        self._updating = True
        self.cells.show(contents)
        places = self._places(kept)
        new_top, new_current = places[:2].tolist()
        if new_current >= 0:
            index = self.cells.index(new_current, min(current.column(), len(contents.fields) - 1))
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self._select(places[2:])
        self._size_columns(
            contents, afresh=not old or old.fields != contents.fields or old.units.plan != contents.units.plan
        )
        self._show_sorting()
        self.doItemsLayout()
        self.verticalScrollBar().setValue((new_top if new_top >= 0 else top) if stay and top > 0 else 0)
        self.horizontalScrollBar().setValue(across)
        self._updating = False
        self.selection_changed.emit()

    def select_ids(self, ids: Ints) -> None:
        places = self._places(self.cells.contents.units.rows_of(ids) if self.cells.contents else ids)
        if (places >= 0).any():
            index = self.cells.index(int(places[places >= 0].min()), 0)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
            self._select(places)
            self.scrollTo(index)

    def sort_by_current(self) -> None:
        """Sort by the current column, as a click on its heading would."""
        header, column = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        again = header.sortIndicatorSection() == column and header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        header.setSortIndicator(column, Qt.SortOrder.DescendingOrder if again else Qt.SortOrder.AscendingOrder)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        if self._serials:
            edge, height = self.frameWidth(), self.horizontalHeader().height() + self.viewport().height()
            self._serials.setGeometry(edge, edge, self.columnWidth(0), height)

    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        """Keep the cell clear of the pinned serials, and do not scroll back when one of those is clicked."""
        bar, before = self.horizontalScrollBar(), self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        hidden = max(self.columnWidth(0) - self.columnViewportPosition(index.column()), 0)
        bar.setValue(bar.value() - hidden if index.column() else before)

    def _pinned_serials(self) -> _Grid:
        """Return a second view that covers the first column, so that serials stay visible when scrolling sideways."""
        grid = _Grid("Serials", self.cells, self)
        grid.setSelectionModel(self.selectionModel())
        grid.detach_headers()
        grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a click on it then focuses the table beneath
        grid.setAutoScroll(False)
        grid.setStyleSheet("QTableView { border: none; border-radius: 0; }")
        grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.horizontalScrollBar().valueChanged.connect(lambda: grid.horizontalScrollBar().setValue(0))
        grid.horizontalHeader().sectionResized.connect(lambda column, _, width: self.setColumnWidth(column, width))
        grid.verticalScrollBar().valueChanged.connect(self.verticalScrollBar().setValue)
        self.verticalScrollBar().valueChanged.connect(grid.verticalScrollBar().setValue)
        grid.activated.connect(self.activated)
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(self.customContextMenuRequested)
        return grid

    def _places(self, rows: Ints) -> Ints:
        """Return the table position of each of these rows of `Units`, or -1 if it is not listed."""
        if not (contents := self.cells.contents) or (rows < 0).all():
            return np.full(len(rows), -1)
        places = np.full(len(contents.units) + 1, -1, np.int32)
        places[contents.rows] = np.arange(len(contents.rows), dtype=np.int32)
        return places[rows].astype(np.int64)

    def _select(self, places: Ints) -> None:
        """Select these positions. If they form too many separate ranges, select nothing rather than a part."""
        chosen = np.zeros(self.cells.rowCount() + 2, bool)
        chosen[places[places >= 0] + 1] = True
        runs, selection = np.flatnonzero(chosen[1:] != chosen[:-1]).reshape(-1, 2), QItemSelection()
        for first, end in runs.tolist() if len(runs) <= _MOST_RUNS else []:
            corners = self.cells.index(first, 0), self.cells.index(end - 1, self.cells.columnCount() - 1)
            selection.append(QItemSelectionRange(*corners))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _size_columns(self, contents: TableContents, afresh: bool) -> None:
        """Size the columns from their headings and a few cells. Unless `afresh` is true, they only get wider."""
        digits = dict(
            zip(contents.units.plan.names, np.nan_to_num(contents.units.values[-64:]).max(0, initial=999), strict=True)
        )
        for column, field in enumerate(contents.fields):
            if field.kind == "reading":
                if not afresh:
                    continue
                texts = ["▲ " + "0" * (min(contents.decimals[field.name], 9) + 1) + f"{digits[field.name]:.0f}"[:12]]
            else:
                texts = [self.cells.cell(row, column)[0] for row in range(min(len(contents.rows), 32))]
                texts.append(_ROOM_FOR.get(field, ""))
            heading = f"↑ {self.cells.headerData(column, Qt.Orientation.Horizontal)}"
            width = max(self.width_for(heading, texts), 0 if afresh else self.columnWidth(column))
            self.setColumnWidth(column, self._widths.get(field, width))

    def _resized(self, column: int, _: int, width: int) -> None:
        if not self._updating and self.cells.contents:
            self._widths[self.cells.contents.fields[column]] = width
        if column == 0 and self._serials:
            self._serials.setColumnWidth(0, width)
            self.updateGeometries()

    def _sort_by(self, column: int, order: Qt.SortOrder) -> None:
        if not self._updating and (contents := self.cells.contents):
            self.sorting = None if column < 0 else (contents.fields[column], order == Qt.SortOrder.DescendingOrder)
            self.sorting_changed.emit()

    def _show_sorting(self) -> None:
        fields, (field, descending) = (
            self.cells.contents.fields if self.cells.contents else [],
            self.sorting or (None, False),
        )
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        for header in self.findChildren(QHeaderView):
            header.setSortIndicator(fields.index(field) if field in fields else _UNSORTED, order)

    def _selected(self) -> None:
        if not self._updating:
            self.selection_changed.emit()
