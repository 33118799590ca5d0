from PySide6.QtCore import QPoint, Qt, QUrl

from qa_anomaly.assets import DOCS
from qa_anomaly.gui.dialogs.manual import PAGES, Manual


def press_f1(driver):
    driver.qtbot.keyClick(driver.window, Qt.Key.Key_F1)
    return driver.window.findChild(Manual)


def test_every_page_of_the_docs_is_in_the_manual():
    assert sorted(PAGES) == sorted(page.stem for page in DOCS.glob("*.md"))


def test_f1_opens_the_page_for_the_current_screen(driver, example_path):
    driver.open(example_path)
    driver.go_to("Trends")
    assert press_f1(driver).reader.toPlainText().startswith("Trends")


def test_the_manual_follows_its_links_and_can_be_searched(driver):
    manual = press_f1(driver)
    assert manual.reader.toPlainText().startswith("Your first project")
    manual.reader.anchorClicked.emit(QUrl("station.md#keys"))
    assert manual.reader.toPlainText().startswith("The Station")
    assert manual.reader.cursorForPosition(QPoint(30, 10)).block().text() == "Keys"
    driver.qtbot.keyClicks(manual.search, "nelson")
    assert (manual.contents.currentItem().text(), manual.reader.textCursor().selectedText()) == ("Trends", "Nelson")
