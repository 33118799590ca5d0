"""Operates the Model page by mouse and keys."""

from PySide6.QtCore import QPointF, Qt

from qa_anomaly import Project
from qa_anomaly.importers.files import read_file
from tests.simulated import write_servers

LEFT = Qt.MouseButton.LeftButton


def build_fleet(folder, values, defective):
    with Project.create(folder / "fleet.qaproj") as project:
        project.history.add(read_file(write_servers(folder / "servers.csv", values, defective)))
    return folder / "fleet.qaproj"


def open_fleet(driver, folder, values, defective):
    driver.open(build_fleet(folder, values, defective))
    return driver.go_to("Model")


def show_tab(driver, page, title):
    bar = page.tabs
    place = [bar.tabText(i) for i in range(bar.count())].index(title)
    driver.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(place).center())
    driver.settle()
    return page.tabs.views.currentWidget()


def choose(driver, box, text):
    """Choose with the arrow keys."""
    while steps := box.findText(text) - box.currentIndex():
        driver.qtbot.keyClick(box, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
    driver.settle()


def retype(driver, field, text):
    field.setFocus()
    field.selectAll()
    driver.type(text)
    driver.settle()


def pixel(plot, x, y):
    return plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(x, y)))


def hover(driver, plot, position):
    driver.qtbot.wait(15)  # pyqtgraph drops moves that come faster
    driver.qtbot.mouseMove(plot.viewport(), position)


def drag(driver, plot, start, end, midway=lambda: None):
    first, last = pixel(plot, *start), pixel(plot, *end)
    hover(driver, plot, first)
    driver.qtbot.mousePress(plot.viewport(), LEFT, pos=first)
    for position in ((first + last) / 2, last):
        hover(driver, plot, position)
    midway()
    driver.qtbot.mouseRelease(plot.viewport(), LEFT, pos=last)
    driver.settle()


def click_row(driver, table, row):
    driver.qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, 0)).center())
    driver.settle()


def cells(table):
    rows = table.model()
    return [[rows.index(row, i).data() for i in range(rows.columnCount())] for row in range(rows.rowCount())]
