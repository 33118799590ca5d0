"""Contours with every unit on them: hover for a serial, click for the unit, drag a box for several."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor

from qa_anomaly.core.model import Model
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.workbench.cloud import Cloud
from qa_anomaly.core.workbench.contours import Plane, Slice
from qa_anomaly.core.workbench.figures import density_text
from qa_anomaly.core.workbench.mistakes import unit_name
from qa_anomaly.gui.plots.contours import SHADE, ContourPlot
from qa_anomaly.gui.plots.plot import faded, pen_of
from qa_anomaly.gui.plots.points import Points
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import key_text
from qa_anomaly.stats.arrays import Floats, Ints, sample_of, spread_sample

_REACH = 8  # pixels
_PALE, _MOST_PALE = 0.4, 250


class _BoxingView(pg.ViewBox):
    """The left button draws a box; with Shift it pans."""

    boxed = Signal(QPointF, QPointF)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if axis is not None or event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        self.rbScaleBox.setPen(pen_of(colours().accent))
        self.rbScaleBox.setBrush(faded(colours().accent, 0.15))
        if event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos()))


class UnitMap(ContourPlot):
    chosen = Signal(object)  # rows of the cloud's units; none after a click on nothing

    def __init__(self) -> None:
        super().__init__(viewBox=_BoxingView(enableMenu=False))
        self.cloud: Cloud | None = None
        self.hint = pg.TextItem(anchor=(0.5, 1.3))
        self.hint.setZValue(10)
        self._rings: Points | None = None
        self._plane: Plane | None = None
        self._defect_scores: Floats | None = None
        self._level_names: list[str] = []
        self._defects: list[Points] = []
        self.key = pg.LabelItem(justify="left")  # beside the plot, where it hides no unit
        self.plotItem.layout.addItem(self.key, 2, 3, Qt.AlignmentFlag.AlignTop)
        self.plotItem.layout.setColumnFixedWidth(3, self.room_for("██ 8×10⁻¹⁰⁰ · 100% "))
        self.getViewBox().boxed.connect(self._boxed)
        self.scene().sigMouseMoved.connect(self._hovered)
        self.scene().sigMouseClicked.connect(self._clicked)

    def draw_cloud(self, model: Model | None, view: Plane, cloud: Cloud, defect_scores: Floats | None) -> None:
        """`show_defects` follows, by `defect_scores` from `Slice.scores_of`. On the same plane the zoom stays."""
        whole, zoom, same_pair = self._whole, self.viewRect(), self.cloud and self.cloud.columns == cloud.columns
        self.cloud, self._plane, self._defect_scores, self._defects = cloud, view, defect_scores, []
        across, up = (cloud.units.plan.characteristics[column] for column in cloud.columns)
        if model and isinstance(view, Slice):
            self.draw_density(model, view)
            self._level_names = [
                f"{density_text(level, 6)} · {view.share_inside(model.sample, level):.0%}" for level in self.levels
            ]
        else:
            self.clear()
            self.view, self.boundary, self._level_names = None, [], []
            self.show_plane(view, across.title, up.title)
        if same_pair and whole == self._whole:
            self.setRange(zoom, padding=0)
        for each, axis in ((across, view.x), (up, view.y))[: 2 - view.is_curve]:
            for limit in {each.lower, each.upper}:
                if limit is not None and axis[0] < limit < axis[-1]:
                    self.add_limit(float(limit), decimal_text(limit), vertical=axis is view.x)
        if cloud.haze is not None:
            pixels = np.empty((*cloud.haze.shape, 4), np.uint8)
            pixels[...] = pg.colorTuple(QColor(colours().muted))
            pixels[..., 3] = 230 * cloud.haze
            extent = QRectF(view.x[0], view.y[0], np.ptp(view.x), np.ptp(view.y))
            self.addItem(pg.ImageItem(pixels, levels=(0, 255), rect=extent))
        self.add_good(cloud.points[cloud.good])
        self.add_points(cloud.points[cloud.excluded], size=8, symbol="s", pen=colours().muted)
        self.add_points(cloud.points[cloud.doubtful], size=9, symbol="t1", brush=colours().warning)
        self.hint.setColor(colours().surface)
        self.hint.fill = pg.mkBrush(colours().text)
        self.hint.hide()
        self.addItem(self.hint, ignoreBounds=True)

    def show_defects(self, log_epsilon: float) -> bool:
        """Returns whether any are pale: inside the bold line, but given away by their other readings."""
        if not (cloud := self.cloud):
            return False
        own, on_slice = np.zeros((2, len(cloud.defects))) if self._defect_scores is None else self._defect_scores
        elsewhere = (own < log_epsilon) & (on_slice >= log_epsilon)
        for item in self._defects:
            self.removeItem(item)
        points = cloud.points[cloud.defects]
        self._defects = [
            self.add_defects(sample_of(points[elsewhere], _MOST_PALE), _PALE),
            self.add_defects(points[~elsewhere]),
        ]
        self._show_key(cloud, has_pale := bool(elsewhere.any()))
        return has_pale

    def ring(self, rows: Ints) -> None:
        """Marks the chosen units."""
        if self.cloud:
            self.removeItem(self._rings)
            points = self.cloud.points[rows[spread_sample(len(rows), 1500)]]
            self._rings = self.add_points(points, size=13, pen=pen_of(colours().text, width=1.2))

    def _show_key(self, cloud: Cloud, has_pale: bool) -> None:
        def tint(colour: str, opacity: float) -> str:
            return faded(colour, opacity).name(QColor.NameFormat.HexArgb)

        ink = colours()
        kinds = (
            (ink.muted, "●", "good", cloud.good.size or cloud.haze is not None),
            (ink.bad, "✕", "defective", cloud.defects.size),
            (tint(ink.bad, _PALE), "✕", "caught elsewhere", has_pale),
            (ink.warning, "▲", "doubtful", cloud.doubtful.size),
            (ink.muted, "□", "excluded", cloud.excluded.size),
            (ink.accent, "━", "edge of OK", self.view),
        )
        text = key_text((kind[:3] for kind in kinds if kind[3]), "<br>")
        shades = [
            (tint(ink.accent, 1 - (1 - SHADE) ** depth), "██", name) for depth, name in enumerate(self._level_names, 1)
        ]
        text += f"<br><br>p(x), and the good units inside<br>{key_text(reversed(shades), '<br>')}" * bool(shades)
        self.key.item.setTextWidth(self.plotItem.layout.columnMaximumWidth(3))
        self.key.setText(f"<div style='margin-left: 8px; color: {ink.muted}'>{text}</div>", size="9pt")

    def _nearest(self, scene_position: QPointF) -> Ints:
        """The row of the unit under the pointer, or none."""
        box = self.getViewBox()
        if not (self.cloud and (rows := self.cloud.drawn).size and box.sceneBoundingRect().contains(scene_position)):
            return np.zeros(0, np.int64)
        pixels = self.cloud.points[rows] - box.mapSceneToView(scene_position).toTuple()
        distances = np.hypot(*(pixels / box.viewPixelSize()).T)
        return rows[[np.argmin(distances)] if distances.min() <= _REACH else []]

    def _hovered(self, scene_position: QPointF) -> None:
        rows = self._nearest(scene_position)
        self.hint.setVisible(bool(rows.size))
        if self.cloud and rows.size:
            self.hint.setText(unit_name(self.cloud.units, rows[0]))
            self.hint.setPos(*self.cloud.points[rows][0])

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._nearest(event.scenePos()))

    def _boxed(self, start: QPointF, end: QPointF) -> None:
        if self.cloud and self._plane:  # under a curve only the reading counts
            heights = (-np.inf, np.inf) if self._plane.is_curve else (start.y(), end.y())
            self.chosen.emit(self.cloud.within(*np.column_stack([(start.x(), end.x()), heights])))
