"""Shows a stack of control charts of the same units, with their legend."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.trends.charts import ChartData
from qa_anomaly.core.units import Units
from qa_anomaly.gui.plots.control_chart import GROUP_STYLES, ControlChart
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import column, key_text, label, shared
from qa_anomaly.stats.arrays import Ints

_HEIGHTS = (4, 3, 4)  # relative; the last plot also holds the dates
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


def prepare_drawing(units: Units, rows: Ints, earlier: int, charts: list[ChartData], tag: str | None) -> Drawing:
    """Group the units by a tag. Its latest values get a style each, and all others share the last style."""
    _ = [chart.flagged for chart in charts]  # worked out here rather than on the window's thread
    if tag is None:
        return Drawing(units, rows, earlier, charts, np.zeros(len(rows), np.int64), [])
    values, others = units.tag(tag).gather(rows), len(GROUP_STYLES) - 1
    names = sorted(values.drop_nulls().reverse().unique(maintain_order=True)[:others])
    groups = values.replace_strict(names, range(len(names)), default=others, return_dtype=pl.Int64).to_numpy()
    names += [""] * (others - len(names)) + ["other" if others in groups else ""]
    return Drawing(units, rows, earlier, charts, groups, names)


class ChartStack(QWidget):
    picked = Signal(object)  # a unit's id

    def __init__(self) -> None:
        super().__init__()
        self._drawing: Drawing | None = None
        self.plots = [ControlChart() for _ in _HEIGHTS]
        for plot in self.plots:
            plot.hide()
            plot.picked.connect(self._pick)
            plot.getViewBox().sigXRangeChanged.connect(self._follow)
        self._key = label(role="muted", wrap=True)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.setToolTip(_KEYS)
        self.setLayout(shared(column(*self.plots, self._key, spacing=0), *_HEIGHTS))

    def draw(self, drawing: Drawing) -> None:
        """Draw the charts. A zoom stays on the same units when inspections arrive or another chart is chosen."""
        before, self._drawing = self._drawing, drawing
        zoom = np.array(self.plots[0].viewRange()[0])
        for place, plot in enumerate(self.plots):
            plot.setVisible(place < len(drawing.charts))
            plot.getAxis("bottom").setStyle(showValues=place == len(drawing.charts) - 1)
            plot.setLimits(xMin=None, xMax=None, minXRange=None)  # or one plot would hold the others to its old span
        drawn = self.plots[: len(drawing.charts)]
        for plot, chart in zip(drawn, drawing.charts, strict=True):
            plot.draw(chart, drawing.groups, self._tick_at, self._name_at)
        if before and before.charts and np.ptp(zoom) < len(before.rows) - 1:
            self.plots[0].setXRange(*(zoom + before.earlier - drawing.earlier), padding=0)
        for side in ("left", "right"):  # alike, so that a unit's points lie one above the other
            axes = [plot.getAxis(side) for plot in drawn]
            for axis in axes:
                axis.setWidth(max(each.label_width() for each in axes) + 14)
        for plot in drawn:
            plot.draw_details()
        styles = zip(GROUP_STYLES, drawing.group_names, strict=False)
        keys = [(colour, shape, name) for (colour, _, shape), name in styles if name] + [(colours().bad, "✕", "signal")]
        self._key.setText(f"{key_text(keys)} &nbsp;·&nbsp; Click a point to open its unit. The wheel zooms.")

    def release_units(self) -> None:
        self._drawing = None

    def reset_zoom(self) -> None:
        self.plots[0].show_all()

    def _follow(self, _: object, span: tuple[float, float]) -> None:
        """Link the plots' x ranges. pyqtgraph's own link uses screen positions, which are wrong before the layout."""
        for plot in self.plots:
            if not np.allclose(plot.viewRange()[0], span, rtol=1e-12):
                plot.setXRange(*span, padding=0)

    def _fact(self, place: int, name: str) -> object:
        drawing = self._drawing
        return (
            drawing.units.facts[int(drawing.rows[place]), name] if drawing and 0 <= place < len(drawing.rows) else None
        )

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
