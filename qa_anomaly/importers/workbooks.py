"""Reads the sheets of an Excel or OpenDocument workbook."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from qa_anomaly.core.measurements import Remark
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.importers import bounds
from qa_anomaly.importers.context import NoMeasurements, ReadContext
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.layouts import shape_key, table_of
from qa_anomaly.importers.options import ALL, ReadOptions, Unreadable
from qa_anomaly.importers.tables import Grid

_EXPORTED = "Units"  # the sheet that this program writes its units to
_DAMAGE = (CalamineError, BadZipFile, zlib.error, OSError, EOFError, ValueError, OverflowError, RuntimeError)


def read_workbook(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    """Read the sheet that is named, or else the one that has measurements. Ask where several have some."""
    book = _Workbook(stream, context)
    shape, wanted = shape_key(book.sheets), context.options.sheet
    if not wanted and not context.options.forget and shape in context.remembered:
        wanted = context.remembered[shape].sheet
    if wanted and (wanted != ALL or ALL in book.sheets):
        sheets: Sequence[str] = [context.anew(replace(context.options, sheet=wanted)).choose("sheet", book.sheets)]
    else:
        sheets = [_EXPORTED] if _EXPORTED in book.visible and not wanted else book.visible or book.sheets
    outcomes = _outcomes(book, sheets, context)
    if not wanted and any(isinstance(each, ParsedFile) and _is_substantial(each) for each in outcomes.values()):
        outcomes = {name: o for name, o in outcomes.items() if isinstance(o, InputError) or _is_substantial(o)}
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
    lasting = {shape: ReadOptions(sheet=wanted)} if book.sheets[1:] else {}
    return [
        replace(
            each,
            measurements=replace(each.measurements, notes=each.measurements.notes + notes),
            questions=[*context.questions, *each.questions],
            options=replace(each.options, sheet=wanted),
            lasting={**each.lasting, **lasting},
            alternatives={**each.alternatives, **elsewhere},
        )
        for each in list(tables.values())[: None if wanted else 1]
    ]


def _outcomes(book: "_Workbook", sheets: Sequence[str], context: ReadContext) -> dict[str, ParsedFile | InputError]:
    """Parse each sheet. Of several, those without measurements are passed over."""
    outcomes: dict[str, ParsedFile | InputError] = {}
    for sheet in sheets:
        own = context.anew()
        own.source = f"{context.source}, sheet {sheet}" if book.visible[1:] else context.source
        own.fingerprint += f"/{sheet}"
        try:
            outcomes[sheet] = interpret(table_of(book.grid(sheet), own), own)
        except NoMeasurements:
            if not sheets[1:]:
                raise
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
            if is_zipfile(stream):
                _check_size(ZipFile(stream), context.source)
            stream.seek(0)
            self._book = CalamineWorkbook.from_filelike(stream)
        sheets = [each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.sheets = tuple(each.name for each in sheets)
        self.visible = tuple(each.name for each in sheets if each.visible == SheetVisibleEnum.Visible)

    def grid(self, name: str) -> Grid:
        frames = []
        with self._damage_reported():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end is None:
                raise self._context.no_measurements(f"its sheet {name} is empty")
            rows, count = sheet.iter_rows(preserve_errors=True), 0
            while block := list(islice(rows, 50_000 // sheet.width + 1)):
                self._context.report(0.1 + 0.4 * min(count / sheet.height, 1))
                columns = enumerate(zip(*block, strict=True))
                frames.append(pl.DataFrame([pl.Series(str(i), list(map(_text, c)), pl.String) for i, c in columns]))
                count += len(block)
        cells = pl.concat(frames, how="diagonal")
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if not filled.any():
            raise self._context.no_measurements(f"its sheet {name} is empty")
        return Grid(cells.filter(filled), np.flatnonzero(filled.to_numpy()) + sheet.end[0] + 2 - count)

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


def _check_size(archive: ZipFile, source: str) -> None:
    unpacked = sum(each.file_size for each in archive.infolist())
    bounds.refuse_past(bounds.MOST_WORKBOOK_BYTES, unpacked, "bytes when unpacked", source)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                cells = columns * int(corner[2])
                bounds.refuse_past(bounds.MOST_SHEET_CELLS, cells, "cells up to a sheet's last used one", source)


def _text(cell: object) -> str | None:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return (cell.value if isinstance(cell, CellError) else str(cell).strip()) or None
