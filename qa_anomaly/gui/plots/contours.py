"""Density contours of a pair of characteristics, with units and the bold boundary of OK."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from qa_anomaly.core.contours import STRIP, Slice
from qa_anomaly.core.figures import density_text
from qa_anomaly.core.model import Model
from qa_anomaly.gui.plots.plot import Plot, faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats

_CURVE_HEIGHTS = (sum(STRIP), 1.06)
_LABEL_SIZE = (0.12, 0.06)  # as shares of the plot
CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache  # so that moving epsilon repaints nothing else


class ContourPlot(Plot):
    """For one characteristic it draws the density curve, with the units in a strip below."""

    def __init__(self, labelled: bool = False, **options: Any) -> None:
        """`labelled` writes its density on each level: for engineers, not operators."""
        super().__init__("Density contours", **options)
        self.view: Slice | None = None
        self.boundary: list[Floats] = []
        self._labelled = labelled
        self._boundary = pg.PlotCurveItem()

    def draw(self, model: Model, view: Slice, good: Floats, defects: Floats, unit: Floats | None = None) -> None:
        """Units are rows of model inputs. `unit` is the one to point out."""
        self.draw_density(model, view)
        self.add_good(view.points(*good[:, view.pair].T))
        self.add_defects(view.points(*defects[:, view.pair].T))
        if unit is not None:
            self.point_out(unit)

    def draw_density(self, model: Model, view: Slice) -> None:
        self.clear()
        self.view = view
        x, y = (f"{each.name} ({each.uom})".removesuffix(" ()") for each in (model.inputs[i] for i in view.pair))
        self.getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]] if view.is_curve else None)
        self.getViewBox().setMouseEnabled(y=not view.is_curve)
        if view.is_curve:
            self.set_titles(x, "Density, as a share of its peak" if self._labelled else "How usual")
            heights = np.exp(view.log_density[0] - view.log_density.max())
            pen, brush = pg.mkPen(colours().accent, width=1.5), faded(colours().accent, 0.16)
            self.addItem(pg.PlotCurveItem(view.x, heights, pen=pen, fillLevel=0, brush=brush))
        else:
            self.set_titles(x, y)
            lines = {level: self._add_level(view, level) for level in view.levels(model.log_epsilon)}
            if self._labelled:
                self._label(view, lines)
        self._boundary = pg.PlotCurveItem(pen=pg.mkPen(colours().accent, width=3), connect="finite")
        self._boundary.setZValue(2)
        self.addItem(self._boundary)
        self.move_boundary(model.log_epsilon)
        heights = _CURVE_HEIGHTS if view.is_curve else view.y[[0, -1]]
        self.setRange(xRange=view.x[[0, -1]], yRange=heights, padding=0)

    def move_boundary(self, log_epsilon: float) -> None:
        self.boundary = self.view.boundary(log_epsilon) if self.view else []
        x, y = _joined(self.boundary).T
        self._boundary.setData(x, np.interp(y, (0, 1), _CURVE_HEIGHTS) if self.view and self.view.is_curve else y)

    def add_good(self, points: Floats) -> None:
        few = len(points) < 300
        self.add_points(points, size=6 if few else 4, pen=None, brush=faded(colours().muted, 0.75 if few else 0.5))

    def add_defects(self, points: Floats) -> None:
        few = len(points) < 200
        self.add_points(
            points, size=10 if few else 6, symbol="x", pen=None, brush=faded(colours().bad, 1 if few else 0.55)
        )

    def point_out(self, unit: Floats) -> None:
        if self.view:
            style = {"size": 18, "symbol": "d", "pen": colours().surface, "brush": colours().text}
            self.add_points(self.view.points(*unit[None, self.view.pair].T), **style).setZValue(3)

    def add_points(self, points: Floats, **style: object) -> Any:
        """As `Slice.points` gives them."""
        item = pg.ScatterPlotItem(pos=points[np.isfinite(points).all(axis=1)], **style)
        item.setCacheMode(CACHED)
        item.setZValue(1)
        self.addItem(item)
        return item

    def _add_level(self, view: Slice, level: float) -> list[Floats]:
        outline = pg.arrayToQPath(*_joined(view.area(level)).T, connect="finite")
        shade = QGraphicsPathItem(outline)
        shade.setPen(pg.mkPen(None))
        shade.setBrush(faded(colours().accent, 0.075))
        lines = view.lines(level)
        line = pg.PlotCurveItem(*_joined(lines).T, pen=faded(colours().accent, 0.45), connect="finite")
        for item in (shade, line):
            item.setCacheMode(CACHED)
            self.addItem(item)
        return lines

    def _label(self, view: Slice, lines: dict[float, list[Floats]]) -> None:
        """Labels alternate between two sides, keep off the frame, and are left out where they would collide."""
        taken = np.full((1, 2), np.inf)
        for place, (level, paths) in enumerate(each for each in lines.items() if each[1]):
            line = max(paths, key=len)
            shares = (line - (view.x[0], view.y[0])) / (np.ptp(view.x), np.ptp(view.y))
            free = (np.abs(shares[:, None] - taken) > _LABEL_SIZE).any(axis=2).all(axis=1)
            free &= (np.abs(shares - 0.5) < 0.46).all(axis=1)
            if free.any() and np.ptp(shares, axis=0).max() > _LABEL_SIZE[0]:
                best = np.argmax(10 * free + (-1) ** place * (shares @ (-0.4, 1)))
                taken = np.vstack([taken, shares[best]])
                text = pg.TextItem(density_text(level, 6), colours().accent, anchor=(0.5, 0.5))
                text.fill = pg.mkBrush(faded(colours().surface, 0.85))
                text.textItem.document().setDocumentMargin(1)
                text.setPos(*line[best])
                text.setZValue(2.5)
                self.addItem(text, ignoreBounds=True)


def extent(view: Slice) -> QRectF:
    return QRectF(view.x[0], view.y[0], np.ptp(view.x), np.ptp(view.y))


def _joined(paths: list[Floats]) -> Floats:
    """One (k, 2) array with a gap after each path."""
    return np.vstack([np.empty((0, 2)), *(part for path in paths for part in (path, np.full((1, 2), np.nan)))])
