"""What all plots share: their axes, and copying and saving them."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from qa_anomaly.gui.plots.plot import Plot


@pytest.fixture
def choose(driver):
    """Picks an entry of the menu of a plot with a thick magenta line."""
    plot = Plot("Test")
    driver.qtbot.addWidget(plot)
    plot.frame((0, 1), (0, 1))
    plot.add_curve(np.array([0.0, 1]), np.array([0.0, 1]), {"color": "#ff00ff", "width": 30})
    plot.add_points(np.array([[0.1, 0.9], [np.nan, 0.5]]), size=9, brush="#00ffff")
    plot.getAxis("bottom").setPen("#00ff00", width=5)
    plot.set_titles("<b>Bore</b> (mm)")
    plot.ensurePolished()
    plot.resize(400 + 2 * plot.frameWidth(), 300 + 2 * plot.frameWidth())
    plot.show()
    driver.settle()

    def entry(start):
        driver.qtbot.keyClick(plot, Qt.Key.Key_F10, Qt.KeyboardModifier.ShiftModifier)
        menu = QApplication.activePopupWidget()
        action = next(each for each in menu.actions() if each.text().startswith(start))
        driver.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

    return entry


def shows_the_line(image):
    return image.size().toTuple() == (400, 300) and image.pixelColor(210, 135) == QColor("#ff00ff")


def test_a_plot_is_copied(choose):
    choose("Copy")
    assert shows_the_line(QApplication.clipboard().pixmap().toImage())
    QApplication.clipboard().clear()


def test_a_plot_is_saved_as_png(choose, driver, tmp_path):
    driver.chosen_files = [tmp_path / "plot.png"]
    choose("Save")
    assert shows_the_line(QImage(str(tmp_path / "plot.png")))


def test_a_plot_is_saved_as_vectors_with_its_text(choose, driver, tmp_path):
    driver.chosen_files = [tmp_path / "plot.svg"]
    choose("Save")
    drawing = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert "<b>Bore</b> (mm)" in "".join(drawing.itertext())
    assert any(each.get("stroke") == "#ff00ff" for each in drawing.iter())
    assert any(each.get("fill") == "#00ffff" for each in drawing.iter())
    assert not any(each.tag.endswith("image") for each in drawing.iter())
    image = QImage(400, 300, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(tmp_path / "plot.svg")).render(painter)
    assert shows_the_line(image)
    assert QColor("#00ff00") in [image.pixelColor(370, y) for y in range(240, 300)]  # the axis, at its full length


def test_all_ticks_of_an_axis_have_the_same_decimals(driver):
    plot = Plot("Test")
    driver.qtbot.addWidget(plot)
    axis = plot.getAxis("bottom")
    texts = [text for step, ticks in axis.tickValues(9.84, 10.16, 400) for text in axis.tickStrings(ticks, 1, step)]
    assert sorted(texts, key=float) == ["9.85", "9.90", "9.95", "10.00", "10.05", "10.10", "10.15"]
