"""Draws the normal probability plot, on which Gaussian readings follow a straight line."""

from statistics import NormalDist

import numpy as np
from PySide6.QtCore import Qt

from qa_anomaly.gui.plots.plot import Plot, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.normality import ProbabilityPoints

_PERCENTS = (0.01, 1, 10, 50, 90, 99, 99.99)


class ProbabilityPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Normal probability plot")
        self.getAxis("left").set_ticks([(NormalDist().inv_cdf(p / 100), f"{p:g}") for p in _PERCENTS])

    def draw(self, title: str, points: ProbabilityPoints) -> None:
        self.clear()
        self.set_titles(title, "Percent below")
        if len(points.z) < 2 or not np.isfinite(points.margin).all():
            self.frame((0, 1), (-2.5, 2.5))
            return
        band = pen_of(colours().faint, style=Qt.PenStyle.DashLine)
        for offset, pen in ((-points.margin, band), (points.margin, band), (0, pen_of(colours().text, width=1.2))):
            self.add_curve(points.line + offset, points.z, pen)
        low, high = min(points.readings[0], points.line[0]), max(points.readings[-1], points.line[-1])
        reach = max(points.z[-1], 2.5)
        self.frame((low, high), (-reach, reach), padding=0.06)
        self.add_points(np.column_stack([points.readings, points.z]), size=5, brush=faded(colours().accent, 0.8))
