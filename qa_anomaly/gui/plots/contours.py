"""Plots the density contours of two characteristics, with units and the bold boundary of the OK region."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsPathItem

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.workbench.contours import STRIP, Plane, Slice
from qa_anomaly.gui.plots.plot import Plot, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats

_CURVE_HEIGHTS = (sum(STRIP), 1.06)
SHADE = 0.11  # the opacity that each level adds


class ContourPlot(Plot):
    """For a single characteristic, draws the density curve with the units in a strip below it."""

    def __init__(self, **options: Any) -> None:
        super().__init__("Density contours", zooms=True, **options)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # at the Station the focus stays in the form
        self.view: Slice | None = None
        self.boundary: list[Floats] = []
        self.levels: list[float] = []
        self._boundary = pg.PlotCurveItem()

    def draw(self, model: Model, view: Slice, good: Floats, defects: Floats, unit: Floats | None = None) -> None:
        """Draw the plot. `good` and `defects` have shape (n, inputs); `unit`, to highlight, has shape (inputs,)."""
        self.draw_density(model, view)
        self.add_good(view.points(*good[:, view.pair].T))
        self.add_defects(view.points(*defects[:, view.pair].T))
        if unit is not None:
            self.point_out(unit)

    def draw_density(self, model: Model, view: Slice) -> None:
        self.clear()
        self.view, self.levels = view, [] if view.is_curve else view.levels(model.log_epsilon)
        x, y = (f"{each.name} ({each.uom})".removesuffix(" ()") for each in (model.inputs[i] for i in view.pair))
        self.show_plane(view, x, y)
        if view.plan:
            self.add_tolerances(view, [view.plan[model.inputs[i].name] for i in view.pair])
        if view.is_curve:
            heights = np.exp(view.log_density[0] - view.log_density.max())
            pen, brush = pen_of(colours().accent, width=1.5), faded(colours().accent, 0.16)
            self.add_curve(view.x, heights, pen, fillLevel=0, brush=brush)
        for level in self.levels:
            self._add_level(view, level)
        self._boundary = pg.PlotCurveItem(pen=pen_of(colours().accent, width=3), connect="finite")
        self._boundary.setZValue(2)
        self.addItem(self._boundary)
        self.move_boundary(model.log_epsilon)

    def show_plane(self, view: Plane, across: str, up: str) -> None:
        self.set_titles(across, "How usual" if view.is_curve else up)
        self.getAxis("left").set_ticks(*([[(0, "0"), (0.5, "0.5"), (1, "1")]] if view.is_curve else []))
        self.getViewBox().setMouseEnabled(y=not view.is_curve)
        self.frame(view.x, _CURVE_HEIGHTS if view.is_curve else view.y)

    def add_tolerances(self, view: Plane, pair: list[Characteristic]) -> None:
        for each, axis in zip(pair, [view.x] if view.is_curve else [view.x, view.y], strict=False):
            for limit in {each.lower, each.upper}:
                if limit is not None and axis[0] < limit < axis[-1]:
                    self.add_limit(float(limit), decimal_text(limit), vertical=axis is view.x)

    def move_boundary(self, log_epsilon: float) -> None:
        self.boundary = self.view.boundary(log_epsilon) if self.view else []
        x, y = _joined(self.boundary).T
        self._boundary.setData(x, np.interp(y, (0, 1), _CURVE_HEIGHTS) if self.view and self.view.is_curve else y)

    def add_good(self, points: Floats) -> None:
        few = len(points) < 300
        self.add_points(points, size=6 if few else 4, brush=faded(colours().muted, 0.75 if few else 0.5))

    def add_defects(self, points: Floats, opacity: float = 1) -> Any:
        size = 10 if len(points) < 200 else 6
        return self.add_points(points, size=size, symbol="x", brush=faded(colours().bad, opacity))

    def point_out(self, unit: Floats) -> None:
        if self.view:
            style = {"size": 18, "symbol": "d", "pen": colours().surface, "brush": colours().text}
            self.add_points(self.view.points(*unit[None, self.view.pair].T), **style).setZValue(3)

    def _add_level(self, view: Slice, level: float) -> None:
        outline = pg.arrayToQPath(*_joined(view.area(level)).T, connect="finite")
        shade = QGraphicsPathItem(outline)
        shade.setPen(pg.mkPen(None))
        shade.setBrush(faded(colours().accent, SHADE))
        self.addItem(shade, ignoreBounds=True)
        x, y = _joined(view.lines(level)).T
        self.add_curve(x, y, faded(colours().accent, 0.45))


def _joined(paths: list[Floats]) -> Floats:
    """Join paths into one (k, 2) array, with a row of NaN after each."""
    return np.vstack([np.empty((0, 2)), *(part for path in paths for part in (path, np.full((1, 2), np.nan)))])
