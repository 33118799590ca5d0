"""Finds the header of a grid, below whatever titles, settings and limit rows stand above it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from qa_anomaly.errors import OptionError
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.tables import Cells, Grid, text_series
from qa_anomaly.importers.times import is_date
from qa_anomaly.importers.tolerances import split_header, tolerance_in


@dataclass(frozen=True, eq=False)
class Head:
    """The first rows of a grid, and what they show."""

    rows: Sequence[Cells]
    numeric: Sequence[int]  # the columns that mostly hold numbers
    header: range  # of `rows`; empty where there is no header
    body: Sequence[Cells]  # the rows below the header that are well filled with numbers
    renamed: Mapping[int, str] = field(default_factory=dict)  # the headings of the columns that the user has marked
    readings: frozenset[int] = frozenset()  # the columns that are marked as holding readings

    @cached_property
    def names(self) -> list[str | None]:
        """Return each column's name. A group name in an upper row also holds for the columns to its right."""
        if not self.header:
            return [self.renamed.get(place) for place in range(len(self.rows[0]))]
        parts = [self.rows[row] for row in self.header]
        if len(parts) == 2:
            groups = text_series(parts[0]).forward_fill()
            parts[0] = [group if lower else own for group, own, lower in zip(groups, *parts, strict=True)]
        names = (" ".join(" ".join(dict.fromkeys(filter(None, cells))).split()) for cells in zip(*parts, strict=True))
        own = [self.renamed.get(place, name or None) for place, name in enumerate(names)]
        is_german = any(words.word(name or "") == "otol" for name in own)  # then uTol is the lower one
        return ["Lower tol" if is_german and words.word(name or "") == "utol" else name for name in own]

    @cached_property
    def shapes(self) -> set[str]:
        """Return the shapes of the cells that the body's rows start with."""
        return {words.shape_of(lead(row)) for row in self.body}

    @cached_property
    def preamble(self) -> dict[str, str]:
        return pairs_in(self.rows[: self.header.start])


class _Rank(NamedTuple):
    """How much a row is like a header. An earlier field outweighs all later ones."""

    several_planned: bool  # it names characteristics of the plan
    no_uoms: bool
    distinct_names: int
    no_title: bool
    planned: int
    has_heading: bool  # a word such as Serial or Date
    next_to_units: bool


def pairs_in(rows: Sequence[Cells]) -> dict[str, str]:
    """Return the keys and values that are written as `Lot, 7` or as `Lot: 7`."""
    pairs = {}
    for row in rows:
        cells = [cell for cell, _ in groupby(filter(None, row))]  # a merged cell fills its neighbours
        if len(cells) == 1:
            cells = re.split(r"\s*[:=]\s*", cells[0].lstrip("# "), maxsplit=1)
        pairs.update({key.rstrip(": "): value for key, value in zip(cells[::2], cells[1::2], strict=False) if value})
    return pairs


def lead(row: Cells) -> str:
    return next(filter(None, row), "")


def is_name(text: str | None) -> bool:
    if not text or is_number(text) or words.MISSING(text) or words.OFF_SCALE(text):
        return False
    return bool(re.search(r"[^\W\d_]", text)) and not is_date(text)


def is_uom_row(row: Cells, numeric: Sequence[int]) -> bool:
    cells = [cell for column in numeric if (cell := row[column]) and cell.strip("-[]()")]
    uoms = [cell for cell in cells if words.is_uom(cell.strip("[]()")) or re.fullmatch(r"\[.+\]", cell)]
    return 2 * len(uoms) > len(cells) and not any(map(is_number, cells))


