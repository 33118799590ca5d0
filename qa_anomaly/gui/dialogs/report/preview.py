"""Shows a report's pages, one below the other."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from qa_anomaly.gui.theme import colours

_GAP, _WIDEST = 14, 900


class ReportPreview(QAbstractScrollArea):
    """Decodes only the pages that are in view."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)
        self.pages: list[bytes] = []
        self._shape = QSize(1, 1)
        self._in_view: dict[int, QImage] = {}

    def show_pages(self, pages: list[bytes]) -> None:
        self.pages, self._in_view = pages, {}
        if pages:
            self._shape = QImage.fromData(pages[0]).size()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._in_view = {}
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        view, size, top = self.viewport().rect(), self._page_size(), self.verticalScrollBar().value()
        step = size.height() + _GAP
        places = range(top // step, min((top + view.height()) // step + 1, len(self.pages)))
        self._in_view = {place: self._in_view.get(place) or self._decoded(place) for place in places}
        with QPainter(self.viewport()) as painter:
            painter.fillRect(view, QColor(colours().border))
            for place, image in self._in_view.items():
                left = (view.width() - size.width()) // 2
                painter.drawImage(QRect(left, _GAP + place * step - top, size.width(), size.height()), image)

    def _decoded(self, place: int) -> QImage:
        width = round(self._page_size().width() * self.devicePixelRatio())
        return QImage.fromData(self.pages[place]).scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)

    def _page_size(self) -> QSize:
        width = max(min(self.viewport().width() - 2 * _GAP, _WIDEST), 1)
        return QSize(width, width * self._shape.height() // self._shape.width())

    def _arrange(self) -> None:
        height = len(self.pages) * (self._page_size().height() + _GAP) + _GAP
        self.verticalScrollBar().setRange(0, max(height - self.viewport().height(), 0))
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.viewport().update()
