"""Defines the plots on which epsilon can be dragged, and the precision-recall curve."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent

from qa_anomaly.core.workbench.score_picture import ScorePicture, ScoreScale
from qa_anomaly.gui.plots.plot import Plot, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.counts import Counts

_KEY_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: -10, Qt.Key.Key_PageUp: 10}
_SHARES = [[(share, f"{share:.2f}") for share in shares] for shares in ((0, 0.5, 1), (0.25, 0.75))]  # the last, if room


class EpsilonPlot(Plot):
    """Has the log density on its x axis, and epsilon as a line that the mouse or the arrow keys move."""

    dragged = Signal(float)  # a log epsilon
    dropped = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._scale, self._span = ScoreScale(0, 1), (-1.0, 1.0)
        self._dragging, self._pressed_at = False, 0.0
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.line = pg.InfiniteLine()
        self.line.addMarker("<|>", 0.5, 9)
        self.line.setZValue(5)
        self._flagged = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))

    def show_epsilon(self, log_epsilon: float) -> None:
        self.line.setValue(float(self._scale.place(log_epsilon)))
        self._flagged.setRegion((self._span[0], self.line.value()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().x()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Start a drag anywhere on the plot. A click that moves by three pixels or less changes nothing."""
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._dragging |= abs(event.position().x() - self._pressed_at) > 3
            if self._dragging:
                self._move_to(self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint())).x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._dragging = False
            self.dropped.emit()

    def take_key(self, key: int) -> bool:
        if steps := _KEY_STEPS.get(key):
            self._move_to(self.line.value() + steps * np.ptp(self._span) / 200)
            self.dropped.emit()
        return bool(steps)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._colour_line()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._colour_line()

    def start(self, picture: ScorePicture, bottom: float, top: float) -> None:
        self.clear()
        self._scale, self._span = picture.scale, (picture.edges[0], picture.edges[-1])
        self.getAxis("bottom").set_ticks(picture.scale.ticks(*self._span))
        self._colour_line()
        self.line.setBounds(self._span)
        self._flagged.setBrush(faded(colours().bad, 0.07))
        for item in (self._flagged, self.line):
            self.addItem(item, ignoreBounds=True)
        self.frame(self._span, (bottom, top))

    def _colour_line(self) -> None:
        self.line.setPen(pen_of(colours().accent, width=5 if self.hasFocus() else 3))

    def _move_to(self, place: float) -> None:
        self.dragged.emit(float(self._scale.log_density(np.clip(place, *self._span))))


class ScorePlot(EpsilonPlot):
    def __init__(self) -> None:
        super().__init__("Epsilon among the scores of good and defective units")
        self.getAxis("left").setStyle(tickLength=0)

    def draw(self, picture: ScorePicture, counted: bool) -> None:
        """Draw the scores. Bar heights are square roots, so that the few good units near epsilon are visible."""
        names = [(0.45, "Good"), (1.3, "Defective")] if counted else [(0.45, "Good, as\nexpected")]
        self.getAxis("left").set_ticks(names)
        self.start(picture, 0, 1.6 if counted else 1.1)
        self.set_titles("log p(x): left of the line is INSPECT")
        heights = np.sqrt(picture.good / (picture.good.max() or 1))
        bars = {"x0": picture.edges[:-1], "x1": picture.edges[1:], "height": heights}
        self.addItem(pg.BarGraphItem(**bars, pen=colours().surface, brush=faded(colours().muted, 0.55)))
        size = 9 if len(picture.defects) + len(picture.gross_defects) < 60 else 5
        for places, symbol in ((picture.defects, "x"), (picture.gross_defects, "d")):
            rows = np.random.default_rng(0).uniform(1.13, 1.47, len(places))
            self.add_points(np.column_stack([places, rows]), symbol=symbol, size=size, brush=colours().bad)


class F1Plot(EpsilonPlot):
    def __init__(self) -> None:
        super().__init__("F1, precision and recall against epsilon")
        self.getAxis("left").set_ticks(*_SHARES)
        self.key = pg.LegendItem(colCount=3, horSpacing=14)  # above the curves, not on them
        self.plotItem.setTitle(" ")
        self.key.setParentItem(self.plotItem)
        self.key.anchor((1, 0), (1, 0), (-10, -2))
        self.plotItem.legend = self.key

    def draw(self, picture: ScorePicture, precision: Floats, recall: Floats, f1: Floats) -> None:
        self.start(picture, -0.02, 1.05)
        self.set_titles("log ε", "Share")
        self.key.setLabelTextColor(colours().muted)
        for name, heights, pen in (
            ("F1", f1, pen_of(colours().text, width=2.2)),
            ("Precision", precision, pen_of(colours().muted, width=1.4, style=Qt.PenStyle.DotLine)),
            ("Recall", recall, pen_of(colours().bad, width=1.4, style=Qt.PenStyle.DashLine)),
        ):
            self.add_curve(picture.scale.place(picture.cuts), heights, pen, name=name)


class PrecisionRecallPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Precision against recall")
        for side in ("left", "bottom"):
            self.getAxis(side).set_ticks(*_SHARES)
        self.marker = pg.ScatterPlotItem(size=13)

    def draw(self, precision: Floats, recall: Floats) -> None:
        self.clear()
        self.set_titles("Recall: the share of defects caught", "Precision")
        self.add_curve(recall, precision, pen_of(colours().text, width=2.2))
        self.addItem(self.marker)
        self.frame((0, 1), (0, 1), padding=0.07)

    def show_counts(self, counts: Counts) -> None:
        self.marker.setData([counts.recall], [counts.precision], pen=colours().surface, brush=colours().accent)
