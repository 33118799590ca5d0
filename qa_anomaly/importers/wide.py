"""Reads a grid with a unit a row. Limit rows are taken in, and other rows that are no units are left out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from qa_anomaly.errors import InputError
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortened, shortlist
from qa_anomaly.importers.heads import Head, is_name, is_uom_row, lead
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Mark, Role
from qa_anomaly.importers.tables import Cells, Grid, SourceColumn, SourceTable
from qa_anomaly.importers.tolerances import with_percent
from qa_anomaly.importers.vocabulary import Spec, spec_of

_HAS_NUMBER = r"^[(<>+\-−–]*[.,]?\d[\d.,' ]*\S*$"
_LAST_ROWS = 60  # where a footer may stand


def wide_table(grid: Grid, head: Head, marked: dict[Spec, Cells], context: ReadContext) -> SourceTable:
    """`marked` are the rows of limits that the user has pointed out."""
    specs: dict[Spec, Cells] = {}
    for row in head.rows[: head.header.start]:
        if (kind := spec_of(lead(row))) and kind not in (Spec.MIN, Spec.MAX) and _covers(row, head):
            specs[kind] = row
    body, numbers = grid.cells[head.header.stop :], grid.rows[head.header.stop :]
    others = _RowClassifier(body, head, specs, context).others(numbers)
    asides = list(zip(numbers[others].tolist(), body[others].rows(), strict=True)) if others else []
    cells = body.filter(~np.isin(np.arange(len(body)), others)) if others else body
    numbers = np.delete(numbers, others)
    columns = []
    for place, (name, series, number) in enumerate(zip(head.names, cells, grid.columns, strict=True)):
        spec, role = _spec_at(place, specs | marked), Role.MEASUREMENT if place in head.readings else None
        columns.append(
            SourceColumn(name or f"column {place + 1}", series, numbers, spec, role, bool(name), number=number)
        )
    columns, shifted = _without_overflow([each for each in columns if not _is_blank(each)], grid, head, context)
    return SourceTable(columns, "wide", grid.separator, shifted, asides=asides)


def _covers(row: Cells, head: Head) -> bool:
    """Say whether a row above the header has its figures over the numbers, which `Unit: Plant 2` has not."""
    cells = [(column, cell) for column, cell in enumerate(row) if cell][1:]
    if spec_of(lead(row)) is Spec.UOM:
        return is_uom_row([None if cell == lead(row) else cell for cell in row], head.numeric)
    return all(column in head.numeric for column, _ in cells)


def _spec_at(place: int, specs: dict[Spec, Cells]) -> dict[Spec, str]:
    cells = {kind: row[place] for kind, row in specs.items() if kind not in (Spec.STATISTIC, Spec.SETTING)}
    said = {kind: cell for kind, cell in cells.items() if cell and cell.strip("-[]()") and not words.MISSING(cell)}
    return {kind: with_percent(cell, lead(specs[kind])) for kind, cell in said.items() if spec_of(cell) is not kind}


class _RowClassifier:
    """Tells the units below a header from the other rows. Only rows that stand out are looked at one by one."""

    def __init__(self, body: pl.DataFrame, head: Head, specs: dict[Spec, Cells], context: ReadContext) -> None:
        self._body, self._head, self._specs, self._context = body, head, specs, context
        self._first_number = 0  # of the first unit's row
        self._header = [head.rows[row] for row in head.header]
        self._names = {words.word(name) for name in head.names if name}
        serials = (place for place, name in enumerate(head.names) if name in words.SERIAL or name in words.UNIT_NAME)
        self._serial = next(serials, None)
        self._starts_with_readings = 0 in head.numeric and not words.is_heading(head.names[0])
        self._texts = [
            column
            for column in range(body.width)
            if column not in head.numeric and 2 * sum(bool(row[column]) for row in head.body) > len(head.body)
        ]

    def others(self, numbers: np.ndarray) -> list[int]:
        places = self._standing_out()
        rows: dict[int, Cells] = dict(zip(places, self._body[places].iter_rows(), strict=True))
        first, last = self._span_of_units(rows)
        self._first_number = int(numbers[min(first, len(numbers) - 1)]) if len(numbers) else 0
        above = [spec_of(self._key(rows[place])) for place in range(first)]
        if Spec.ROLE in above:  # the project's own export, where all that follows is a unit, whatever its serial
            rows = {place: rows[place] for place in range(above.index(Spec.ROLE) + 1)}
        repeats = Counter(self._key(row) for row in rows.values())
        headers = 1 + sum(row in self._header for row in rows.values())
        keys = sum(bool(spec_of(key)) for key in repeats)
        others, left_out, footer = [], [], self._footer(rows)
        described = self._rows_of_the_head(rows)
        for place, row in rows.items():
            if self._is_marked_as_unit(row, numbers[place]):
                continue
            kind = self._kind(row, repeats[self._key(row)] > headers, keys)
            if kind in (Spec.MIN, Spec.MAX) and (place >= first or Spec.STATISTIC in above):
                kind = Spec.STATISTIC
            if not kind and (place in footer or place in described or self._is_named_statistic(row)):
                kind = Spec.STATISTIC
            first = max(first, described.stop)
            may_be_uoms = kind in (None, Spec.STATISTIC) and place < first and not self._is_like_a_serial(row)
            if may_be_uoms and is_uom_row(row, self._head.numeric):
                kind = Spec.UOM
            if kind and kind not in (Spec.STATISTIC, Spec.SETTING):
                self._take(kind, row, numbers[place])
            elif self._is_header(row, numbers[place]) or not re.search(r"[^\W_]|\?", "".join(filter(None, row))):
                pass
            elif kind or not self._is_unit(row, first <= place <= last):
                left_out.append(f"{numbers[place]} ({shortened(self._key(row))})")
            else:
                continue
            others.append(place)
        if left_out:
            self._context.note("left out", f"These rows are no units, and are left out: {shortlist(left_out, 12)}.")
        return others

    def _rows_of_the_head(self, rows: dict[int, Cells]) -> range:
        """Return the rows down to the last one of limits above the units, such as `Drawing Id` before `Nominal`."""
        stop = 0
        for place in range(min(len(self._body), 20)):
            if (row := rows.get(place)) is None or re.search(r"\d", self._key(row)):
                return range(stop)
            stop = place if spec_of(self._key(row)) in words.LIMITS - words.EXTREMES else stop
        return range(0)

    def _is_named_statistic(self, row: Cells) -> bool:
        """Recognise a row such as `Thickness_Mean`, which has one number where a unit has many."""
        named = any(spec_of("".join(words.words_in(lead(row))[-size:])) is Spec.STATISTIC for size in (1, 2))
        return named and len(lead(row)) > 5 and not self._is_like_a_serial(row) and not self._has_facts(row)

    def _is_marked_as_unit(self, row: Cells, number: int) -> bool:
        marks = self._context.options.row_marks
        return Mark.READINGS in (marks.get(lead(row)), marks.get(f"#{number}"))

    def _span_of_units(self, rows: dict[int, Cells]) -> tuple[int, int]:
        """Return the first and the last row that is surely a unit."""
        first, last = 0, len(self._body) - 1
        while first in rows and not self._is_unit_in_full(rows[first]):
            first += 1
        while last in rows and not self._is_unit_in_full(rows[last]):
            last -= 1
        return first, last

    def _footer(self, rows: dict[int, Cells]) -> range:
        """Return the rows from one such as Mean to the end, if none is named like the numbered units."""
        shapes = Counter(words.shape_of(lead(row)) for row in self._head.body[: len(self._head.body) // 3 + 1])
        usual, end = max(shapes, key=shapes.__getitem__, default=""), len(self._body)
        start = place = end
        while "9" in usual and (row := rows.get(place := place - 1)) and not self._has_facts(row):
            if words.shape_of(lead(row)) == usual or is_number(lead(row)):
                break
            if spec_of(lead(row)) is Spec.STATISTIC or lead(row) in ("x", "x̄", "s"):
                start = place
        return range(start, end)

    def _key(self, row: Cells) -> str:
        """Return the cell that would say LSL or Mean: the serial's, the first, or the only text after readings."""
        serial = None if self._serial is None else row[self._serial]
        if serial and spec_of(serial):
            return serial
        texts = [cell for place, cell in enumerate(row) if cell and place not in self._head.numeric]
        return (
            texts[0]
            if len(texts) == 1 and is_number(lead(row)) and is_name(texts[0]) and self._starts_with_readings
            else lead(row)
        )

    def _standing_out(self) -> list[int]:
        """Return the rows without a number, those that start with a word such as LSL, and both ends."""
        body, count = self._body, len(self._body)
        bare = np.arange(count)
        for column in self._head.numeric:
            if bare.size:
                cells = body.to_series(column) if bare.size == count else body.to_series(column).gather(bare)
                bare = bare[~cells.str.contains(_HAS_NUMBER).fill_null(False).to_numpy()]
        places = {*bare.tolist(), *range(min(count, 20)), *range(max(count - _LAST_ROWS, 0), count)}
        leads = body.select(pl.coalesce(body.columns[:8])).to_series()
        for cells in [leads, body.to_series(self._serial)] if self._serial else [leads]:
            wordy = cells.filter(~cells.str.contains(r"\d\d")).unique()
            keys = [text for text in wordy if spec_of(text) or text.startswith("#")] + list(map(lead, self._header))
            places.update(cells.is_in(keys).fill_null(False).arg_true())
        return sorted(places)

    def _is_like_a_serial(self, row: Cells) -> bool:
        return bool(re.search(r"\d", lead(row))) and words.shape_of(lead(row)) in self._head.shapes

    def _has_facts(self, row: Cells) -> bool:
        """Say whether the row has a time, a lot or the like beside its first cell."""
        return any(
            (cell := row[column]) and cell != self._key(row) and not words.MISSING(cell) for column in self._texts
        )

    def _numbers(self, row: Cells) -> int:
        return sum(is_number(row[column]) for column in self._head.numeric)

    def _is_unit_in_full(self, row: Cells) -> bool:
        return not spec_of(self._key(row)) and self._numbers(row) > 0 and self._is_unit(row, False)

    def _kind(self, row: Cells, repeated: bool, keys: int) -> Spec | None:
        """Return what a row holds instead of readings. `keys` counts the different words such as LSL in the table."""
        key = self._key(row)
        kind = None if row in self._header else spec_of(key)
        if kind in (Spec.UOM, Spec.ROLE):
            return None if self._numbers(row) else kind
        if kind in (Spec.MIN, Spec.MAX) or len(key) < 3 or key in words.ALSO_TAGS:  # an operator may be called Max
            alone_among_its_like = keys == 1 and words.shape_of(key) in self._head.shapes
            return None if repeated or alone_among_its_like or self._has_facts(row) else kind
        return kind

    def _take(self, kind: Spec, row: Cells, number: int) -> None:
        if list(self._specs.setdefault(kind, row)) != list(row) and not self._context.options.skip_tolerances:
            cause = f"this {self._key(row)} row differs from an earlier one"
            raise self._context.row_error(number, f"{cause}. Split the file.")

    def _is_header(self, row: Cells, number: int) -> bool:
        if 2 * self._numbers(row) > len(self._head.numeric):
            return row in self._header
        cells = [words.word(cell or "") for cell in row]
        if any(cells == [words.word(cell or "") for cell in line] for line in self._header):
            return True
        all_named = words.is_heading(lead(row)) and all(is_name(row[column]) for column in self._head.numeric)
        all_named &= lead(row) not in words.TAG and not re.search(r"\d", lead(row)) and number > self._first_number
        if not self._numbers(row) and (
            all_named or 2 * len(self._names.intersection(cells)) > max(len(self._names), 2)
        ):
            raise self._context.row_error(number, "a header with other columns begins. Split the file.")
        return False

    def _is_unit(self, row: Cells, amid_units: bool) -> bool:
        """In doubt a row is a unit: one with no readings is held, but one that is left out is never seen."""
        text, numeric = lead(row), self._head.numeric
        if self._is_like_a_serial(row) or is_number(text) or not numeric:
            return True
        numbers = self._numbers(row)
        filled = [cell for cell in row if cell]
        remark = text.endswith(":") or (text.startswith("#") and not words.MISSING(text))
        sentence = " " in text and words.shape_of(text) not in self._head.shapes
        if numbers:
            sparse = 2 * numbers <= len(numeric) or len(numeric) == 1
            summary = sparse and (remark or (sentence and not amid_units)) and not self._has_facts(row)
            return not summary and not (text.startswith("# ") and not self._has_facts(row))
        if remark or (sentence and len(filled) <= 2):
            return False
        marks = [cell for column in numeric if (cell := row[column]) and not is_name(cell)]
        if marks or amid_units or re.search(r"\d", text):
            return True
        return words.shape_of(text) in self._head.shapes or (len(filled) > 2 and self._has_facts(row))


