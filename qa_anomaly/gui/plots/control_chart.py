"""Plots a control chart: units in time order, limit lines, and signals marked by both shape and colour."""

import math
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QPen

from qa_anomaly.core.trends.charts import ChartData, outline
from qa_anomaly.core.workbench.figures import number_text
from qa_anomaly.gui.plots.axes import LineAxis, UnitAxis
from qa_anomaly.gui.plots.plot import ARROWS, ENTER, PAGES, REACH, Plot, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats, Ints, stratified_rows

# Colours that colour-blind people can tell apart (after Okabe and Ito), each with its own shape and that as text.
GROUP_STYLES = (
    ("#0f86c9", "o", "●"),
    ("#e69f00", "s", "■"),
    ("#009e73", "t1", "▲"),
    ("#cc79a7", "d", "◆"),
    ("#56b4e9", "t", "▼"),
    ("#d55e00", "star", "★"),
    ("#8c8c8c", "+", "+"),
)
_MOST_POINTS, _MOST_SIGNALS = 2000, 500  # at a time; zooming in brings the rest


class ControlChart(Plot):
    """The arrow keys move between units, Page Up and Page Down move between signals, and Enter picks a unit."""

    picked = Signal(object)  # the index of a unit

    def __init__(self) -> None:
        super().__init__("Control chart", zooms=True, axes=[UnitAxis(), LineAxis()])
        self.setMouseEnabled(True, False)
        self.plotItem.setContentsMargins(2, 0, 4, 2)
        self.chart: ChartData | None = None
        self._name_at: Callable[[int], str] = str
        self._pointed: int | None = None  # the index of a unit
        self._groups: Ints = np.zeros(0, np.int64)
        self._traces: list[tuple[Floats, QPen]] = []  # the last value of each extends to the end
        self._details: list[Any] = []
        self._detailed = slice(0, 0)
        self._at_rest = QTimer(self, singleShot=True, interval=120)
        self._at_rest.timeout.connect(self.draw_details)
        self.getViewBox().sigXRangeChanged.connect(lambda: self._at_rest.start())
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)

    def draw(
        self, chart: ChartData, groups: Ints, tick_at: Callable[[int], str], name_at: Callable[[int], str]
    ) -> None:
        """Draw the axes and limits; `draw_details` must follow. `groups` holds each unit's index in GROUP_STYLES."""
        self.clear()
        self.chart, self._groups, self._name_at = chart, groups, name_at
        self._traces = [(chart.values, pen_of(faded(colours().muted, 0.45)))]
        self._details, self._detailed, self._pointed = [], slice(0, 0), None
        self.setAccessibleName(chart.title)
        self.setTitle(f"<b>{escape(chart.title)}</b>", color=colours().text, size="10pt", justify="left")
        self.plotItem.layout.setRowFixedHeight(0, self.fontMetrics().height() + 6)  # less than pyqtgraph gives a title
        self.getAxis("bottom").label_at = tick_at
        levels = self._draw_lines(chart)
        for place, name in chart.events.items():
            self.add_limit(place - 0.5, name, vertical=True, colour=colours().muted, along=0.92)
        levels += _extremes(chart.values)
        low, high, count = min(levels, default=0), max(levels, default=1), len(chart.values)
        room, edge = 0.08 * (high - low) or abs(low) / 100 or 1, 0.5 + count / 100
        self.setLimits(xMin=-edge, xMax=count - 1 + edge, minXRange=min(5, count))
        self.frame((-edge, count - 1 + edge), (low - room, high + room))

    def draw_details(self) -> None:
        """Draw the visible units and a margin on each side, so that panning only shifts a cached picture."""
        left, right = self.viewRange()[0]
        side = (right - left) / 2
        first, end = max(int(left - side), 0), min(int(right + side) + 2, len(self._groups))
        if not (chart := self.chart) or (near := slice(first, end)) == self._detailed:
            return
        for item in self._details:
            self.removeItem(item)
        self._details, self._detailed = [], near
        for values, pen in self._traces:
            places, few = first + outline(values[near], _MOST_POINTS), end - first <= _MOST_POINTS
            if len(values) < end:
                places = np.append(places, [max(first, len(values)), end - 1])
            x, y = places.astype(float), values.take(places, mode="clip")
            self._details.append(self.add_curve(x, y, pen if few else pen.color(), antialias=few))
        places = first + np.r_[stratified_rows(end - first, _MOST_POINTS)]
        for group in np.unique(self._groups[places]).tolist():
            colour, symbol, _ = GROUP_STYLES[group]
            size = 5 if right - left < 600 else 3
            self._mark(chart, places[self._groups[places] == group], symbol=symbol, size=size, brush=colour)
        signals = first + np.flatnonzero(chart.flagged[near])
        signals = signals[outline(chart.values[signals], _MOST_SIGNALS)]
        self._mark(chart, signals, symbol="x", size=11 if len(signals) < 100 else 6, brush=colours().bad)

    def place_at(self, position: QPointF) -> int | None:
        """Return the index of the unit nearest to a scene position, or None if none is close enough."""
        if self.chart is None:
            return None
        x, reach = self.getViewBox().mapSceneToView(position).x(), REACH * self.getViewBox().viewPixelSize()[0]
        places = np.arange(max(int(x - reach), 0), min(int(x + reach) + 2, len(self.chart.values)))
        found = self.nearest(position, np.column_stack([places, self.chart.values[places]]))
        return None if found is None else int(places[found])

    def take_key(self, key: int) -> bool:
        if not (chart := self.chart):
            return False
        if key in ENTER and self._pointed is not None:
            self.picked.emit(self._pointed)
            return True
        step = PAGES.get(key) or ARROWS.get(key, (0, 0))[0]
        if not step and key not in (Qt.Key.Key_Home, Qt.Key.Key_End):
            return False
        places = np.flatnonzero(chart.flagged if key in PAGES else np.isfinite(chart.values))
        if step and self._pointed is not None:
            places = places[places > self._pointed][:1] if step > 0 else places[places < self._pointed]
        if places.size:  # with no unit pointed at yet, the newest
            self._point(chart, int(places[0 if key == Qt.Key.Key_Home else -1]))
        return True

    def _draw_lines(self, chart: ChartData) -> list[float]:
        """Draw the centre and limit lines, and return the values that the view must include."""
        ticks, levels = [], []
        for name, line in chart.lines.items():
            each = np.atleast_1d(line)
            if not (extremes := _extremes(each)):
                continue
            centre = name == "Mean"
            style = Qt.PenStyle.SolidLine if centre else Qt.PenStyle.DashLine
            pen = pen_of(colours().good if centre else colours().bad, style=style)
            if extremes[0] < extremes[1]:
                self._traces.append((each, pen))
            else:
                self.addItem(pg.InfiniteLine(extremes[0], 0, pen), ignoreBounds=True)
            ticks.append((each[-1 - np.isfinite(each[::-1]).argmax()], name))
            levels += extremes
        spread = np.ptp(levels) if len(ticks) > 1 else 0
        digits = max(2 - int(np.floor(np.log10(spread))), 0) if spread else 2
        named = [(level, f"{name} {number_text(level, f'.{digits}f')}") for level, name in ticks]
        self.getAxis("right").names = sorted(named)
        self.getAxis("right").setPen(None)
        self.getAxis("right").setTextPen(colours().muted)
        return levels

    def _mark(self, chart: ChartData, places: Ints, **style: Any) -> None:
        self._details.append(self.add_points(np.column_stack([places, chart.values[places]]), **style))

    def _hover(self, position: QPointF) -> None:
        place = self.place_at(position)
        self.setCursor(Qt.CursorShape.ArrowCursor if place is None else Qt.CursorShape.PointingHandCursor)
        if place is None or self.chart is None:
            self.point_nowhere()
        else:
            self._point(self.chart, place)

    def _point(self, chart: ChartData, place: int) -> None:
        self._pointed, value = place, chart.values[place]
        signals = [name for name, found in chart.signals.items() if found[place]]
        lines = [self._name_at(place), f"{chart.title}: {number_text(value, '.6g')}", *signals]
        self.point_at(np.array([place, value]), "\n".join(lines))

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (place := self.place_at(event.scenePos())) is not None:
            self.picked.emit(place)


def _extremes(values: Floats) -> list[float]:
    """Return the minimum and the maximum, or an empty list if all values are missing."""
    least, greatest = (float(each.reduce(values, initial=np.nan)) for each in (np.fmin, np.fmax))
    return [least, greatest] if math.isfinite(greatest - least) else []
