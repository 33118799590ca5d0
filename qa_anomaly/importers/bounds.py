"""The stated limits on what is read. Past them comes a quick refusal."""

import polars as pl

from qa_anomaly.importers.options import Unreadable

MOST_UNITS = 10_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 250_000_000
MOST_BYTES = 4_000_000_000
MOST_WORKBOOK_BYTES = 1_000_000_000  # unpacked
MOST_SHEET_CELLS = 100_000_000  # empty ones included, because a sheet is held as a full rectangle
MOST_FILES = 20_000
MOST_XML_BYTES = 200_000_000
MOST_CELL_BYTES = 100_000  # Excel's cells hold 32,767 characters
MOST_LINE_CHARACTERS = 4_000_000


def refuse_past(limit: int, count: int, what: str, source: str) -> None:
    if count > limit:
        raise Unreadable(f"{source} has more than {limit:,} {what}, the most that can be read at once. Split it.")


def refuse_long_cells(cells: pl.DataFrame, source: str) -> None:
    longest = cells.select(pl.max_horizontal(pl.all().str.len_bytes().max())).item() if cells.width else 0
    if (longest or 0) > MOST_CELL_BYTES:
        raise Unreadable(f"{source} has a cell of more than {MOST_CELL_BYTES:,} bytes. Remove that cell.")
