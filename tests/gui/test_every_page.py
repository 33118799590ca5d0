"""What must hold on every tab of the engineer's pages."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from qa_anomaly.gui.plots.plot import Plot


def tab_stops(page):
    """Return the widgets in the order in which Tab visits them."""
    stops, widget = [], page.nextInFocusChain()
    while widget is not page:
        takes_tab = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        if takes_tab and widget.isVisible() and page.isAncestorOf(widget):
            stops.append(widget)
        widget = widget.nextInFocusChain()
    return stops


def name_of(widget):
    return widget.accessibleName() or QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def goes_back(first, second):
    """Tab may go down or to the right."""
    a, b = (QRect(each.mapToGlobal(each.rect().topLeft()), each.size()) for each in (first, second))
    return b.top() < a.bottom() and b.left() < a.right()


def is_cut(label):
    needed = label.heightForWidth(label.width()) if label.wordWrap() else label.sizeHint().height()
    return needed > label.height() or (not label.wordWrap() and label.sizeHint().width() > label.width())


@pytest.mark.parametrize("size", [(1366, 740), (960, 540)])  # the last is full HD at 200%
@pytest.mark.parametrize("title", ["Units", "Characteristics", "Model", "Trends"])
def test_everything_has_a_name_fits_and_comes_in_reading_order(driver, example_path, title, size):
    driver.open(example_path)
    driver.window.resize(*size)
    page = driver.go_to(title)
    for place in range(page.tabs.count()):
        driver.qtbot.mouseClick(page.tabs, Qt.MouseButton.LeftButton, pos=page.tabs.tabRect(place).center())
        driver.settle()
        stops, shown = tab_stops(page), [each for each in page.findChildren(QWidget) if each.isVisible()]
        plots = [each for each in shown if isinstance(each, Plot)]
        assert len(stops) > 2
        assert [each for each in stops + plots if not name_of(each)] == []
        assert [tuple(map(name_of, pair)) for pair in pairwise(stops) if goes_back(*pair)] == []
        assert [each.text() for each in shown if isinstance(each, QLabel) and is_cut(each)] == []
        assert [each for each in shown if isinstance(each, QScrollArea) and each.horizontalScrollBar().maximum()] == []
        assert driver.window.size().toTuple() == size
