"""Applies what the user has pointed out in the raw cells, so that a sheet in any language can be read."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from qa_anomaly.core.readings import name_key
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import Head, is_like_units, is_name, lead
from qa_anomaly.importers.options import Mark
from qa_anomaly.importers.tables import Cells, Grid
from qa_anomaly.importers.vocabulary import Spec

# A marked column gets a heading that the readers know.
_HEADINGS = {
    Mark.NAME: "Characteristic",
    Mark.NOMINAL: "Nominal",
    Mark.LOWER: "LSL",
    Mark.UPPER: "USL",
    Mark.PLUS: "+Tol",
    Mark.MINUS: "-Tol",
    Mark.TOLERANCE: "Tolerance",
    Mark.UOM: "Unit of measure",
}
SPECS = {
    Mark.NOMINAL: Spec.NOMINAL,
    Mark.LOWER: Spec.LOWER,
    Mark.UPPER: Spec.UPPER,
    Mark.PLUS: Spec.UPPER_OFFSET,
    Mark.MINUS: Spec.MINUS,
    Mark.TOLERANCE: Spec.TOLERANCE,
    Mark.UOM: Spec.UOM,
}


def row_key(grid: Grid, place: int) -> str:
    """Return what a row is marked by: its first text if that is a name of its own, or else its number."""
    text = lead(grid.cells.row(place))
    return text if is_name(text) and (_leads(grid) == text).sum() == 1 else f"#{grid.rows[place]}"


def column_key(grid: Grid, header: Cells, place: int) -> str:
    """Return what a column is marked by: its heading if that is a name of its own, or else its number."""
    text = header[place] if header else None
    return text if text and is_name(text) and Counter(header)[text] == 1 else f"#{grid.columns[place]}"


def marked_rows(grid: Grid, marks: dict[str, Mark]) -> dict[int, Mark]:
    """Return the marks by the places of their rows in the grid."""
    if not marks:
        return {}
    by_key, leads = {name_key(key): mark for key, mark in marks.items()}, _leads(grid)
    spellings = {text: by_key[name_key(text)] for text in leads.unique().drop_nulls() if name_key(text) in by_key}
    found = {place: spellings[leads[place]] for place in leads.is_in(list(spellings)).fill_null(False).arg_true()}
    for key, mark in marks.items():
        if key[:1] == "#" and key[1:].isdigit():
            place = int(grid.rows.searchsorted(int(key[1:])))
            if place < len(grid.rows) and (grid.rows[place] == int(key[1:]) or mark in (Mark.START, Mark.END)):
                found[place] = mark
    return dict(sorted(found.items()))


def marked_columns(grid: Grid, header: Cells, marks: dict[str, Mark]) -> dict[int, Mark]:
    """Return the marks by the places of their columns in the grid."""
    by_key = {name_key(key): mark for key, mark in marks.items()}
    keys = (
        (f"#{number}", name_key(header[place] or "") if header else "") for place, number in enumerate(grid.columns)
    )
    return {
        place: mark for place, (number, name) in enumerate(keys) if (mark := by_key.get(number) or by_key.get(name))
    }


def without_marked_rows(grid: Grid, head: Head, context: ReadContext) -> tuple[Grid, dict[Spec, Cells]]:
    """Return the grid without the rows below its header that hold no data, and the rows that give limits."""
    marks = marked_rows(grid, dict(context.options.row_marks))
    specs: dict[Spec, Cells] = {}
    keep, first = np.ones(len(grid.rows), bool), head.header.stop
    for place, mark in marks.items():
        if mark in SPECS:
            row = [
                None if is_name(cell) and cell == lead(row) else cell for row in [grid.cells.row(place)] for cell in row
            ]
            if specs.setdefault(SPECS[mark], row) != row and not context.options.skip_tolerances:
                raise context.row_error(
                    grid.rows[place], f"this {mark} row differs from an earlier one. Split the file."
                )
        if mark is Mark.START:
            keep[first:place] = False
            _refuse_lost_units(grid, range(first, place), head, context)
        elif mark is not Mark.READINGS and place not in head.header:
            keep[place] = False
    if ends := [place for place, mark in marks.items() if mark is Mark.END and place >= first]:
        keep[ends[-1] :] = False
        _refuse_lost_units(grid, range(ends[-1], len(keep)), head, context)
    return (grid if keep.all() else grid.filter(keep)), specs


def with_marked_columns(grid: Grid, head: Head, context: ReadContext) -> tuple[Grid, Head]:
    """Empty the columns that are left out, and head the other marked ones with a word that the readers know."""
    header = head.rows[head.header.start] if head.header else ()
    marks = marked_columns(grid, head.names, dict(context.options.column_marks))
    marks |= marked_columns(grid, header, dict(context.options.column_marks))
    if not marks:
        return grid, head
    is_long, ignored = context.options.layout == "long", [place for place in marks if marks[place] is Mark.IGNORE]
    headings = _HEADINGS | ({Mark.READINGS: "Value"} if is_long else {})
    names = {place: headings[mark] for place, mark in marks.items() if mark in headings}
    readings = frozenset(place for place in marks if marks[place] is Mark.READINGS)
    below = pl.int_range(pl.len()) < head.header.start
    cells = grid.cells.with_columns(pl.when(below).then(pl.nth(place)) for place in ignored)

    def blanked(rows: list[Cells], start: int = 0) -> list[Cells]:
        return [*rows[:start], *([None if i in ignored else cell for i, cell in enumerate(r)] for r in rows[start:])]

    numeric = sorted({*head.numeric, *readings} - set(ignored))
    rows, body = blanked(list(head.rows), head.header.start), blanked(list(head.body))
    return replace(grid, cells=cells), Head(rows, numeric, head.header, body, names, readings)


def _leads(grid: Grid) -> pl.Series:
    return grid.cells.select(pl.coalesce(pl.all())).to_series()


def _refuse_lost_units(grid: Grid, places: range, head: Head, context: ReadContext) -> None:
    """A unit outside the rows that are marked as data would never get a verdict."""
    outside = slice(places.start, min(places.stop, places.start + 400))
    rows = zip(grid.rows[outside].tolist(), grid.cells[outside].iter_rows(), strict=True)
    if context.judging and (lost := next((number for number, row in rows if is_like_units(row, head)), None)):
        raise context.row_error(lost, "it looks like a unit, but stands outside the rows that are marked as data.")
