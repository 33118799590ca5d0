"""Shows a verdict or a question, large enough to be read from across the work cell."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QColor,
    QFontMetrics,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
)
from PySide6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QLabel, QPushButton, QSizePolicy, QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.gui.pages.station.notices import Notice
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import column, label, row, scrolled, show_text, text_row

_NARROW, _MARGIN = 600, 22  # pixels
# Background and text. Signal colours are the same in both schemes.
_TONES: dict[str, tuple[str, str]] = {
    Verdict.OK: ("#14763a", "#ffffff"),
    Verdict.INSPECT: ("#bd2018", "#ffffff"),
    Verdict.NOT_JUDGED: ("#f6c344", "#1b1b1b"),
    "question": ("#1f55a8", "#ffffff"),
    "failure": ("#f6c344", "#1b1b1b"),
}


class _FittedLine(QLabel):
    """Draws one line of bold text, as large as its space allows."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        font, size = self.font(), round(self.height() * 0.78)
        font.setBold(True)
        font.setPixelSize(size)
        width = QFontMetrics(font).horizontalAdvance(self.text()) + 4
        font.setPixelSize(max(min(size, size * self.width() // width), 14))
        text = QFontMetrics(font).elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)


class VerdictPanel(QWidget):
    def __init__(self, answers: list[QPushButton], tag: QPushButton) -> None:
        super().__init__()
        self.notice = Notice("quiet", "")
        self._answers, self._tag = answers, tag
        self._headline, self._serial = _FittedLine(), _FittedLine()
        self._lines, self._advice = label(wrap=True), label(wrap=True)
        self._warnings = label(wrap=True)
        background, text = _TONES["failure"]
        self._warnings.setStyleSheet(f"background: {background}; color: {text}; border-radius: 6px; padding: 4px 10px;")
        self._warnings.hide()
        self._lines.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._scroll = scrolled(column(self._lines))
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._grid = QGridLayout()
        for place, each in enumerate(answers):
            each.setProperty("role", "answer")
            each.hide()
            self._grid.addWidget(each, *divmod(place, 2))
        self._foot = text_row(self._advice, tag)
        parts = self._headline, self._serial, self._warnings, self._scroll, self._foot, self._grid
        layout = self._layout = column(*parts, spacing=4, grows=self._scroll)
        layout.setContentsMargins(_MARGIN, 10, _MARGIN, 14)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.recolour()

    def present(self, notice: Notice) -> None:
        before, self.notice = self.notice, notice
        if _words(before) == _words(notice):
            return
        self._headline.setText(notice.headline)
        self._serial.setText(notice.serial)
        self._lines.setText("\n".join(notice.lines))
        show_text(self._warnings, "\n".join(notice.warnings))
        self._advice.setText(notice.advice)
        self._advice.setVisible(bool(notice.advice))
        for place, each in enumerate(self._answers):
            if asked := place < len(notice.answers):
                each.setText(f"{each.property('key')}   {notice.answers[place][0]}")
                self._grid.addWidget(each, *divmod(place, 2 if len(notice.answers) > 2 else 1))
            each.setVisible(asked)
        if before.tone != notice.tone:
            self.recolour()
            self._fit()
        if notice.lines:
            self._fit_lines()
        if notice.tone != "quiet":
            self._scroll.verticalScrollBar().setValue(0)
            spoken = " ".join([notice.headline, notice.serial, *notice.warnings, *notice.lines])
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, spoken))

    def scroll_lines(self, pages: int) -> None:
        bar = self._scroll.verticalScrollBar()
        bar.setValue(bar.value() + pages * bar.pageStep())

    def recolour(self) -> None:
        for each in (self._headline, self._serial, self._lines, self._advice):
            palette = each.palette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(self._colours[1]))
            palette.setColor(QPalette.ColorRole.Text, QColor(self._colours[1]))
            each.setPalette(palette)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours().border if self.notice.tone == "quiet" else self._colours[0]))
            painter.setBrush(QColor(self._colours[0]))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        self._fit_lines()

    @property
    def _colours(self) -> tuple[str, str]:
        return _TONES.get(self.notice.tone, (colours().surface, colours().muted))

    @property
    def _scale(self) -> float:
        return max(min(self.height(), self.width() * 0.6), 180)

    def _fit(self) -> None:
        """Scale the text with the size of the panel."""
        height = self._scale
        self._headline.setFixedHeight(round(height * (0.37 if isinstance(self.notice.tone, Verdict) else 0.19)))
        self._serial.setFixedHeight(round(height * 0.12))
        font = self._advice.font()
        font.setBold(True)
        answers = ((answer, 0.06) for answer in self._answers)
        for each, share in ((self._advice, 0.048), (self._warnings, 0.048), *answers):
            font.setPixelSize(max(round(height * share), 13))
            each.setFont(font)

    def _fit_lines(self) -> None:
        """Shrink the font of long reasons, so that a scroll bar is the last resort."""
        in_a_row = self._advice.minimumSizeHint().width() + self._foot.spacing() + self._tag.sizeHint().width()
        _stack(self._foot, in_a_row > self.width() - 2 * _MARGIN)
        self._layout.activate()
        font, room = self._lines.font(), self._scroll.rect().adjusted(0, 0, -16, 0)
        for share in (0.054, 0.047, 0.04):
            font.setPixelSize(max(round(self._scale * share), 14))
            needed = QFontMetrics(font).boundingRect(room, Qt.TextFlag.TextWordWrap, self._lines.text())
            if needed.height() <= room.height():
                break
        self._lines.setFont(font)


class UnseenBar(QFrame):
    """Lists the units that are not OK and whose verdicts nobody has had time to read."""

    def __init__(self, *buttons: QPushButton) -> None:
        super().__init__()
        self._text = label(wrap=True)
        self._text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._layout = text_row(self._text, row(None, *buttons))
        self._layout.setContentsMargins(14, 8, 10, 8)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        background, text = _TONES[Verdict.INSPECT]
        self.setStyleSheet(
            f"UnseenBar {{ background: {background}; border-radius: 8px; }}"
            f"QLabel {{ color: {text}; font-size: 13pt; font-weight: 600; }}"
        )
        self.hide()

    def present(self, serials: list[str], count: int) -> None:
        listed = ", ".join(dict.fromkeys(serials)) + (f" … ({count})" if count > len(serials) else "")
        self._text.setText("✕ " + tr("Not OK, set aside: {serials}", serials=listed))
        self.setVisible(count > 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        _stack(self._layout, self.width() < _NARROW)


def _stack(layout: QBoxLayout, is_narrow: bool) -> None:
    layout.setDirection(QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight)


def _words(notice: Notice) -> Notice:
    return replace(notice, answers=())
