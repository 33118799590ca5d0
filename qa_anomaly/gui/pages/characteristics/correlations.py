"""Shows the correlation matrix. Clicking a cell opens the contours of that pair."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.workbench.survey import Survey
from qa_anomaly.gui.pages.characteristics.controller import DistributionController
from qa_anomaly.gui.plots.plot import faded
from qa_anomaly.gui.tables import Index, Role, TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import column, label, row, tooltip
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.correlation import strongest_pairs

_STRONGEST = 30
_KEY = "Pearson's r: at +1 two readings rise together, at −1 one falls as the other rises. A cell opens its contours."
_IN_WORDS = (Role.ToolTipRole.value, Role.AccessibleTextRole.value)
_TOP = QModelIndex()
_Found = tuple[tuple[str, ...], Floats, list[tuple[int, int]]]


class CorrelationsTab(QWidget):
    pair_chosen = Signal(object)  # two names

    def __init__(self, distributions: DistributionController) -> None:
        super().__init__()
        self._distributions, self._matrix = distributions, _MatrixModel()
        self._drawn: object = None
        self._pairs: list[tuple[int, int]] = []
        self.cells = QTableView(showGrid=False, cornerButtonEnabled=False)
        self.cells.setTabKeyNavigation(False)
        self.cells.setAccessibleName("Correlation matrix")
        self.cells.setModel(self._matrix)
        self.cells.setItemDelegate(_ShadingDelegate(self._matrix, self.cells))
        self.cells.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.cells.setStyleSheet(
            "QHeaderView::section { padding: 3px 1px; border: none; font-weight: 400; }"
            "QTableCornerButton::section { background: transparent; border: none; }"
            "QHeaderView::section:vertical { padding: 0 8px; }"
        )
        for header in (self.cells.horizontalHeader(), self.cells.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setMinimumSectionSize(1)
            header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.strongest = TextTable("Strongest pairs", TextRows(("r", "Strongest pairs"), numeric=[0]), stretch=[1])
        self.strongest.setFixedWidth(15 * self.fontMetrics().height())
        for chosen in (self.cells.clicked, self.cells.activated):
            chosen.connect(lambda index: self._choose(index.row(), index.column()))
        for chosen in (self.strongest.clicked, self.strongest.activated):
            chosen.connect(lambda index: self._choose(*self._pairs[index.row()]))
        self.setLayout(column(row(self.cells, self.strongest, spacing=10), label(_KEY, "muted", wrap=True)))

    def refresh(self) -> None:
        def correlate(analysis: Survey, progress: Progress) -> _Found:
            matrix = analysis.correlations(progress)
            return analysis.plan.names, matrix, strongest_pairs(matrix, _STRONGEST)

        plan, stamp = self._distributions.plan, self._distributions.stamp
        if stamp is not None and self._drawn != (subject := (plan.names, plan.meanings, stamp)):
            self._distributions.ask("correlations", correlate, partial(self._draw, subject), lane=Lane.LONG)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _draw(self, subject: object, found: _Found) -> None:
        self._drawn = subject
        names, matrix, self._pairs = found
        self._matrix.show(names, matrix)
        self.strongest.fill([(_signed(matrix[a, b]), f"{names[a]} and {names[b]}") for a, b in self._pairs])
        self._fit()

    def _fit(self) -> None:
        """Size the cells to fill the view, but keep them large enough to click."""
        count, line = max(len(self._matrix.names), 1), self.fontMetrics().height()
        rows, columns = self.cells.verticalHeader(), self.cells.horizontalHeader()
        widest = max(map(self.fontMetrics().horizontalAdvance, self._matrix.names), default=0)
        rows.setFixedWidth(min(widest + self.fontMetrics().horizontalAdvance(f"{count}  ") + 24, 13 * line))
        width = (self.cells.width() - rows.maximumWidth() - 16) // count
        least = self.fontMetrics().horizontalAdvance(str(count)) + 8
        columns.setDefaultSectionSize(min(max(width, least), 10 * line))
        rows.setDefaultSectionSize(min(max((self.cells.height() - 2 * line) // count, line + 2), 5 * line))
        self._matrix.set_named_columns(width >= 4.5 * line)

    def _choose(self, first: int, second: int) -> None:
        if first != second:
            self.pair_chosen.emit((self._matrix.names[second], self._matrix.names[first]))


class _MatrixModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: tuple[str, ...] = ()
        self.r: Floats = np.zeros((0, 0))
        self._named_columns = True

    def show(self, names: tuple[str, ...], r: Floats) -> None:
        if names == self.names:  # the view stays where it is while units come in
            self.r = r
            self.dataChanged.emit(self.index(0, 0), self.index(len(r) - 1, len(r) - 1))
        else:
            self.beginResetModel()
            self.names, self.r = names, r
            self.endResetModel()

    def set_named_columns(self, named: bool) -> None:
        """Choose between names and, for narrow columns, row numbers as the column headings."""
        self._named_columns = named
        for orientation in Qt.Orientation if self.names else ():
            self.headerDataChanged.emit(orientation, 0, len(self.names) - 1)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.names)

    def columnCount(self, parent: Index = _TOP) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            name = self.names[section]
            numbered = f"{section + 1}  {name}" if orientation == Qt.Orientation.Vertical else str(section + 1)
            return name if self._named_columns else numbered
        return tooltip(self.names[section]) if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in _IN_WORDS:
            r = float(self.r[index.row(), index.column()])
            figure = "too few readings, or one never varies" if math.isnan(r) else f"r = {_signed(r)}"
            text = f"{self.names[index.row()]} and {self.names[index.column()]}: {figure}"
            return tooltip(text) if role == Role.ToolTipRole else text
        return None


class _ShadingDelegate(QStyledItemDelegate):
    def __init__(self, matrix: _MatrixModel, view: QTableView) -> None:
        super().__init__(view)
        self._matrix, self._figure_width = matrix, view.fontMetrics().horizontalAdvance("−0.00")

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        r, area = float(self._matrix.r[index.row(), index.column()]), option.rect.adjusted(1, 1, 0, 0)
        painter.save()
        if index.row() == index.column():
            painter.fillRect(area, QColor(colours().grid))
        elif not math.isnan(r):
            painter.fillRect(area, faded(colours().accent if r > 0 else colours().bad, 0.6 * abs(r)))
            roomy = area.width() > self._figure_width
            painter.setPen(QColor(colours().text if abs(r) >= 0.3 else colours().muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, _signed(r) if roomy else _signed(r)[: abs(r) >= 0.3])
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(QColor(colours().text), 2))
            painter.drawRect(area.adjusted(1, 1, -1, -1))
        painter.restore()


def _signed(r: float) -> str:
    return f"{r:+z.2f}".replace("-", "−")
