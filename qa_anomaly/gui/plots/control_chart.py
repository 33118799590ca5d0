"""A control chart: units in time order, limit lines, and signals marked by shape as well as colour."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QToolTip

from qa_anomaly.core.charts import Chart
from qa_anomaly.gui.plots.plot import Plot, faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import tooltip
from qa_anomaly.stats.arrays import Bools, Floats, Ints, spread_sample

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
_MOST_POINTS = 3000
_REACH = 9  # pixels


class _UnitAxis(pg.AxisItem):
    """Units are evenly spaced, and ticks name their dates."""

    def __init__(self) -> None:
        super().__init__("bottom")
        self.label_at: Callable[[int], str] = str
        self.setTickDensity(0.6)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self.label_at(int(value)) if value == int(value) else "" for value in values]


class ControlChart(Plot):
    picked = Signal(object)  # the place of the unit that was clicked

    def __init__(self) -> None:
        super().__init__("Control chart", axisItems={"bottom": _UnitAxis(), "right": pg.AxisItem("right")})
        self.setMouseEnabled(True, False)
        self.getAxis("left").setWidth(52)
        self.getAxis("right").setWidth(96)
        self.getAxis("right").setStyle(tickLength=0)
        self.chart: Chart | None = None
        self._name_at: Callable[[int], str] = str
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)

    def draw(self, chart: Chart, groups: Ints, tick_at: Callable[[int], str], name_at: Callable[[int], str]) -> None:
        """`groups` is each unit's place in GROUP_STYLES."""
        self.clear()
        self.chart, self._name_at = chart, name_at
        self.setAccessibleName(chart.title)
        self.setTitle(f"<b>{escape(chart.title)}</b>", color=colours().text, size="10pt", justify="left")
        self.getAxis("bottom").label_at = tick_at
        present, flagged = np.isfinite(chart.values), chart.flagged
        self._trace(chart.values, pg.mkPen(faded(colours().muted, 0.45)))
        for group in np.flatnonzero(np.bincount(groups)).tolist():
            colour, symbol, _ = GROUP_STYLES[group]
            self._mark(present & (groups == group), symbol=symbol, size=5 if len(groups) < 600 else 3, brush=colour)
        self._mark(flagged, symbol="x", size=11, brush=colours().bad)
        levels = self._draw_lines(chart)
        for place, name in chart.events.items():
            self.add_limit(place - 0.5, name, vertical=True, colour=colours().muted, along=0.08)
        extremes = [np.nanmin(chart.values), np.nanmax(chart.values)] if present.any() else []
        self.setLimits(xMin=-1 - len(present) / 100, xMax=1.01 * len(present), minXRange=min(5, len(present)))
        self.setXRange(-1, len(present), padding=0.01)
        self.setYRange(min(levels + extremes, default=0), max(levels + extremes, default=1), padding=0.08)

    def place_at(self, position: QPointF) -> int | None:
        """The unit that is drawn nearest to a point of the scene, if any is within reach."""
        box = self.getViewBox()
        if self.chart is None or not box.sceneBoundingRect().contains(position):
            return None
        point, (width, height) = box.mapSceneToView(position), box.viewPixelSize()
        first = max(int(point.x() - _REACH * width), 0)
        near = self.chart.values[first : max(int(point.x() + _REACH * width) + 2, 0)]
        distances = np.hypot((first + np.arange(len(near)) - point.x()) / width, (near - point.y()) / height)
        return first + int(np.nanargmin(distances)) if (distances < _REACH).any() else None

    def _draw_lines(self, chart: Chart) -> list[float]:
        """Returns the levels that the view must take in."""
        ticks, levels = [], []
        for name, line in chart.lines.items():
            each = np.atleast_1d(line)
            if not (known := each[np.isfinite(each)]).size:
                continue
            centre = name == "Mean"
            style = Qt.PenStyle.SolidLine if centre else Qt.PenStyle.DashLine
            pen = pg.mkPen(colours().good if centre else colours().bad, style=style)
            if known.min() < known.max():
                self._trace(each, pen)
            else:
                self.addItem(pg.InfiniteLine(known[0], 0, pen), ignoreBounds=True)
            ticks.append((known[-1], name))
            levels += [known.min(), known.max()]
        spread = np.ptp(levels) if len(ticks) > 1 else 0
        digits = max(2 - int(np.floor(np.log10(spread))), 0) if spread else 2
        self.getAxis("right").setTicks([[(level, f"{name} {level:.{digits}f}") for level, name in ticks]])
        self.getAxis("right").setPen(None)
        self.getAxis("right").setTextPen(colours().muted)
        return levels

    def _trace(self, values: Floats, pen: Any) -> None:
        places = np.flatnonzero(np.isfinite(values))
        long = len(places) > _MOST_POINTS
        trace = self.plot(places, values[places], pen=pen, antialias=not long, skipFiniteCheck=True)
        if long:  # each pixel's least and greatest, so that no outlier is lost
            trace.setDownsampling(auto=True, method="peak")
            trace.setClipToView(True)

    def _mark(self, chosen: Bools, **style: object) -> None:
        if self.chart:
            places = np.flatnonzero(chosen)
            places = places[spread_sample(len(places), _MOST_POINTS)]
            self.addItem(pg.ScatterPlotItem(places, self.chart.values[places], pen=None, **style))

    def _hover(self, position: QPointF) -> None:
        place = self.place_at(position)
        self.setCursor(Qt.CursorShape.ArrowCursor if place is None else Qt.CursorShape.PointingHandCursor)
        if place is None or self.chart is None:
            QToolTip.hideText()
            return
        signals = [name for name, found in self.chart.signals.items() if found[place]]
        lines = [self._name_at(place), f"{self.chart.title}: {self.chart.values[place]:.6g}", *signals]
        QToolTip.showText(self.mapToGlobal(self.mapFromScene(position)), tooltip("\n".join(lines)), self)

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (place := self.place_at(event.scenePos())) is not None:
            self.picked.emit(place)
