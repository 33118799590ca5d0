"""Pivots a table with a reading a row. A new unit starts when a characteristic repeats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from qa_anomaly.core.plan import MOST_CHARACTERISTICS
from qa_anomaly.core.units import key_of
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import MOST_CELLS, refuse_past
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import is_name
from qa_anomaly.importers.labels import meanings
from qa_anomaly.importers.limit_columns import with_spec
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.roles import roles_of, settled_role
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.tolerances import split_header
from qa_anomaly.importers.vocabulary import LIMITS, Spec, spec_of
from qa_anomaly.stats.arrays import Ints

_OTHER_SPECS = (Spec.UOM, Spec.BONUS, Spec.NATURAL)
_FORMAT_SPECS = {spec.value: spec for spec in Spec}


def naming_columns(table: SourceTable, context: ReadContext) -> list[int]:
    """Return the columns that say which characteristic a row measures. Only a long table has any."""
    columns = table.columns
    given = [i for i, each in enumerate(columns) if Role.CHARACTERISTIC in (each.role, context.role_given(each.header))]
    if not given and context.options.layout == "long":
        given = [i for i, each in enumerate(columns) if context.earlier.roles.get(each.header) is Role.CHARACTERISTIC]
    if given or context.options.layout == "wide":
        return given
    free = [i for i, each in enumerate(columns) if each.named and not each.spec and not context.role_given(each.header)]
    values = [i for i, each in enumerate(columns) if _is_value(each)]
    strong = [i for i in free if columns[i].header in words.CHARACTERISTIC]
    weak = [i for i in free if columns[i].header in words.DESCRIPTION and i not in values and _is_text(columns[i])]
    qualifiers = [i for i in free if columns[i].header in words.QUALIFIER]
    serial = next((each for each in columns if each.header in words.SERIAL or each.header in words.UNIT_NAME), None)
    if serial and (_is_uom_column(serial) or (serial.header in words.DESCRIPTION and _limits_vary(columns))):
        serial = None
    serials = serial.cells.head(2000) if serial else None
    repeated = serials is not None and 3 * serials.n_unique() <= 2 * len(serials)
    limits = any(spec_of(each.header) in LIMITS for each in columns)
    if (
        values
        and context.plan.find(split_header(columns[values[0]].header)[0]) is not None
        and not context.options.layout
    ):
        return []
    if (strong and (values or repeated)) or (weak and values and (repeated or (limits and serials is None))):
        return sorted({*(strong or weak[:1]), *qualifiers})
    if strong and _cycles(columns[strong[0]]):
        return strong
    if values and serials is None and _limits_vary(columns) and any(_is_text(columns[i]) for i in free):
        if distinct := [i for i in free if _names_each_row(columns[i])]:
            return distinct[:1]
        cause = "has other limits in each row, but no column that names each row's characteristic"
        headers = tuple(columns[i].header for i in free if _is_text(columns[i]))
        if headers[1:]:  # such as a feature and an axis
            return [
                table.headers.index(context.ask("which column names the features?", "characteristic_column", headers))
            ]
        raise InputError(f"{context.source} {cause}. Export the results with their names.")
    if context.options.layout != "long" and not (values and repeated):
        return []
    texts = [
        i for i in free if _is_text(columns[i]) and not words.is_heading(columns[i].header) and _cycles(columns[i])
    ]
    found = strong or weak or [i for i in texts if not _is_uom_column(columns[i])]
    if not found and context.options.layout:  # one unit, whose rows each have a name of their own
        found = [i for i in free if _names_each_row(columns[i])]
    if not found and context.options.layout:
        raise OptionError(f"{context.source} has no column of characteristics.", "characteristic_column")
    if not (strong or weak) and found[1:] and context.options.layout and context.is_proposal:
        names = tuple(columns[i].header for i in found)
        context.ask("which column names the characteristic?", "characteristic_column", names)
    return found[:1]


def _limits_vary(columns: Sequence[SourceColumn]) -> bool:
    limits = [each for each in columns if spec_of(each.header) in LIMITS - {Spec.MIN, Spec.MAX}]
    return len(limits) > 1 and any(len(set(filter(is_number, each.sample()))) > 1 for each in limits)


def _names_each_row(column: SourceColumn) -> bool:
    distinct = column.cells.n_unique() == len(column.cells)
    return distinct and all(map(is_name, column.sample())) and not words.is_heading(column.header)


def _is_value(column: SourceColumn) -> bool:
    sample = column.sample(30) if split_header(column.header)[0] in words.VALUE else []
    return any(map(is_number, sample)) and not (column.header in words.LABEL and set(sample) <= {"0", "1"})


def _is_text(column: SourceColumn) -> bool:
    return any(is_name(text) and text not in words.GOOD and text not in words.BAD for text in column.sample(9))


def _is_uom_column(column: SourceColumn) -> bool:
    sample = column.sample(30)
    vague = column.header in words.UNIT_NAME  # "Unit" may be the serial
    return spec_of(column.header) is Spec.UOM and (
        not vague or 2 * sum(map(bool, map(words.is_uom, sample))) >= len(sample)
    )


def _cycles(column: SourceColumn) -> bool:
    head = column.cells.head(2000)
    return 1 < head.n_unique() <= len(head) / 2


def pivoted(table: SourceTable, naming: Sequence[int], context: ReadContext) -> SourceTable:
    specs, rest = _split_off_specs([each for place, each in enumerate(table.columns) if place not in naming], context)
    roles = roles_of(rest, context)
    for place, each in enumerate(rest):  # where no two rows share a number, it counts the readings and not the units
        counts_rows = each.header in words.NUMBERING and each.cells.n_unique() == len(each.cells) > 1
        if counts_rows and not context.role_given(each.header):
            roles[place] = Role.IGNORE
    measured = [each for each, role in zip(rest, roles, strict=True) if role is Role.MEASUREMENT]
    _ask_about_unknown_columns(measured, specs, context)
    measured = [each for each in measured if each.role or context.role_given(each.header)] or measured
    if not measured:
        raise context.no_measurements("no column beside the names of the characteristics holds numbers")
    serial = _serials(rest, roles)
    names = _names([table.columns[place] for place in naming], context)
    is_counter = serial is not None and len(names) == names.n_unique() > 1 and serial.to_list() == _counting(len(names))
    if is_counter and not any(header in words.SERIAL for header in table.headers):  # `Item` numbers the rows
        roles = [Role.IGNORE if each.cells is serial else role for each, role in zip(rest, roles, strict=True)]
        serial = None
    if serial is None and Spec.NOMINAL in specs:
        names = _with_axis(
            names, specs[Spec.NOMINAL], [each for each, role in zip(rest, roles, strict=True) if role is Role.TAG]
        )
    context.found["roles"] |= dict.fromkeys((table.columns[place].header for place in naming), Role.CHARACTERISTIC)
    codes, titles = _numbered(_told_apart(names, serial, table))
    units = _units(serial, codes)
    count = int(units.max(initial=-1)) + 1
    refuse_past(MOST_CHARACTERISTICS, len(titles) * len(measured), "characteristics", context.source)
    refuse_past(MOST_CELLS, count * len(titles) * len(measured), "cells", context.source)
    columns = [
        fact
        for each, role in zip(_with_missing_results(rest, roles, codes, specs), roles, strict=True)
        if each not in measured
        and (fact := _per_unit(each, Role.SERIAL if each.cells is serial else role, units, context))
    ]
    source = np.full((len(titles), count), np.nan)  # the row of each reading
    source[codes, units] = np.arange(len(codes))
    picks = pl.Series(source.ravel(), nan_to_null=True).cast(pl.Int64)
    spread = [(each, each.cells.gather(picks), each.rows[picks.fill_null(0).to_numpy()]) for each in measured]
    described = {} if measured[1:] else {kind: specs[kind] for kind in specs if kind in (*LIMITS, *_OTHER_SPECS)}
    said = {kind: _distinct(cells, codes) for kind, cells in described.items()}
    for code, title in enumerate(titles):
        context.report(0.55)
        own = slice(code * count, (code + 1) * count)
        for each, cells, rows in spread:
            steady: dict[Spec, str] = {
                kind: texts[code][0] for kind, texts in said.items() if len(texts[code]) == 1 and kind is not Spec.BONUS
            }
            spec = {**split_header(each.header)[1], **each.spec, **steady}
            header = f"{title} {each.header}" if measured[1:] else title
            column = SourceColumn(header, cells[own], rows[own], spec, Role.MEASUREMENT)
            for kind in [kind for kind, texts in said.items() if texts[code] and kind not in steady]:
                column = with_spec(column, kind, described[kind].gather(picks[own]), context)
            if Role.LABEL in roles and not column.cells.count() and not column.spec:  # a step that passes or fails
                if context.plan.find(header) is None:
                    continue
                if context.plan[header].attribute:
                    column = replace(column, cells=rest[roles.index(Role.LABEL)].cells.gather(picks[own]))
            columns.append(column)
    return SourceTable(columns, "long", table.separator, np.unique(units[list(table.shifted)]).tolist())


def _ask_about_unknown_columns(
    numeric: Sequence[SourceColumn], specs: dict[Spec, pl.Series], context: ReadContext
) -> None:
    """Where the headings are not known, a column of limits cannot be told from one of readings."""
    options = context.options
    is_known = not options.column_marks and (specs or any(each.role for each in numeric))
    if options.layout == "long" and context.is_proposal and not context.judging and numeric[1:] and not is_known:
        for column in [each for each in numeric if not each.role and not context.role_given(each.header)][:1]:
            context.ask_for_mark(f"what does {column.title} hold?", "column_marks", column.header, limits=True)


def _counting(count: int) -> list[str]:
    return list(map(str, range(1, count + 1)))


def _with_axis(names: pl.Series, nominals: pl.Series, texts: Sequence[SourceColumn]) -> pl.Series:
    """Add a column such as the axis to the names, where the rows of one name have different nominals without it."""

    def is_steady(candidates: pl.Series) -> bool:
        return pl.DataFrame({"name": candidates, "nominal": nominals}).n_unique() == candidates.n_unique()

    joined = (names + " " + each.cells.fill_null("") for each in texts)
    return names if is_steady(names) else next(filter(is_steady, joined), names).str.strip_chars()


def _told_apart(names: pl.Series, serial: pl.Series | None, table: SourceTable) -> pl.Series:
    """Put the test's number before a name that two tests share, as they would otherwise become two units."""
    for column in table.columns:
        if column.header in words.NUMBERING and column.cells is not serial and not column.cells.has_nulls():
            pairs = pl.DataFrame({"number": column.cells, "name": names}).unique()
            shared = pairs["name"].filter(pairs["name"].is_duplicated())
            is_counter = (
                len(pairs) == len(names) and 2 * len(shared) > len(pairs) and pairs["name"].n_unique() * 2 <= len(pairs)
            )
            if len(shared) and pairs["number"].n_unique() == len(pairs) and not is_counter:
                return (column.cells + " " + names).zip_with(names.is_in(shared.implode()), names)
    return names


