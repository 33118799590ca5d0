"""Reads the sheets of an Excel or OpenDocument workbook."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from qa_anomaly.core.measurements import Remark
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.importers import bounds
from qa_anomaly.importers.cell_formats import NO_RESULT, PERCENT, CellFormats, column_of
from qa_anomaly.importers.context import NoMeasurements, ReadContext
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.layouts import table_of
from qa_anomaly.importers.matching import format_1_choices, shape_key
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import ALL, Unreadable
from qa_anomaly.importers.profiles import Mismatch
from qa_anomaly.importers.tables import Grid, text_series
from qa_anomaly.importers.vocabulary import UNCALCULATED

_EXPORTED = "Units"  # the sheet that this program writes its units to
_Range = tuple[tuple[int, int], tuple[int, int]]
_DAMAGE = (CalamineError, BadZipFile, zlib.error, OSError, EOFError, ValueError, OverflowError, RuntimeError)


def read_workbook(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    """Read the sheet that is named, or else the one that has measurements. Ask where several have some."""
    book = _Workbook(stream, context)
    wanted = context.options.sheet or _sheet_in_profile(book.sheets, context)
    if wanted and (wanted != ALL or ALL in book.sheets):
        sheets: Sequence[str] = [context.anew(replace(context.options, sheet=wanted)).choose("sheet", book.sheets)]
    else:
        sheets = [_EXPORTED] if _EXPORTED in book.visible and not wanted else book.visible or book.sheets
    outcomes = _outcomes(book, sheets, context)
    if not wanted and any(isinstance(each, ParsedFile) and _is_substantial(each) for each in outcomes.values()):
        outcomes = {name: o for name, o in outcomes.items() if isinstance(o, InputError) or _is_substantial(o)}
    if not wanted:
        outcomes = {name: o for name, o in outcomes.items() if isinstance(o, ParsedFile) and o.profile} or outcomes
    tables = {sheet: each for sheet, each in outcomes.items() if isinstance(each, ParsedFile)}
    errors = [each for each in outcomes.values() if isinstance(each, InputError)]
    if errors and (wanted or not tables):
        raise errors[0]
    if not tables:
        raise context.no_measurements("none of its sheets has a table of numbers")
    if not wanted and len(outcomes) > 1:
        context.ask("it has several sheets with numbers. Which one is meant?", "sheet", (*{**tables, **outcomes}, ALL))
    one_of_several = not context.questions and wanted != ALL and bool(book.visible[1:])
    notes = (Remark("one sheet", f"Only its sheet {next(iter(tables))} is read."),) if one_of_several else ()
    elsewhere = {"sheet": (*book.sheets, ALL)} if book.sheets[1:] else {}
    return [
        replace(
            each,
            measurements=replace(each.measurements, notes=each.measurements.notes + notes),
            questions=[*context.questions, *each.questions],
            options=replace(each.options, sheet=wanted),
            proposal=replace(each.proposal, chosen=replace(each.proposal.chosen, sheet=wanted), sheets=book.sheets),
            alternatives={**each.alternatives, **elsewhere},
        )
        for each in list(tables.values())[: None if wanted else 1]
    ]


def _sheet_in_profile(sheets: tuple[str, ...], context: ReadContext) -> str | None:
    """Return the sheet that was chosen in a workbook with the same sheets."""
    alike = (each for each in context.usable_profiles if each.sheets == sheets and each.chosen.sheet)
    profile = next(alike, None) or format_1_choices(shape_key(sheets), context)
    return profile.chosen.sheet if profile and not context.options.revised else None


def _outcomes(book: "_Workbook", sheets: Sequence[str], context: ReadContext) -> dict[str, ParsedFile | InputError]:
    """Parse each sheet. Of several, those without measurements are passed over."""
    outcomes: dict[str, ParsedFile | InputError] = {}
    for sheet in sheets:
        own = context.anew()
        own.source = f"{context.source}, sheet {sheet}" if book.visible[1:] else context.source
        own.fingerprint += f"/{sheet}"
        own.hides_formats = book.formats is None
        own.show_cells = lambda cells: context.show_cells(replace(cells, sheets=book.sheets))
        try:
            outcomes[sheet] = interpret(table_of(book.grid(sheet), own), own)
        except NoMeasurements:
            if not sheets[1:]:
                raise
        except Mismatch as error:
            outcomes |= {} if outcomes else {sheet: error}
        except InputError as error:
            outcomes[sheet] = error
    return outcomes


def _is_substantial(parsed: ParsedFile) -> bool:
    """Tell a table from a title page or a summary, whose few numbers stand under no header."""
    named = any(each.named for each in parsed.table.columns)
    return len(parsed.table) >= (1 if named else 20)


class _Workbook:
    def __init__(self, stream: BinaryIO, context: ReadContext) -> None:
        self._context = context
        with self._damage_reported():
            archive = ZipFile(stream) if is_zipfile(stream) else None
            if archive:
                _check_size(archive, context.source)
            self._is_ods = archive is not None and "content.xml" in archive.NameToInfo  # it gives no merged cells
            is_xlsx = archive is not None and "xl/workbook.xml" in archive.NameToInfo
            self.formats = CellFormats(archive) if archive and is_xlsx else None
            stream.seek(0)
            self._book = CalamineWorkbook.from_filelike(stream)
        sheets = [each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.sheets = tuple(each.name for each in sheets)
        self.visible = tuple(each.name for each in sheets if each.visible == SheetVisibleEnum.Visible)

    def grid(self, name: str) -> Grid:
        # A spreadsheet keeps 15 digits, so that 0.1 + 0.2 is 0.3. The project's own export has all of them.
        frames, digits = [], "" if name == _EXPORTED else ".15g"
        with self._damage_reported():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
            if sheet.end is None:
                raise self._context.no_measurements(f"its sheet {name} is empty")
            rows, count = sheet.iter_rows(preserve_errors=True), 0
            while block := list(islice(rows, 50_000 // sheet.width + 1)):
                self._context.report(0.1 + 0.4 * min(count / sheet.height, 1))
                columns = enumerate(zip(*block, strict=True))
                frames.append(
                    pl.DataFrame(
                        [pl.Series(str(i), [_text(cell, digits) for cell in c], pl.String) for i, c in columns]
                    )
                )
                count += len(block)
            merged = [] if self._is_ods else sheet.merged_cell_ranges or []
            shown = self.formats.of_sheet(name) if self.formats else {}
        corner = sheet.end[0] + 1 - count, sheet.end[1] + 1 - frames[0].width
        cells = pl.concat(frames, how="diagonal")
        bounds.refuse_long_cells(cells, self._context.source)
        cells = _with_merged_cells(_as_shown(cells, shown, corner), merged, corner)
        cells.columns = [str(corner[1] + place) for place in range(cells.width)]
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if not filled.any():
            raise self._context.no_measurements(f"its sheet {name} is empty")
        return Grid(cells.filter(filled), np.flatnonzero(filled.to_numpy()) + corner[0] + 1)

    @contextmanager
    def _damage_reported(self) -> Iterator[None]:
        source = self._context.source
        try:
            yield
        except QaError:
            raise
        except PasswordError as error:
            raise Unreadable(f"{source} is locked with a password. Save a copy without one.") from error
        except BaseException as error:
            # The library's panics have no class to catch them by.
            if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
                raise
            raise Unreadable(f"{source} is damaged, or is no workbook. Save it again as XLSX or CSV.") from error


def _as_shown(cells: pl.DataFrame, formats: dict[tuple[int, int], str], corner: tuple[int, int]) -> pl.DataFrame:
    """Write percentages and leading zeros as the sheet shows them. `corner` is the first cell's row and column."""
    by_column = defaultdict[int, dict[int, str]](dict)
    for (row, column), shown in formats.items():
        if 0 <= row - corner[0] < cells.height and 0 <= column - corner[1] < cells.width:
            by_column[column - corner[1]][row - corner[0]] = shown
    for place, own in by_column.items():
        series = cells.to_series(place)
        texts = [_shown(text, shown) for text, shown in zip(series.gather(list(own)), own.values(), strict=True)]
        cells.replace_column(place, series.scatter(list(own), text_series(texts)))
    return cells


