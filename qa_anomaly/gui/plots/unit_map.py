"""Contours with every unit on them: hover for a serial, click for the unit, drag a box for several."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor

from qa_anomaly.core.cloud import Cloud
from qa_anomaly.core.contours import Slice
from qa_anomaly.core.mistakes import unit_name
from qa_anomaly.core.model import Model
from qa_anomaly.gui.plots.contours import ContourPlot, extent
from qa_anomaly.gui.plots.plot import faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Ints, spread_sample

_REACH = 8  # pixels


class _BoxingView(pg.ViewBox):
    """The left button draws a box; with Shift it pans."""

    boxed = Signal(QPointF, QPointF)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if axis is not None or event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        self.rbScaleBox.setPen(pg.mkPen(colours().accent))
        self.rbScaleBox.setBrush(faded(colours().accent, 0.15))
        if event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos()))


class UnitMap(ContourPlot):
    chosen = Signal(object)  # rows of the cloud's units; none after a click on nothing

    def __init__(self) -> None:
        super().__init__(labelled=True, viewBox=_BoxingView(enableMenu=False))
        self.cloud: Cloud | None = None
        self.hint = pg.TextItem(anchor=(0.5, 1.3))
        self.hint.setZValue(10)
        self._rings = pg.ScatterPlotItem()
        self.getViewBox().boxed.connect(self._boxed)
        self.scene().sigMouseMoved.connect(self._hovered)
        self.scene().sigMouseClicked.connect(self._clicked)

    def draw_cloud(self, model: Model, view: Slice, cloud: Cloud) -> None:
        self.draw_density(model, view)
        self.cloud = cloud
        if cloud.haze is not None:
            pixels = np.empty((*cloud.haze.shape, 4), np.uint8)
            pixels[...] = pg.colorTuple(QColor(colours().muted))
            pixels[..., 3] = 230 * cloud.haze
            self.addItem(pg.ImageItem(pixels, levels=(0, 255), rect=extent(view)))
        self.add_good(cloud.points[cloud.good])
        self.add_points(cloud.points[cloud.excluded], size=8, symbol="s", pen=colours().muted, brush=None)
        self.add_points(cloud.points[cloud.doubtful], size=9, symbol="t1", pen=None, brush=colours().warning)
        self.add_defects(cloud.points[cloud.defects])
        self.hint.setColor(colours().surface)
        self.hint.fill = pg.mkBrush(colours().text)
        self.hint.hide()
        self.addItem(self.hint, ignoreBounds=True)

    def ring(self, rows: Ints) -> None:
        """Marks the chosen units."""
        if self.cloud:
            self.removeItem(self._rings)
            points = self.cloud.points[rows[spread_sample(len(rows), 1500)]]
            self._rings = self.add_points(points, size=13, pen=pg.mkPen(colours().text, width=1.2), brush=None)

    def _nearest(self, scene_position: QPointF) -> Ints:
        """The row of the unit under the pointer, or none."""
        box = self.getViewBox()
        if not (self.cloud and (rows := self.cloud.drawn).size and box.sceneBoundingRect().contains(scene_position)):
            return np.zeros(0, np.int64)
        pixels = self.cloud.points[rows] - box.mapSceneToView(scene_position).toTuple()
        distances = np.hypot(*(pixels / box.viewPixelSize()).T)
        return rows[[np.argmin(distances)] if distances.min() <= _REACH else []]

    def _hovered(self, scene_position: QPointF) -> None:
        rows = self._nearest(scene_position)
        self.hint.setVisible(bool(rows.size))
        if self.cloud and rows.size:
            self.hint.setText(unit_name(self.cloud.units, rows[0]))
            self.hint.setPos(*self.cloud.points[rows][0])

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._nearest(event.scenePos()))

    def _boxed(self, start: QPointF, end: QPointF) -> None:
        if self.cloud and self.view:
            heights = (-np.inf, np.inf) if self.view.is_curve else (start.y(), end.y())  # only the reading counts there
            self.chosen.emit(self.cloud.within(*np.column_stack([(start.x(), end.x()), heights])))
