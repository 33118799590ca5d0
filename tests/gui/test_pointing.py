"""A sheet in an unknown language is read by pointing alone, and its profile then serves the watched folder."""

import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox

from tests.gui.test_importing import can_import, dialog, drop, named, press
from tests.gui.test_watched_folder import shows

LIMITS = [["Průměr", "mm", 8, 0.05, 0.05], ["Hloubka", "mm", 15, 0.2, 0.1], ["Šířka", "mm", 3, 0.1, 0.1]]


def sheet(path, lot, serials, readings, results):
    """Write a made-up Czech inspection sheet, with a unit a column."""
    rows = [
        ["Měřicí protokol"],
        ["Dávka", lot, None, "Kontroloval", "Novák"],
        [],
        ["Rozměr", "Jednotka", "Jmenovitý", "Horní", "Dolní", "Měřidlo", *range(1, len(serials) + 1)],
        ["Výrobní číslo", *[None] * 5, *serials],
        *([*limits, 41 + place, *row] for place, (limits, row) in enumerate(zip(LIMITS, readings, strict=True))),
        ["Hodnocení", *[None] * 5, *results],
        ["Celkem", *[None] * 5, *[26.1] * len(serials)],
    ]
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet("List1")
        for place, cells in enumerate(rows):
            page.write_row(place, 0, cells)
    return path


def point(driver, cell, what, mark):
    """Click a cell such as "C4", and choose what its row, its column or the cell itself holds."""
    table = dialog().cells.table
    model = table.model()
    index = model.index(model.numbers.index(int(cell[1:])), ord(cell[0]) - ord("A"))
    table.scrollTo(index)
    driver.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center())
    choose(driver, f"Mark the {what} as", mark)


def choose(driver, name, text):
    box = named(QComboBox, name)
    driver.qtbot.mouseClick(box, Qt.MouseButton.LeftButton)
    view = box.view()
    index = view.model().index(box.findText(text), 0)
    assert index.isValid(), f"{name} does not offer {text}"
    view.setCurrentIndex(index)
    driver.qtbot.keyClick(view, Qt.Key.Key_Return)
    driver.settle()


def point_out_everything(driver):
    point(driver, "A4", "row", "Header")
    choose(driver, "Layout", "A unit a column")
    marks = ["Names", "Unit of measure", "Nominal", "+Tol", "−Tol", "Left out"]
    for letter, mark in zip("ABCDEF", marks, strict=True):
        point(driver, f"{letter}6", "column", mark)
    for cell, mark in (("A5", "Serial"), ("A9", "Result"), ("A10", "After the data")):
        point(driver, cell, "row", mark)
    point(driver, "B2", "cell", "Tag")
    choose(driver, "Which is it?", "vadný")


def first_sheet(folder):
    readings = [[8.01, 7.99, 8.02, 8.0], [15.1, 14.95, 15.05, 15.3], [3.01, 3.02, 2.98, 3.0]]
    return sheet(folder / "protokol.xlsx", "D-7", ["K1", "K2", "K3", "K4"], readings, [*["dobrý"] * 3, "vadný"])


def test_a_sheet_is_read_by_pointing_and_the_watched_folder_reads_the_next(driver, tmp_path):
    drop(driver, first_sheet(tmp_path))
    assert not can_import()
    point_out_everything(driver)
    assert "4 units, 3 characteristics, 1 labelled defective" in driver.texts()
    driver.chosen_files = [tmp_path / "díl.qaproj"]
    driver.click("Import")
    project = driver.window.session.project
    units = project.units()
    assert [f"{each.title} {each.tolerance_text}" for each in units.plan.characteristics] == [
        "Průměr (mm) 7.95 … 8.05",
        "Hloubka (mm) 14.9 … 15.2",
        "Šířka (mm) 2.9 … 3.1",
    ]
    assert (units.facts["serial"].to_list(), set(units.tag("Dávka"))) == (["K1", "K2", "K3", "K4"], {"D-7"})

    (folder := tmp_path / "výsledky").mkdir()
    driver.window.commands["watch"].trigger()
    dialog().folder.setText(str(folder))
    dialog().patience.setValue(1)
    shows(driver, "Files there now: 0.")
    driver.click("Watch")
    readings = [[8.0, 8.06, 8.01], [15.0, 15.0, 15.1], [3.0, 3.0, 3.02]]
    sheet(folder / "další.xlsx", "D-8", ["K5", "K6", "K7"], readings, ["dobrý", "dobrý", "vadný"])
    shows(driver, "Units judged: 3")
    judged = project.inspections.latest(3)[::-1]
    assert [(each.serial, [reason.kind for reason in each.reasons]) for each in judged] == [
        ("K5", []),
        ("K6", ["out_of_tolerance"]),
        ("K7", ["failed_at_source"]),
    ]
    assert (judged[0].verdict, judged[0].entry.tags) == ("OK", {"Dávka": "D-8"})


def test_a_profile_is_saved_alone_then_renamed_edited_and_deleted(driver, example_path, tmp_path):
    driver.open(example_path)
    (path := tmp_path / "stand.csv").write_text("Serial,Heat,Note\nE-1,612.5,fine\n")
    drop(driver, path)
    driver.click("Save only the profile")
    history = driver.window.session.project.history
    assert ([each.name for each in history.profiles.all()], len(history.imports())) == (["stand"], 1)
    driver.window.commands["profiles"].trigger()
    driver.settle()
    dialog().name.selectAll()
    press(driver, dialog().name, "Stand 3")
    driver.click("Rename")
    choose(driver, "File ends", "With a result")
    choose(driver, "Column", "Note")
    choose(driver, "Role", "Ignore")
    options = history.profiles["stand 3"].options
    assert (options.ending, options.roles["Note"]) == ("result", "ignore")
    driver.click("Delete…")
    driver.click("Delete")
    assert (history.profiles.all(), QApplication.activeModalWidget().list.topLevelItemCount()) == ([], 0)
    driver.click("Close")
