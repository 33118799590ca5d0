"""The base of all plots. It provides the theme's colours, plain-text labels, keys and a context menu."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFocusEvent, QKeyEvent, QPen
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from qa_anomaly.gui.plots.axes import Axis
from qa_anomaly.gui.plots.pictures import CACHED, ask_to_save, copy_picture
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import add_action, tooltip
from qa_anomaly.stats.arrays import Floats

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
PAGES: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
REACH = 8  # pixels, within which the mouse picks a point
_ZOOM = 1.5


class Plot(pg.PlotWidget):
    def __init__(self, name: str, zooms: bool = False, axes: Sequence[Axis] = (), **options: Any) -> None:
        """`axes` replace the default axes on their sides."""
        own = {each.orientation: each for each in axes}
        usual = {side: Axis(side) for side in ("left", "bottom", "right", "top") if side not in own}
        super().__init__(enableMenu=False, axisItems=usual | own, **options)
        for side in {"right", "top"} - own.keys():
            self.hideAxis(side)
        self.setAccessibleName(name)
        self.setMouseEnabled(zooms, zooms)
        self._pointer: Any = None
        add_action(self, "Copy picture", lambda: copy_picture(self), "Ctrl+C")
        add_action(self, "Save as PNG or SVG…", lambda: ask_to_save(self), "Ctrl+S")
        if zooms:
            add_action(self, "Zoom in", lambda: self._zoom(1 / _ZOOM), "+", "=")
            add_action(self, "Zoom out", lambda: self._zoom(_ZOOM), "-")
            add_action(self, "Show all", self.show_all, "0")
        self.plotItem.hideButtons()
        self.disableAutoRange()
        self.plotItem.setContentsMargins(2, 6, 10, 2)
        self._whole: dict[str, Any] = {}
        self._recolour()

    def frame(self, x: Sequence[float] | Floats, y: Sequence[float] | Floats, padding: float = 0) -> None:
        """Set the full range of the view, to which "Show all" returns."""
        self.point_nowhere()
        self._whole = {"xRange": (x[0], x[-1]), "yRange": (y[0], y[-1]), "padding": padding}
        self.show_all()

    def show_all(self) -> None:
        if self._whole:
            self.setRange(**self._whole)

    def add_points(self, points: Floats, pen: object = None, brush: object = None, **style: Any) -> Any:
        """Add markers at (n, 2) points. Those with a NaN are not drawn."""
        item = pg.ScatterPlotItem(*points.T, pen=pg.mkPen(pen), brush=pg.mkBrush(brush), **style)
        item.setZValue(1)
        self.addItem(item, ignoreBounds=True)
        return item

    def add_curve(self, x: Floats, y: Floats, pen: object, **style: object) -> Any:
        """Add a curve, with a gap at each NaN."""
        curve = pg.PlotCurveItem(x, y, pen=pen, connect="finite", **style)
        curve.setCacheMode(CACHED)
        self.addItem(curve, ignoreBounds=True)
        return curve

    def set_titles(self, x: str, y: str = "") -> None:
        for side, title in (("bottom", x), ("left", y)):
            self.getAxis(side).setLabel(escape(title) or None, color=colours().muted)

    def add_limit(self, position: float, text: str, vertical: bool, colour: str = "", along: float = 0.93) -> Any:
        """Add a labelled, dashed line across the plot."""
        pen = pen_of(colour or colours().bad, width=1.3, style=Qt.PenStyle.DashLine)
        line = pg.InfiniteLine(position, 90 if vertical else 0, pen)
        pg.InfLineLabel(line, text.replace("{", "{{").replace("}", "}}"), position=along, color=pen.color())
        self.plotItem.addItem(line, ignoreBounds=True)
        return line

    def nearest(self, scene_position: QPointF, points: Floats) -> int | None:
        """Return the index of the one of the (n, 2) points that is under the mouse, or None if none is."""
        box = self.getViewBox()
        distances = np.hypot(*((points - box.mapSceneToView(scene_position).toTuple()) / box.viewPixelSize()).T)
        is_near = box.sceneBoundingRect().contains(scene_position) and (distances <= REACH).any()
        return int(np.nanargmin(distances)) if is_near else None

    def point_at(self, point: Floats, text: str) -> None:
        """Circle a point and show its tooltip, panning the view if necessary."""
        if not self.viewRect().contains(QPointF(*point)):
            self._pan(point - self.viewRect().center().toTuple())
        self._remove_pointer()
        self._pointer = self.add_points(point[None], size=16, pen=pen_of(colours().accent, width=2))
        self.setAccessibleDescription(text)
        at = self.mapFromScene(self.getViewBox().mapViewToScene(QPointF(*point)))
        QToolTip.showText(self.mapToGlobal(at + QPoint(6, 0)), tooltip(text), self)

    def point_nowhere(self) -> None:
        if self._pointer:
            self._remove_pointer()
            QToolTip.hideText()

    def take_key(self, key: int) -> bool:
        """Handle a key, and return whether this plot uses it."""
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        shifted = modifiers == Qt.KeyboardModifier.ShiftModifier
        if shifted and key == Qt.Key.Key_F10:  # only Windows turns that into the menu key
            self._show_menu(self.mapToGlobal(self.rect().center()))
        elif shifted and key in ARROWS:
            self._pan(np.multiply(ARROWS[key], self.viewRect().size().toTuple()) / 5)
        elif modifiers or not self.take_key(key):
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._show_menu(event.globalPos())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.point_nowhere()
        super().focusOutEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and vars(self).get("_colours", colours()) != colours():
            self._recolour()
        super().changeEvent(event)

    def _recolour(self) -> None:
        self._colours = colours()
        self.setBackground(colours().surface)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(colours().border)
            self.getAxis(side).setTextPen(colours().muted)

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.actions())
        menu.popup(at)

    def _zoom(self, factor: float) -> None:
        box = self.getViewBox()
        centre = self._pointer.points()[0].pos() if self._pointer else None
        box.scaleBy([factor if free else 1 for free in box.mouseEnabled()], centre)

    def _pan(self, by: Floats) -> None:
        box = self.getViewBox()
        box.translateBy((by * box.mouseEnabled()).tolist())

    def _remove_pointer(self) -> None:
        self.removeItem(self._pointer)
        self._pointer = None


def pen_of(colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """Return a pen that is equally thick on any screen. pyqtgraph's widths are in device pixels."""
    pen: QPen = pg.mkPen(colour, width=width * QApplication.primaryScreen().devicePixelRatio(), style=style)
    return pen


def faded(colour: str, opacity: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    return tint
