"""From a table of text to units and problems. Every format and layout ends here."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import MOST_CHARACTERISTICS, Characteristic, Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import MOST_UNITS, refuse_past
from qa_anomaly.importers.job import CellProblem, Job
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

    measurements: Measurements
    table: SourceTable
    roles: Sequence[Role]  # of the table's columns
    problems: Sequence[CellProblem]
    questions: Sequence[Ambiguous]  # while there are any, `measurements` is only a guess
    options: ReadOptions  # as given, with the remembered ones
    lasting: Mapping[str, ReadOptions]  # the choices to remember, by shape
    alternatives: Mapping[str, tuple[str, ...]]  # the sheets and parts that could be read instead, by option


def interpret(table: SourceTable, fingerprint: str, job: Job) -> ParsedFile:
    refuse_past(MOST_UNITS, len(table), "units", job.source)
    table = replace(table, columns=_with_distinct_headers(table.columns))
    roles = roles_of(table.columns, job)
    job.check_named_columns()
    by_role = {role: [each for each, own in zip(table.columns, roles, strict=True) if own is role] for role in Role}
    measured, count = by_role[Role.MEASUREMENT], len(table)
    if not count and not any(each.spec.keys() - {Spec.UOM, Spec.ROLE} for each in measured):
        raise job.no_measurements("it has no rows of numbers under a header. Check that it is the right file")
    if not measured:
        raise job.no_measurements("no column holds measured numbers. If one does, name it with --measurement-column")
    refuse_past(MOST_CHARACTERISTICS, len(measured), "characteristics", job.source)
    shifted = "is in a row whose cells do not line up with the header, so all its readings count as missing"
    job.faults(table.columns[0], np.array(table.shifted, int), lambda _: shifted)
    nothing = pl.Series(dtype=pl.String).extend_constant(None, count)
    defective, doubtful = read_labels(by_role[Role.LABEL], count, job)
    facts = {
        "serial": _serials(by_role[Role.SERIAL][0], job) if by_role[Role.SERIAL] else nothing,
        "time": read_times(by_role[Role.TIME], job) if by_role[Role.TIME] else nothing.cast(pl.Datetime("us")),
        "defective": defective,
    }
    characteristics, values, texts = _readings([_less(each, table.shifted) for each in measured], table, job)
    if table.failure:
        doubtful |= _blamed_for(table.failure, defective, characteristics, values, job)
    more = [f"There are {job.unlisted:,} more such problems."] if job.unlisted else []
    problems = sorted(job.problems, key=lambda each: each.row or 0)
    measurements = Measurements(
        job.source,
        "/".join([fingerprint, *job.chosen]),
        characteristics,
        pl.DataFrame(facts),
        _tags(by_role[Role.TAG]),
        values,
        texts,
        problems=(*map(str, problems), *more),
        notes=tuple(dict.fromkeys(job.notes)),
        doubtful=doubtful,
        excluded=by_role[Role.EXCLUDED][0].cells if by_role[Role.EXCLUDED] else None,
    )
    return ParsedFile(measurements, table, roles, problems, job.questions, job.options, job.lasting, job.alternatives)


def _blamed_for(
    failure: str, defective: pl.Series, characteristics: tuple[Characteristic, ...], values: Floats, job: Job
) -> pl.Series:
    """The units outside the file's own limits, which the plan's may let pass; or all, where nothing explains it."""
    lower, upper = Plan(characteristics=characteristics).limits
    outside = pl.Series(np.asarray(((values < lower) | (values > upper)).any(axis=1)))
    if outside.any() or defective.any():
        return outside
    job.notes.append(f"The file says '{failure}', but not of which unit. If judged, each is INSPECT.")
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


def _less(column: SourceColumn, units: Sequence[int]) -> SourceColumn:
    return replace(column, cells=column.cells.clone().scatter(list(units), None)) if units else column


def _readings(
    columns: list[SourceColumn], table: SourceTable, job: Job
) -> tuple[tuple[Characteristic, ...], Floats, pl.DataFrame]:
    samples = [column.sample(max(40, 4000 // len(columns))) for column in columns]
    limits = [text for column in columns for text in column.spec.values()]
    style = NumberStyle(decimal_marks([text for sample in (*samples, limits) for text in sample]), table.separator)
    values = np.empty((len(table), len(columns)), order="F")  # filled a column at a time
    characteristics, texts = [], []
    for place, (column, sample, name) in enumerate(zip(columns, samples, _names(columns, job), strict=True)):
        job.report(0.6 + 0.35 * place / len(columns))
        if column.twin_of:
            job.problem(None, column.twin_of, "", f"two columns have this name. The second is read as {name}")
        spec = {**split_header(column.twin_of or column.header)[1], **column.spec}
        uom = spec.get(Spec.UOM, "").strip("[]()-") or uom_in_cells(sample)
        thousands = style.thousands(column, sample, job)
        typical = typical_of(sample[:: len(sample) // 30 + 1], thousands)
        characteristics.append(found := characteristic_of(name, {**spec, Spec.UOM: uom}, typical, thousands, job))
        planned = "" if job.plan.find(name) is None else job.plan[name].uom
        values[:, place], cells = read_numbers(column, found.uom or planned, thousands, job)
        texts.append(cells.alias(str(place)))
        _note_codes(column, values[:, place], typical, job)
    return tuple(characteristics), values, pl.DataFrame(texts)


def _names(columns: Sequence[SourceColumn], job: Job) -> list[str]:
    """The header less its uom and tolerance, unless the plan or another column needs it whole."""
    names = [
        each.header if each.role and each.spec and not each.header.endswith("]") else split_header(each.header)[0]
        for each in columns
    ]
    counts = Counter(map(name_key, names))
    return [
        each.header if counts[name_key(name)] > 1 or job.plan.find(each.header) is not None else name
        for each, name in zip(columns, names, strict=True)
    ]


def _note_codes(column: SourceColumn, values: Floats, typical: float, job: Job) -> None:
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if end in _USUAL_CODES and not 0.5 < end / typical < 2:
            job.notes.append(
                f"{end:g} is read as a number. If it means that nothing was measured, add it as a code for missing."
            )


def _serials(column: SourceColumn, job: Job) -> pl.Series:
    if 0 < column.cells.null_count() < len(column.cells):
        job.faults(column, column.cells.is_null().arg_true().to_numpy(), lambda _: "the unit has no serial")
    if any(map(re.compile(_ROUNDED).fullmatch, column.sample())):
        rounded = column.cells.str.contains(_ROUNDED).fill_null(False).arg_true().to_numpy()
        job.faults(column, rounded, lambda _: "looks like a serial that a spreadsheet has rounded")
    return column.cells


def _tags(columns: Sequence[SourceColumn]) -> pl.DataFrame:
    """Reports and filters look for the lot under one name."""
    filled = [each for each in columns if each.cells.null_count() < len(each.cells)]
    lots = [each for each in filled if each.header in words.LOT and Spec.ROLE not in each.spec]
    lot = lots[0] if lots and all(name_key(each.header) != "lot" for each in filled) else None
    return pl.DataFrame([each.cells.alias("Lot" if each is lot else each.header) for each in filled])
