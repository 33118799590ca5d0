"""The steps between a file and its units: a grid of text, then a table of named columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np
import polars as pl

from qa_anomaly.importers.options import Role
from qa_anomaly.importers.vocabulary import Spec
from qa_anomaly.stats.arrays import Bools, Ints

Cells = Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet or a text file, less its empty rows."""

    cells: pl.DataFrame  # trimmed text; null where empty
    rows: Ints  # each row's number in the file, from 1
    separator: str | None = None  # None where numbers were stored as numbers, so that a point is a decimal point

    @property
    def columns(self) -> list[int]:
        """Return each column's number in the file, from 1. The frame names its columns by theirs, from 0."""
        return [int(name) + 1 for name in self.cells.columns]

    def filter(self, keep: Bools) -> "Grid":
        return Grid(self.cells.filter(keep), self.rows[keep], self.separator)

    def ends(self, count: int) -> "Grid":
        """Return so many rows from either end."""
        stop = max(len(self.rows) - count, count)
        cells = pl.concat([self.cells[:count], self.cells[stop:]], rechunk=True)
        return Grid(cells, np.concatenate([self.rows[:count], self.rows[stop:]]), self.separator)


@dataclass(frozen=True, eq=False)
class RawCells:
    """Both ends of a grid, for the user to point at."""

    source: str
    grid: Grid
    header_row: int | None = None
    sheets: tuple[str, ...] = ()  # all those of its workbook


@dataclass(frozen=True, eq=False)
class SourceColumn:
    header: str
    cells: pl.Series  # one a unit
    rows: Ints  # where each cell stands in the file
    spec: Mapping[Spec, str] = field(default_factory=dict)
    role: Role | None = None  # where the format or the layout settles it
    named: bool = True  # False where the file gives it no header
    across: Cells = ()  # in a transposed file, the headers of the columns that its cells stand in
    use: str = ""  # what was taken from a column that is ignored from here on
    unit_specs: Mapping[Spec, pl.Series] = field(default_factory=dict)  # limits and bonus that differ between units
    number: int = 0  # its place among the file's columns, from 1, where units run down
    is_made_up: bool = False  # the headings over the units of a transposed file, standing in for serials
    twin_of: str = ""  # its header in the file, where an earlier column has that too

    @property
    def title(self) -> str:
        return f"column {self.header}" if self.named else self.header

    def sample(self, size: int = 120) -> list[str]:
        """Return up to `size` filled cells from all along the column."""
        return self._spread[:: len(self._spread) // size + 1]

    @cached_property
    def _spread(self) -> list[str]:
        cells = self.cells if 2 * self.cells.null_count() < len(self.cells) else self.cells.drop_nulls()
        step = len(cells) // 400 | 1  # odd, so that it does not keep time with a pattern of two
        return list(filter(None, (cells.gather_every(step) if step > 1 else cells).to_list()))


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A unit a row, whatever the layout of the file was."""

    columns: Sequence[SourceColumn]
    layout: str = "wide"
    separator: str | None = None
    shifted: Sequence[int] = ()  # units whose cells do not line up with the header
    failure: str = ""  # a line such as "Result: FAIL" that speaks of several units together
    ending: str = ""  # "result" or "end_row" where the file's last row closes it
    asides: Sequence[tuple[int, Cells]] = ()  # the rows among the units that are none, with their numbers
    part: str = ""  # the part number that the file names
    date_order: str = ""  # where the format settles it

    @cached_property
    def headers(self) -> list[str]:
        return [each.header for each in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


def text_series(cells: Cells) -> pl.Series:
    return pl.Series("", cells, pl.String)


def grid_of(rows: Sequence[Cells], numbers: Sequence[int], separator: str | None = None) -> Grid:
    columns = {str(place): text_series(cells) for place, cells in enumerate(zip_longest(*rows))}
    return Grid(pl.DataFrame(columns), np.array(numbers, int), separator)


def address(row: int, column: int) -> str:
    """Name a cell as a spreadsheet does, from numbers that start at 1. Row 0 gives the column's letters alone."""
    letters = ""
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(65 + rest) + letters
    return f"{letters}{row or ''}"
