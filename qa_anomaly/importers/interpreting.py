"""Turns a table of text into units and problems. Every format and layout ends here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from qa_anomaly.core.measurements import Measurements, Remark
from qa_anomaly.core.plan import MOST_CHARACTERISTICS
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import MOST_UNITS, refuse_past
from qa_anomaly.importers.characteristics import read_characteristics
from qa_anomaly.importers.checks import check_proposal
from qa_anomaly.importers.context import CellProblem, ReadContext
from qa_anomaly.importers.labels import read_labels
from qa_anomaly.importers.options import Ambiguous, ReadOptions, Role
from qa_anomaly.importers.profiles import Profile
from qa_anomaly.importers.roles import roles_of
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.times import read_times
from qa_anomaly.importers.tolerances import split_header
from qa_anomaly.importers.vocabulary import LIMITS, UNCALCULATED, Spec

_ROUNDED = r"^\d[.,]\d+[eE]\+\d\d$"


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """How one table was read: the result, and all that a preview shows beside it."""

    file_name: str
    measurements: Measurements
    table: SourceTable
    roles: Sequence[Role]  # of the table's columns
    problems: Sequence[CellProblem]
    questions: Sequence[Ambiguous]  # while there are any, `measurements` is only a guess
    options: ReadOptions  # as given, with those of the profile
    proposal: Profile  # what confirming this reading would store
    profile: Profile | None  # the stored one that it was read by
    alternatives: Mapping[str, tuple[str, ...]]  # the sheets and parts that could be read instead, by option


def interpret(table: SourceTable, context: ReadContext) -> ParsedFile:
    refuse_past(MOST_UNITS, len(table), "units", context.source)
    table = replace(table, columns=_with_distinct_headers(table.columns))
    roles = roles_of(table.columns, context)
    context.check_named_columns()
    _refuse_uncalculated(table, context)
    by_role = {role: [each for each, own in zip(table.columns, roles, strict=True) if own is role] for role in Role}
    measured, count = by_role[Role.MEASUREMENT], len(table)
    if not count and not any(each.spec.keys() - {Spec.UOM, Spec.ROLE} for each in measured):
        raise context.no_measurements("it has no rows of numbers under a header. Check that it is the right file")
    if not measured and not (context.judging and by_role[Role.ATTRIBUTE]):
        raise context.no_measurements("no column holds measured numbers. If one does, give it that role")
    refuse_past(MOST_CHARACTERISTICS, len(measured), "characteristics", context.source)
    shifted = "is in a row whose cells do not line up with the header, so all its readings count as missing"
    context.cell_problems(table.columns[0], np.array(table.shifted, int), lambda _: shifted)
    nothing = pl.Series(dtype=pl.String).extend_constant(None, count)
    defective, doubtful = read_labels(by_role[Role.LABEL], count, context)
    times, written_times = read_times(by_role[Role.TIME], table, context)
    places = [place for place, role in enumerate(roles) if role in (Role.MEASUREMENT, Role.ATTRIBUTE)]
    columns = [_blanked(table.columns[place], table.shifted) for place in places]
    readings = read_characteristics(columns, [roles[place] for place in places], table, context)
    if readings.failed.any():
        defective = defective.clone().scatter(np.flatnonzero(readings.failed), True)
    serials = _serials(by_role[Role.SERIAL][0], context) if by_role[Role.SERIAL] else nothing
    measurements = Measurements(
        context.source,
        "/".join([context.fingerprint, *context.chosen]),
        readings.characteristics,
        pl.DataFrame({"serial": serials, "time": times, "defective": defective}),
        _tags(by_role[Role.TAG]),
        readings.values,
        readings.texts,
        doubtful=doubtful,
        excluded=by_role[Role.EXCLUDED][0].cells if by_role[Role.EXCLUDED] else None,
        bonus=readings.bonus,
        written_times=written_times,
        part=table.part,
    )
    if table.failure:
        measurements = replace(measurements, doubtful=doubtful | _blamed_for(table.failure, measurements, context))
    check_proposal(table, roles, measurements, context)
    return _parsed_file(measurements, table, roles, context)


def _blamed_for(failure: str, measurements: Measurements, context: ReadContext) -> pl.Series:
    """Return the units outside the file's own limits, or all units where nothing explains the file's failure."""
    outside = pl.Series(measurements.outside_own_limits())
    if outside.any() or measurements.facts["defective"].any():
        return outside
    context.note("failed file", f"The file says '{failure}', but not of which unit. If judged, each is INSPECT.")
    return ~outside


def _parsed_file(
    measurements: Measurements, table: SourceTable, roles: Sequence[Role], context: ReadContext
) -> ParsedFile:
    problems = sorted(dict.fromkeys(context.problems), key=lambda each: each.row or 0)
    remarks = [Remark(f"{each.column} {each.what}", str(each)) for each in problems]
    if context.unlisted:
        remarks.append(Remark("more problems", f"There are {context.unlisted:,} more such problems."))
    measurements = replace(measurements, problems=tuple(remarks), notes=tuple(dict.fromkeys(context.notes)))
    name, found = (context.path or Path(context.source)).name, context.found
    found = {**found, "layout": table.layout, "ending": table.ending or None, "roles": found.get("roles", {})}
    chosen = context.options.lasting()
    if context.profile and not context.options.revised:  # the profile's place of the header is no choice of the user's
        stored = context.profile.chosen
        if context.signature.key == context.profile.signature.key and table.layout == context.earlier.layout:
            chosen = replace(chosen, layout=stored.layout, header_row=stored.header_row and chosen.header_row)
    limits = {
        kind.value for each in table.columns for kind in (*each.spec, *split_header(each.header)[1]) if kind in LIMITS
    }
    proposal = Profile(
        context.profile.name if context.profile else Path(name).stem,
        context.signature,
        chosen,
        ReadOptions(**found).over(context.earlier),
        limits_from=tuple(sorted(limits)),
    )
    asked = context.questions, context.options, proposal, context.profile, context.alternatives
    return ParsedFile(name, measurements, table, roles, problems, *asked)


def _refuse_uncalculated(table: SourceTable, context: ReadContext) -> None:
    for column in table.columns if table.separator is None else ():
        found = (column.cells == UNCALCULATED).any() or UNCALCULATED in column.spec.values()
        if found and context.role_given(column.header) is not Role.IGNORE:
            cause = f"{column.title} has formulas that were never calculated"
            raise InputError(f"{context.source}: {cause}. Open the workbook in a spreadsheet, and save it.")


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
