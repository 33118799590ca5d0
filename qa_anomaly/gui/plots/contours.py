"""Density contours of a pair of characteristics, with units and the bold boundary of OK."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from qa_anomaly.core.contours import Slice
from qa_anomaly.core.figures import density_text
from qa_anomaly.core.model import Model
from qa_anomaly.gui.plots.plot import Plot, faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats

_RUG = -0.1  # the height of the units under a density curve, whose peak is 1
_CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache  # so that moving the boundary repaints nothing else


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
        self.add_good(good[:, view.pair])
        self.add_defects(defects[:, view.pair])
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
            for place, level in enumerate(view.levels(model.log_epsilon)):
                self._add_level(view, level, place)
        self._boundary = pg.PlotCurveItem(pen=pg.mkPen(colours().accent, width=3), connect="finite")
        self._boundary.setZValue(2)
        self.addItem(self._boundary)
        self.move_boundary(model.log_epsilon)
        heights = (2 * _RUG, 1.06) if view.is_curve else view.y[[0, -1]]
        self.setRange(xRange=view.x[[0, -1]], yRange=heights, padding=0)

    def move_boundary(self, log_epsilon: float) -> None:
        self.boundary = self.view.boundary(log_epsilon) if self.view else []
        self._boundary.setData(*_joined(self.boundary).T)

    def add_good(self, points: Floats) -> None:
        few = len(points) < 300
        self.add_points(points, size=6 if few else 4, pen=None, brush=faded(colours().muted, 0.75 if few else 0.5))

    def add_defects(self, points: Floats) -> None:
        self.add_points(points, size=10, symbol="x", pen=None, brush=colours().bad)

    def point_out(self, unit: Floats) -> None:
        if self.view:
            style = {"size": 18, "symbol": "d", "pen": colours().surface, "brush": colours().text}
            self.add_points(unit[None, self.view.pair], **style).setZValue(3)

    def add_points(self, points: Floats, **style: object) -> Any:
        """`points` holds the pair's two readings of each unit."""
        item = pg.ScatterPlotItem(pos=self.placed(points[np.isfinite(points).all(axis=1)]), **style)
        item.setCacheMode(_CACHED)
        item.setZValue(1)
        self.addItem(item)
        return item

    def placed(self, points: Floats) -> Floats:
        """Where units are drawn. Under a curve each reading gets a height of its own, so that they spread out."""
        if not (self.view and self.view.is_curve):
            return points
        scatter = np.sin(1e5 * (points[:, 0] - self.view.x[0]) / np.ptp(self.view.x))
        return np.column_stack([points[:, 0], _RUG + 0.07 * scatter])

    def _add_level(self, view: Slice, level: float, place: int) -> None:
        outline = pg.arrayToQPath(*_joined(view.area(level)).T, connect="finite")
        shade = QGraphicsPathItem(outline)
        shade.setPen(pg.mkPen(None))
        shade.setBrush(faded(colours().accent, 0.075))
        lines = view.lines(level)
        line = pg.PlotCurveItem(*_joined(lines).T, pen=faded(colours().accent, 0.45), connect="finite")
        for item in (shade, line):
            item.setCacheMode(_CACHED)
            self.addItem(item)
        if self._labelled and lines:
            text = pg.TextItem(density_text(level, 1), colours().accent, anchor=(0.5, 0.5))
            text.fill = pg.mkBrush(faded(colours().surface, 0.85))
            text.textItem.document().setDocumentMargin(1)
            text.setPos(*_label_spot(view, max(lines, key=len), place))
            text.setZValue(2.5)
            self.addItem(text, ignoreBounds=True)


def extent(view: Slice) -> QRectF:
    return QRectF(view.x[0], view.y[0], np.ptp(view.x), np.ptp(view.y))


def _joined(paths: list[Floats]) -> Floats:
    """One (k, 2) array with a gap after each path."""
    return np.vstack([np.empty((0, 2)), *(part for path in paths for part in (path, np.full((1, 2), np.nan)))])


def _label_spot(view: Slice, line: Floats, place: int) -> Floats:
    """Labels alternate between two ends of their lines, so that they keep clear of each other and of the frame."""
    shares = (line - (view.x[0], view.y[0])) / (np.ptp(view.x), np.ptp(view.y))
    inside = (np.abs(shares - 0.5) < 0.46).all(axis=1)
    return np.asarray(line[np.argmax(10 * inside + (-1) ** place * (shares @ (-0.4, 1)))])
