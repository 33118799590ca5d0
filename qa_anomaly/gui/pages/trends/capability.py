"""The sortable table of capability."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from qa_anomaly.core.capability_table import COLUMNS, Cell
from qa_anomaly.core.process_study import Study
from qa_anomaly.gui.theme import colours

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_TITLES = list(COLUMNS)
_CAPABLE = 1.33
_EXPLAINED = {
    "σ within": "Short-term spread: the mean moving range / 1.128. It gives the control limits, Cp and Cpk.",
    "sd": "Overall standard deviation. It gives Pp, Ppk and the expected ppm.",
    "LCL": "Lower control limit: the mean less 3 σ within.",
    "UCL": "Upper control limit: the mean plus 3 σ within.",
    "Cp": "Tolerance width / 6 σ within. It needs both limits.",
    "Cpk": "Distance from the mean to the nearer limit / 3 σ within.",
    "Pp": "Tolerance width / 6 sd. It needs both limits.",
    "Ppk": "Distance from the mean to the nearer limit / 3 sd.",
    "Pp 95%": "95% confidence interval of Pp.",
    "Ppk 95%": "95% confidence interval of Ppk.",
    "ppm": "Units in a million expected out of tolerance, for a Gaussian with this mean and sd.",
}
LEGEND = f"▼ marks a Cpk or Ppk below {_CAPABLE}."


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[int, list[Cell]]] = []  # a characteristic's column in the plan, and its cells

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        match role if orientation == Qt.Orientation.Horizontal else None:
            case Role.DisplayRole:
                return _TITLES[section]
            case Role.ToolTipRole:
                return _EXPLAINED.get(_TITLES[section])
            case Role.TextAlignmentRole:
                return _alignment(section)
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        title, cell = _TITLES[index.column()], self.rows[index.row()][1][index.column()]
        low = title in ("Cpk", "Ppk") and cell.number is not None and cell.number < _CAPABLE
        match role:
            case Role.DisplayRole:
                return f"▼ {cell.text}" if low else cell.text
            case Role.TextAlignmentRole:
                return _alignment(index.column())
            case Role.ForegroundRole if low or title == "Note":
                return QColor(colours().bad if low else colours().warning)
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Rows without a figure come last either way. Column -1 is the plan's order."""
        self.beginResetModel()
        self.rows.sort(key=lambda row: row[0])
        if column >= 0:
            down = order == Qt.SortOrder.DescendingOrder
            self.rows.sort(key=lambda row: (row[1][column].number or 0, row[1][column].text.casefold()), reverse=down)
            self.rows.sort(key=lambda row: row[1][column].number is None)
        self.endResetModel()


def _alignment(column: int) -> Qt.AlignmentFlag:
    is_text = _TITLES[column] in ("Characteristic", "Tolerance", "Note")
    return Qt.AlignmentFlag.AlignVCenter | (Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight)


class CapabilityTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._rows = _Rows()
        self.setModel(self._rows)
        self.setAccessibleName("Capability")
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setResizeContentsPrecision(40)
        header.setStretchLastSection(True)
        self.setSortingEnabled(True)

    def show_studies(self, studies: list[Study]) -> None:
        self._rows.rows = [(i, [cell(study) for cell in COLUMNS.values()]) for i, study in enumerate(studies)]
        self._rows.sort(self.horizontalHeader().sortIndicatorSection(), self.horizontalHeader().sortIndicatorOrder())
        metrics = self.fontMetrics()
        for column, title in enumerate(_TITLES):  # Qt's own fit keeps room for a sort arrow in every column
            self.setColumnWidth(column, max(self.sizeHintForColumn(column) + 6, metrics.horizontalAdvance(title) + 24))

    def plan_column(self, index: QModelIndex) -> int:
        return self._rows.rows[index.row()][0]
