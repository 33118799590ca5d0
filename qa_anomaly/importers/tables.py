"""The steps between a file and its units: a grid of text, then a table of named columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from qa_anomaly.importers.options import Role
from qa_anomaly.importers.vocabulary import Spec
from qa_anomaly.stats.arrays import Ints

Cells = Sequence[str | None]


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet or a text file, less its empty rows."""

    cells: pl.DataFrame  # trimmed text; null where empty
    rows: Ints  # each row's number in the file, from 1
    separator: str | None = None  # None where numbers were stored as numbers, so that a point is a decimal point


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

    @cached_property
    def headers(self) -> list[str]:
        return [each.header for each in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


def text_series(cells: Cells) -> pl.Series:
    return pl.Series("", cells, pl.String)
