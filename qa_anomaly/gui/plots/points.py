"""Draws many markers of the same style quickly.

pyqtgraph's scatter plot styles each point by itself, which takes longer than all else in a draw. It also paints only
what is in view, which leaves holes in a cached picture when that is panned.
"""

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol, renderSymbol
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEngine, QPainter, QTransform
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from qa_anomaly.stats.arrays import Floats

CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache  # so that panning or moving epsilon repaints nothing else
_FEW = 100  # marks, which are quicker to paint again than to copy from a picture of the whole plot


class Points(QGraphicsItem):
    def __init__(
        self, points: Floats, reach: QRectF, size: int, symbol: str = "o", pen: object = None, brush: object = None
    ) -> None:
        """`points` has shape (n, 2). Points that are NaN or outside `reach` are not drawn."""
        super().__init__()
        self.points, self._reach, self._size = points, reach, size
        self._look = symbol, size, pg.mkPen(pen), pg.mkBrush(brush)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemUsesExtendedStyleOption)
        self.setZValue(1)
        if len(points) > _FEW:
            self.setCacheMode(CACHED)

    def boundingRect(self) -> QRectF:
        return self._reach

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        view, size = painter.transform(), self._size
        area = view.mapRect(option.exposedRect).adjusted(-size, -size, size, size)
        x, y = (self.points * (view.m11(), view.m22()) + (view.dx(), view.dy())).T
        places = np.column_stack([x, y])[
            (x > area.left()) & (x < area.right()) & (y > area.top()) & (y < area.bottom())
        ]
        if painter.paintEngine().type() == QPaintEngine.Type.SVG:
            for place in places.tolist():
                painter.setTransform(QTransform.fromTranslate(*place))
                drawSymbol(painter, *self._look)
            return
        stamp = renderSymbol(*self._look, dpr=painter.device().devicePixelRatioF())
        painter.resetTransform()
        for left, top in (places - stamp.deviceIndependentSize().width() / 2).round().astype(int).tolist():
            painter.drawImage(left, top, stamp)
