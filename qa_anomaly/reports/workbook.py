"""Writes XLSX: a summary, a sheet for each table, and the unit list with real numbers and dates."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.status import Status
from qa_anomaly.errors import ExportError
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.sheet_cells import LOOKS, CellKind, SheetCells
from qa_anomaly.reports.spreadsheet import SheetCell, sheets
from qa_anomaly.reports.statuses import tone_of
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import NUMBER, Rows, UnitList

MOST_ROWS = 1_048_576  # Excel's limit
_WIDEST = 70  # letters in a column
_LARGEST_PLAIN_ZIP = 2 * 10**9  # bytes; Excel may offer to repair the extended format, so it is a last resort
_STATUS_LOOKS = {word: LOOKS[tone_of(word)] for word in (*(each.text for each in Status), "INSPECT") if word != "OK"}


class _Typed(NamedTuple):
    text: str
    look: str
    kind: CellKind


class _Sheet:
    """Pairs an empty xlsxwriter worksheet with the rows that will be inserted into its XML."""

    def __init__(self, book: Any, name: str, style: ReportStyle, cells: SheetCells, scratch: IO[bytes]) -> None:
        self.layout, self._cells, self._scratch = book.add_worksheet(name), cells, scratch
        self._height = self._width = 0
        self.layout.set_paper(9 if style.paper == "A4" else 1)
        self.layout.set_landscape()
        self.layout.fit_to_pages(1, 0)

    def add(self, rows: Sequence[Sequence[_Typed]]) -> None:
        cells = [cell for row in rows for cell in row]
        xml = np.empty(len(cells), object)
        for kind in dict.fromkeys(cell.kind for cell in cells):
            places = [place for place, cell in enumerate(cells) if cell.kind == kind]
            texts = pl.Series([cells[place].text or None for place in places], dtype=pl.String)
            xml[places] = self._cells.xml(kind, texts, np.array([LOOKS[cells[at].look] for at in places])).to_list()
        in_turn = iter(xml)
        self._write(pl.DataFrame(["".join(islice(in_turn, len(row))) for row in rows]), max(map(len, rows)))

    def add_units(self, units: UnitList, block: Rows) -> None:
        looks = np.zeros((len(units.fields), len(block.texts)), int)
        readings = np.where(block.outside, LOOKS["bad"], np.where(block.unusual, LOOKS["warning"], 0))
        looks[[field.characteristic is not None for field in units.fields]] = readings.T
        for place, field in enumerate(units.fields):
            if field.key in ("Status", "Verdict"):
                looks[place] = block.texts[field.key].replace_strict(_STATUS_LOOKS, default=0)
        xml = units.converted(block, lambda kind, texts, places: self._cells.xml(kind, texts, looks[places].ravel()))
        self._write(xml, xml.width)

    def pack(self, empty_sheet: bytes, name: str, archive: ZipFile, progress: Progress) -> None:
        extent = xl_range(0, 0, self._height - 1, self._width - 1)
        head, tail = empty_sheet.replace(b'<dimension ref="A1"', f'<dimension ref="{extent}"'.encode()).split(
            b"<sheetData/>"
        )
        size = self._scratch.tell()
        self._scratch.seek(0)
        with archive.open(name, "w", force_zip64=size > _LARGEST_PLAIN_ZIP) as packed:
            packed.write(head + b"<sheetData>")
            while part := self._scratch.read(2**21):
                progress(self._scratch.tell() / size, "Packing the workbook")
                packed.write(part)
            packed.write(b"</sheetData>" + tail)

    def _write(self, cells: pl.DataFrame, width: int) -> None:
        numbers = pl.int_range(self._height + 1, self._height + 1 + len(cells))
        rows, xml = cells.select(pl.format('<row r="{}">', numbers).alias("row"), pl.all()), BytesIO()
        rows.write_csv(xml, include_header=False, separator=" ", line_terminator="</row>", quote_style="never")
        self._scratch.write(xml.getbuffer())
        self._height, self._width = self._height + len(cells), max(self._width, width)


def write_workbook(
    document: Document, units: UnitList | None, style: ReportStyle, path: Path, progress: Progress
) -> None:
    if units and len(units) + 5 > MOST_ROWS:
        raise ExportError(
            f"An Excel sheet cannot hold {len(units):,} units. Export CSV, or choose a lot or a range of days."
        )
    with ExitStack() as scratch_files:
        book = Workbook(empty := BytesIO(), {"in_memory": True})
        book.set_properties({"title": document.title, "company": style.company})
        cells, made = SheetCells(book), dict[str, _Sheet]()  # by their names in the archive

        def new_sheet(name: str) -> _Sheet:
            sheet = _Sheet(book, name, style, cells, scratch_files.enter_context(TemporaryFile(dir=path.parent)))
            return made.setdefault(f"xl/worksheets/sheet{len(made) + 1}.xml", sheet)

        for name, rows in sheets(document, style.company).items():
            _write_section(new_sheet(name), rows)
            if units and name == "Summary":
                _write_units(new_sheet("Units"), units, part_of(progress, 0, 0.7))
        book.close()
        with ZipFile(empty) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name in parts.namelist():
                if sheet := made.get(name):
                    shares = {"Summary": (0.7, 0.7), "Units": (0.7, 1)}.get(sheet.layout.name, (1, 1))
                    sheet.pack(parts.read(name), name, archive, part_of(progress, *shares))
                else:
                    archive.writestr(name, parts.read(name))


def _write_section(section: _Sheet, rows: list[list[SheetCell]]) -> None:
    """Write a section. A row with one cell spans the sheet; the other rows set the column widths, and wrap."""
    section.layout.hide_gridlines(2)
    for column in range(max(map(len, rows))):
        lengths = [len(row[column].text) for row in rows if len(row) > max(column, 1)]
        section.layout.set_column(column, column, min(max(lengths, default=0) + 4, _WIDEST))
    section.add([[_typed(cell, alone=len(row) == 1) for cell in row] for row in rows])


def _typed(cell: SheetCell, alone: bool) -> _Typed:
    text, look, numeric = cell
    if not numeric:
        return _Typed(text, look, "text" if alone else "wrapped")
    if re.fullmatch(r"[0-9]+\.[0-9]%", text):
        return _Typed(text, look, "percentage")
    plain = text.replace(",", "").replace("−", "-").removeprefix("+")
    return _Typed(plain if re.match(NUMBER, plain) else text, look, "number")


def _write_units(listing: _Sheet, units: UnitList, progress: Progress) -> None:
    fields, preamble = units.fields, units.preamble()
    for column, each in enumerate(fields):
        width = {"Serial": 20, "Reasons": 60, "Note": 30}.get(each.key, 20 if each.kind == "time" else 14)
        listing.layout.set_column(column, column, max(width, min(len(each.header) + 3, 28)))
    listing.layout.freeze_panes(len(preamble) + 1, 1)
    listing.layout.autofilter(len(preamble), 0, len(preamble) + len(units), len(fields) - 1)
    listing.layout.repeat_rows(0)
    limits = [[_Typed(text, "muted", each.kind) for text, each in zip(row, fields, strict=True)] for row in preamble]
    listing.add([[_Typed(each.header, "header", "text") for each in fields], *limits])
    for block in units.blocks(progress):
        listing.add_units(units, block)
