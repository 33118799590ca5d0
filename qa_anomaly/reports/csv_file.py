"""Writes CSV as Excel reads it: UTF-8 with a byte-order mark, and no text that it would run as a formula."""

import csv
import re
from io import BytesIO
from pathlib import Path

import polars as pl

from qa_anomaly.core.progress import Progress
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.spreadsheet import SheetCell, sheets
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import NUMBER, FieldKind, UnitList

_FORMULA = r"^('*[=+\-@\t\r])"  # gets an apostrophe in front, which the importer takes off again


def write_csv(document: Document, units: UnitList | None, style: ReportStyle, path: Path, progress: Progress) -> None:
    """Write the unit list, or the whole document if it has no unit list."""
    separator, mark = (";", ",") if style.decimal_comma else (",", ".")
    if units:
        rows = [[SheetCell(each.header) for each in units.fields]]
        rows += [[SheetCell(text, numeric=True) for text in row] for row in units.preamble()]
    else:
        rows = [row for sheet in sheets(document, style.company).values() for row in (*sheet, [])]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([_safe(cell, mark) for cell in row] for row in rows)
        if units:
            file.flush()
            for block in units.blocks(progress):
                safe, lines = units.converted(block, lambda kind, texts, _: _safe_cells(kind, texts, mark)), BytesIO()
                safe.write_csv(lines, include_header=False, separator=separator, line_terminator="\r\n")
                file.buffer.write(lines.getvalue())


def _safe(cell: SheetCell, mark: str) -> str:
    if cell.numeric and re.match(NUMBER, plain := cell.text.replace(",", "")):
        return plain.replace(".", mark)
    return re.sub(_FORMULA, r"'\1", cell.text)


def _safe_cells(kind: FieldKind, texts: pl.Series, mark: str) -> pl.Series:
    def guarded() -> pl.Series:
        return texts.str.replace(_FORMULA, "'${1}") if texts.str.contains(_FORMULA).any() else texts

    if kind != "number":
        return guarded()
    is_number = texts.str.contains(NUMBER)
    numbers = texts if mark == "." else texts.str.replace(".", mark, literal=True)
    return numbers if is_number.all() else numbers.zip_with(is_number, guarded())
