"""A proposal checks itself. Where a reading has the signs of a misreading, the user is asked."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortened
from qa_anomaly.importers.heads import is_name
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.times import is_date
from qa_anomaly.importers.tolerances import split_header, tolerance_in

_ByRole = dict[Role, list[SourceColumn]]
_FIRM = words.LIMITS - words.EXTREMES
_MOST_ATTEMPTS = 10  # at one serial, on average. A test stand repeats a unit a few times
_MOST_CHARACTERISTICS_OF_A_SHEET = 1000
_ENDS = 12  # rows at either end of a table, where limits and statistics stand


def check_proposal(table: SourceTable, roles: Sequence[Role], read: Measurements, context: ReadContext) -> None:
    """Ask at most one question, since its answer may settle the others. A file that the plan explains needs none."""
    planned = all(context.plan.find(each.name) is not None for each in read.characteristics)
    names_roles = any(words.Spec.ROLE in each.spec for each in table.columns)  # as the project's own export does
    if context.signature.kind == "table" and context.is_proposal and not (names_roles or (planned and context.judging)):
        columns = {role: [each for each, own in zip(table.columns, roles, strict=True) if own is role] for role in Role}
        asked = len(context.questions)
        for check in _CHECKS:
            if len(context.questions) == asked:
                check(table, columns, read, context)


def _sideways(table: SourceTable, columns: _ByRole, read: Measurements, context: ReadContext) -> None:
    """The readings of one characteristic are close together. Here, those in a row are far closer than in a column."""
    if table.layout != "wide" or context.options.layout or not 2 <= len(read) <= _MOST_CHARACTERISTICS_OF_A_SHEET:
        return
    if any(each.has_tolerance or context.plan.find(each.name) is not None for each in read.characteristics):
        return
    values = np.clip(read.values[np.isfinite(read.values).all(axis=1)], -1e100, 1e100)[:, :50]
    if min(values.shape) < 2 or table.headers[0] in words.SERIAL:
        return
    scale = np.abs(values).mean(axis=0)
    spread = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    gaps = np.median(np.abs(values[:, :, None] - values[:, None, :]), axis=0)
    alike = ((gaps < 0.1 * spread) & (spread > 0.1 * scale)).sum(axis=0).max()  # a column is like itself, too
    first = table.columns[0]
    named = (
        all(is_name(text) and not re.search(r"\d", text) for text in first.sample()) and first.header not in words.TAG
    )
    has_names = any(is_name(text) for each in (*columns[Role.TAG], *columns[Role.SERIAL]) for text in each.sample(3))
    if alike >= 2 and 4 * alike >= values.shape[1] and (named or (len(values) > 2 and (has_names or alike > 2))):
        _ask_for_layout("its numbers agree along each row and differ between rows", table, context)


def _limits_in_each_row(table: SourceTable, columns: _ByRole, read: Measurements, context: ReadContext) -> None:
    """Ask about a column of tolerances that belongs to no characteristic, and about characteristics named as dates."""
    if table.layout != "wide" or context.options.layout:
        return
    for column in (*columns[Role.TAG], *columns[Role.MEASUREMENT]):
        sample = column.sample(20)
        headed = words.spec_of(column.header) in _FIRM and column.header not in words.ALSO_TAGS
        drawn = 2 * sum(bool(re.search(r"±|\+/-|/ ?[-−]", text) and tolerance_in(text)) for text in sample) > len(
            sample
        )
        if (headed or drawn) and len(set(sample)) > 1 and _is_guess(column, context):
            _ask_for_layout(f"{column.title} gives each row limits of its own", table, context)
    if 2 * sum(is_date(each.name) for each in read.characteristics) > len(read.characteristics):
        _ask_for_layout("its columns are headed by dates", table, context)


def _ask_for_layout(sign: str, table: SourceTable, context: ReadContext) -> None:
    """Where a name stands in several rows, each is one reading. Otherwise the units run across."""
    texts = [each.cells.head(2000) for each in table.columns if any(map(is_name, each.sample(3)))]
    repeats = bool(texts) and all(each.n_unique() < len(each) for each in texts)
    choices = ("wide", "long") if repeats else ("wide", "transposed", "long")
    context.ask(f"{sign}, so each row may be a characteristic. How is it laid out?", "layout", choices)


def _limits_as_characteristics(table: SourceTable, columns: _ByRole, _: Measurements, context: ReadContext) -> None:
    for column in columns[Role.MEASUREMENT]:
        name = split_header(column.header)[0]
        limit_like = words.spec_of(name) in _FIRM and name not in words.ALSO_TAGS
        seldom_changes = 2 * len(set(column.sample())) <= max(len(column.sample()), 2)  # a current limit is measured
        limit_like |= seldom_changes and any(each in words.LIMIT_WORDS for each in words.words_in(name)[-2:])
        if limit_like and not column.spec.keys() & words.LIMITS and _is_guess(column, context):
            question = f"{column.title} is named like a limit, but would become a characteristic. What does it hold?"
            context.ask_for_mark(question, "column_marks" if table.layout == "wide" else "row_marks", column.header)
            return


def _limits_as_units(table: SourceTable, columns: _ByRole, _: Measurements, context: ReadContext) -> None:
    """Ask about a word among numbered units, such as a limit or a mean in a language that is not known."""
    naming = (columns[Role.SERIAL] or table.columns)[0]
    if table.layout == "long" or naming in columns[Role.MEASUREMENT] or len(table) < 3:
        return
    across = table.layout == "transposed"
    marks = context.options.column_marks if across else context.options.row_marks
    leading = naming if across else table.columns[0]
    ends = sorted({*range(min(_ENDS, len(table))), *range(max(len(table) - _ENDS, 0), len(table))})
    texts = {unit: leading.cells[unit] or naming.cells[unit] or "" for unit in ends}
    numbered = [unit for unit, text in texts.items() if re.search(r"\d", text)]
    if len(numbered) < 2:
        return
    outer = [unit for unit, text in texts.items() if is_name(text) and not numbered[0] <= unit <= numbered[-1]]
    outer = [unit for unit in outer if texts[unit][0].isalpha() and texts[unit] not in words.REFERENCE_PART]
    for unit in outer:
        has_numbers = any(re.search(r"\d", each.cells[unit] or "") for each in columns[Role.MEASUREMENT])
        if has_numbers and texts[unit] not in marks:
            where = "column" if across else f"row {naming.rows[unit]}"
            question = f"{where} ({shortened(texts[unit])}) is not named like the units. What does it hold?"
            context.ask_for_mark(question, "column_marks" if across else "row_marks", texts[unit], limits=True)
            return


def _one_serial(table: SourceTable, columns: _ByRole, read: Measurements, context: ReadContext) -> None:
    serials = read.facts["serial"].head(100_000).drop_nulls()
    if context.options.layout or not len(serials) or len(serials) < _MOST_ATTEMPTS * serials.n_unique():
        return
    serial, count = Counter(serials.head(2000)).most_common(1)[0]
    if columns[Role.TIME] and read.facts["time"].head(100_000).n_unique() > 0.9 * len(serials):
        return  # each was measured at a time of its own
    question = f"serial {shortened(serial)} would become {count:,} units."
    if table.layout == "wide" and (naming := tuple(each.header for each in columns[Role.TAG] if _names_rows(each))):
        question += (
            " If each row is one reading of it, which column names the characteristic? If not, the layout is wide."
        )
        context.ask(question, "characteristic_column", naming, "layout")
    else:
        context.ask(f"{question} Confirm the layout if it was measured so often.", "layout", (table.layout,))


def _stray_numbers(table: SourceTable, columns: _ByRole, _: Measurements, context: ReadContext) -> None:
    """Ask about a column without a heading, and about a short one beyond a gap, as a summary beside the table is."""
    measured, numbers = columns[Role.MEASUREMENT], {each.number for each in table.columns}
    if table.layout != "wide" or not any(each.named for each in measured):
        return
    gap = next((each for each in range(measured[0].number, measured[-1].number) if each not in numbers), math.inf)
    for column in measured:
        is_aside = column.number > gap and 2 * column.cells.count() <= len(table)
        if (is_aside or not column.named) and _is_guess(column, context):
            why = "stands apart from the table" if column.named else "has numbers but no heading"
            context.ask_for_mark(f"{column.title} {why}. What does it hold?", "column_marks", f"#{column.number}")
            return


def _names_rows(column: SourceColumn) -> bool:
    return column.cells.head(2000).n_unique() > 1 and any(map(is_name, column.sample(9)))


def _is_guess(column: SourceColumn, context: ReadContext) -> bool:
    marks = {*context.options.column_marks, *context.options.row_marks} & {column.header, f"#{column.number}"}
    return not marks and not context.role_given(column.header) and context.plan.find(column.header) is None


_CHECKS = (_sideways, _limits_in_each_row, _limits_as_characteristics, _limits_as_units, _one_serial, _stray_numbers)
