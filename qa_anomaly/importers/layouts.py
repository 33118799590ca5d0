"""Turns a grid in any layout into a table with a unit a row."""

import re
from dataclasses import replace

import numpy as np

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import Head, find_head, lead
from qa_anomaly.importers.limit_columns import with_limit_columns
from qa_anomaly.importers.long import naming_columns, pivoted
from qa_anomaly.importers.margins import with_margins
from qa_anomaly.importers.marks import marked_rows, with_marked_columns, without_marked_rows
from qa_anomaly.importers.matching import SIDE_ROWS, match_grid
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import ALL, Mark, ReadOptions
from qa_anomaly.importers.pcdmis import pcdmis_table
from qa_anomaly.importers.profiles import Signature
from qa_anomaly.importers.tables import Grid, RawCells, SourceColumn, SourceTable
from qa_anomaly.importers.transposed import is_transposed, transposed_table, unit_places
from qa_anomaly.importers.wide import wide_table

_SHOWN_ROWS = 200  # at either end of the raw cells
_MOST_PARTS = 50


def table_of(grid: Grid, context: ReadContext, header_row: int | None = None) -> SourceTable:
    """Read a grid. `header_row` is for a format that says where its header is."""
    grid = whole = _without_empty_columns(grid)
    raw = RawCells(context.source, grid.ends(_SHOWN_ROWS))
    context.show_cells(raw)
    if not context.options.layout and context.options.header_row is None and (table := pcdmis_table(grid, context)):
        return table
    unaided = context.anew(ReadOptions(header_row=header_row))
    head = find_head(grid, unaided)
    match_grid(grid, head, context)
    if context.options.header_row is None:
        context.questions += unaided.questions
    else:
        head = find_head(grid, context)
    header_row = context.found["header_row"] = int(grid.rows[head.header.start]) if head.header else 0
    context.show_cells(replace(raw, header_row=header_row))
    margins = head
    grid, specs = without_marked_rows(grid, head, context)
    if grid is not whole:
        head = find_head(grid, context.anew(ReadOptions(header_row=header_row)))
    header = list(head.rows[head.header.start]) if head.header else [None] * grid.cells.width
    grid, head = with_marked_columns(grid, head, context)
    context.report(0.5)
    side: tuple[str, ...] = ()
    if _runs_across(head, context):
        table, units = transposed_table(grid, head, context), unit_places(head)
        header = [None if place in units else cell for place, cell in enumerate(header)]
        side = tuple(lead(row) for row in head.rows[head.header.stop :] if any(map(is_number, row)))[:SIDE_ROWS]
    else:
        table = a_unit_a_row(wide_table(grid, head, specs, context), context)
    cells = [""] * (grid.columns[0] - 1 if head.header else 0) + [cell or "" for cell in header]
    context.signature = Signature("table", tuple(cells), side)
    table = with_margins(table, whole, margins, context)
    return replace(table, ending="end_row") if not table.ending and _has_ended(raw.grid, context) else table


def a_unit_a_row(table: SourceTable, context: ReadContext) -> SourceTable:
    """Finish a table whose rows are units, or pivot one whose rows are single readings."""
    table = _of_one_part(table, context)
    if len(table) and (naming := naming_columns(table, context)):
        return replace(pivoted(table, naming, context), part=table.part, asides=table.asides)
    return replace(table, columns=with_limit_columns(table.columns, context))


def _has_ended(grid: Grid, context: ReadContext) -> bool:
    """Say whether the grid has a row that is marked, by its text, as the end of the data."""
    marks = {key: mark for key, mark in context.options.row_marks.items() if not re.fullmatch(r"#\d+", key)}
    return Mark.END in marked_rows(grid, marks).values()


def _runs_across(head: Head, context: ReadContext) -> bool:
    if context.options.layout or context.options.characteristic_column:
        return context.options.layout == "transposed"
    return is_transposed(head, context)


def _without_empty_columns(grid: Grid) -> Grid:
    """Drop the empty columns at both edges. One further in may be a unit's missing reading."""
    filled = np.flatnonzero(np.array(grid.cells.null_count().row(0)) < len(grid.cells))
    return replace(grid, cells=grid.cells[:, filled[0] : filled[-1] + 1])


def _of_one_part(table: SourceTable, context: ReadContext) -> SourceTable:
    """Keep the rows of one part type or one program, because several have no baseline in common."""
    free = [each for each in table.columns if not context.role_given(each.header)]
    typed = [each for each in free if each.header in words.PART_TYPE or each.header in words.PART_NUMBER]
    if not typed and any(_is_changing_limit(each) for each in table.columns):
        typed = [each for each in free if each.header in words.PROGRAM]
    if not typed:
        return table
    column, has_serials = typed[0], any(name in words.SERIAL for name in table.headers)
    parts = column.cells.drop_nulls().unique(maintain_order=True)
    is_number_of_part = column.header in words.PART_NUMBER and (has_serials or len(parts) == 1 < len(table))
    is_type = has_serials or column.header in words.PROGRAM or words.word(column.header).endswith(("type", "name"))
    few = len(parts) <= min(len(table) / 2, _MOST_PARTS) or (is_number_of_part and not all(map(_is_count, parts)))
    part = parts[0] if len(parts) == 1 else ALL
    if (is_type and few and len(parts) > 1) or context.options.part:
        part = context.choose("part", (*parts, ALL), "program" if column.header in words.PROGRAM else "part")
    if part == ALL:
        return table
    keep = (column.cells.forward_fill().backward_fill() == part).to_numpy()
    if not keep.all():
        context.note("one part", f"Only the {keep.sum():,} rows of {column.header} {part} are read, of {len(keep):,}.")
        columns = [replace(each, cells=each.cells.filter(keep), rows=each.rows[keep]) for each in table.columns]
        shifted = np.flatnonzero(np.isin(np.flatnonzero(keep), table.shifted)).tolist()
        table = replace(table, columns=columns, shifted=shifted)
    return replace(table, part=part if is_number_of_part and not _is_count(part) else "")


def _is_count(text: str) -> bool:
    """Some files number their units under `Part No`."""
    return text.isdigit() and len(text) <= 3


def _is_changing_limit(column: SourceColumn) -> bool:
    is_limit = any(each in words.LIMIT_WORDS for each in words.words_in(column.header))
    return is_limit and column.cells.drop_nulls().n_unique() > 1
