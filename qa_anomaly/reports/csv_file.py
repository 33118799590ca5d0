"""Writes CSV as Excel reads it: UTF-8 with a byte-order mark, and no text that it would run as a formula."""

import csv
import re
from pathlib import Path

import polars as pl

from qa_anomaly.core.progress import Progress
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.spreadsheet import SheetCell, sheets
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import NUMBER, Field, UnitList

_FORMULA = r"^('*[=+\-@\t\r])"  # gets an apostrophe in front, which the importer takes off again


def write_csv(document: Document, units: UnitList | None, style: ReportStyle, path: Path, progress: Progress) -> None:
    """The unit list, or the whole document where there is none."""
    separator, mark = (";", ",") if style.decimal_comma else (",", ".")
    if units:
        rows = [[SheetCell(each.header) for each in units.fields]]
        rows += [[SheetCell(text, numeric=True) for text in row] for row in units.preamble()]
    else:
        rows = [row for sheet in sheets(document, style.company).values() for row in (*sheet, [])]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([_safe(cell, mark) for cell in row] for row in rows)
        for block in units.blocks(progress) if units else ():
            safe = block.texts.select(_safe_column(*each, mark) for each in enumerate(units.fields if units else ()))
            file.write(safe.write_csv(include_header=False, separator=separator, line_terminator="\r\n"))


def _safe(cell: SheetCell, mark: str) -> str:
    if cell.numeric and re.match(NUMBER, plain := cell.text.replace(",", "")):
        return plain.replace(".", mark)
    return re.sub(_FORMULA, r"'\1", cell.text)


def _safe_column(place: int, field: Field, mark: str) -> pl.Expr:
    text = pl.nth(place)
    guarded = text.str.replace(_FORMULA, "'${1}")
    if field.kind != "number":
        return guarded
    return pl.when(text.str.contains(NUMBER)).then(text.str.replace(".", mark, literal=True)).otherwise(guarded)
