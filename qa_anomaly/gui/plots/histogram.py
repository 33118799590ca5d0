"""Plots a characteristic's histogram, with its fitted curve and tolerance limits."""

import numpy as np
import pyqtgraph as pg

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.gui.plots.plot import Plot, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.histogram import Histogram
from qa_anomaly.stats.transforms import Transform


class HistogramPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Histogram")

    def draw(
        self,
        characteristic: Characteristic,
        histogram: Histogram,
        defects: Floats | None = None,
        transform: Transform | None = None,
    ) -> None:
        """Draw the histogram, with crosses for known defects and triangles for outliers along its base.

        If the readings were transformed, `transform` is applied to the tolerance limits too.
        """
        self.clear()
        self.set_titles(characteristic.title, "Units")
        both = {"LSL": characteristic.lower, "USL": characteristic.upper}
        limits = {name: limit for name, limit in both.items() if limit is not None}
        places = (transform or np.asarray)(np.array([*limits.values()], float))
        edges, top, (low, high) = histogram.edges, 1.15 * histogram.top, histogram.span(*places)
        self.frame((low, high), (0, top))
        if histogram.counts.size:
            brush, pen = faded(colours().accent, 0.45), pen_of(colours().surface, width=0.5)
            self.addItem(pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=histogram.counts, brush=brush, pen=pen))
            self.add_curve(histogram.curve_x, histogram.curve_y.clip(max=2 * top), pen_of(colours().accent, width=2))
        for readings, symbol, colour in ((histogram.far, "t1", colours().warning), (defects, "x", colours().bad)):
            if readings is not None:
                x = low + (high - low) * marks(readings, low, high)
                self.add_points(np.column_stack([x, np.full(len(x), top / 30)]), symbol=symbol, size=9, brush=colour)
        for (name, limit), place in zip(limits.items(), places, strict=True):
            if np.isfinite(place):
                self.add_limit(place, f"{name} {decimal_text(limit)}", vertical=True)


def marks(readings: Floats, low: float, high: float) -> Floats:
    """Return the distinct positions at which to mark readings, scaled and clipped to 0 at `low` and 1 at `high`."""
    places = (readings[np.isfinite(readings)] - low) / (high - low)
    return np.asarray(np.unique((places.clip(0.015, 0.985) * 400).round()) / 400)