def head_rows(grid: Grid, more: int = 0) -> Sequence[Cells]:
    return grid.cells.head(max(40, min(400, 40_000 // grid.cells.width)) + more).rows()


def find_head(grid: Grid, context: ReadContext) -> Head:
    wanted = context.options.header_row
    rows = head_rows(grid, int(grid.rows.searchsorted(wanted)) if wanted else 0)
    numbers = [[is_number(cell) for cell in row] for row in rows]
    full = _full_rows(rows, numbers)
    numeric = [column for column in range(grid.cells.width) if _is_numeric(column, [rows[i] for i in full])]
    if wanted is None:
        found = _header_row(rows, full, numeric, grid, context)
    elif wanted and wanted not in grid.rows:
        raise OptionError(f"{context.source} has nothing in row {wanted}.", "header_row")
    else:
        found = int(grid.rows.searchsorted(wanted)) if wanted else None
    header = range(0) if found is None else _header_rows(found, rows, numeric, grid)
    body = [rows[i] for i in full if i >= header.stop]
    head = Head(rows, numeric, header, body)
    lost = [i for i in full if i < header.start and is_like_units(rows[i], head)]
    above = [i for i in full if i < header.start and not words.spec_of(lead(rows[i])) and sum(numbers[i]) > 1]
    lost = lost or (above if len(above) > max(len(body), 2) else [])  # a longer table than the one that is read
    if lost and wanted is None:
        at = str(grid.rows[header.start])
        question = f"row {grid.rows[lost[0]]} looks like a unit but stands above the header. Which row is the header?"
        context.ask(f"{question} 0 means none.", "header_row", (at, *_row_above(lost[0], grid), "0"))
    return head


def _row_above(place: int, grid: Grid) -> list[str]:
    return [str(grid.rows[place - 1])] if place else []


def _full_rows(rows: Sequence[Cells], numbers: Sequence[Sequence[bool]]) -> list[int]:
    """Return the rows that have numbers, and more than half as many cells as a typical row."""
    sizes = {
        i: sum(map(bool, row)) for i, row in enumerate(rows) if any(numbers[i]) and not words.spec_of(lead(row))
    } or {i: sum(map(bool, row)) for i, row in enumerate(rows) if any(numbers[i])}
    by_cell = sorted(size for size in sizes.values() for _ in range(min(size, 50)))
    return [i for i, size in sizes.items() if 2 * size > by_cell[len(by_cell) // 2]]


def _is_numeric(column: int, rows: Sequence[Cells]) -> bool:
    cells = [cell for row in rows if (cell := row[column])]
    count = sum(map(is_number, cells))
    return count > 0 and (2 * count >= len(cells) or count >= sum(map(is_name, cells)) + sum(map(is_date, cells)))


def _header_row(
    rows: Sequence[Cells], full: list[int], numeric: list[int], grid: Grid, context: ReadContext
) -> int | None:
    """Return the row that puts the most names over the columns of numbers."""
    used = [column for column in range(len(rows[0])) if any(rows[i][column] for i in full)] or range(len(rows[0]))
    is_full, ranks = set(full), {}
    if (
        limits := next((i for i, row in enumerate(rows[:-1]) if _heads_limits(row) or _heads_samples(i, rows)), None)
    ) is not None:
        return limits
    for i, row in enumerate(rows):
        cells = [cell for column in numeric if (cell := row[column])]
        count = sum(map(is_number, cells))
        if 2 * count >= len(cells) > 0 or (full and i > full[-1]):
            continue
        names = sum(map(is_name, cells))
        planned = sum(context.plan.find(split_header(cell)[0]) is not None for cell in row if cell)
        amid_units = i - 1 in is_full and i + 1 in is_full and _alike(rows[i - 1], rows[i + 1])
        names_the_numbers = planned or (names > count and 2 * names >= len(numeric) - 1) or not full
        heading = any(map(words.is_heading, row))
        if names_the_numbers and (not amid_units or planned or heading):
            distinct = len({row[column] for column in used if row[column] and not tolerance_in(row[column] or "")})
            titled = lead(row).startswith("#") or lead(row).endswith(":") or ": " in lead(row)
            next_to_units = len(used) <= 2 and not heading and i + 1 in is_full and not re.search(r"\d", lead(row))
            no_uoms = not is_uom_row(row, numeric)
            ranks[i] = _Rank(planned > 1, no_uoms, distinct, not titled, planned, heading, next_to_units)
    if not ranks:
        return _numbered_header(rows, full, numeric)
    best = max(ranks, key=lambda i: ranks[i])
    for later in [i for i in ranks if i > best and ranks[i] == ranks[best] and rows[i] != rows[best]]:
        units_between = any(_alike(rows[i], rows[full[-1]]) for i in full if best < i < later)
        apart = grid.rows[later] - grid.rows[best] > 1 or any(rows[best][max(used) + 1 :]) or len(used) <= 2
        limits_between = any(words.spec_of(lead(row)) in words.LIMITS for row in rows[best + 1 : later])
        if (
            apart
            and not (units_between or (limits_between and words.is_heading(lead(rows[best]))))
            and not re.search(r"\d", lead(rows[later]))
        ):
            best = later  # the earlier one is a title
    return best


def _heads_limits(row: Cells) -> bool:
    """Say whether the row heads columns of limits, as `Nominal, +Tol, -Tol` does and `LSL, 9.9, USL, 10.1` does not."""
    cells = [cell for cell in row if cell]
    if len(cells) < 3 or len(cells) > 200:
        return False
    limits = [place for place, cell in enumerate(cells) if words.spec_of(cell) in words.LIMITS - words.EXTREMES]
    return any(place + 1 in limits and cells[place] != cells[place + 1] for place in limits)


def _heads_samples(place: int, rows: Sequence[Cells]) -> bool:
    """Say whether a row has names, and then numbers the columns 1, 2, 3 over readings that have decimals."""
    numbered = [column for column, cell in enumerate(rows[place]) if is_number(cell)]
    counts_up = [rows[place][column] for column in numbered] == [str(n + 1) for n in range(len(numbered))]
    if len(numbered) < 3 or not counts_up or not any(map(is_name, rows[place][: numbered[0]])):
        return False
    if words.spec_of(lead(rows[place])) or (
        place and len({rows[place - 1][column] for column in numbered}) == len(numbered)
    ):
        return False  # they number columns that have names of their own
    below = (row[column] or "" for row in rows[place + 1 : place + 6] for column in numbered)
    return any(is_number(cell) and not cell.isdigit() for cell in below)


def _alike(one: Cells, other: Cells) -> bool:
    return words.shape_of(lead(one)) == words.shape_of(lead(other))


def _numbered_header(rows: Sequence[Cells], full: list[int], numeric: list[int]) -> int | None:
    """Find a header whose columns are numbered, such as `Characteristic, 1, 2, 3`."""
    for i in range(min(full[0] + 1, len(rows) - 1) if full else 0):
        row = rows[i]
        counted = [row[column] for column in numeric if row[column]]
        in_order = len(counted) > 2 and counted == list(map(str, range(len(counted))))  # as pandas numbers columns
        if in_order and not any(all((rows[k][column] or "0").isdigit() for column in numeric) for k in full if k > i):
            return i
        corner = row[0] is None and all(other[0] for other in rows[i + 1 : i + 4]) and 0 not in numeric
        headed = words.is_heading(lead(row)) and not any(lead(row) == lead(other) for other in rows[i + 1 :])
        if (corner or headed) and all(row[column] for column in numeric):
            return i
    return None


def _header_rows(found: int, rows: Sequence[Cells], numeric: list[int], grid: Grid) -> range:
    """Add a neighbouring row to the header where the names would otherwise repeat or be missing."""
    names = [rows[found][column] for column in numeric]
    counts = Counter(names)
    for other in (found + 1, found - 1):
        if 0 <= other < len(rows) and abs(grid.rows[other] - grid.rows[found]) == 1:
            row = rows[other]
            cells = [row[column] for column in numeric if row[column]]
            numbered = [cell for cell in cells if not is_name(cell)]  # samples under a heading that spans them
            counts_up = other > found and numbered[1:] and numbered == [str(n + 1) for n in range(len(numbered))]
            texts = (
                cells and (counts_up or not numbered) and not is_uom_row(row, numeric) and not words.spec_of(lead(row))
            )
            repeats = max(counts.values(), default=0) > 1
            fills = any(cell and not own for cell, own in zip(row, rows[found], strict=True))
            if (
                texts
                and row != rows[found]
                and (repeats or (fills and other > found and row[0] in (None, rows[found][0])))
            ):
                return range(min(found, other), max(found, other) + 1)
    return range(found, found + 1)


def is_like_units(row: Cells, head: Head) -> bool:
    numbers = sum(is_number(row[column]) for column in head.numeric)
    text = lead(row)
    marked = words.is_heading(text) or words.spec_of(text) or not re.search(r"\d", text)
    same_cells = any([bool(cell) for cell in row] == [bool(cell) for cell in other] for other in head.body)
    return 2 * numbers > len(head.numeric) and words.shape_of(text) in head.shapes and same_cells and not marked
