"""Shows the capability studies as a sortable table."""

from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor

from qa_anomaly.core.trends.capability_table import COLUMNS, FigureCell
from qa_anomaly.core.trends.study import CapabilityStudy
from qa_anomaly.gui.tables import Index, Role, TextRows, TextTable
from qa_anomaly.gui.theme import colours

_CAPABLE = 1.33
_WORDS = ("Characteristic", "Tolerance", "Note")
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
LEGEND = f"▼ marks a Cpk or Ppk below {_CAPABLE}. Double-click a row for its charts."


class _ColouredRows(TextRows):
    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role != Role.ForegroundRole:
            return super().data(index, role)
        colour = {"▼": colours().bad, "⚠": colours().warning}.get(self.rows[index.row()][index.column()][:1])
        return colour and QColor(colour)


class CapabilityTable(TextTable):
    def __init__(self) -> None:
        numeric = [place for place, title in enumerate(COLUMNS) if title not in _WORDS]
        super().__init__("Capability", _ColouredRows(list(COLUMNS), numeric, _EXPLAINED), stretch=())
        self._cells: list[list[FigureCell]] = []  # in the plan's order
        self._order: list[int] = []
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort)

    def show_studies(self, studies: list[CapabilityStudy]) -> None:
        cells = [[_marked(title, cell(study)) for title, cell in COLUMNS.items()] for study in studies]
        if cells != self._cells:  # else a new inspection would reset what is being looked at
            self._cells = cells
            self._sort()

    def plan_column(self, index: QModelIndex) -> int:
        return self._order[index.row()]

    def _sort(self) -> None:
        """Sort the rows. Those without a figure come last in both directions."""
        header, self._order = self.horizontalHeader(), list(range(len(self._cells)))
        if (column := header.sortIndicatorSection()) >= 0:
            cells, down = [row[column] for row in self._cells], header.sortIndicatorOrder().value == 1
            self._order.sort(key=lambda row: (cells[row].number or 0, cells[row].text.casefold()), reverse=down)
            self._order.sort(key=lambda row: cells[row].number is None)
        self.fill([[cell.text for cell in self._cells[row]] for row in self._order])


def _marked(title: str, cell: FigureCell) -> FigureCell:
    low = title in ("Cpk", "Ppk") and cell.number is not None and cell.number < _CAPABLE
    return FigureCell(f"▼ {cell.text}", cell.number) if low else cell
