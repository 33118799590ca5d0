"""Reads exported files back, with libraries other than those that wrote them."""

import csv
import re

from openpyxl import load_workbook
from pypdf import PdfReader


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def pdf_text(path):
    return " ".join(pdf_pages(path))


def says(text, words):
    """Compare without spaces, which a PDF does not store."""
    return re.sub(r"\s", "", words) in re.sub(r"\s", "", text)


def csv_rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def sheet_rows(path):
    """Return the cells of the unit list, by header."""
    header, *rows = load_workbook(path)["Units"].iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def summary(path):
    """Return the rows of all sheets but the unit list, keyed by first cell. The earlier of two duplicates wins."""
    rows = [row for sheet in load_workbook(path) if sheet.title != "Units" for row in sheet.values]
    return {row[0]: row[1:] for row in reversed(rows)}
