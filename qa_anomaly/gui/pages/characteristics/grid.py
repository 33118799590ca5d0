"""Shows the plan as a grid that is edited like a spreadsheet."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QAbstractItemModel, QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.edits import edited
from qa_anomaly.core.plans.rows import FIELDS, HEADINGS, as_text, pasted, typed_into
from qa_anomaly.core.workbench.survey import formula_results
from qa_anomaly.errors import InputError
from qa_anomaly.gui.pages.characteristics.controller import DistributionController
from qa_anomaly.gui.pages.characteristics.editing import PlanEditor
from qa_anomaly.gui.pages.characteristics.table import COLUMNS, HINTS, PlanTable
from qa_anomaly.gui.tables import Index
from qa_anomaly.gui.widgets import add_action, restyle
from qa_anomaly.stats.transforms import is_auto

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TABS = (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
_DIGITS_WIDE = {"name": 18, "lower": 7, "upper": 7}  # at least
_WIDEST = 30
_SHARES = {"name": 4, "uom": 1, "lower": 1, "upper": 1, "formula": 3, "transform": 1}  # of spare room


class PlanGrid(QTableView):
    said = Signal(str, bool)  # a hint, or a problem (True)

    def __init__(self, editor: PlanEditor, distributions: DistributionController, table: PlanTable) -> None:
        super().__init__()
        self.editor, self.distributions, self.table = editor, distributions, table
        self._tabbed_from: int | None = None  # the column to which Enter returns
        self.setModel(table)
        self.setItemDelegate(_CellDelegate(self))
        self.setAccessibleName("Characteristics")
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setStyleSheet(
            "QTableView { outline: none; }"
            "QHeaderView::section { padding: 5px 4px; border-right: 1px solid rgba(128, 128, 128, 40); }"
            "QTableView::item:focus { border: 2px solid palette(highlight); padding: 0 3px; }"
        )
        self.setSelectionMode(self.SelectionMode.ContiguousSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.horizontalHeader().setHighlightSections(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self._needed: list[int] = []
        self._widths: dict[int, int] = {}
        table.dataChanged.connect(self._fit_columns)
        self.commands = {
            text: add_action(self, text, run, keys)
            for text, keys, run in (
                ("Copy", QKeySequence.StandardKey.Copy, self._copy),
                ("Paste", QKeySequence.StandardKey.Paste, self._paste),
                ("Clear", QKeySequence.StandardKey.Delete, lambda: self._fill("")),
                ("Move up", "Alt+Up", lambda: self._move(-1)),
                ("Move down", "Alt+Down", lambda: self._move(1)),
                ("Remove", "Ctrl+Del", self._remove),
            )
        }
        table.switched.connect(self._switch)
        self.setCurrentIndex(table.index(0, 0))
        for action in self.actions():  # they must not act on the grid while a cell is being typed in
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def full_height(self) -> int:
        return self.verticalHeader().length() + self.horizontalHeader().sizeHint().height() + 4

    def give_hint(self) -> None:
        row, hint = self.currentIndex().row(), HINTS[COLUMNS[self.currentIndex().column()]]
        for each in self.table.plan.characteristics[row : row + 1]:
            if each.upper is not None and each.upper > 0 and not (each.lower or each.natural_lower):
                hint += f" If {each.name} cannot be below 0, type lower under Boundary."
        self.said.emit(hint, False)

    def step(self, key: int) -> None:
        """Move the current cell. Tab moves along the row; Enter moves down, to the column where tabbing began."""
        row, column, tabbed_from = self.currentIndex().row(), self.currentIndex().column(), self._tabbed_from
        if key in _ENTER:
            row, column, tabbed_from = row + 1, column if tabbed_from is None else tabbed_from, None
        else:
            tabbed_from = column if tabbed_from is None else tabbed_from
            row, column = divmod(row * len(FIELDS) + column + (1 if key == Qt.Key.Key_Tab else -1), len(FIELDS))
        last = len(self.table.plan.names)
        if key in _TABS and not (0, 0) <= (row, column) <= (last, 0):  # the grid must not trap the keyboard
            QWidget.focusNextPrevChild(self, key == Qt.Key.Key_Tab)
        else:
            self.setCurrentIndex(self.table.index(min(row, last), column if row < last else 0))
            self._tabbed_from = tabbed_from

    def focusNextPrevChild(self, forward: bool) -> bool:
        if not self.hasFocus():
            return QWidget.focusNextPrevChild(self, forward)
        self.step(Qt.Key.Key_Tab if forward else Qt.Key.Key_Backtab)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.step(event.key())
        elif event.key() == Qt.Key.Key_Escape:
            QWidget.focusNextPrevChild(self, True)
        else:
            super().keyPressEvent(event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        self._tabbed_from = None
        self.give_hint()
        super().currentChanged(current, previous)

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        if hint == QStyledItemDelegate.EndEditHint.RevertModelCache:  # Escape
            self.give_hint()
        super().closeEditor(editor, hint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _fit_columns(self) -> None:
        """Measure the width that each column needs, so that no limit is cut short."""
        header, digit = self.horizontalHeader(), self.fontMetrics().horizontalAdvance("0")
        self._needed = []
        for column, field in enumerate(COLUMNS):
            texts = {self.table.text(row, field) for row in range(self.table.rowCount())}
            needed = min(max(map(self.fontMetrics().horizontalAdvance, texts)) + 18, _WIDEST * digit)
            self._needed.append(max(header.sectionSizeHint(column), digit * _DIGITS_WIDE.get(field, 0), needed))
        self._share_width()

    def _share_width(self) -> None:
        """Distribute the spare width. A width set by the user stays until the texts or the window change."""
        share = max(self.viewport().width() - sum(self._needed), 0) // sum(_SHARES.values())
        for column, needed in enumerate(self._needed):
            if self._widths.get(column) != (width := needed + share * _SHARES.get(COLUMNS[column], 0)):
                self._widths[column] = width
                self.setColumnWidth(column, width)

    def _selection(self) -> tuple[range, tuple[str, ...]]:
        """Return the selected rows that hold a characteristic, and the selected fields."""
        cells = self.selectedIndexes() or [self.currentIndex()]
        rows, columns = [each.row() for each in cells], [each.column() for each in cells]
        last = min(max(rows), len(self.table.plan.names) - 1)
        return range(max(min(rows), 0), last + 1), FIELDS[max(min(columns), 0) : max(columns) + 1]

    def _copy(self) -> None:
        rows, fields = self._selection()
        headings = [[HEADINGS[field] for field in fields]] if fields == FIELDS else []
        QApplication.clipboard().setText(as_text([*headings, *([self.table.text(r, f) for f in fields] for r in rows)]))

    def _paste(self) -> None:
        text, (rows, fields) = QApplication.clipboard().text(), self._selection()
        if not text.strip():
            self.said.emit("There is nothing to paste. Copy rows in a spreadsheet first.", True)
        elif len(rows) > 1 and not set(text.strip()) & set("\t\n"):
            self._fill(text)
        else:
            columns = FIELDS[FIELDS.index(fields[0]) :] if fields and rows else FIELDS
            self.editor.edit(lambda plan: pasted(plan, text, rows.start, columns))

    def _fill(self, text: str, flag: str = "") -> None:
        rows, fields = self._selection()
        typed = {field: text for field in ([flag] if flag else fields) if field != "name"}
        self.editor.edit(lambda plan: plan.with_characteristics(edited(plan.characteristics[r], typed) for r in rows))

    def _switch(self, index: QModelIndex) -> None:
        """Toggle a check box, and give every selected row the same value."""
        if not self.selectionModel().isSelected(index):
            self.setCurrentIndex(index)
        field = COLUMNS[index.column()]
        self._fill("no" if self.table.text(index.row(), field) == "yes" else "yes", field)

    def _move(self, by: int) -> None:
        row, names = self.currentIndex().row(), self.table.plan.names
        if 0 <= row < len(names) and 0 <= row + by < len(names):
            self.editor.edit(lambda plan: plan.moved(names[row], row + by))
            self.setCurrentIndex(self.currentIndex().siblingAtRow(row + by))

    def _remove(self) -> None:
        rows, _ = self._selection()
        self.editor.edit(lambda plan: plan.without(*(plan.names[row] for row in rows)))


@dataclass(frozen=True)
class _CellEdit:
    plan: Plan  # as it was when the typing began
    row: int
    field: str


class _CellDelegate(QStyledItemDelegate):
    """Edits a cell. Invalid text stays in the editor, and the reason is shown below the grid."""

    def __init__(self, grid: PlanGrid) -> None:
        super().__init__(grid)
        self._grid = grid
        self._typing = _CellEdit(Plan(), 0, "name")

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        self._typing = typing = _CellEdit(self._grid.table.plan, index.row(), COLUMNS[index.column()])
        field = QLineEdit(self._grid.table.text(typing.row, typing.field), parent)
        field.setAccessibleName(HEADINGS[typing.field])
        field.textEdited.connect(lambda: self._check(field, finished=False))
        return field

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Do nothing: Qt calls this whenever the plan changes, which must not overwrite what is being typed."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.isModified():
            editor.setModified(False)
            typing, text = self._typing, editor.text()
            if typing.field == "transform" and is_auto(text):
                self._grid.distributions.resolve(typing.plan.names[typing.row], text, self._resolved(typing))
            else:
                self._grid.editor.edit(lambda plan: self._typed(typing, text), typing.plan)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        """Widen the editor for tolerances and formulas, which are longer than their cells."""
        wide = COLUMNS[index.column()] in ("nominal", "formula")
        editor.setGeometry(option.rect.adjusted(0, 0, option.rect.width() * wide, 0))

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.reason() == Qt.FocusReason.ActiveWindowFocusReason:
            return False  # a look at the drawing in another window does not end the typing
        ends = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER + _TABS
        if not (ends and isinstance(editor, QLineEdit) and isinstance(event, QKeyEvent)):
            return super().eventFilter(editor, event)
        if self._check(editor, finished=True):
            self.commitData.emit(editor)
            self.closeEditor.emit(editor)
            self._grid.step(event.key())
        return True

    def _typed(self, typing: _CellEdit, text: str) -> Plan:
        return typed_into(typing.plan, typing.row, typing.field, text, self._grid.editor.has_readings)

    def _resolved(self, typing: _CellEdit) -> Callable[[str], None]:
        return lambda transform: self._grid.editor.edit(lambda plan: self._typed(typing, transform), typing.plan)

    def _check(self, field: QLineEdit, finished: bool) -> bool:
        """Return whether the text is valid. Formulas are checked at every key, other fields when they are finished."""
        typing, units = self._typing, self._grid.distributions.units
        hint, problem = HINTS[typing.field], ""
        if typing.field == "formula" or (finished and not (typing.field == "transform" and is_auto(field.text()))):
            try:
                formula = self._typed(typing, field.text()).formulas.get(typing.row)
                if typing.field == "formula" and formula and units is not None:
                    hint = formula_results(units, formula)
            except InputError as error:
                problem = str(error)
        restyle(field, "problem", bool(problem))
        self._grid.said.emit(problem or hint, bool(problem))
        return not problem
