"""Plots contours with all units. Hovering shows a serial, a click selects a unit, and a drag selects several."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QGraphicsTextItem

from qa_anomaly.core.model import Model
from qa_anomaly.core.workbench.contours import Plane, Slice
from qa_anomaly.core.workbench.figures import density_texts
from qa_anomaly.core.workbench.scatter import Scatter
from qa_anomaly.gui.plots.contours import SHADE, ContourPlot
from qa_anomaly.gui.plots.plot import ARROWS, ENTER, PAGES, REACH, faded, pen_of
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import add_action, key_text
from qa_anomaly.stats.arrays import Floats, Ints, sample_of, stratified_rows

_NONE = np.zeros(0, np.int64)
_PALE, _MOST_PALE = 0.4, 250


class _BoxingView(pg.ViewBox):
    """Draws a selection box on a left drag, and pans if Shift is held."""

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
    """The arrow keys move between units, Page Up and Page Down move between defects, and Enter selects."""

    chosen = Signal(object)  # rows of the cloud's units; none after a click on nothing

    def __init__(self) -> None:
        super().__init__(viewBox=_BoxingView(enableMenu=False))
        self.cloud: Scatter | None = None
        self._pointed = _NONE  # the row of a unit, or none
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        add_action(self, "Choose all units in view", self._choose_in_view, "Ctrl+A")
        self._rings: Any = None
        self._plane: Plane | None = None
        self._defect_scores: Floats | None = None
        self._level_names: list[str] = []
        self._defects: list[Any] = []
        self.key = QGraphicsTextItem(self.plotItem)  # beside the plot, where it hides no unit
        self.key.setFont(QFont(self.font().family(), 9))
        self.key.setTextWidth(self.fontMetrics().horizontalAdvance("✕ caught elsewhere") + 10)
        self.plotItem.setContentsMargins(2, 6, self.key.textWidth() + 6, 2)
        self._key_parts = ("", "")
        self.getViewBox().sigResized.connect(self._place_key)
        self.getViewBox().boxed.connect(self._boxed)
        self.scene().sigMouseMoved.connect(self._hovered)
        self.scene().sigMouseClicked.connect(self._clicked)

    def draw_cloud(self, model: Model | None, view: Plane, cloud: Scatter, defect_scores: Floats | None) -> None:
        """Draw all but the defects, keeping the zoom if the plane is unchanged. `show_defects` must follow."""
        whole, zoom, same_pair = self._whole, self.viewRect(), self.cloud and self.cloud.columns == cloud.columns
        if not (same_pair and self.cloud and self.cloud.units.imports == cloud.units.imports):
            self._pointed = _NONE
        self.cloud, self._plane, self._defect_scores, self._defects = cloud, view, defect_scores, []
        across, up = (cloud.units.plan.characteristics[column] for column in cloud.columns)
        if model and isinstance(view, Slice):
            self.draw_density(model, view)
            texts = zip(self.levels, density_texts(self.levels), strict=True)
            self._level_names = [f"{text} · {view.share_inside(model.sample, level):.0%}" for level, text in texts]
        else:
            self.clear()
            self.view, self.boundary, self._level_names = None, [], []
            self.show_plane(view, across.title, up.title)
            self.add_tolerances(view, [across, up])
        if same_pair and whole == self._whole:
            self.setRange(zoom, padding=0)
        if cloud.haze is not None:
            pixels = np.empty((*cloud.haze.shape, 4), np.uint8)
            pixels[...] = pg.colorTuple(QColor(colours().muted))
            pixels[..., 3] = 230 * cloud.haze
            extent = QRectF(view.x[0], view.y[0], np.ptp(view.x), np.ptp(view.y))
            self.addItem(pg.ImageItem(pixels, levels=(0, 255), rect=extent))
        self.add_good(cloud.points[cloud.good])
        self.add_points(cloud.points[cloud.excluded], size=8, symbol="s", pen=colours().muted)
        self.add_points(cloud.points[cloud.doubtful], size=9, symbol="t1", brush=colours().warning)

    def show_defects(self, log_epsilon: float) -> bool:
        """Draw the defects. Return whether any are pale: inside the boundary here, but flagged by other readings."""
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
        """Circle the selected units."""
        if self.cloud:
            self.removeItem(self._rings)
            points = self.cloud.points[rows[stratified_rows(len(rows), 1500)]]
            self._rings = self.add_points(points, size=13, pen=pen_of(colours().text, width=1.2))

    def take_key(self, key: int) -> bool:
        if not self.cloud:
            return False
        if key in ENTER or key == Qt.Key.Key_Escape:
            self.chosen.emit(self._pointed if key in ENTER else _NONE)
        elif key in ARROWS:
            self._point(self.cloud, self._next_towards(self.cloud, ARROWS[key]))
        elif key in PAGES:
            rows = np.concatenate([self.cloud.defects, self.cloud.doubtful])[:: PAGES[key]]
            after = np.flatnonzero(np.isin(rows, self._pointed)) + 1
            self._point(self.cloud, np.roll(rows, -after.sum())[:1])
        else:
            return False
        return True

    def _show_key(self, cloud: Scatter, has_pale: bool) -> None:
        def tint(colour: str, opacity: float) -> str:
            return faded(colour, opacity).name(QColor.NameFormat.HexArgb)

        ink = colours()
        kinds = (
            (ink.muted, "●", "good", cloud.good.size or cloud.haze is not None),
            (ink.bad, "✕", "defective", cloud.defects.size),
            (tint(ink.bad, _PALE), "✕", "caught elsewhere", has_pale),
            (ink.warning, "▲", "doubtful", cloud.doubtful.size),
            (ink.muted, "□", "excluded", cloud.excluded.size),
            (ink.accent, "━", "OK boundary", self.view),
        )
        text = key_text((kind[:3] for kind in kinds if kind[3]), "<br>")
        shades = [
            (tint(ink.accent, 1 - (1 - SHADE) ** depth), "██", name) for depth, name in enumerate(self._level_names, 1)
        ]
        levels = f"<br><br>p(x), and the good units inside<br>{key_text(reversed(shades), '<br>')}" if shades else ""
        self._key_parts = text, levels
        self.key.setDefaultTextColor(QColor(ink.muted))
        self._place_key()

    def _place_key(self) -> None:
        """Position the legend. The contour levels are left out if the plot is too low for them."""
        marks, levels = self._key_parts
        self.key.setHtml(marks + levels)
        if self.key.boundingRect().height() > self.height():
            self.key.setHtml(marks)
        self.key.setPos(self.getViewBox().geometry().right() + 6, 0)

    def _nearest(self, scene_position: QPointF) -> Ints:
        """Return an array with the row of the unit under the pointer, or an empty one."""
        if not self.cloud or (found := self.nearest(scene_position, self.cloud.points[self.cloud.drawn])) is None:
            return _NONE
        return self.cloud.drawn[[found]]

    def _next_towards(self, cloud: Scatter, way: tuple[int, int]) -> Ints:
        """Return the row of the nearest unit in this direction. The first key press starts from the centre."""
        start = cloud.points[self._pointed[0]] if self._pointed.size else self.viewRect().center().toTuple()
        offsets = (cloud.points[cloud.drawn] - start) / self.getViewBox().viewPixelSize()
        along, aside = offsets @ way, np.abs(offsets @ way[::-1])
        ahead = np.flatnonzero(along > REACH / 2) if self._pointed.size else np.arange(len(along))
        return cloud.drawn[ahead[np.argsort((np.abs(along) + 2 * aside)[ahead])[:1]]]

    def _point(self, cloud: Scatter, rows: Ints) -> None:
        if rows.size:
            self._pointed = rows
            self.point_at(cloud.points[rows[0]], cloud.units.name_at(rows[0]))

    def _hovered(self, scene_position: QPointF) -> None:
        if self.cloud and (rows := self._nearest(scene_position)).size:
            self._point(self.cloud, rows)
        else:
            self.point_nowhere()

    def _choose_in_view(self) -> None:
        self._boxed(self.viewRect().topLeft(), self.viewRect().bottomRight())

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self._nearest(event.scenePos()))

    def _boxed(self, start: QPointF, end: QPointF) -> None:
        if self.cloud and self._plane:  # under a curve only the reading counts
            heights = (-np.inf, np.inf) if self._plane.is_curve else (start.y(), end.y())
            self.chosen.emit(self.cloud.within(*np.column_stack([(start.x(), end.x()), heights])))
