"""The raw cells of a file, in which the user points out the header, the data, the names and the limits."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from qa_anomaly.core.readings import name_key
from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs.importing.controls import Choice
from qa_anomaly.gui.tables import LEFT, Index
from qa_anomaly.gui.widgets import column, label, row, tooltip
from qa_anomaly.importers.heads import lead
from qa_anomaly.importers.margins import CELL_ROLES, cell_key
from qa_anomaly.importers.marks import SPECS, column_key, marked_columns, marked_rows, row_key
from qa_anomaly.importers.options import Mark, ReadOptions, Role
from qa_anomaly.importers.tables import Cells, RawCells, SourceTable, address

_HEADER = "header"
TITLES: dict[str, str] = {
    _HEADER: "Header",
    Mark.START: "First row of data",
    Mark.END: "After the data",
    Mark.NAME: "Names",
    Mark.NOMINAL: "Nominal",
    Mark.LOWER: "Lower limit",
    Mark.UPPER: "Upper limit",
    Mark.PLUS: "+Tol",
    Mark.MINUS: "−Tol",
    Mark.TOLERANCE: "Whole tolerance",
    Mark.UOM: "Unit of measure",
    Mark.READINGS: "Readings",
    Mark.IGNORE: "Left out",
    Role.SERIAL: "Serial",
    Role.TIME: "Date or time",
    Role.LABEL: "Result",
    Role.TAG: "Tag",
}
_ROOT, _ITEM = QModelIndex(), Qt.ItemDataRole
_WIDEST = 190


class _CellTable(QAbstractTableModel):
    """The cells, with what each row and column is marked as beside its number or letter."""

    def __init__(self, raw: RawCells, options: ReadOptions, table: SourceTable | None) -> None:
        super().__init__()
        self.raw, self.options, self._table = raw, options, table
        self.rows: list[Cells] = list(raw.grid.cells.rows())
        self.numbers, self._columns = raw.grid.rows.tolist(), raw.grid.columns
        header_row = raw.header_row if options.header_row is None else options.header_row
        self.header_at = self.numbers.index(header_row) if header_row in self.numbers else None
        self.header = () if self.header_at is None else self.rows[self.header_at]
        self.runs_across = (options.layout or (table and table.layout)) == "transposed"
        self._row_marks = marked_rows(raw.grid, dict(options.row_marks))
        self._column_marks = marked_columns(raw.grid, self.header, dict(options.column_marks))
        self._roles = {name_key(name): role.value for name, role in options.roles.items()}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ITEM.DisplayRole) -> Any:
        if role != _ITEM.DisplayRole:
            return LEFT if role == _ITEM.TextAlignmentRole else None
        if orientation == Qt.Orientation.Vertical:
            return f"{self.numbers[section]}  {TITLES.get(self.row_mark(section), '')}"
        return f"{self.letters(section)}  {TITLES.get(self.column_mark(section), '')}"

    def data(self, index: Index, role: int = _ITEM.DisplayRole) -> Any:
        if role not in (_ITEM.DisplayRole, _ITEM.ToolTipRole, _ITEM.BackgroundRole, _ITEM.ForegroundRole):
            return None
        at, place, colours = index.row(), index.column(), theme.colours()
        text, own = self.rows[at][place] or "", self.cell_mark(at, place)
        if role in (_ITEM.DisplayRole, _ITEM.ToolTipRole):
            shown = " ".join(text[:200].split()) + (f"  ← {TITLES[own]}" if own in TITLES else "")
            return shown if role == _ITEM.DisplayRole else tooltip(shown) if shown else None
        is_above = self.header_at is not None and at < self.header_at
        marks = {self.row_mark(at), own if is_above else self.column_mark(place)} - {""}
        if role == _ITEM.ForegroundRole:
            return QColor(colours.muted) if marks & {Mark.IGNORE, Mark.END} or (is_above and not marks) else None
        return QColor(colours.warning_tint) if marks - {Mark.IGNORE, Mark.END, Mark.START} else None

    def letters(self, place: int) -> str:
        return address(0, self._columns[place])

    def row_mark(self, at: int) -> str:
        role = (
            self._roles.get(name_key(self.row_name(at)), "") if self.runs_across and at > (self.header_at or -1) else ""
        )
        return _HEADER if at == self.header_at else self._row_marks.get(at, role)

    def column_mark(self, place: int) -> str:
        role = self._roles.get(name_key(self.column_name(place)), "") if self._roles and not self.runs_across else ""
        return self._column_marks.get(place, role)

    def cell_mark(self, at: int, place: int) -> str:
        if not (self._roles and self.is_beside_table(at, place)):
            return ""
        return self._roles.get(name_key(self.cell_name(at, place)), "")

    def is_beside_table(self, at: int, place: int) -> bool:
        """Say whether a cell is filled, and stands above the header or in a short row such as `Result: OK`."""
        is_short = sum(map(bool, self.rows[at])) <= 2 < sum(map(bool, self.header))
        return bool(self.rows[at][place]) and (at < (self.header_at or 0) or is_short)

    def row_name(self, at: int) -> str:
        """Return the name that the reader gives a row, where each row is a characteristic or a fact."""
        columns = self._table.columns if self._table and self._table.layout == "transposed" else ()
        own = (each.header for each in columns if len(each.rows) and each.rows[0] == self.numbers[at])
        return next(own, lead(self.rows[at]))

    def column_name(self, place: int) -> str:
        own = (
            each.header for each in (self._table.columns if self._table else ()) if each.number == self._columns[place]
        )
        return next(own, " ".join(((self.header and self.header[place]) or f"column {place + 1}").split()))

    def cell_name(self, at: int, place: int) -> str:
        return cell_key(self.rows[at], place, address(self.numbers[at], self._columns[place]))


class CellsView(QFrame):
    changed = Signal(object)  # ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._model: _CellTable | None = None
        self.table = QTableView()
        self.table.setAccessibleName("The file's cells")
        self.table.setStyleSheet("QTableView, QTableCornerButton::section { border: none; border-radius: 0; }")
        self.table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self._titles = {name: label(name) for name in ("Row", "Column", "Cell")}
        self._choices = {name: Choice(f"Mark the {name.lower()} as") for name in self._titles}
        bar = row(label("Mark the cells", "heading"), None)
        for (name, choice), mark in zip(
            self._choices.items(), (self._mark_rows, self._mark_columns, self._mark_cell), strict=True
        ):
            choice.setMinimumWidth(56)
            choice.setMaximumWidth(self.fontMetrics().horizontalAdvance(TITLES[Mark.START]) + 44)
            choice.currentIndexChanged.connect(
                lambda _, choice=choice, mark=mark: self._mark(mark, choice.currentData())
            )
            bar.addWidget(self._titles[name])
            bar.addWidget(choice, 100)
        bar.setContentsMargins(9, 5, 5, 2)
        self.setLayout(layout := column(bar, self.table, spacing=2))
        layout.setContentsMargins(3, 3, 3, 3)
        for earlier, later in pairwise([self.table, *self._choices.values()]):
            self.setTabOrder(earlier, later)

    def show_cells(self, raw: RawCells, options: ReadOptions, table: SourceTable | None) -> None:
        """Show the cells. The selection and the view stay while the file is the same."""
        same, current = bool(self._model and self._model.raw.source == raw.source), self.table.currentIndex()
        at, place = (current.row(), current.column()) if same else (0, 0)
        bars = self.table.horizontalScrollBar(), self.table.verticalScrollBar()
        positions, model = [each.value() * same for each in bars], _CellTable(raw, options, table)
        self.table.setModel(model)
        self._model, measure = model, self.fontMetrics().horizontalAdvance
        for each in range(min(model.columnCount(), 60)):
            texts = [
                model.headerData(each, Qt.Orientation.Horizontal),
                *(model.index(r, each).data() for r in range(min(len(model.rows), 15))),
            ]
            self.table.setColumnWidth(
                each, min(max(measure(texts[0]) * 9 // 8, *map(measure, texts), 50) + 26, _WIDEST)
            )
        self.table.selectionModel().selectionChanged.connect(self._offer)
        self.table.setCurrentIndex(
            model.index(min(max(at, 0), model.rowCount() - 1), min(max(place, 0), model.columnCount() - 1))
        )
        for bar, position in zip(bars, positions, strict=True):
            bar.setValue(position)
        self._offer()

    def _offer(self) -> None:
        """Offer what the current row, column and cell can be, in the layout that is in force."""
        if not (model := self._model) or not (index := self.table.currentIndex()).isValid():
            return
        at, place, (rows, columns) = index.row(), index.column(), self._selected()
        for_rows = CELL_ROLES if model.runs_across else tuple(SPECS)
        offered: dict[str, tuple[str, ...]] = {
            "Row": (_HEADER, Mark.START, Mark.END, *for_rows, Mark.READINGS, Mark.IGNORE),
            "Column": (Mark.NAME, *SPECS, Mark.READINGS, *(() if model.runs_across else CELL_ROLES), Mark.IGNORE),
            "Cell": CELL_ROLES,
        }
        marks = {"Row": model.row_mark(at), "Column": model.column_mark(place), "Cell": model.cell_mark(at, place)}
        for name, choice in self._choices.items():
            several = len({"Row": rows, "Column": columns}.get(name, ())) > 1
            items = [("Automatic", None), *((TITLES[each], str(each)) for each in offered[name])]
            choice.offer(items, None if several else str(marks[name]))
        self._titles["Row"].setText(f"{len(rows)} rows" if rows[1:] else f"Row {model.numbers[at]}")
        self._titles["Column"].setText(f"{len(columns)} columns" if columns[1:] else f"Column {model.letters(place)}")
        self._choices["Cell"].setEnabled(model.is_beside_table(at, place))

    def _selected(self) -> tuple[list[int], list[int]]:
        selection, current = self.table.selectionModel().selection(), self.table.currentIndex()
        spans = [selection.at(each) for each in range(selection.count())]
        rows = {at for span in spans for at in range(span.top(), span.bottom() + 1)}
        columns = {place for span in spans for place in range(span.left(), span.right() + 1)}
        return sorted(rows or {current.row()}), sorted(columns or {current.column()})

    def _mark(self, mark: Callable[[_CellTable, str | None], ReadOptions], choice: str | None) -> None:
        if self._model:
            self.changed.emit(mark(self._model, choice))

    def _mark_rows(self, model: _CellTable, choice: str | None) -> ReadOptions:
        rows, options = self._selected()[0], model.options
        if choice == _HEADER or model.header_at in rows:
            options = replace(options, header_row=model.numbers[rows[0]] if choice == _HEADER else None)
        keys = [row_key(model.raw.grid, at) for at in rows]
        if choice == Mark.START:  # the first unit has another name in each file
            keys = [f"#{model.numbers[rows[0]]}"]
        stale = {f"#{model.numbers[at]}" for at in rows}
        kept = {
            k: m
            for k, m in options.row_marks.items()
            if k not in stale and not (m == choice and m in (Mark.START, Mark.END))
        }
        names = [model.row_name(at) for at in rows] if model.runs_across else []
        return _with_roles(replace(options, row_marks=_with_marks(kept, keys, choice)), names, choice)

    def _mark_columns(self, model: _CellTable, choice: str | None) -> ReadOptions:
        columns, options = self._selected()[1], model.options
        keys = [column_key(model.raw.grid, model.header, place) for place in columns]
        names = [] if model.runs_across else [model.column_name(place) for place in columns]
        return _with_roles(
            replace(options, column_marks=_with_marks(options.column_marks, keys, choice)), names, choice
        )

    def _mark_cell(self, model: _CellTable, choice: str | None) -> ReadOptions:
        index = self.table.currentIndex()
        return _with_roles(model.options, [model.cell_name(index.row(), index.column())], choice)


def _with_marks(marks: Mapping[str, Mark], keys: list[str], choice: str | None) -> dict[str, Mark]:
    others = {key: mark for key, mark in marks.items() if key not in keys}
    return others | (dict.fromkeys(keys, Mark(choice)) if choice and choice in list(Mark) else {})


def _with_roles(options: ReadOptions, names: list[str], choice: str | None) -> ReadOptions:
    others = replace(options, roles={name: role for name, role in options.roles.items() if name not in names})
    return (
        ReadOptions(roles=dict.fromkeys(names, Role(choice))).over(others)
        if choice and choice in CELL_ROLES
        else others
    )
