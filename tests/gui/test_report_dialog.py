"""The report dialog, by keys and clicks."""

import threading
from pathlib import Path

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.reports.style import ReportStyle
from tests.reports.plant import LOGO
from tests.reports.reading import csv_rows, pdf_text, says, sheet_rows


@pytest.fixture
def opened(driver, example_path):
    driver.open(example_path)

    def open_dialog(action="report"):
        driver.window.session.action_wanted.emit(action)
        driver.settle()
        dialog = QApplication.activeModalWidget()
        dialog.activateWindow()
        driver.qtbot.waitUntil(dialog.isActiveWindow)
        return dialog

    return open_dialog


def test_it_starts_from_the_filter_and_exports_what_it_previews(driver, opened, tmp_path, monkeypatch):
    driver.window.session.filter = UnitFilter(held=True)
    dialog = opened()
    assert "with 1 inspection." in driver.texts()
    pages, driver.chosen_files = len(dialog.preview.pages), [tmp_path / "held.pdf"]
    driver.click("Export…")
    assert len(PdfReader(tmp_path / "held.pdf").pages) == pages
    assert "E-102001" not in pdf_text(tmp_path / "held.pdf")
    assert "held.pdf" in driver.window.status.currentMessage()
    assert not dialog.isVisible()
    monkeypatch.setattr(QDesktopServices, "openUrl", (urls := []).append)
    driver.click("Open the file")
    assert [Path(url.toLocalFile()) for url in urls] == [tmp_path / "held.pdf"]


def test_after_the_last_hold_is_closed_it_starts_from_all_units(driver, opened):
    driver.window.commands["holds"].trigger()
    driver.settle()
    for button in ("Disposition…", "Good", "Release", "Record"):
        driver.click(button)
    assert opened().scope.kind.currentText() == "All units"


def test_a_scanned_serial_is_previewed_and_a_later_hold_is_not_missed(driver, opened, example, usual_engine, tmp_path):
    dialog = opened()
    for _ in range(3):
        driver.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Down)
    driver.type("\tE-10200")
    driver.qtbot.waitUntil(lambda: "No unit matches" in driver.texts())
    driver.type("1\n")
    driver.settle()
    assert dialog.preview.isVisible()
    example.inspect("E-102001", {**usual_engine, "Heat": "700"})
    driver.chosen_files = [tmp_path / "unit.xlsx"]
    driver.click("Export…")
    assert [row["Status"].value for row in sheet_rows(tmp_path / "unit.xlsx")] == ["On hold", "On hold"]


def test_the_newest_lot_is_offered(driver, opened):
    dialog = opened()
    driver.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Down)
    assert dialog.scope.scope().where.tags == (("Lot", "L-2621"),)


def test_the_letterhead_is_kept_in_the_project_and_shown(driver, opened, example, tmp_path):
    (tmp_path / "logo.svg").write_bytes(LOGO)
    (tmp_path / "notes.png").write_text("no picture")
    dialog = opened("model_record")
    before = dialog.preview.pages[0]
    driver.chosen_files = [tmp_path / "logo.svg", tmp_path / "notes.png", tmp_path / "model.pdf"]
    driver.click("Choose a logo…")
    assert dialog.preview.pages[0] != before
    driver.click("Choose a logo…")
    assert "PNG, JPEG or SVG" in driver.dismiss_message()
    driver.qtbot.keyClick(dialog.letterhead.paper, Qt.Key.Key_Down)
    driver.qtbot.keyClicks(dialog.letterhead.company, "Works")
    driver.click("Export…")
    assert example.reports.style() == ReportStyle("Works", LOGO, "Letter")
    assert all(says(pdf_text(tmp_path / "model.pdf"), words) for words in ("Model record", "Works"))


def test_a_failed_export_says_why_and_keeps_the_choices(driver, opened, tmp_path):
    dialog = opened()
    driver.chosen_files = [tmp_path / "nowhere" / "lot.pdf"]
    driver.click("Export…")
    assert "Cannot write" in driver.dismiss_message()
    assert dialog.isVisible()


def test_print_sends_the_chosen_pages(driver, opened, tmp_path, monkeypatch):
    def to_a_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        dialog.printer().setFromTo(2, 2)
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", to_a_file)
    decode, decoders = QImage.fromData, set()
    monkeypatch.setattr(QImage, "fromData", lambda page: decoders.add(threading.current_thread()) or decode(page))
    opened("model_record")
    driver.click("Print…")
    assert decoders == {threading.main_thread()}  # on another, it can hang the window
    (page,) = PdfReader(tmp_path / "printed.pdf").pages
    assert page.images[0].image.width > 2000


def test_all_units_are_exported_from_the_menu(driver, opened, tmp_path):
    driver.chosen_files = [tmp_path / "all.csv"]
    driver.window.commands["export_units"].trigger()
    driver.settle()
    assert [row["Serial"] for row in csv_rows(tmp_path / "all.csv")][4::2001] == ["E-100001", "E-102002"]
