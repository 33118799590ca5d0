"""Density contours of a pair of characteristics, with units and the bold boundary of OK."""

import numpy as np
import pyqtgraph as pg

from qa_anomaly.core.contours import Slice
from qa_anomaly.core.model import Model
from qa_anomaly.gui.plots.plot import Plot, faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats


class ContourPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Density contours")

    def draw(self, model: Model, view: Slice, good: Floats, defects: Floats, unit: Floats | None = None) -> None:
        """Units are rows of model inputs. `unit` is the one to point out."""
        self.clear()
        self.set_titles(
            *(f"{each.name} ({each.uom})".removesuffix(" ()") for each in (model.inputs[i] for i in view.pair))
        )
        for level in np.linspace(model.log_epsilon, view.log_density.max(), 5)[1:-1]:
            for path in view.lines(level):
                self.plot(path, pen=pg.mkPen(faded(colours().accent, 0.6)))
        self._points(good, view, size=4, pen=None, brush=faded(colours().muted, 0.45))
        self._points(defects, view, size=10, symbol="x", pen=None, brush=colours().bad)
        for path in view.boundary(model.log_epsilon):
            self.plot(path, pen=pg.mkPen(colours().accent, width=3))
        if unit is not None:
            self._points(unit[None], view, size=16, symbol="d", pen=colours().surface, brush=colours().text)
        self.setRange(xRange=view.x[[0, -1]], yRange=view.y[[0, -1]], padding=0)

    def _points(self, units: Floats, view: Slice, **style: object) -> None:
        points = units[:, view.pair]
        self.addItem(pg.ScatterPlotItem(pos=points[np.isfinite(points).all(axis=1)], **style))
