"""The plot that all others build on: the window's colours, plain-text labels, and copy and save."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QPainter, QPen
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsItem, QMenu

from qa_anomaly.errors import ExportError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.plots.points import Points
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import show_message
from qa_anomaly.reports.saving import replacing
from qa_anomaly.stats.arrays import Floats

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")
CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache  # so that panning or moving epsilon repaints nothing else


class Plot(pg.PlotWidget):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.hideButtons()
        self.disableAutoRange()
        self.plotItem.setContentsMargins(2, 6, 10, 2)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)  # or mm becomes mmm
            self.getAxis(side).setStyle(maxTickLevel=1, tickLength=4)
        self._whole: dict[str, Any] = {}
        self._recolour()

    def frame(self, x: Sequence[float] | Floats, y: Sequence[float] | Floats, padding: float = 0) -> None:
        """Sets the whole view, to which "Show all" returns."""
        self._whole = {"xRange": (x[0], x[-1]), "yRange": (y[0], y[-1]), "padding": padding}
        self.show_all()

    def show_all(self) -> None:
        self.setRange(**self._whole)

    def add_points(self, points: Floats, **style: Any) -> Points:
        """After `frame`: they can be seen up to ten frames away."""
        (left, right), (bottom, top) = self._whole["xRange"], self._whole["yRange"]
        width, height = right - left, top - bottom
        item = Points(points, QRectF(left - 10 * width, bottom - 10 * height, 21 * width, 21 * height), **style)
        item.setCacheMode(CACHED)
        self.addItem(item, ignoreBounds=True)
        return item

    def add_curve(self, x: Floats, y: Floats, pen: object, **style: object) -> Any:
        """NaN leaves a gap."""
        curve = pg.PlotCurveItem(x, y, pen=pen, connect="finite", **style)
        curve.setCacheMode(CACHED)
        self.addItem(curve, ignoreBounds=True)
        return curve

    def room_for(self, text: str) -> int:
        """The width of an axis that can show it. pyqtgraph drops a label that does not fit."""
        return int(self.fontMetrics().horizontalAdvance(text)) + 10

    def set_titles(self, x: str, y: str = "") -> None:
        for side, title in (("bottom", x), ("left", y)):
            self.getAxis(side).setLabel(escape(title) or None, color=colours().muted)

    def add_limit(self, position: float, text: str, vertical: bool, colour: str = "", along: float = 0.93) -> Any:
        """A dashed line across the plot, with its name."""
        pen = pen_of(colour or colours().bad, width=1.3, style=Qt.PenStyle.DashLine)
        line = pg.InfiniteLine(position, 90 if vertical else 0, pen)
        pg.InfLineLabel(line, text.replace("{", "{{").replace("}", "}}"), position=along, color=pen.color())
        self.plotItem.addItem(line, ignoreBounds=True)
        return line

    def save(self, target: Path) -> None:
        """As SVG or, by any other name, PNG."""
        picture = QBuffer()  # Qt would not tell of a full disk
        if target.suffix.lower() == ".svg":
            generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default cannot clip a zoomed plot
            generator.setOutputDevice(picture)
            generator.setResolution(self.logicalDpiX())  # or the axes shrink, and the data does not
            generator.setSize(self.size())
            generator.setViewBox(self.rect())
            cached = [item for item in self.scene().items() if item.cacheMode() == CACHED]
            for item in cached:  # or it would be saved as pixels
                item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
            with QPainter(generator) as painter:
                self.render(painter)
            for item in cached:
                item.setCacheMode(CACHED)
        else:
            self.grab().save(picture, "PNG")
        with replacing(target) as path:
            path.write_bytes(picture.data().data())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy picture", lambda: QApplication.clipboard().setPixmap(self.grab()))
        menu.addAction("Save as PNG or SVG…", self._ask_to_save)
        if self._whole and any(self.getViewBox().mouseEnabled()):
            menu.addAction("Show all", self.show_all)
        menu.popup(event.globalPos())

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

    def _ask_to_save(self) -> None:
        if target := files.ask_to_save(self, "Save the plot", "PNG (*.png);;SVG (*.svg)", "plot.png"):
            try:
                self.save(target)
            except ExportError as error:
                show_message(self, str(error))


def pen_of(colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """As thick on any screen: pyqtgraph's pens count device pixels."""
    pen: QPen = pg.mkPen(colour, width=width * QApplication.primaryScreen().devicePixelRatio(), style=style)
    return pen


def faded(colour: str, opacity: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    return tint
