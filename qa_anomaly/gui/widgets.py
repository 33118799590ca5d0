"""Provides small building blocks that give every page the same appearance. Labels always show plain text."""

from collections.abc import Callable, Iterable
from html import escape
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QDate, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QTextCharFormat
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDateEdit,
    QDateTimeEdit,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QTabBar,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

Item = QWidget | QLayout | None  # None is a stretch


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Return a plain-text label. `role` selects a style from resources/style.qss."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def show_text(widget: QLabel | QPushButton, text: str) -> None:
    """Set a widget's text, and hide the widget if the text is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def key_text(marks: Iterable[tuple[str, str, str]], between: str = " &nbsp; ") -> str:
    """Return a plot's legend as rich text, from each entry's colour, symbol and name."""
    keys = (f"<span style='color: {colour}'>{sign}</span>&nbsp;{escape(name)}" for colour, sign, name in marks)
    return between.join(keys)


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


def add_action(widget: QWidget, text: str, run: Callable[[], object], *keys: QKeySequence.StandardKey | str) -> QAction:
    """Give a widget an action whose keys work while the widget, or one of its children, has the focus."""
    action = widget.addAction(text)
    action.setShortcuts([QKeySequence(each) for each in keys])
    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    action.triggered.connect(lambda: run())
    return action


def line_edit(name: str, **properties: Any) -> QLineEdit:
    """Return a text field with an accessible name and these Qt properties."""
    field = QLineEdit(**properties)
    field.setAccessibleName(name)
    return field


def choice(name: str, options: Iterable[str] = (), chosen: Callable[[], object] | None = None) -> QComboBox:
    """Return a combo box. `chosen` is called only when the user makes a choice."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setMaximumWidth(240)
    box.addItems(list(options))
    if chosen:
        box.activated.connect(lambda: chosen())
    return box


def day_edit(name: str, changed: Callable[[], object], from_today: int = 0) -> QDateEdit:
    edit = QDateEdit(QDate.currentDate().addDays(from_today))
    edit.setAccessibleName(name)
    give_calendar(edit)
    edit.setDisplayFormat("yyyy-MM-dd")
    edit.setMaximumDate(QDate(2999, 12, 31))
    edit.dateChanged.connect(lambda: changed())
    return edit


def give_calendar(edit: QDateTimeEdit) -> None:
    edit.setCalendarPopup(True)
    for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):  # red is for faults
        edit.calendarWidget().setWeekdayTextFormat(day, QTextCharFormat())


def plain_list(name: str, widths: dict[str, int]) -> QTreeWidget:
    """Return a flat list with these column headings and widths."""
    rows = QTreeWidget()
    rows.setAccessibleName(name)
    rows.setRootIsDecorated(False)
    rows.setUniformRowHeights(True)
    rows.setAllColumnsShowFocus(True)
    rows.setProperty("role", "list")
    rows.setHeaderLabels(list(widths))
    for place, width in enumerate(widths.values()):
        rows.setColumnWidth(place, width)
    return rows


class Tabs(QTabBar):
    """A tab bar that can be placed beside a page's title, separately from the `views` that it switches.

    A view that is given as a function is built when it is first wanted.
    """

    def __init__(self, views: dict[str, QWidget | Callable[[], QWidget]]) -> None:
        super().__init__(drawBase=False, expanding=False, usesScrollButtons=False)
        self.setAccessibleName("What to show")
        self.views, self._views = QStackedWidget(), list(views.values())
        for title, view in views.items():
            self.addTab(title)
            if isinstance(view, QWidget):
                self.views.addWidget(view)
        self.currentChanged.connect(self._switch)

    def show_view(self, view: QWidget) -> None:
        self.setCurrentIndex(self._views.index(view))

    def _switch(self, place: int) -> None:
        if not isinstance(view := self._views[place], QWidget):
            view = self._views[place] = view()
            self.views.addWidget(view)
            inside = (each for each in view.findChildren(QWidget) if each.window() is self.window())  # no popups
            stops = [each for each in inside if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
            in_tab_order(self, *stops)  # or Tab would reach a late view last
        self.views.setCurrentWidget(view)


def tooltip(text: str) -> str:
    """Escape text for a tooltip, so that Qt cannot mistake it for HTML."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def fit_to_names(widget: QWidget, names: Iterable[str]) -> None:
    """Make a list wide enough for these names, within fixed limits."""
    metrics = widget.fontMetrics()
    needed = max(map(metrics.horizontalAdvance, names), default=0) + 2 * metrics.height()
    least, most = (metrics.horizontalAdvance("0" * digits) for digits in (22, 32))
    widget.setFixedWidth(min(max(needed, least), most))


def in_tab_order(*widgets: QWidget) -> None:
    """Make Tab visit the widgets in this order."""
    for first, second in pairwise(widgets):
        QWidget.setTabOrder(first, second)


def fit_screen(window: QWidget, width: int, height: int) -> None:
    """Resize a window, but no further than its screen has room for it and its title bar."""
    window.resize(QSize(width, height).boundedTo(window.screen().availableSize() - QSize(16, 48)))


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on, and apply the new style."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def row(*items: Item, spacing: int = 8, grows: Item = None) -> QBoxLayout:
    """Return a horizontal layout. The item `grows` takes all the spare width."""
    return _filled(QHBoxLayout(), items, spacing, grows)


def text_row(text: QLabel, *items: Item) -> QBoxLayout:
    return row(text, *items, grows=text)


def column(*items: Item, spacing: int = 8, grows: Item = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, grows)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, grows: Item) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, int(item is grows))
        else:
            layout.addLayout(item, int(item is grows))
    return layout


def shared(layout: QBoxLayout, *shares: int) -> QBoxLayout:
    """Give the layout's items these stretch factors, and return it."""
    for place, share in enumerate(shares):
        layout.setStretch(place, share)
    return layout


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def card(*items: Item) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    layout = column(*items)
    layout.setContentsMargins(14, 12, 14, 12)
    frame.setLayout(layout)
    return frame


def scrolled(layout: QLayout) -> QScrollArea:
    content = panel(layout)
    content.setProperty("role", "scrolled")
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def empty_state(heading: str, advice: str, *buttons: QPushButton) -> QWidget:
    """Return the view of an empty page, which says what to do next and has a button for it."""
    texts = [label(heading, "title"), label(advice, "muted", wrap=True)]
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return panel(column(None, *texts, row(None, *buttons, None), None, spacing=14))


def show_message(parent: QWidget, text: str) -> None:
    """Show a window-modal message, and return at once."""
    message_box(parent, QMessageBox.Icon.Warning, text).open()


def confirm(parent: QWidget, text: str, action: str, confirmed: Callable[[], object]) -> None:
    box = message_box(parent, QMessageBox.Icon.Question, text)
    box.addButton(action, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: confirmed())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()


def message_box(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "QA Anomaly", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
