"""Copies a plot, or saves it as a picture."""

from pathlib import Path

from pyqtgraph import PlotCurveItem, ScatterPlotItem
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsItem, QGraphicsView

from qa_anomaly.errors import ExportError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.widgets import show_message
from qa_anomaly.reports.saving import replacing

# A jagged curve can take a second to paint on a high-resolution screen, so a pan only shifts its picture.
CACHED = QGraphicsItem.CacheMode.DeviceCoordinateCache


def copy_picture(plot: QGraphicsView) -> None:
    QApplication.clipboard().setPixmap(plot.grab(plot.contentsRect()))


def ask_to_save(plot: QGraphicsView) -> None:
    if target := files.ask_to_save(plot, "Save the plot", "PNG (*.png);;SVG (*.svg)", "plot.png"):
        try:
            _save(plot, target)
        except ExportError as error:
            show_message(plot, str(error))


def _save(plot: QGraphicsView, target: Path) -> None:
    picture = QBuffer()  # Qt would not tell of a full disk
    if target.suffix.lower() == ".svg":
        _draw_svg(plot, picture)
    else:
        plot.grab(plot.contentsRect()).save(picture, "PNG")
    with replacing(target) as path:
        path.write_bytes(picture.data().data())


def _draw_svg(plot: QGraphicsView, picture: QBuffer) -> None:
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default cannot clip a zoomed plot
    generator.setOutputDevice(picture)
    generator.setResolution(plot.logicalDpiX())  # or the axes shrink, and the data does not
    generator.setSize(plot.viewport().size())
    generator.setViewBox(plot.viewport().rect())
    _paint_as_vectors(plot, True)
    with QPainter(generator) as painter:
        plot.render(painter)
    _paint_as_vectors(plot, False)


def _paint_as_vectors(plot: QGraphicsView, wanted: bool) -> None:
    """Turn off, or on again, the cached pixels from which markers and curves are painted."""
    for item in plot.scene().items():
        if isinstance(item, ScatterPlotItem):
            item.setExportMode(wanted)
        elif isinstance(item, PlotCurveItem):
            item.setCacheMode(QGraphicsItem.CacheMode.NoCache if wanted else CACHED)
