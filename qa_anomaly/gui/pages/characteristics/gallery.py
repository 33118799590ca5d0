"""Lists the plan's characteristics as small histograms, or as names with a description of their shape."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QModelIndex, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.workbench.figures import round_step
from qa_anomaly.core.workbench.survey import Thumbnail
from qa_anomaly.gui.pages.characteristics.controller import DistributionController
from qa_anomaly.gui.pages.characteristics.table import PlanTable
from qa_anomaly.gui.plots.histogram import marks
from qa_anomaly.gui.plots.plot import faded
from qa_anomaly.gui.tables import Index
from qa_anomaly.gui.theme import colours

_ALIGN = Qt.AlignmentFlag


class ThumbnailList(QListView):
    """Lists each characteristic's name above a short description of its distribution."""

    def __init__(self, distributions: DistributionController, table: PlanTable, name: str) -> None:
        super().__init__(uniformItemSizes=True)
        self.distributions, self.table = distributions, table
        self._hidden = 0  # the table's last row, which holds no characteristic
        self.setModel(table)
        self.setItemDelegate(_ThumbnailDelegate(self))
        self.setAccessibleName(name)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        distributions.thumbnail_ready.connect(lambda row: self.update(table.index(row, 0)))

    def follow(self, grid: QAbstractItemView) -> None:
        """Keep the current item in step with the current row of the grid."""

        def go_to(index: QModelIndex) -> None:
            if 0 <= index.row() < len(self.table.plan.names):
                self.setCurrentIndex(index.siblingAtColumn(0))

        go_to(grid.currentIndex())
        grid.selectionModel().currentRowChanged.connect(go_to)

    def show_rows(self) -> None:
        if (last := len(self.table.plan.names)) != self._hidden or not self.isRowHidden(last):
            self.setRowHidden(self._hidden, False)
            self.setRowHidden(last, True)
            self._hidden = last
        if last and not 0 <= self.currentIndex().row() < last:
            self.setCurrentIndex(self.table.index(0, 0))
        self.viewport().update()

    def item_size(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 12)

    def paint_item(
        self, painter: QPainter, area: QRectF, each: Characteristic, thumbnail: Thumbnail | None, current: bool
    ) -> None:
        if current:
            painter.fillRect(area, QColor(colours().accent_tint))
        inner = area.adjusted(10, 6, -6, -6)
        _write(painter, inner, each.name, colours().text, _ALIGN.AlignTop, bold=current and self.hasFocus())
        if thumbnail:
            _write(painter, inner, thumbnail.caption, _caption_colour(thumbnail), _ALIGN.AlignBottom, small=True)