def _with_missing_results(
    columns: Sequence[SourceColumn], roles: Sequence[Role], codes: Ints, specs: dict[Spec, pl.Series]
) -> Iterator[SourceColumn]:
    """Mark a reading whose result is missing, where most readings have one and this one should too."""
    limits = [cells.is_not_null() for kind, cells in specs.items() if kind in LIMITS]
    for column, role in zip(columns, roles, strict=True):
        if role is Role.LABEL and column.header not in words.FAULT:
            blank = column.cells.str.contains(f"^(?:{words.MISSING_MARKS})$").fill_null(True).to_numpy()
            judged_elsewhere = np.isin(codes, codes[~blank])
            is_due = np.any(limits, axis=0) if limits else np.bincount(codes)[codes] == 1
            if 0 < 2 * blank.sum() <= len(blank) and any(text in words.GOOD for text in column.sample()):
                column = replace(
                    column, cells=column.cells.clone().scatter(np.flatnonzero(blank & (judged_elsewhere | is_due)), "?")
                )
        yield column


def _split_off_specs(
    columns: Sequence[SourceColumn], context: ReadContext
) -> tuple[dict[Spec, pl.Series], list[SourceColumn]]:
    specs, rest = {}, []
    for column in columns:
        kind = _FORMAT_SPECS.get(column.header) if column.role is Role.IGNORE else spec_of(column.header)
        if (kind is Spec.UOM and not _is_uom_column(column)) or column.header in words.FAULT:
            kind = None
        if kind and (column.role or not settled_role(column, context)):
            in_percent = "%" in column.header and kind in LIMITS
            specs[kind] = column.cells.str.replace(r"(\d)$", "${1}%") if in_percent else column.cells
        else:
            rest.append(replace(column, role=column.role or (Role.MEASUREMENT if _is_value(column) else None)))
    return specs, rest