def _is_blank(column: SourceColumn) -> bool:
    if column.named and re.search(r"[^,;|\s]", column.header):
        return False
    return not column.cells.str.contains(r"[^,;|\s]").any()


def _without_overflow(
    columns: list[SourceColumn], grid: Grid, head: Head, context: ReadContext
) -> tuple[list[SourceColumn], Sequence[int]]:
    """Drop the cells beyond the header, and return the rows of a text file that have a separator too many."""
    named = [place for place, column in enumerate(columns) if column.named]
    if grid.separator is None or not columns or not len(columns[0].cells):
        return columns, ()
    count = len(columns[0].cells)
    mostly_filled = [place for place, column in enumerate(columns) if 2 * column.cells.null_count() < count]
    end = (named or mostly_filled or [len(columns) - 1])[-1]
    shifted = np.zeros(count, bool)
    if grid.separator == " ":  # with no mark for an empty cell, a short row does not say which one is missing
        shifted |= columns[end].cells.is_null().to_numpy()
    kept = columns[: end + 1]
    for column in columns[end + 1 :]:
        spilt = column.cells.str.contains(_HAS_NUMBER) | column.cells.is_in(columns[end].sample())
        if spilt.any():
            shifted |= spilt.fill_null(False).to_numpy()
        else:
            kept.append(replace(column, named=False))
    if head.header and 2 * shifted.sum() > count:
        cause = f"row {columns[0].rows[shifted.argmax()]} and most others do not have as many cells as the header"
        raise InputError(f"{context.source}: {cause}. Name every column, and use a separator that no number holds.")
    return kept, np.flatnonzero(shifted).tolist()
