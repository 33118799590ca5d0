"""PC-DMIS reports, as a sheet or as text: one part, with a block and a header of its own for each dimension."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qa_anomaly.core.plan import MOST_CHARACTERISTICS
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import refuse_past
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.fixed_width import fixed_width_refusal
from qa_anomaly.importers.heads import head_rows, lead, pairs_in
from qa_anomaly.importers.margins import with_preamble
from qa_anomaly.importers.matching import match_names
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import Cells, Grid, SourceColumn, SourceTable, text_series
from qa_anomaly.importers.vocabulary import Spec, spec_of

_UOMS = {"mm": "mm", "毫米": "mm", "millimeters": "mm", "in": "in", "inch": "in", "inches": "in", "英寸": "in"}
_ANGLES = ("a", "pa", "角度", "极角")  # axes that are in degrees, whatever the block's uom
_DIMENSION = re.compile(r"\s*(?:DIM|FCF)\s*([^=]+?)\s*=.*?(?:UNITS=(\w+).*)?").fullmatch
_AXIS_BEFORE_NOMINAL = 2  # columns: the sheet has dimension, description, feature, axis and segment


class _Reading(NamedTuple):
    row: int
    dimension: str
    axis: str
    uom: str
    cells: dict[Spec | str, str]  # by a kind of limit, "value" or "excess"


def pcdmis_table(grid: Grid, context: ReadContext) -> SourceTable | None:
    """Read a sheet in any language by the places of its columns. Return None for a sheet of another kind."""
    head = head_rows(grid)
    first = next((place for place in range(1, len(head) - 1) if _starts_block(*head[place - 1 : place + 2])), None)
    if first is None:
        return None
    refuse_past(10 * MOST_CHARACTERISTICS, len(grid.rows), "rows of one part", context.source)
    rows, readings, uom, other = grid.cells.rows(), [], "", list(head[: first - 1])
    kinds: list[Spec | str | None] = []
    for place in range(first, len(rows)):
        row = rows[place]
        if _is_header(row):
            kinds, uom = _kinds(row), next(filter(None, reversed(rows[place - 1])), "")
        elif kinds and (cells := {kind: cell for kind, cell in zip(kinds, row, strict=True) if kind and cell}):
            axis = row[min(kinds.index(Spec.NOMINAL), kinds.index("value")) - _AXIS_BEFORE_NOMINAL] or ""
            readings.append(_Reading(int(grid.rows[place]), lead(row), axis, uom, cells))
        elif any(is_number(cell) and "." in (cell or "") for cell in row[3:]):
            raise context.row_error(
                grid.rows[place], "its numbers stand under no heading that PC-DMIS is known to write."
            )
        elif place + 1 < len(rows) and _starts_other_block(row, rows[place + 1]):
            kinds = []
    return _table(readings, pairs_in(other), grid.separator, context)


def pcdmis_text_table(lines: Iterable[str], context: ReadContext) -> SourceTable:
    """Read a text report, whose numbers end where their headings do."""
    readings, above, dimension, uom = [], list[Cells](), "", ""
    ends: dict[int, Spec | str | None] = {}
    for number, line in enumerate(lines, 1):
        refuse_past(10 * MOST_CHARACTERISTICS, number, "rows of one part", context.source)
        found = list(re.finditer(r"\S+", line))
        texts = [each[0] for each in found]
        if named := _DIMENSION(line):
            dimension, uom, ends = named[1], named[2] or "", {}
        elif dimension and _is_header(texts):
            ends = dict(zip((each.end() for each in found[1:]), _kinds(texts)[1:], strict=True))
        elif numbers := [each for each in found[1:] if dimension and re.fullmatch(r"-?\d+[.,]\d+", each[0])]:
            kinds = [ends.get(each.end(), "misplaced") for each in numbers]
            if "misplaced" in kinds or "value" not in kinds:
                raise fixed_width_refusal(context)
            cells = {kind: each[0] for kind, each in zip(kinds, numbers, strict=True) if kind}
            readings.append(_Reading(number, dimension, texts[0], uom, cells))
        elif not dimension:
            above.append([line.strip().replace("SER NUMBER", "Serial")])
    return _table(readings, pairs_in(above), " ", context)


def _is_header(row: Cells) -> bool:
    return {Spec.UPPER_OFFSET, Spec.MINUS} <= {spec_of(cell) for cell in row if cell and not is_number(cell)}


def _starts_block(above: Cells, header: Cells, below: Cells) -> bool:
    """A block opens with its dimension's name and uom, and its rows start with that name."""
    if sum(map(bool, above)) != 3 or lead(above) != lead(below) or not _is_header(header):
        return False
    return [spec_of(cell) for cell in header].index(Spec.UPPER_OFFSET) > 2 * _AXIS_BEFORE_NOMINAL


def _starts_other_block(row: Cells, below: Cells) -> bool:
    return sum(map(bool, row)) == 3 and sum(map(bool, below)) > 3 and not any(map(is_number, below))


def _kinds(header: Cells) -> list[Spec | str | None]:
    """Say what each column holds. Where the words are not known, the nominal and the reading stand before +Tol."""
    kinds: list[Spec | str | None] = [
        "value" if cell in words.VALUE else "excess" if cell in words.FAULT else spec_of(cell) for cell in header
    ]
    kinds = [kind if kind in (*words.LIMITS, Spec.BONUS, "value", "excess") else None for kind in kinds]
    plus = kinds.index(Spec.UPPER_OFFSET)
    for kind, place in ((Spec.NOMINAL, plus - 2), ("value", plus - 1)):
        if kind not in kinds:
            kinds[place] = kind
    return [None if kind in words.EXTREMES else kind for kind in kinds]


def _table(
    readings: Sequence[_Reading], preamble: dict[str, str], separator: str | None, context: ReadContext
) -> SourceTable:
    if not readings:
        raise context.no_measurements("it reports no dimension")
    columns = list(_columns(readings))
    failed = next((each for each in readings if each.cells.get("excess", "0").strip("0.,-")), None)
    if any("excess" in each.cells for each in readings):
        result, row = text_series(["NOK" if failed else "OK"]), np.array([(failed or readings[0]).row])
        columns.append(SourceColumn("Out of tolerance?", result, row, role=Role.LABEL))
    match_names("PC-DMIS", [each.header for each in columns], context)
    return with_preamble(SourceTable(columns, "long", separator), preamble, context)


def _columns(readings: Sequence[_Reading]) -> Iterator[SourceColumn]:
    """A dimension and an axis make a name. A program may use a name twice, and then the second is numbered."""
    seen = Counter[str]()
    for each in readings:
        name = f"{each.dimension} {each.axis}".strip()
        seen[name] += 1
        spec = {kind: text for kind, text in each.cells.items() if isinstance(kind, Spec)}
        if spec.get(Spec.NOMINAL) in ("RFS", "MMC", "LMC"):  # a position has its material condition there
            spec[Spec.NOMINAL] = "0"
        spec[Spec.UOM] = "°" if each.axis.lower() in _ANGLES else _UOMS.get(each.uom.lower(), "")
        bonus = {Spec.BONUS: text_series([spec.pop(Spec.BONUS)])} if Spec.BONUS in spec else {}
        header, cells = name + (f" #{seen[name]}" if seen[name] > 1 else ""), text_series([each.cells.get("value")])
        yield SourceColumn(header, cells, np.array([each.row]), spec, Role.MEASUREMENT, unit_specs=bonus)