def _serials(columns: Sequence[SourceColumn], roles: Sequence[Role]) -> pl.Series | None:
    """Return the cells that say which unit each row belongs to."""
    if Role.SERIAL in roles:
        return columns[roles.index(Role.SERIAL)].cells
    for each, role in zip(columns, roles, strict=True):
        names_units = each.header in words.UNIT_NAME or (each.header in words.ROW_NAME and _cycles(each))
        if names_units and role is not Role.LABEL:
            return each.cells
    return None


def _distinct(cells: pl.Series, codes: Ints) -> dict[int, list[str]]:
    """Return the different texts in each characteristic's rows."""
    found = defaultdict(list)
    for code, text in pl.DataFrame({"code": codes, "text": cells}).drop_nulls().unique().iter_rows():
        found[code].append(text)
    return found


def _names(naming: Sequence[SourceColumn], context: ReadContext) -> pl.Series:
    cells = [each.cells.alias(str(place)) for place, each in enumerate(naming)]
    names = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series()
    if (names == "").any():
        row = naming[0].rows[names.index_of("") or 0]
        raise context.row_error(row, f"column {naming[0].header} names no characteristic. Fill it in.")
    return names


def _numbered(texts: pl.Series) -> tuple[Ints, list[str]]:
    """Number the texts by first appearance, whatever their case or spacing, and list their first spellings."""
    spellings = texts.unique(maintain_order=True).to_frame("text").with_columns(key=key_of(pl.col("text")))
    firsts = spellings.unique("key", keep="first", maintain_order=True).with_row_index("number")
    numbers = spellings.join(firsts.select("key", "number"), on="key", maintain_order="left")
    codes = texts.replace_strict(numbers["text"], numbers["number"], return_dtype=pl.Int64)
    return codes.to_numpy(), firsts["text"].to_list()


