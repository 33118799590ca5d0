"""Turns a grid in any layout into a table with a unit a row."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

import numpy as np
import polars as pl

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import Head, find_head, lead, pairs_in
from qa_anomaly.importers.limit_columns import with_limit_columns
from qa_anomaly.importers.long import naming_columns, pivoted
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import ALL, ReadOptions, Role
from qa_anomaly.importers.tables import Grid, SourceColumn, SourceTable, text_series
from qa_anomaly.importers.times import is_clock, is_date
from qa_anomaly.importers.transposed import is_transposed, transposed_table
from qa_anomaly.importers.wide import wide_table


def table_of(grid: Grid, context: ReadContext) -> SourceTable:
    grid = _without_empty_columns(grid)
    unaided = context.anew(options=ReadOptions())
    head = find_head(grid, unaided)
    context.recall(_shape(head))
    if context.options.header_row is None:
        context.questions += unaided.questions
    else:
        head = find_head(grid, context)
    context.report(0.5)
    has_values = any(head.names[place] in words.VALUE for place in head.numeric)
    may_be_transposed = not (context.options.layout or context.options.characteristic_column or has_values)
    if context.options.layout == "transposed" or (may_be_transposed and is_transposed(head, context)):
        table = transposed_table(grid, head, context)
    else:
        table = a_unit_a_row(wide_table(grid, head, context), context)
    return _with_outcome(_with_preamble(table, head), grid, head, context)


def a_unit_a_row(table: SourceTable, context: ReadContext) -> SourceTable:
    """Finish a table whose rows are units, or pivot one whose rows are single readings."""
    table = _of_one_part(table, context)
    if len(table) and (naming := naming_columns(table, context)):
        return pivoted(table, naming, context)
    return replace(table, columns=with_limit_columns(table.columns, context))


def shape_key(names: Iterable[str]) -> str:
    """Return the key under which the choices for a file with these column names are remembered."""
    return sha256("\n".join(sorted(map(words.word, names))).encode()).hexdigest()[:16]


def _shape(head: Head) -> str:
    """Return the key of the header, or of the names down the side of a transposed file, whose serials change."""
    names = [name for name in head.names if name]
    side = [lead(row) for row in head.rows[head.header.stop :][:30]]
    if sum(not words.shape_of(text).count("9") for text in set(side)) > len(side) / 2 > 0.5:
        return shape_key(side)
    return shape_key(names or [f"{len(head.names)} columns"])


def _without_empty_columns(grid: Grid) -> Grid:
    """Drop the empty columns at both edges. One further in may be a unit's missing reading."""
    filled = np.flatnonzero(np.array(grid.cells.null_count().row(0)) < len(grid.cells))
    return replace(grid, cells=grid.cells[:, filled[0] : filled[-1] + 1])


def _of_one_part(table: SourceTable, context: ReadContext) -> SourceTable:
    """Keep the rows of one part type, because several types have no baseline in common."""
    typed = [each for each in table.columns if each.header in words.PART_TYPE and not context.role_given(each.header)]
    for column in typed[:1]:
        parts = column.cells.drop_nulls().unique(maintain_order=True)
        is_type = words.word(column.header).endswith(("type", "name")) or any(h in words.SERIAL for h in table.headers)
        several = is_type and 1 < len(parts) <= min(len(table) / 2, 50)
        if (several or context.options.part) and (part := context.choose("part", (*parts, ALL))) != ALL:
            keep = (column.cells.forward_fill().backward_fill() == part).to_numpy()
            if not keep.all():
                context.note("one part", f"Only the {keep.sum():,} rows of part {part} are read, of {len(keep):,}.")
            columns = [replace(each, cells=each.cells.filter(keep), rows=each.rows[keep]) for each in table.columns]
            shifted = np.flatnonzero(np.isin(np.flatnonzero(keep), table.shifted)).tolist()
            return replace(table, columns=columns, shifted=shifted)
    return table


def _with_outcome(table: SourceTable, grid: Grid, head: Head, context: ReadContext) -> SourceTable:
    """Take in a result above or below the table. Among several units, it does not say which one failed."""
    above, below = head.rows[: head.header.start], grid.cells[head.header.stop :].tail(20).rows()
    lines = [*above, *(row for row in below if sum(map(bool, row)) <= 2)]
    lines += [[cell] for row in (*above, *below) if not any(map(is_number, row)) for cell in row if cell]
    for key, text in (pair for line in lines for pair in pairs_in([line]).items()):
        if key.split()[-1:] and key.split()[-1] in words.LABEL and (text in words.BAD or text in words.UNSETTLED):
            if len(table) == 1:
                outcome = SourceColumn(key, text_series([text]), np.zeros(1, int), role=Role.LABEL)
                return replace(table, columns=[*table.columns, outcome])
            if text in words.BAD:
                return replace(table, failure=f"{key}: {text}")
            context.note("unsettled file", f"The file says '{key}: {text}', but not of which unit.")
    return table


def _with_preamble(table: SourceTable, head: Head) -> SourceTable:
    """Take the lot from above the header, and the serial and the date where the table has none of its own."""
    count, columns = len(table), list(table.columns)
    timed = [each for each in columns if each.header in words.TIME]
    undated = all(all(map(is_clock, each.sample(5))) for each in timed) and bool(timed or count == 1)
    for key, text in head.preamble.items() if count else ():
        taken = [each.header for each in columns]
        if key in words.LOT and not any(name in words.LOT for name in taken):
            role = Role.TAG
        elif count == 1 and key in words.SERIAL and not any(name in words.SERIAL for name in taken):
            role = Role.SERIAL
            columns = [replace(each, role=Role.IGNORE) if each.role is role else each for each in columns]
        elif undated and key in words.TIME and (is_date(text) or (is_clock(text) and not timed)):
            role = None
        else:
            continue
        columns.append(SourceColumn(key, pl.repeat(text, count, eager=True), np.zeros(count, int), role=role))
    return replace(table, columns=columns)
