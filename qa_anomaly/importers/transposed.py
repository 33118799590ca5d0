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
from qa_anomaly.importers.tolerances import split_header, with_percent
from qa_anomaly.importers.vocabulary import LIMITS, Spec, spec_of


def is_transposed(head: Head, context: ReadContext) -> bool:
    rows = [row for row in head.rows[head.header.stop :] if not spec_of(lead(row))]
    names, leads = [name for name in head.names if name], [lead(row) for row in rows]
    if not rows or (names and sum(context.plan.find(split_header(name)[0]) is not None for name in names[1:])):
        return False
    planned = sum(context.plan.find(split_header(text)[0]) is not None for text in leads)
    if 2 * planned > len(leads) and not any(head.names[place] in words.VALUE for place in head.numeric):
        return len(set(leads)) == len(leads) or not any(name in words.SERIAL for name in names[1:])
    if any(name in words.SERIAL for name in names[1:]):
        return False
    if _lists_characteristics(head, rows):
        return True
    if any(head.names[place] in words.VALUE for place in head.numeric):
        return False
    if any(spec_of(lead(row)) in (Spec.LOWER, Spec.UPPER, Spec.NOMINAL) for row in head.rows[head.header.stop :]):
        return False
    corner = names[0] if names else None
    described = any(name in words.CHARACTERISTIC or name in words.DESCRIPTION for name in names[:3])
    limits = any(spec_of(name) in (*LIMITS, Spec.UOM) for name in names[1:])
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


def _lists_characteristics(head: Head, rows: Sequence[Cells]) -> bool:
    """Say whether each row has limits of its own, as in an inspection sheet, a first-article form or a balloon list."""
    names, rows = head.names, [row for row in rows if any(map(is_number, row))]
    limits = [place for place, name in enumerate(names) if place and _spec(name) in LIMITS - words.EXTREMES]
    if not limits or len({names[place] for place in limits}) < len(limits) or names[0] in words.SERIAL:
        return False
    values = [place for place in unit_places(head) if names[place] in words.VALUE]
    if values and any(name in words.CHARACTERISTIC or name in words.DESCRIPTION for name in names):
        return False  # a reading a row
    own = {tuple(row[place] for place in limits) for row in rows}
    leads = [lead(row) for row in rows]
    in_one_series = values or _one_series(head)
    listed = names[0] is None or _is_naming(names[0]) or len(own) > len(rows) / 2
    # With the same limits in every row, only the first column tells characteristics from units.
    is_named = (_is_naming(names[0]) and names[0] not in words.ROW_NAME) or not re.search(r"\d", "".join(leads))
    distinct = len(set(leads)) == len(leads) and (len(own) > 1 or len(rows) == 1 or is_named)
    return bool(listed and distinct and in_one_series and not (values and not _is_naming(names[0])))


def unit_places(head: Head) -> list[int]:
    """Return the columns from the first one of numbers on, without those that describe the characteristics."""
    names, width = head.names, len(head.names)
    describing = [place for place, name in enumerate(names) if _is_naming(name) or _spec(name)]
    describing += [place for place in head.numeric if _is_remark(names[place]) and names[place] not in words.VALUE]
    describing = [place for place in describing if place not in head.readings]
    named_later = (
        any(map(_is_naming, names[2:]))
        and "9" in words.shape_of(names[0])
        and words.shape_of(names[0]) == words.shape_of(names[1])
    )
    first = next((place for place in head.numeric if place not in describing and (place or named_later)), width)
    while 1 < first < width and names[first - 1] and words.shape_of(names[first - 1]) == words.shape_of(names[first]):
        first -= 1  # a unit with no readings
    return [
        place
        for place in range(first, width)
        if place not in describing and (place in head.numeric or _is_like(names[place], names[first]))
    ]


def _is_like(name: str | None, unit: str | None) -> bool:
    """Say whether a column without numbers is a unit too, and no column of gauges or remarks."""
    numbered = bool(re.search(r"\d", name or "")) and not re.match(r"\d+\. ", name or "")
    lettered = words.shape_of(name) == words.shape_of(unit) == "a" and len(name or "") <= 2
    return numbered or lettered


def _spec(name: str | None) -> Spec | None:
    return spec_of(name) if name != "N" else None  # units may be lettered


def _is_naming(name: str | None) -> bool:
    return name in words.CHARACTERISTIC or name in words.DESCRIPTION or name in words.NUMBERING


def _is_remark(name: str | None) -> bool:
    return (not re.search(r"\d", name or "") and words.is_heading(name)) or name in words.REMARK


def _one_series(head: Head) -> bool:
    """Say whether the columns of numbers are named as serials are."""
    names = [head.names[place] or "" for place in unit_places(head)]
    return all(re.search(r"\d", name) for name in names) and len(set(map(words.shape_of, names))) <= len(names) // 2 + 1