def _units(serial: pl.Series | None, codes: Ints) -> Ints:
    """Return each row's unit, numbered by first appearance. A serial that is written once holds on below."""
    groups = np.zeros(len(codes), int) if serial is None else _numbered(serial.forward_fill().fill_null(""))[0]
    order = np.argsort(groups, kind="stable")
    starts, last_start, start, previous = [], dict[int, int](), -1, -1
    for row, group, code in zip(order.tolist(), groups[order].tolist(), codes[order].tolist(), strict=True):
        if group != previous or last_start.get(code) == start:
            start, previous = row, group
        last_start[code] = start
        starts.append(start)
    units = np.empty(len(codes), int)
    units[order] = np.unique(starts, return_inverse=True)[1]
    return units


def _per_unit(column: SourceColumn, role: Role, units: Ints, context: ReadContext) -> SourceColumn | None:
    """Return each unit's first cell or worst label, or None for a column that speaks of single readings."""
    cell = pl.col("cell")
    by_unit = pl.DataFrame({"unit": units, "cell": column.cells, "row": column.rows}).group_by("unit")
    if role is Role.LABEL:
        gravity = {text: {False: 1, None: 2, True: 3}[meaning] for text, meaning in meanings(column, context).items()}
        first = cell.replace_strict(gravity, default=0, return_dtype=pl.Int8).arg_max() if gravity else pl.lit(0)
    else:
        first = cell.is_not_null().arg_max()
    found = by_unit.agg(cell.get(first), pl.col("row").get(first), kinds=cell.drop_nulls().n_unique()).sort("unit")
    varies = 2 * (found["kinds"] > 1).sum() > len(found)
    if varies and role not in (Role.LABEL, Role.TIME, Role.SERIAL):
        if role is not Role.IGNORE:
            context.note("varies", f"Column {column.header} is left out, because it changes within a unit.")
        return None
    return replace(column, cells=found["cell"], rows=found["row"].to_numpy(), role=role)
