"""Writes XLSX a row at a time: a summary sheet, and the unit list with real numbers and dates."""

import re
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.errors import ExportError
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.spreadsheet import SheetCell, sheets
from qa_anomaly.reports.standing import Status, tone_of
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import NUMBER, UnitList

MOST_ROWS = 1_048_576  # Excel's limits
_LONGEST_TEXT = 32_767
_WIDEST = 70  # letters in a column
_IS_NUMBER = re.compile(NUMBER).match
_DAY_ZERO, _FIRST_DAY, _DAY = datetime(1899, 12, 30), datetime(1900, 3, 1), timedelta(days=1)
_LOOKS: dict[str, dict[str, object]] = {
    "": {},
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12, "font_color": "#1F4E8C"},
    "header": {"bold": True, "bg_color": "#E4EAF2", "bottom": 1, "text_wrap": True},
    "muted": {"font_color": "#586474"},
    "good": {"font_color": "#17753A", "bold": True},
    "bad": {"font_color": "#B3261E", "bg_color": "#FDE0DD", "bold": True},
    "warning": {"font_color": "#7A5000", "bg_color": "#FFF0C8", "italic": True},
}


_LAYOUTS: dict[str, dict[str, object]] = {"": {}, "right": {"align": "right"}, "wrapped": {"text_wrap": True}}


def _check_size(rows: int) -> None:
    """Before any long work: xlsxwriter would drop the rest without a word."""
    if rows + 5 > MOST_ROWS:
        raise ExportError(f"An Excel sheet cannot hold {rows:,} units. Export CSV, or choose a lot or a range of days.")


def write_workbook(
    document: Document, units: UnitList | None, style: ReportStyle, path: Path, progress: Progress
) -> None:
    _check_size(len(units or ()))
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, path.open("wb") as file:
        book = Workbook(_Watched(file, progress), {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"title": document.title, "company": style.company})
        try:
            for name, rows in sheets(document, style.company).items():
                _write_section(_Sheet(book, name, style), rows)
                if units and name == "Summary":
                    _write_units(_Sheet(book, "Units", style), units, part_of(progress, 0, 0.9))
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()


class _Watched:
    """The workbook's file, through which the long last step of packing the sheets can be cancelled.

    After a failure the abandoned archive still writes its index, when the file is closed. That goes nowhere.
    """

    def __init__(self, file: BinaryIO, progress: Progress) -> None:
        self._file, self._progress, self._position = file, progress, 0

    def write(self, data: bytes) -> int:
        if not self._file.closed:
            self._progress(0.95, "Packing the workbook")
            self._file.write(data)
        self._position += len(data)
        return len(data)

    def seek(self, position: int) -> None:
        self._position = position
        if not self._file.closed:
            self._file.seek(position)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        """Closing the file does that."""


class _Exact(float):
    """xlsxwriter keeps 16 digits of a number, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


@lru_cache(maxsize=50_000)  # a gauge repeats itself
def _number(text: str) -> tuple[float, str] | None:
    """With the pattern that shows as many decimals as it was written with."""
    if not _IS_NUMBER(text):
        return None
    decimals = len(text.partition(".")[2])
    pattern = "" if "e" in text or decimals > 12 else f"0.{'0' * decimals}" if decimals else "0"
    return float(text) if len(text) < 17 else _Exact(text), pattern


class _Sheet:
    """Writes each kind of cell by its own method, because `write` would turn text into formulas and links."""

    def __init__(self, book: Any, name: str, style: ReportStyle) -> None:
        self.sheet = book.add_worksheet(name)
        self._format = cache(partial(_added_format, book))
        self.sheet.set_paper(9 if style.paper == "A4" else 1)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def text(self, row: int, column: int, text: str, look: str = "", layout: str = "") -> None:
        if len(text) > _LONGEST_TEXT:
            text = text[: _LONGEST_TEXT - 30] + "… (cut at Excel's limit)"
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for its own markup
            self.sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._format(look, "@", layout))
        else:
            self.sheet.write_string(row, column, text, self._format(look, "@" if len(text) < 256 else "", layout))

    def number(self, row: int, column: int, text: str, look: str = "") -> None:
        if number := _number(text):
            self.sheet.write_number(row, column, number[0], self._format(look, number[1]))
        else:
            self.text(row, column, text, look, "right")

    def percentage(self, row: int, column: int, text: str, look: str) -> None:
        self.sheet.write_number(row, column, float(text[:-1]) / 100, self._format(look, "0.0%"))

    def time(self, row: int, column: int, text: str, look: str = "") -> None:
        if (time := datetime.fromisoformat(text)) < _FIRST_DAY:
            self.text(row, column, text, look)
        else:
            days = _Exact((time - _DAY_ZERO) / _DAY)
            self.sheet.write_number(row, column, days, self._format(look, "yyyy-mm-dd hh:mm:ss"))


def _added_format(book: Any, look: str, pattern: str, layout: str = "") -> Any:
    return book.add_format({**_LOOKS[look], **_LAYOUTS[layout], "num_format": pattern or "General", "valign": "top"})


def _write_section(section: _Sheet, rows: list[list[SheetCell]]) -> None:
    """A row of one cell runs on across the sheet; the others set the columns' widths, and wrap."""
    section.sheet.hide_gridlines(2)
    for column in range(max(map(len, rows))):
        lengths = [len(row[column].text) for row in rows if len(row) > max(column, 1)]
        section.sheet.set_column(column, column, min(max(lengths, default=0) + 4, _WIDEST))
    for row, cells in enumerate(rows):
        for column, (text, look, numeric) in enumerate(cells):
            plain = text.replace(",", "").replace("−", "-").removeprefix("+")
            if numeric and re.fullmatch(r"\d+\.\d%", text):
                section.percentage(row, column, text, look)
            elif numeric:
                section.number(row, column, plain if _IS_NUMBER(plain) else text, look)
            elif text:
                section.text(row, column, text, look, "wrapped" if cells[1:] else "")


def _write_units(listing: _Sheet, units: UnitList, progress: Progress) -> None:
    fields, preamble = units.fields, units.preamble()
    for column, each in enumerate(fields):
        width = {"Serial": 20, "Reasons": 60, "Note": 30}.get(each.key, 20 if each.kind == "time" else 14)
        listing.sheet.set_column(column, column, max(width, min(len(each.header) + 3, 28)))
        listing.text(0, column, each.header, "header")
    for row, limits in enumerate(preamble, 1):
        for column, text in enumerate(limits):
            if text:
                (listing.number if fields[column].kind == "number" else listing.text)(row, column, text, "muted")
    row = len(preamble)
    listing.sheet.freeze_panes(row + 1, 1)
    listing.sheet.autofilter(row, 0, row + len(units), len(fields) - 1)
    listing.sheet.repeat_rows(0)
    writers = [getattr(listing, each.kind) for each in fields]
    readings = [fields.index(each) for each in units.readings]
    judged = [column for column, each in enumerate(fields) if each.key in ("Status", "Verdict")]
    tones = {word: tone_of(word) for word in (*Status, "INSPECT") if word != Status.OK}
    for block in units.blocks(progress):
        looks = np.full((len(block.texts), len(fields)), "", object)
        looks[:, readings] = np.where(block.outside, "bad", np.where(block.unusual, "warning", ""))
        for texts, look in zip(block.texts.rows(), looks.tolist(), strict=True):
            row += 1
            for column in judged:
                look[column] = tones.get(texts[column], "")
            for column, text in enumerate(texts):
                if text:
                    writers[column](row, column, text, look[column])