def _shown(text: str | None, shown: str) -> str | None:
    if shown == NO_RESULT:
        return UNCALCULATED
    if not text or not re.fullmatch(r"-?[0-9.]+(?:e[+-][0-9]+)?", text) or text.count(".") > 1:
        return text
    return f"{float(text) * 100:.13g}%" if shown == PERCENT else text.zfill(len(shown)) if text.isdigit() else text


def _with_merged_cells(cells: pl.DataFrame, ranges: Sequence[_Range], corner: tuple[int, int]) -> pl.DataFrame:
    """Fill a merged cell into each row that has cells of its own, and, if it is text, into each such column."""
    if not ranges:
        return cells
    has_row = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    has_column = np.array(cells.null_count().row(0)) < cells.height
    filled = defaultdict[int, dict[int, str]](dict)
    for first, last in ranges:
        top, left = first[0] - corner[0], first[1] - corner[1]
        if 0 <= top < cells.height and 0 <= left < cells.width and (text := cells.item(top, left)):
            is_alone = sum(map(bool, cells.row(top))) == 1  # as a title is
            right = left if is_alone or is_number(text) else min(last[1] - corner[1], cells.width - 1)
            rows = [row for row in range(top, min(last[0] - corner[0] + 1, cells.height)) if has_row[row]]
            for column in (each for each in range(left, right + 1) if has_column[each]):
                filled[column] |= dict.fromkeys(rows, text)
    for place, own in filled.items():
        cells.replace_column(place, cells.to_series(place).scatter(list(own), list(own.values())))
    return cells


def _check_size(archive: ZipFile, source: str) -> None:
    unpacked = sum(each.file_size for each in archive.infolist())
    bounds.refuse_past(bounds.MOST_WORKBOOK_BYTES, unpacked, "bytes when unpacked", source)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                cells = column_of(corner[1]) * int(corner[2])
                bounds.refuse_past(bounds.MOST_SHEET_CELLS, cells, "cells up to a sheet's last used one", source)


def _text(cell: object, digits: str) -> str | None:
    if isinstance(cell, float):
        return format(cell, digits).removesuffix(".0")
    return (cell.value if isinstance(cell, CellError) else str(cell).strip()) or None