class Gallery(ThumbnailList):
    """Shows a small histogram of every characteristic."""

    def __init__(self, distributions: DistributionController, table: PlanTable) -> None:
        super().__init__(distributions, table, "Histograms")
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setStyleSheet("QListView { background: transparent; border: none; }")
        self.setToolTip("Click for a closer look.\nDashed: tolerance   × known defect   △ outlier")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def show_rows(self) -> None:
        super().show_rows()
        if self.gridSize() != self.item_size():
            self.setGridSize(self.item_size())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.show_rows()
        return super().viewportEvent(event)

    def item_size(self) -> QSize:
        count, line = max(len(self.table.plan.names), 1), self.fontMetrics().height()
        width = self.width() - self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent) - 4
        across = min(max(width // (15 * line), 1), count)
        rows, in_view = math.ceil(count / across), max(self.height() // (6 * line), 1)
        height = math.ceil(self.height() / in_view) if rows > in_view else (self.height() - 2) // rows  # whole rows
        return QSize(width // across, min(max(height, 6 * line), 24 * line))

    def paint_item(
        self, painter: QPainter, area: QRectF, each: Characteristic, thumbnail: Thumbnail | None, current: bool
    ) -> None:
        painter.setPen(QColor(colours().accent if current and self.hasFocus() else colours().border))
        painter.setBrush(QColor(colours().surface))
        painter.drawRoundedRect(area.adjusted(0.5, 0.5, -7.5, -7.5), 8, 8)
        inner, line = area.adjusted(10, 7, -18, -11), self.fontMetrics().height()
        taken = _write(painter, inner, each.title, colours().text, bold=True) + 8
        if thumbnail:
            below = line * (taken + 0.9 * self.fontMetrics().horizontalAdvance(thumbnail.caption) > inner.width())
            side = _ALIGN.AlignLeft if below else _ALIGN.AlignRight
            _write(
                painter,
                inner.adjusted(0, below or 1, 0, 0),
                thumbnail.caption,
                _caption_colour(thumbnail),
                side,
                small=True,
            )
            _paint_histogram(painter, inner.adjusted(0, below + line + 4, 0, -line), each, thumbnail)


class _ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, view: ThumbnailList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.item_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, row = self._view, index.row()
        if row < len(view.table.plan.names):
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            each, current = view.table.plan.characteristics[row], row == view.currentIndex().row()
            view.paint_item(painter, QRectF(option.rect), each, view.distributions.thumbnail(row), current)
            painter.restore()


def _paint_histogram(painter: QPainter, area: QRectF, each: Characteristic, thumbnail: Thumbnail) -> None:
    histogram, limits = thumbnail.histogram, [limit for limit in (each.lower, each.upper) if limit is not None]
    (low, high), top, foot = histogram.span(*map(float, limits)), histogram.top, area.bottom()

    def at(reading: float, count: float = 0) -> QPointF:
        return QPointF(area.left() + area.width() * (reading - low) / (high - low), foot - area.height() * count / top)

    edges, labels = histogram.edges.tolist(), [(float(limit), decimal_text(limit), colours().bad) for limit in limits]
    if histogram.counts.size:
        labels += [(value, text, colours().muted) for value, text in _ticks(low, high)]
    _write_scale(painter, area, [(at(value).x(), text, colour) for value, text, colour in labels])
    painter.setClipRect(area.adjusted(-1, -2, 1, 1), Qt.ClipOperation.IntersectClip)
    for left, right, count in zip(edges, edges[1:], histogram.counts.tolist(), strict=False):
        if count:  # one unit among a million still shows
            bar = QRectF(at(left, max(count, top / 80)), at(right))
            painter.fillRect(bar.adjusted(0, 0, -(bar.width() > 6), 0), faded(colours().accent, 0.4))
    painter.setPen(QColor(colours().border))
    painter.drawLine(area.bottomLeft(), area.bottomRight())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(colours().accent), 1.5))
    across, up = (histogram.curve_x - low) / (high - low), (histogram.curve_y / top).clip(max=2)
    painter.drawPath(pg.arrayToQPath(area.left() + area.width() * across, foot - area.height() * up))
    painter.setPen(QPen(QColor(colours().bad), 1.2, Qt.PenStyle.DashLine))
    for limit in limits:
        painter.drawLine(at(float(limit)), at(float(limit), top))
    for readings, colour, strokes in (
        (histogram.far, colours().warning, ((-3, 0, 0, -6), (0, -6, 3, 0), (3, 0, -3, 0))),
        (thumbnail.defects, colours().bad, ((-2.5, 0, 2.5, -5), (-2.5, -5, 2.5, 0))),
    ):
        painter.setPen(QPen(faded(colour, 0.75), 1))
        for x in (area.left() + area.width() * marks(readings, low, high)).tolist():
            for x0, y0, x1, y1 in strokes:
                painter.drawLine(QPointF(x + x0, foot - 1 + y0), QPointF(x + x1, foot - 1 + y1))


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Return two to five round values between `low` and `high`, each with its label."""
    step = round_step((high - low) / 5)
    values = [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return [(value, f"{value:z.12g}") for value in values]


def _write_scale(painter: QPainter, area: QRectF, labels: list[tuple[float, str, str]]) -> None:
    """Draw axis labels below the area, skipping any that would overlap an earlier one."""
    taken: list[QRectF] = []
    for x, text, colour in labels:
        width = painter.fontMetrics().horizontalAdvance(text) + 6
        left = min(max(x - width / 2, area.left() - 6), area.right() + 6 - width)
        place = QRectF(left, area.bottom() + 2, width, painter.fontMetrics().height())
        if not any(place.intersects(each) for each in taken):
            taken.append(place)
            _write(painter, place, text, colour, _ALIGN.AlignHCenter, small=True)


def _write(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str,
    alignment: Qt.AlignmentFlag = _ALIGN.AlignLeft,
    bold: bool = False,
    small: bool = False,
) -> int:
    """Draw one line of text, elided to fit, and return its width."""
    painter.save()
    font = painter.font()
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setPointSizeF(font.pointSizeF() * (0.88 if small else 1))
    painter.setFont(font)
    painter.setPen(QColor(colour))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width()))
    painter.drawText(area, alignment, fitted)
    width = painter.fontMetrics().horizontalAdvance(fitted)
    painter.restore()
    return width


def _caption_colour(thumbnail: Thumbnail) -> str:
    return colours().warning if thumbnail.remarkable else colours().muted
