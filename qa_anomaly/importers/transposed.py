"""Reads a grid with a characteristic a row and a unit a column. With no unit, it is a list of limits."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortened, shortlist
from qa_anomaly.importers.heads import Head, is_name, lead
from qa_anomaly.importers.numbers import decimal_of_text, is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import Cells, Grid, SourceColumn, SourceTable, text_series
from qa_anomaly.importers.tolerances import NUMERIC_SPECS, split_header
from qa_anomaly.importers.vocabulary import Spec, spec_of


def is_transposed(head: Head, context: ReadContext) -> bool:
    rows = [row for row in head.rows[head.header.stop :] if not spec_of(lead(row))]
    names, leads = [name for name in head.names if name], [lead(row) for row in rows]
    if not rows or (names and sum(context.plan.find(split_header(name)[0]) is not None for name in names[1:])):
        return False
    if 2 * sum(context.plan.find(split_header(text)[0]) is not None for text in leads) > len(leads):
        return True
    if any(name in words.SERIAL for name in names[1:]):
        return False
    if any(spec_of(lead(row)) in (Spec.LOWER, Spec.UPPER, Spec.NOMINAL) for row in head.rows[head.header.stop :]):
        return False
    corner = names[0] if names else None
    described = any(name in words.CHARACTERISTIC or name in words.DESCRIPTION for name in names[:3])
    limits = any(spec_of(name) in (*NUMERIC_SPECS, Spec.UOM) for name in names[1:])
    if len(set(map(tuple, rows))) == len(rows) and (
        corner in words.CHARACTERISTIC or (described and limits and _one_series(head))
    ):
        return True
    if len(set(leads)) < len(leads) or not all(map(is_name, leads)):
        return False
    if 2 * sum(bool(split_header(text)[1]) for text in leads) > len(leads):
        return True
    facts = sum(any(text in each for each in (words.TIME, words.LABEL, words.LOT, words.SERIAL)) for text in leads)
    serials = all(re.search(r"\d", text) for text in leads) and len(set(map(words.shape_of, leads))) == 1
    headed = any(is_name(name) and not re.search(r"\d", name) and not spec_of(name) for name in names[1:])
    samples = any(name in words.SAMPLE for name in names) and corner not in words.SERIAL
    if headed or (serials and (not samples or words.is_heading(corner))):
        return False
    return bool(facts or samples or (names and _one_series(head) and (corner in words.SERIAL or _rows_differ(head))))


def _unit_places(head: Head, width: int) -> list[int]:
    """Return the columns from the first one of numbers on, without those that describe the characteristics."""
    names = head.names
    describing = [place for place, name in enumerate(names) if _is_naming(name) or _spec(name)]
    first = next((place for place in head.numeric if place not in describing and place > 0), width)
    while 1 < first < width and names[first - 1] and words.shape_of(names[first - 1]) == words.shape_of(names[first]):
        first -= 1  # a unit with no readings
    return [
        place
        for place in range(first, width)
        if place not in describing and (place in head.numeric or (names[place] and not _is_remark(names[place])))
    ]


def _spec(name: str | None) -> Spec | None:
    return spec_of(name) if name != "N" else None  # units may be lettered


def _is_naming(name: str | None) -> bool:
    return name in words.CHARACTERISTIC or name in words.DESCRIPTION or name in words.NUMBERING


def _is_remark(name: str | None) -> bool:
    return (not re.search(r"\d", name or "") and words.is_heading(name)) or name in words.REMARK


def _one_series(head: Head) -> bool:
    """Say whether the columns of numbers are named as serials are."""
    names = [head.names[place] or "" for place in _unit_places(head, len(head.names))]
    return all(re.search(r"\d", name) for name in names) and len(set(map(words.shape_of, names))) <= len(names) // 2 + 1


def _rows_differ(head: Head) -> bool:
    """Say whether the numbers in a row are much closer to each other than those in a column."""
    cells = [[row[place] for place in head.numeric[:50]] for row in head.body[:50]]
    full = [[float(decimal_of_text(cell or "", "")) for cell in row] for row in cells if all(map(is_number, row))]
    values = np.clip(np.array(full), -1e100, 1e100)
    return len(full) > 1 and len(full[0]) > 1 and 5 * median(values.std(axis=1)) < median(values.std(axis=0))


def transposed_table(grid: Grid, head: Head, context: ReadContext) -> SourceTable:
    names, units = head.names, _unit_places(head, grid.cells.width)
    specs = _spec_places(names, units)
    before = range(units[0] if units else len(names))
    undescribed = [place for place in before if place not in specs]
    naming = [place for place in before if _is_naming(names[place])] or undescribed[:1]
    found, heading, left_out = [], "", []
    body = slice(head.header.stop, None)
    for number, row in zip(grid.rows[body].tolist(), grid.cells[body].iter_rows(), strict=True):
        name = " ".join(" ".join(row[place] or "" for place in naming).split())
        if row in [head.rows[line] for line in head.header]:
            continue
        if name and any(row[place] for place in (*units, *specs)) and spec_of(name) is not Spec.STATISTIC:
            _check_alignment(row, number, head, grid, context)
            found.append((heading, name, number, row))
        elif name and context.plan.find(split_header(name)[0]) is not None:
            found.append(("", name, number, row))
        else:
            heading = name
            left_out.append(f"{number} ({shortened(lead(row))})")
    repeats = len({name for _, name, *_ in found}) < len(found)  # then the headings above them tell them apart
    if left_out and not repeats:
        context.note("left out", f"These rows hold no readings, and are left out: {shortlist(left_out, 12)}.")
    across = [names[place] for place in units]
    columns = [
        SourceColumn(
            f"{group} {name}".strip() if repeats else name,
            text_series([row[place] for place in units]),
            np.full(len(units), number),
            {kind: cell for place, kind in specs.items() if (cell := row[place])},
            Role.MEASUREMENT if _holds_readings(name, row, units) else None,
            across=across,
        )
        for group, name, number, row in found
    ]
    if head.header and units and not any(column.header in words.SERIAL for column in columns):
        rows = np.full(len(units), grid.rows[head.header.start])
        columns.insert(0, SourceColumn("Serial", text_series(across), rows, role=Role.SERIAL))
    for place in [place for place, name in enumerate(names) if name in words.LABEL and place not in units]:
        failed = [(number, row[place]) for *_, number, row in found if row[place] in words.BAD]
        if failed and len(units) == 1:
            number, text = failed[0]
            columns.append(SourceColumn(names[place] or "", text_series([text]), np.array([number]), role=Role.LABEL))
    return SourceTable(columns, "transposed", grid.separator)


def _spec_places(names: Cells, units: Sequence[int]) -> dict[int, Spec]:
    specs = {place: kind for place, name in enumerate(names) if (kind := spec_of(name)) and not _is_naming(name)}
    specs = {place: kind for place, kind in specs.items() if place and kind not in (Spec.STATISTIC, Spec.SETTING)}
    ends = {Spec.MIN, Spec.MAX}  # these sum the readings up where they stand to their right, or beside other limits
    if any(spec_of(name) is Spec.STATISTIC for name in names) and {*specs.values()} & (NUMERIC_SPECS - ends):
        return {place: kind for place, kind in specs.items() if kind not in ends}
    return {place: kind for place, kind in specs.items() if kind not in ends or not units or place < units[0]}


def _check_alignment(row: Cells, number: int, head: Head, grid: Grid, context: ReadContext) -> None:
    """Refuse a row with a cell too many or too few, which would give units each other's readings."""
    if grid.separator is not None and any(head.names):
        end = max(place for place, name in enumerate(head.names) if name)
        if any(map(is_number, row[end + 1 :])) or (grid.separator == " " and not row[end] and any(map(is_number, row))):
            raise context.row_error(number, "its cells do not line up with the header. Correct that row.")


def _holds_readings(name: str, row: Cells, units: Sequence[int]) -> bool:
    return not units or (
        not words.is_heading(name) and name not in words.BIN and all(_decimal(row[place]) for place in units[:3])
    )


def _decimal(cell: str | None) -> bool:
    return is_number(cell) and not (cell or "").isdigit()
