"""Turns a table of text into units and problems. Every format and layout ends here."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from qa_anomaly.core.measurements import Measurements, Remark
from qa_anomaly.core.plan import MOST_CHARACTERISTICS, Characteristic, Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import MOST_UNITS, refuse_past
from qa_anomaly.importers.context import CellProblem, ReadContext
from qa_anomaly.importers.labels import read_labels
from qa_anomaly.importers.numbers import NumberStyle, decimal_marks, read_numbers, typical_of, uom_in_cells
from qa_anomaly.importers.options import Ambiguous, ReadOptions, Role
from qa_anomaly.importers.roles import roles_of
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.times import read_times
from qa_anomaly.importers.tolerances import characteristic_of, split_header
from qa_anomaly.importers.vocabulary import Spec
from qa_anomaly.stats.arrays import Floats

_ROUNDED = r"^\d[.,]\d+[eE]\+\d\d$"
_USUAL_CODES = (-200, -999, -999.9, -999.25, -9999, -99999, 999.9, 9999, 9999.9, 99999, 9.9e37, 9.91e37)


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """How one table was read: the result, and all that a preview shows beside it."""

    file_name: str
    measurements: Measurements
    table: SourceTable
    roles: Sequence[Role]  # of the table's columns
    problems: Sequence[CellProblem]
    questions: Sequence[Ambiguous]  # while there are any, `measurements` is only a guess
    options: ReadOptions  # as given, with the remembered ones
    lasting: Mapping[str, ReadOptions]  # the choices to remember, by shape
    alternatives: Mapping[str, tuple[str, ...]]  # the sheets and parts that could be read instead, by option


def interpret(table: SourceTable, context: ReadContext) -> ParsedFile:
    refuse_past(MOST_UNITS, len(table), "units", context.source)
    table = replace(table, columns=_with_distinct_headers(table.columns))
    roles = roles_of(table.columns, context)
    context.check_named_columns()
    by_role = {role: [each for each, own in zip(table.columns, roles, strict=True) if own is role] for role in Role}
    measured, count = by_role[Role.MEASUREMENT], len(table)
    if not count and not any(each.spec.keys() - {Spec.UOM, Spec.ROLE} for each in measured):
        raise context.no_measurements("it has no rows of numbers under a header. Check that it is the right file")
    if not measured:
        raise context.no_measurements("no column holds measured numbers. If one does, give it that role")
    refuse_past(MOST_CHARACTERISTICS, len(measured), "characteristics", context.source)
    shifted = "is in a row whose cells do not line up with the header, so all its readings count as missing"
    context.cell_problems(table.columns[0], np.array(table.shifted, int), lambda _: shifted)
    nothing = pl.Series(dtype=pl.String).extend_constant(None, count)
    defective, doubtful = read_labels(by_role[Role.LABEL], count, context)
    facts = {
        "serial": _serials(by_role[Role.SERIAL][0], context) if by_role[Role.SERIAL] else nothing,
        "time": read_times(by_role[Role.TIME], context) if by_role[Role.TIME] else nothing.cast(pl.Datetime("us")),
        "defective": defective,
    }
    characteristics, values, texts = _readings([_blanked(each, table.shifted) for each in measured], table, context)
    if table.failure:
        doubtful |= _blamed_for(table.failure, defective, characteristics, values, context)
    more = [Remark("more problems", f"There are {context.unlisted:,} more such problems.")] if context.unlisted else []
    problems = sorted(context.problems, key=lambda each: each.row or 0)
    measurements = Measurements(
        context.source,
        "/".join([context.fingerprint, *context.chosen]),
        characteristics,
        pl.DataFrame(facts),
        _tags(by_role[Role.TAG]),
        values,
        texts,
        problems=(*(Remark(f"{each.column} {each.what}", str(each)) for each in problems), *more),
        notes=tuple(dict.fromkeys(context.notes)),
        doubtful=doubtful,
        excluded=by_role[Role.EXCLUDED][0].cells if by_role[Role.EXCLUDED] else None,
    )
    found = context.questions, context.options, context.lasting, context.alternatives
    return ParsedFile((context.path or Path(context.source)).name, measurements, table, roles, problems, *found)


def _blamed_for(
    failure: str,
    defective: pl.Series,
    characteristics: tuple[Characteristic, ...],
    values: Floats,
    context: ReadContext,
) -> pl.Series:
    """Return the units outside the file's own limits, or all units where nothing explains the file's failure."""
    lower, upper = Plan(characteristics=characteristics).limits
    outside = pl.Series(np.asarray(((values < lower) | (values > upper)).any(axis=1)))
    if outside.any() or defective.any():
        return outside
    context.note("failed file", f"The file says '{failure}', but not of which unit. If judged, each is INSPECT.")
    return ~outside


def _with_distinct_headers(columns: Sequence[SourceColumn]) -> list[SourceColumn]:
    seen, distinct = set[str](), []
    for column in columns:
        header, number = column.header, 1
        while name_key(header) in seen:
            header = f"{column.header} ({(number := number + 1)})"
        seen.add(name_key(header))
        distinct.append(replace(column, header=header, twin_of=column.header) if number > 1 else column)
    return distinct


def _blanked(column: SourceColumn, units: Sequence[int]) -> SourceColumn:
    return replace(column, cells=column.cells.clone().scatter(list(units), None)) if units else column


def _readings(
    columns: list[SourceColumn], table: SourceTable, context: ReadContext
) -> tuple[tuple[Characteristic, ...], Floats, pl.DataFrame]:
    samples = [column.sample(max(40, 4000 // len(columns))) for column in columns]
    limits = [text for column in columns for text in column.spec.values()]
    style = NumberStyle(decimal_marks([text for sample in (*samples, limits) for text in sample]), table.separator)
    values = np.empty((len(table), len(columns)), order="F")  # filled a column at a time
    characteristics, texts = [], []
    for place, (column, sample, name) in enumerate(zip(columns, samples, _names(columns, context), strict=True)):
        context.report(0.6 + 0.35 * place / len(columns))
        if column.twin_of:
            context.problem(None, column.twin_of, "", f"two columns have this name. The second is read as {name}")
        spec = {**split_header(column.twin_of or column.header)[1], **column.spec}
        uom = spec.get(Spec.UOM, "").strip("[]()-") or uom_in_cells(sample)
        thousands = style.thousands(column, sample, context)
        typical = typical_of(sample[:: len(sample) // 30 + 1], thousands)
        characteristics.append(found := characteristic_of(name, {**spec, Spec.UOM: uom}, typical, thousands, context))
        planned = "" if context.plan.find(name) is None else context.plan[name].uom
        values[:, place], cells = read_numbers(column, found.uom or planned, thousands, context)
        texts.append(cells.alias(str(place)))
        _note_codes(column, values[:, place], typical, context)
    return tuple(characteristics), values, pl.DataFrame(texts)


def _names(columns: Sequence[SourceColumn], context: ReadContext) -> list[str]:
    """Return each header without its uom and tolerance, unless the plan or another column needs it whole."""
    names = [
        each.header if each.role and each.spec and not each.header.endswith("]") else split_header(each.header)[0]
        for each in columns
    ]
    counts = Counter(map(name_key, names))
    return [
        each.header if counts[name_key(name)] > 1 or context.plan.find(each.header) is not None else name
        for each, name in zip(columns, names, strict=True)
    ]


def _note_codes(column: SourceColumn, values: Floats, typical: float, context: ReadContext) -> None:
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if end in _USUAL_CODES and not 0.5 < end / typical < 2:
            context.note("missing code", f"{end:g} is read as a number. It may be a code for missing.")


def _serials(column: SourceColumn, context: ReadContext) -> pl.Series:
    if 0 < column.cells.null_count() < len(column.cells):
        context.cell_problems(column, column.cells.is_null().arg_true().to_numpy(), lambda _: "the unit has no serial")
    if any(map(re.compile(_ROUNDED).fullmatch, column.sample())):
        rounded = column.cells.str.contains(_ROUNDED).fill_null(False).arg_true().to_numpy()
        context.cell_problems(column, rounded, lambda _: "looks like a serial that a spreadsheet has rounded")
    return column.cells


def _tags(columns: Sequence[SourceColumn]) -> pl.DataFrame:
    """Return the tags, with the lot under the one name that reports and filters look for."""
    filled = [each for each in columns if each.cells.null_count() < len(each.cells)]
    lots = [each for each in filled if each.header in words.LOT and Spec.ROLE not in each.spec]
    lot = lots[0] if lots and all(name_key(each.header) != "lot" for each in filled) else None
    return pl.DataFrame([each.cells.alias("Lot" if each is lot else each.header) for each in filled])
