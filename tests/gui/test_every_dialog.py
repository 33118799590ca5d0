"""What must hold in every dialog, and at the Station, on the smallest screen: full HD at 200%."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from qa_anomaly.gui.dialogs.manual import Manual
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.project.example import HISTORY
from tests.gui.test_every_page import goes_back, is_cut, name_of, tab_stops
from tests.operating import Operator

SMALLEST = QSize(960, 510)  # without the title bar
MANUAL_PAGES = {
    "connect": "Keeping",
    "copy_to_server": "Keeping",
    "restore": "Keeping",
    "import": "Importing",
    "imports": "Importing",
    "report": "Reports",
    "profiles": "Importing",
    "watch": "The watched folder",
    "passphrase": "The Station",
    "sign_in": "The Station",
}


def clipped(top):
    shown = [each for each in top.findChildren(QWidget) if each.isVisible()]
    labels = [each for each in shown if type(each) is QLabel and each.text() and is_cut(each)]
    buttons = [each for each in shown if isinstance(each, QAbstractButton) and each.text()]
    return [each.text() for each in labels + [each for each in buttons if each.width() < each.sizeHint().width()]]


@pytest.fixture
def small(driver):
    driver.window.resize(SMALLEST)
    return driver


def test_every_dialog_fits_names_its_fields_in_reading_order_and_has_its_page_of_the_manual(small, example_path):
    small.open(example_path)
    small.window.session.project.back_up_if_due(lambda *_: None)
    small.chosen_files = [HISTORY]
    for command, page in MANUAL_PAGES.items():
        small.window.commands[command].trigger()
        small.settle()
        dialog = QApplication.activeModalWidget()
        stops, least = tab_stops(dialog), dialog.minimumSizeHint()
        assert least.boundedTo(SMALLEST) == least, command
        assert [each for each in stops if not name_of(each)] == []
        in_view = [each for each in stops if not each.visibleRegion().isEmpty()]
        assert [name_of(b) for a, b in pairwise(in_view) if goes_back(a, b) and not a.isAncestorOf(b)] == []
        assert clipped(dialog) == []
        dialog.activateWindow()
        small.qtbot.waitUntil(dialog.isActiveWindow)
        small.qtbot.keyClick(dialog, Qt.Key.Key_F1)
        manual = dialog.findChild(Manual)
        assert manual.reader.toPlainText().startswith(page)
        assert not manual.contents.horizontalScrollBar().isVisible()
        manual.close()
        dialog.reject()


@pytest.mark.parametrize("language", ["en", "de", "es"])
def test_the_station_fits_with_a_verdict_and_with_each_question(small, example_path, usual_engine, language):
    preferences().setValue("language", language)
    small.open(example_path)
    station = Operator(small, usual_engine)
    for serial, heat, answer in (("A", "655", ""), ("A", "612.0", "F6"), ("B", "61.2", "F6")):
        station.enter(serial, Heat=heat)
        assert bool(station.notice.answers) == bool(answer)
        assert (small.window.size(), clipped(small.window)) == (SMALLEST, [])
        if answer:
            station.press(answer)
