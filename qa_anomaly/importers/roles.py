"""What each column is for: guessed from its header and its cells, unless the user or the format says."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.labels import is_check, is_label_name, label_key, labels_in
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.importers.times import is_clock, is_date, is_time_number
from qa_anomaly.importers.tolerances import split_header
from qa_anomaly.importers.vocabulary import Spec

_WHOLE = re.compile(r"[+-]?\d+(?:[.,]0)?").fullmatch
_CODE = re.compile(r"[+-]?\d+").fullmatch


def settled_role(column: SourceColumn, context: ReadContext) -> Role | None:
    """Return the role that the user, the file itself or the plan gives, in that order."""
    name = split_header(column.header)[0]
    written = words.word(column.spec.get(Spec.ROLE, ""))
    role = context.role_given(column.header, name) or next((each for each in Role if each == written), column.role)
    planned = [context.plan[each] for each in (column.header, name) if context.plan.find(each) is not None]
    if planned and planned[0].formula and role in (None, Role.MEASUREMENT):
        context.note("derived", f"Column {column.header} is left out, because the plan derives it by a formula.")
        return Role.IGNORE
    return role or (Role.MEASUREMENT if planned else None)


def roles_of(columns: Sequence[SourceColumn], context: ReadContext) -> list[Role]:
    settled = [settled_role(column, context) for column in columns]
    samples = [[] if role else _telling(column) for column, role in zip(columns, settled, strict=True)]
    roles: list[Role] = []
    has_bins = any(column.header in words.BIN for column in columns)
    for place, (column, role, sample) in enumerate(zip(columns, settled, samples, strict=True)):
        context.report(0.55 + 0.05 * place / len(columns))
        leading = Role.MEASUREMENT not in roles
        roles.append(role or _guess(column, sample, leading, place == len(columns) - 1, has_bins, context))
    free = [place for place, role in enumerate(settled) if role is None]
    _keep_clear_labels(roles, free, columns, Role.LABEL in settled)
    _keep_one_time(roles, free, samples, Role.TIME in settled)
    if Role.SERIAL not in settled:
        ranks = {place: _serial_rank(columns[place], roles[place], place) for place in free}
        if any(ranks.values()):
            roles[max(ranks, key=lambda place: ranks[place])] = Role.SERIAL
    for place in free:
        header, numbers = columns[place].header, [text for text in samples[place] if is_number(text)]
        if roles[place] is not Role.MEASUREMENT and numbers:
            context.guessed[header] = Role.TAG if roles[place] in (Role.SERIAL, Role.TIME) else roles[place]
        expected = _is_code_name(header) or header in words.COUNTER
        if roles[place] in (Role.TAG, Role.IGNORE) and numbers and not expected:
            fate = "kept as a tag" if roles[place] is Role.TAG else "left out"
            context.note("codes", f"The numbers in {columns[place].title} do not look measured, and are {fate}.")
    return roles


def _telling(column: SourceColumn) -> list[str]:
    return [text for text in column.sample(60) if not words.MISSING(text)]


def _most(found: Sequence[object]) -> bool:
    return 2 * sum(map(bool, found)) > len(found)


def _guess(
    column: SourceColumn, sample: list[str], leading: bool, last: bool, has_bins: bool, context: ReadContext
) -> Role:
    header = column.header
    name, in_header = split_header(header)
    described = bool(in_header or column.spec.keys() - {Spec.ROLE})
    if words.word(header) == "excluded" and not any(map(is_number, sample)):
        return Role.EXCLUDED
    if header in words.FAULT and not described:
        return Role.LABEL
    if not sample:
        empty = Role.LABEL if is_label_name(header) else Role.TAG if words.is_heading(header) else Role.IGNORE
        gaps = column.named and len(column.cells) > column.cells.null_count() and empty is Role.IGNORE
        return Role.MEASUREMENT if described or gaps else empty
    numbers = [text for text in sample if is_number(text)]
    whole = all(map(_WHOLE, numbers))
    numeric = 2 * (len(numbers) + sum(bool(words.OFF_SCALE(text)) for text in sample)) >= len(sample)
    timely = name in words.TIME
    if (timely or not numeric) and _most([is_date(text) or is_clock(text) for text in sample]):
        return Role.TIME
    if timely and not described and _most([is_time_number(text) for text in sample]):
        return Role.TIME
    verdicts = [] if numeric else [text in words.GOOD or text in words.BAD for text in sample]
    if any(verdicts) and _most([said or text in words.UNSETTLED for said, text in zip(verdicts, sample, strict=True)]):
        return Role.LABEL
    if is_check(column, sample) and not described:
        return Role.LABEL
    if is_label_name(header) and not (numeric and described) and whole and (not numeric or len(set(numbers)) <= 12):
        return Role.LABEL
    if header in words.SERIAL or (not numeric and not (described and numbers)):
        if timely:
            context.note("no date", f"Column {header} is kept as a tag, because '{sample[0]}' is no known date.")
        return Role.TAG
    if described:
        return Role.MEASUREMENT
    if header in words.COUNTER or words.word(header) == "logdensity":
        return Role.IGNORE if whole or header not in words.COUNTER else Role.MEASUREMENT
    if not whole:
        return Role.TAG if header in words.LOT else Role.MEASUREMENT
    if _is_code_name(header) or (has_bins and header in words.DIE_PLACE):
        return Role.TAG
    if header in context.options.guessed:  # a few rows do not show that it is a counter or a flag
        return context.options.guessed[header]
    if not all(map(_CODE, numbers)):
        return Role.MEASUREMENT
    return _role_of_whole_numbers(column, numbers, leading, last)


def _role_of_whole_numbers(column: SourceColumn, sample: list[str], leading: bool, last: bool) -> Role:
    """Tell counters, codes and flags from measurements by how their numbers run."""
    numbers = column.cells.cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    if len(numbers) < 3 or (leading and last):
        return Role.MEASUREMENT
    steps = np.diff(numbers)
    if (steps == 1).mean() >= 0.8 and (
        len(numbers) >= (5 if leading else 8) or (leading and numbers[0] in (0, 1) and not column.named)
    ):
        return Role.IGNORE
    if leading and (_most([re.fullmatch(r"0\d+", text) for text in sample]) or _numbers_groups(numbers, steps)):
        return Role.TAG
    if leading and not column.named and np.median(numbers) > 1e5 and np.median(np.abs(steps)) > 0:
        return Role.TAG
    low, high = numbers.min(), numbers.max()
    if len(numbers) >= 20 and low < high and ((numbers == low) | (numbers == high)).all():
        if last and (not column.named or (low, high) == (0, 1)):
            return Role.LABEL
        if (low, high) == (0, 1):
            return Role.TAG
    return Role.MEASUREMENT


def _numbers_groups(numbers: np.ndarray, steps: np.ndarray) -> bool:
    """Say whether they run like 1, 1, 1, 2, 2, 2, 3."""
    return bool(len(numbers) >= 10 and numbers[0] == 1 < numbers[-1] and ((steps == 0) | (steps == 1)).all())


def _is_code_name(header: str) -> bool:
    kinds = (words.TAG, words.REMARK, words.UNIT_NAME, words.ROW_NAME, words.PART_TYPE)
    return any(header in each for each in kinds) or bool(words.IDENTIFIER(header))


def _keep_clear_labels(roles: list[Role], free: list[int], columns: Sequence[SourceColumn], given: bool) -> None:
    """Make a column such as Class or Error code a tag where another label has a clear meaning."""

    def is_clear(place: int) -> bool:
        header, keys = columns[place].header, said[place]
        flag = words.yes_means_defective(header) is not None
        answers = flag and _most([key in words.YES or key in words.NO for key in keys])
        known = any(key in words.GOOD or key in words.BAD for key in keys) or is_check(columns[place], keys)
        return header not in words.FAULT and (answers or known or header in words.BIN)

    said = {place: list(map(label_key, labels_in(columns[place]))) for place in free if roles[place] is Role.LABEL}
    faults = [place for place in said if columns[place].header in words.FAULT]
    stopped = [place for place, keys in said.items() if keys and all(key in words.UNSETTLED for key in keys)]
    kept = list(filter(is_clear, said)) or faults or [place for place in said if said[place]][:1]
    for place in said.keys() - ({*kept, *stopped} if not given else set()):
        roles[place] = Role.TAG


def _keep_one_time(roles: list[Role], free: list[int], samples: list[list[str]], given: bool) -> None:
    """Keep the first column of dates, and the first of clock times if those dates have none."""
    guessed = [place for place in free if roles[place] is Role.TIME]
    clocks = [place for place in guessed if _most([is_clock(text) for text in samples[place]])]
    kept = [] if given else [place for place in guessed if place not in clocks][:1]
    if kept and not any(re.search(r"\d:\d", text.replace("00:00:00", "")) for text in samples[kept[0]]):
        kept += clocks[:1]
    for place in set(guessed) - set(kept):
        roles[place] = Role.TAG


def _serial_rank(column: SourceColumn, role: Role, place: int) -> int:
    """Rate how much a column is like a serial; 0 means not at all."""
    if role is not Role.TAG or column.cells.null_count() == len(column.cells):
        return 0
    header, head = column.header, column.cells.head(2000).drop_nulls()
    if header in words.SERIAL:
        return 5
    distinct = head.n_unique() / max(len(head), 1)
    if header in words.UNIT_NAME and distinct > 0.5:
        return 3 if header in words.PART_TYPE else 4
    if distinct < 0.9 or header in words.TIME or header in words.PART_TYPE:
        return 0
    if header in words.ROW_NAME:
        return 2
    return int(place == 0 and header not in words.TAG)
