"""Reads the columns of characteristics: their limits, their readings, and the limits that hold for single units."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.labels import meanings
from qa_anomaly.importers.numbers import NumberStyle, decimal_marks, read_numbers, typical_of, uom_in_cells
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.tolerances import characteristic_of, settle_minus_sign, split_header
from qa_anomaly.importers.vocabulary import Spec
from qa_anomaly.stats.arrays import Bools, Floats

_USUAL_CODES = (-200, -999, -999.9, -999.25, -9999, -99999, 999.9, 9999, 9999.9, 99999, 9.9e37, 9.91e37)
_FEW_REVISIONS = 3  # of a tolerance in one file; more mean that each unit has limits of its own
_ENOUGH_TO_BE_SORTED = 20  # different readings; so many are in order by chance once in 10^18 times


@dataclass(frozen=True, eq=False)
class Readings:
    characteristics: tuple[Characteristic, ...]
    values: Floats  # (n, d)
    texts: pl.DataFrame
    bonus: pl.DataFrame  # text, by the name of a characteristic
    failed: Bools  # (n,): by an attribute, or outside limits that hold for that unit alone


def read_characteristics(
    columns: Sequence[SourceColumn], roles: Sequence[Role], table: SourceTable, context: ReadContext
) -> Readings:
    samples = [column.sample(max(40, 4000 // len(columns))) for column in columns]
    limits = [text for column in columns for text in column.spec.values()]
    style = NumberStyle(decimal_marks([text for sample in (*samples, limits) for text in sample]), table.separator)
    if len(style.marks) == 1:
        context.found["decimal"] = "point" if "." in style.marks else "comma"
    settle_minus_sign([column.spec for column in columns], context)
    values, failed = np.empty((len(table), len(columns)), order="F"), np.zeros(len(table), bool)
    characteristics, texts, bonus = [], [], {}
    for place, (column, sample, name) in enumerate(zip(columns, samples, _names(columns, context), strict=True)):
        context.report(0.6 + 0.35 * place / len(columns))
        if column.twin_of:
            context.problem(None, column.twin_of, "", f"two columns have this name. The second is read as {name}")
        if roles[place] is Role.ATTRIBUTE:
            found, (values[:, place], cells) = Characteristic(name, attribute=True), _passed_or_failed(column, context)
            failed |= values[:, place] == 1
        else:
            spec = {**split_header(column.twin_of or column.header)[1], **column.spec}
            spec[Spec.UOM] = spec.get(Spec.UOM, "").strip("[]()-") or uom_in_cells(sample)
            thousands = style.thousands(column, sample, context)
            typical = typical_of(sample[:: len(sample) // 30 + 1], thousands)
            found = characteristic_of(name, spec, typical, thousands, context)
            revisions, own = _revisions(name, spec, column, typical, thousands, context)
            planned = [] if context.plan.find(name) is None else [context.plan[name]]
            values[:, place], cells = read_numbers(column, [found, *revisions, *planned], thousands, context)
            widening = np.zeros(len(table)) if revisions else 0.0
            if Spec.BONUS in column.unit_specs and not context.options.skip_tolerances:
                widening, bonus[name] = _bonus(column, found, thousands, context)
            if revisions:
                lower, upper = np.hstack([Plan(characteristics=(each,)).limits for each in revisions])[:, own]
                failed |= (values[:, place] < lower) | (values[:, place] > np.round(upper + widening, 12))
                found = _latest(found, revisions, own, context)
            _refuse_hidden_percentages(column, [found, *planned], values[:, place], context)
            _remark_on_values(column, values[:, place], typical, context)
        characteristics.append(found)
        texts.append(cells.alias(str(place)))
    return Readings(tuple(characteristics), values, pl.DataFrame(texts), pl.DataFrame(bonus), failed)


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


def _passed_or_failed(column: SourceColumn, context: ReadContext) -> tuple[Floats, pl.Series]:
    """Return 1 for a failure and 0 for a pass, and the texts. A word that is not known stays, as a defect code."""
    meant = meanings(column, context)
    texts = {text: "OK" if bad is False else "NOK" if bad else f"NOK ({text})" for text, bad in meant.items()}
    cells = column.cells.replace_strict(texts, default=None, return_dtype=pl.String) if texts else column.cells
    return (cells != "OK").cast(pl.Float64).to_numpy(), cells


def _revisions(
    name: str, spec: Mapping[Spec, str], column: SourceColumn, typical: float, thousands: str, context: ReadContext
) -> tuple[list[Characteristic], list[int]]:
    """Return the different tolerances that the units have, if there are several, and the one of each unit."""
    varying = {kind: cells for kind, cells in column.unit_specs.items() if kind not in (Spec.BONUS, Spec.NATURAL)}
    if not varying or context.options.skip_tolerances:
        return [], []
    places: dict[tuple[str, ...], int] = {}
    rows = zip(*(cells.fill_null("").to_list() for cells in varying.values()), strict=True)
    own = [places.setdefault(row, len(places)) for row in rows]
    specs = ({**spec, **dict(zip(varying, row, strict=True))} for row in places)
    return [characteristic_of(name, each, typical, thousands, context) for each in specs], own


def _latest(
    found: Characteristic, revisions: list[Characteristic], own: list[int], context: ReadContext
) -> Characteristic:
    """Return the tolerance for the plan: the last one where it was revised, and none where each unit has its own."""
    revised = len(revisions) <= _FEW_REVISIONS and own == sorted(own) and own[-1] == own[-2]
    kept = f"The last, {revisions[-1].tolerance_text}, is its tolerance" if revised else "It gets no tolerance"
    context.note(
        "own limits", f"The limits of {found.name} differ between units, and each unit is held to its own. {kept}."
    )
    return revisions[-1] if revised else Characteristic(found.name, found.uom or revisions[0].uom)


def _bonus(
    column: SourceColumn, found: Characteristic, thousands: str, context: ReadContext
) -> tuple[Floats, pl.Series]:
    cells = replace(column, header=f"{column.header} (bonus)", cells=column.unit_specs[Spec.BONUS])
    values, texts = read_numbers(cells, [Characteristic(found.name, found.uom)], thousands, context)
    return np.where(values > 0, values, 0), texts.clone().scatter(np.flatnonzero(~(values > 0)), None)


def _refuse_hidden_percentages(
    column: SourceColumn, judges: Sequence[Characteristic], values: Floats, context: ReadContext
) -> None:
    """A cell that shows 4.5% holds 0.045, which would pass a limit of 2%."""
    in_percent = context.hides_formats and any(each.uom == "%" for each in judges)
    if in_percent and 0 < np.fmax.reduce(np.abs(values), initial=0) <= 1 and "%" not in "".join(column.sample(9)):
        cause = f"{column.title} may be formatted as percentages, which cannot be seen in this kind of workbook"
        raise InputError(f"{context.source}: {cause}. Save it as XLSX or CSV.")


def _remark_on_values(column: SourceColumn, values: Floats, typical: float, context: ReadContext) -> None:
    for end in (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)):
        if end in _USUAL_CODES and not 0.5 < end / typical < 2:
            context.note("missing code", f"{end:g} is read as a number. It may be a code for missing.")
    steps = np.diff(values[:2000])
    if (
        not context.judging
        and np.count_nonzero(steps) >= _ENOUGH_TO_BE_SORTED
        and (steps.min() >= 0 or steps.max() <= 0)
    ):
        context.note("sorted", f"The rows are sorted by {column.title}, so they are not in the order of production.")
