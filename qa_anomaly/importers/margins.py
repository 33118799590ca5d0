"""Takes in what stands above and below a table: the serial, lot, date and part number, and an overall result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import Head, pairs_in
from qa_anomaly.importers.labels import meanings
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import Cells, Grid, SourceColumn, SourceTable, address, text_series
from qa_anomaly.importers.times import is_clock, is_date

_FOOTER = 20  # rows
CELL_ROLES = (Role.SERIAL, Role.TIME, Role.TAG, Role.LABEL)


def with_margins(table: SourceTable, grid: Grid, head: Head, context: ReadContext) -> SourceTable:
    above, below = head.rows[: head.header.start], grid.cells[head.header.stop :].tail(_FOOTER).rows()
    cells = {
        address(number, column): cell
        for number, row in zip(grid.rows.tolist(), above, strict=False)
        for column, cell in zip(grid.columns, row, strict=True)
        if cell and address(number, column) in context.options.roles
    }
    table = _with_blocks(table, head.preamble, context)
    return _with_outcome(with_preamble(table, head.preamble | cells, context), above, below, cells, context)


def cell_key(row: Cells, place: int, name: str) -> str:
    """Return what a cell beside the table is given its role by: the key before it, or else `name`, its address."""
    cell = row[place] or ""
    found = (key for key, value in pairs_in([row]).items() if value == cell or (cell.endswith(value) and key in cell))
    return next(found, name)


def with_preamble(table: SourceTable, preamble: dict[str, str], context: ReadContext) -> SourceTable:
    """Take the lot and the part number from above the header, and the serial and date if the table has none."""
    count, columns, part = len(table), list(table.columns), table.part
    timed = [each for each in columns if each.header in words.TIME]
    undated = all(all(map(is_clock, each.sample(5))) for each in timed) and bool(timed or count == 1)
    # Above a lone unit without a serial, `Part No` may well be its serial.
    is_type_named = count > 1 or any(
        name in words.SERIAL for name in (*preamble, *(e.header for e in columns if not e.is_made_up))
    )
    for key, text in preamble.items() if count else ():
        named = [each.header for each in columns if not each.is_made_up]
        if (role := context.role_given(key)) and key not in table.headers:
            if role not in (Role.SERIAL, Role.TIME, Role.TAG):
                continue
        elif key in words.LOT and not any(name in words.LOT for name in named):
            role = Role.TAG
        elif count == 1 and key in words.SERIAL and not any(name in words.SERIAL for name in named):
            role = Role.SERIAL
        elif undated and key in words.TIME and (is_date(text) or (is_clock(text) and not timed)):
            role = None
        elif key in words.SERIAL and table.layout == "wide" and not any(name in words.SERIAL for name in named):
            _ask_about_one_serial(f"{key}: {text}", count, context)
            continue
        else:
            is_count = text.isdigit() and len(text) <= 3
            part = part or (text if key in words.PART_NUMBER and is_type_named and not is_count else "")
            continue
        if role is Role.SERIAL:
            columns = [each for each in columns if not each.is_made_up]
        columns.append(SourceColumn(key, pl.repeat(text, count, eager=True), np.zeros(count, int), role=role))
    return replace(table, columns=columns, part=part)


def _ask_about_one_serial(said: str, count: int, context: ReadContext) -> None:
    if context.is_proposal and not (context.judging or context.options.layout):
        question = f"it says '{said}', but its rows would become {count:,} units. Is each a unit, or a reading of one?"
        context.ask(question, "layout", ("wide", "long"))


def _with_blocks(table: SourceTable, preamble: dict[str, str], context: ReadContext) -> SourceTable:
    """Read lines such as `Serial: A2` and `Result: FAIL` between the rows, where one report follows another."""
    said = [(number, key, text) for number, row in table.asides for key, text in _pairs(row, False)]
    said = [*((0, key, text) for key, text in preamble.items()), *said]
    serials = [(number, text) for number, key, text in said if key in words.SERIAL]
    failures = [
        (number, f"{key}: {text}") for number, key, text in said if _meaning(key, text, table, context) == "bad"
    ]
    if (
        not len(table)
        or not any(number for number, _ in serials)
        or any(name in words.SERIAL for name in table.headers)
    ):
        return replace(table, failure=failures[0][1]) if failures and len(table) > 1 else table
    starts, rows = [number for number, _ in serials], np.max([each.rows for each in table.columns], axis=0)
    blocks = np.searchsorted(starts, rows) - 1
    failed = set(np.searchsorted(starts, [number for number, _ in failures], "right") - 1)
    names = text_series([serials[block][1] if block >= 0 else None for block in blocks])
    results = text_series(["NOK" if block in failed else None for block in blocks])
    own = (
        SourceColumn("Serial", names, rows, role=Role.SERIAL),
        SourceColumn("Overall result", results, rows, role=Role.LABEL),
    )
    return replace(table, columns=[*table.columns, *own])


def _with_outcome(
    table: SourceTable, above: Sequence[Cells], below: Sequence[Cells], cells: dict[str, str], context: ReadContext
) -> SourceTable:
    """Take in a result above or below the table. Among several units, it does not say which one failed."""
    said = [pair for row in above for pair in _pairs(row, True)] + list(cells.items())
    said += [pair for row in below for pair in _pairs(row, False)]
    results = {(key, text): _meaning(key, text, table, context) for key, text in said}
    closing = takewhile(lambda row: not any(map(is_number, row)), reversed(below))
    last = [pair for row in closing for pair in _pairs(row, False) if results[pair] in ("good", "bad")]
    if any(table.layout != "transposed" or key not in table.headers for key, _ in last):  # else it is a unit's own
        table = replace(table, ending="result")
    for (key, text), meaning in results.items():
        if meaning in ("bad", "unsettled"):
            if len(table) != 1:
                return replace(table, failure=f"{key}: {text}")
            outcome = SourceColumn(key, text_series([text]), np.zeros(1, int), role=Role.LABEL)
            return replace(table, columns=[*table.columns, outcome])
    return table


def _pairs(row: Cells, is_above: bool) -> list[tuple[str, str]]:
    lines: list[Cells] = [row] if is_above or sum(map(bool, row)) <= 2 else []
    lines += [] if any(map(is_number, row)) else [[cell] for cell in row if cell]
    return [pair for line in lines for pair in pairs_in([line]).items()]


def _meaning(key: str, text: str, table: SourceTable, context: ReadContext) -> str:
    """Return "good", "bad" or "unsettled" for an overall result, and nothing for any other pair."""
    if key not in table.headers and context.role_given(key) is Role.LABEL:
        meant = meanings(SourceColumn(key, text_series([text]), np.zeros(1, int)), context)
        return "good" if meant.get(text) is False else "bad"
    if not key.split() or key.split()[-1] not in words.LABEL:
        return ""
    return (
        "bad" if text in words.BAD else "good" if text in words.GOOD else "unsettled" if text in words.UNSETTLED else ""
    )
