"""A characteristic's histogram, with its fitted curve and tolerance lines."""

import pyqtgraph as pg

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.gui.plots.plot import Plot, faded
from qa_anomaly.gui.theme import colours
from qa_anomaly.stats.histogram import Histogram


class HistogramPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Histogram")
        self.setMouseEnabled(False, False)

    def draw(self, characteristic: Characteristic, histogram: Histogram) -> None:
        self.clear()
        self.set_titles(characteristic.title)
        edges, span = histogram.edges, []
        if histogram.counts.size:
            brush, pen = faded(colours().accent, 0.45), pg.mkPen(colours().surface, width=0.5)
            self.addItem(pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=histogram.counts, brush=brush, pen=pen))
            self.plot(histogram.curve_x, histogram.curve_y, pen=pg.mkPen(colours().accent, width=2))
            self.setYRange(0, 1.15 * max(histogram.counts.max(), histogram.curve_y.max(initial=0)), padding=0)
            span += [edges[0], edges[-1]]
        for limit in (characteristic.lower, characteristic.upper):
            if limit is not None:
                self.add_limit(float(limit), decimal_text(limit), vertical=True)
                span.append(float(limit))
        if span:
            self.setXRange(min(span), max(span), padding=0.08)