def _rows_differ(head: Head) -> bool:
    """Say whether the numbers in a row are much closer to each other than those in a column."""
    cells = [[row[place] for place in head.numeric[:50]] for row in head.body[:50]]
    full = [[float(decimal_of_text(cell or "", "")) for cell in row] for row in cells if all(map(is_number, row))]
    values = np.clip(np.array(full), -1e100, 1e100)
    return len(full) > 1 and len(full[0]) > 1 and 5 * median(values.std(axis=1)) < median(values.std(axis=0))


def transposed_table(grid: Grid, head: Head, context: ReadContext) -> SourceTable:
    names, units = head.names, unit_places(head)
    specs = {place: kind for place, kind in _spec_places(names, units).items() if place or place in head.renamed}
    before = range(units[0] if units else len(names))
    undescribed = [place for place in before if place not in specs]
    marked = [place for place in head.renamed if _is_naming(names[place])]
    headed = [place for place, name in enumerate(names) if _is_naming(name) and place not in units]
    naming = marked or [place for place in headed if place in before] or undescribed[:1] or headed
    found, heading, left_out = [], "", []
    body = slice(head.header.stop, None)
    for number, row in zip(grid.rows[body].tolist(), grid.cells[body].iter_rows(), strict=True):
        name = " ".join(" ".join(row[place] or "" for place in naming).split())
        if row in [head.rows[line] for line in head.header]:
            continue
        if (
            re.search(r"\w", name)
            and any(row[place] for place in (*units, *specs))
            and spec_of(name) is not Spec.STATISTIC
        ):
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
            {kind: with_percent(cell, names[place]) for place, kind in specs.items() if (cell := row[place])},
            Role.MEASUREMENT if _holds_readings(name, row, units, specs) else None,
            across=across,
        )
        for group, name, number, row in found
    ]
    has_serials = any(each.header in words.SERIAL or context.role_given(each.header) is Role.SERIAL for each in columns)
    if head.header and units and not has_serials and across[0] not in words.VALUE:
        rows = np.full(len(units), grid.rows[head.header.start])
        columns.insert(0, SourceColumn("Serial", text_series(across), rows, role=Role.SERIAL, is_made_up=True))
    failure = ""
    for place in [place for place, name in enumerate(names) if name in words.LABEL and place not in units]:
        failed = [(number, row[place]) for *_, number, row in found if row[place] in words.BAD]
        if failed and len(units) > 1:
            failure = f"{names[place]}: {failed[0][1]}"
        elif failed and units:
            number, text = failed[0]
            columns.append(SourceColumn(names[place] or "", text_series([text]), np.array([number]), role=Role.LABEL))
    if bonus := [place for place, kind in _spec_places(names, units).items() if kind is Spec.BONUS]:
        context.note("bonus", f"Column {names[bonus[0]]} is left out, so the tolerances are those without a bonus.")
    return SourceTable(columns, "transposed", grid.separator, failure=failure)


def _spec_places(names: Cells, units: Sequence[int]) -> dict[int, Spec]:
    specs = {place: kind for place, name in enumerate(names) if (kind := spec_of(name)) and not _is_naming(name)}
    specs = {
        place: kind
        for place, kind in specs.items()
        if place not in units and kind not in (Spec.STATISTIC, Spec.SETTING)
    }
    ends = {Spec.MIN, Spec.MAX}  # these sum the readings up where they stand to their right, or beside other limits
    if any(spec_of(name) is Spec.STATISTIC for name in names) and {*specs.values()} & (LIMITS - ends):
        return {place: kind for place, kind in specs.items() if kind not in ends}
    return {place: kind for place, kind in specs.items() if kind not in ends or not units or place < units[0]}


def _check_alignment(row: Cells, number: int, head: Head, grid: Grid, context: ReadContext) -> None:
    """Refuse a row with a cell too many or too few, which would give units each other's readings."""
    if grid.separator is not None and any(head.names):
        end = max(place for place, name in enumerate(head.names) if name)
        if any(map(is_number, row[end + 1 :])) or (grid.separator == " " and not row[end] and any(map(is_number, row))):
            raise context.row_error(number, "its cells do not line up with the header. Correct that row.")


def _holds_readings(name: str, row: Cells, units: Sequence[int], specs: dict[int, Spec]) -> bool:
    has_limits = any(re.search(r"\d", row[place] or "") for place, kind in specs.items() if kind in LIMITS)
    if not units or (has_limits and any(re.search(r"\d", row[place] or "") for place in units)):
        return True
    return not words.is_heading(name) and name not in words.BIN and all(_decimal(row[place]) for place in units[:3])


def _decimal(cell: str | None) -> bool:
    return is_number(cell) and not (cell or "").isdigit()
