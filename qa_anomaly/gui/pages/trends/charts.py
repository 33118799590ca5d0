"""A stack of control charts over the same units, with the key to their colours."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.trends.charts import ChartData
from qa_anomaly.core.units import Units
from qa_anomaly.gui.plots.control_chart import GROUP_STYLES, ControlChart
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import column, key_text, label
from qa_anomaly.stats.arrays import Ints

_KEYS = (
    "Arrow keys go from unit to unit, and Page Up and Page Down from signal to signal.\n"
    "Enter opens that unit. + and − zoom; Shift+F10 opens the menu."
)


@dataclass(frozen=True, eq=False)
class Drawing:
    units: Units
    rows: Ints
    earlier: int  # how many units come before these
    charts: list[ChartData]
    groups: Ints  # of each row
    group_names: list[str]


def drawing(units: Units, rows: Ints, earlier: int, charts: list[ChartData], tag: str | None) -> Drawing:
    """The latest values of the tag get a style each, and the others share the last."""
    _ = [chart.flagged for chart in charts]  # worked out here rather than on the window's thread
    if tag is None:
        return Drawing(units, rows, earlier, charts, np.zeros(len(rows), np.int64), [])
    values, others = units.tag(tag).gather(rows), len(GROUP_STYLES) - 1
    names = sorted(values.drop_nulls().reverse().unique(maintain_order=True)[:others])
    groups = values.replace_strict(names, range(len(names)), default=others, return_dtype=pl.Int64).to_numpy()
    return Drawing(
        units,
        rows,
        earlier,
        charts,
        groups,
        [*names, *[""] * (others - len(names)), "other" if others in groups else ""],
    )


class ChartStack(QWidget):
    picked = Signal(object)  # a unit's id

    def __init__(self, after: QWidget) -> None:
        """Tab leads to the charts from `after`."""
        super().__init__()
        self._after = after
        self._drawing: Drawing | None = None
        self.plots: list[ControlChart] = []
        self._key = label(role="muted", wrap=True)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.setToolTip(_KEYS)
        self._layout = column(self._key, spacing=0)
        self.setLayout(self._layout)

    def make_room(self, charts: int) -> None:
        """Plots are slow to build, so that is done while the worker prepares their charts."""
        for place in range(len(self.plots), charts):
            plot = ControlChart()
            plot.picked.connect(self._pick)
            self._layout.insertWidget(place, plot, (4, 3, 4)[place])  # the last also holds the dates
            self.setTabOrder(self.plots[-1] if place else self._after, plot)
            plot.getViewBox().sigXRangeChanged.connect(self._follow)
            self.plots.append(plot)

    def draw(self, shown: Drawing) -> None:
        """A zoom stays on the same units, through new inspections and from chart to chart."""
        before, self._drawing = self._drawing, shown
        self.make_room(max(len(shown.charts), 1))
        zoom = np.array(self.plots[0].viewRange()[0])
        for place, plot in enumerate(self.plots):
            plot.setVisible(place < len(shown.charts))
            plot.getAxis("bottom").setStyle(showValues=place == len(shown.charts) - 1)
            plot.setLimits(xMin=None, xMax=None, minXRange=None)  # or one plot would hold the others to its old span
        drawn = self.plots[: len(shown.charts)]
        for plot, chart in zip(drawn, shown.charts, strict=True):
            plot.draw(chart, shown.groups, self._tick_at, self._name_at)
        if before and before.charts and np.ptp(zoom) < len(before.rows) - 1:
            self.plots[0].setXRange(*(zoom + before.earlier - shown.earlier), padding=0)
        for side in ("left", "right"):  # alike, so that a unit's points lie one above the other
            axes = [plot.getAxis(side) for plot in drawn]
            for axis in axes:
                axis.setWidth(max(each.label_width() for each in axes) + 14)
        for plot in drawn:
            plot.draw_details()
        styles = zip(GROUP_STYLES, shown.group_names, strict=False)
        keys = [(colour, shape, name) for (colour, _, shape), name in styles if name] + [(colours().bad, "✕", "signal")]
        self._key.setText(f"{key_text(keys)} &nbsp;·&nbsp; Click a point to open its unit. The wheel zooms.")

    def forget_units(self) -> None:
        self._drawing = None

    def forget_zoom(self) -> None:
        for plot in self.plots[:1]:
            plot.show_all()

    def _follow(self, _: object, span: tuple[float, float]) -> None:
        """pyqtgraph's own link goes by places on the screen, which are wrong while a plot waits for its layout."""
        for plot in self.plots:
            if not np.allclose(plot.viewRange()[0], span, rtol=1e-12):
                plot.setXRange(*span, padding=0)

    def _fact(self, place: int, name: str) -> object:
        shown = self._drawing
        return shown.units.facts[int(shown.rows[place]), name] if shown and 0 <= place < len(shown.rows) else None

    def _tick_at(self, place: int) -> str:
        if time := self._fact(place, "time"):
            return f"{time:%Y-%m-%d %H:%M}"
        return f"{self._drawing.earlier + place + 1:,}" if self._drawing and self._fact(place, "id") else ""

    def _name_at(self, place: int) -> str:
        name = self._drawing and self._drawing.units.name_at(self._drawing.rows[place])
        parts = name, self._fact(place, "time") and self._tick_at(place), self._fact(place, "verdict")
        return " · ".join(str(each) for each in parts if each)

    def _pick(self, place: int) -> None:
        self.picked.emit(self._fact(place, "id"))
