"""What each column is for: guessed from its header and its cells, unless the user or the format says."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from qa_anomaly.core.readings import name_key
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortlist
from qa_anomaly.importers.labels import is_check, is_label_name, label_key, labels_in
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.importers.times import is_clock, is_clock_column, is_clock_number, is_date, is_time_number
from qa_anomaly.importers.tolerances import split_header
from qa_anomaly.importers.vocabulary import Spec

_WHOLE = re.compile(r"[+-]?\d+(?:[.,]0)?").fullmatch
_FEW_UNITS = 10  # too few to tell a serial that repeats from a tag
_CODE = re.compile(r"[+-]?\d+").fullmatch


def settled_role(column: SourceColumn, context: ReadContext) -> Role | None:
    """Return the role that the user, the file itself, the plan or the profile gives, in that order."""
    name = split_header(column.header)[0]
    written = words.word(column.spec.get(Spec.ROLE, ""))
    role = context.role_given(column.header, name) or next((each for each in Role if each == written), column.role)
    planned = [context.plan[each] for each in (column.header, name) if context.plan.find(each) is not None]
    if planned and planned[0].formula and role in (None, Role.MEASUREMENT):
        context.note("derived", f"Column {column.header} is left out, because the plan derives it by a formula.")
        return Role.IGNORE
    if planned and planned[0].attribute and role in (None, Role.MEASUREMENT):
        return Role.ATTRIBUTE
    return role or (Role.MEASUREMENT if planned else None) or _role_in_profile(column, context)


def _role_in_profile(column: SourceColumn, context: ReadContext) -> Role | None:
    """Return the role that the column had in the confirmed file, unless it now fails a unit in so many words."""
    role = context.earlier_roles.get(name_key(column.header))
    if role in (Role.SERIAL, Role.CHARACTERISTIC) and role in (
        *context.options.named.values(),
        *context.options.roles.values(),
    ):
        return None
    if role in (Role.TAG, Role.IGNORE) and column.header not in words.TAG:
        verdicts = [text for text in column.sample() if text in words.BAD or text in words.GOOD]
        return (
            None
            if any(text in words.BAD for text in verdicts) and _most([t in verdicts for t in column.sample()])
            else role
        )
    return None if role is Role.CHARACTERISTIC else role


def roles_of(columns: Sequence[SourceColumn], context: ReadContext) -> list[Role]:
    settled = [settled_role(column, context) for column in columns]
    samples = [[] if role else _telling(column) for column, role in zip(columns, settled, strict=True)]
    roles: list[Role] = []
    has_bins = any(column.header in words.BIN for column in columns)
    mostly_described = 2 * sum(bool(each.spec.keys() - {Spec.ROLE}) for each in columns) > max(len(columns), 20)
    for place, (column, role, sample) in enumerate(zip(columns, settled, samples, strict=True)):
        context.report(0.55 + 0.05 * place / len(columns))
        leading = Role.MEASUREMENT not in roles
        guess = role or _guess(column, sample, leading, place == len(columns) - 1, has_bins, context)
        # Among a tester's many readings with uoms, whole numbers without one are codes.
        is_code = mostly_described and not role and not column.spec and all(map(_CODE, sample))
        roles.append(
            Role.TAG if guess is Role.MEASUREMENT and is_code and not split_header(column.header)[1] else guess
        )
    free = [place for place, role in enumerate(settled) if role is None]
    _keep_clear_labels(roles, free, columns, Role.LABEL in settled)
    _find_clock_in_numbers(roles, free, columns, samples)
    _keep_one_time(roles, free, columns, Role.TIME in settled)
    if Role.SERIAL not in settled:
        ranks = {place: _serial_rank(columns[place], roles, place, context.judging) for place in free}
        if any(ranks.values()):
            roles[max(ranks, key=lambda place: ranks[place])] = Role.SERIAL
    for role, fate in ((Role.TAG, "kept as text"), (Role.IGNORE, "left out")):
        of_numbers = (columns[i] for i in free if roles[i] is role and any(map(is_number, samples[i])))
        if odd := [
            each.title for each in of_numbers if not (_is_code_name(each.header) or each.header in words.COUNTER)
        ]:
            context.note(f"codes {role}", f"These numbers do not look measured, and are {fate}: {shortlist(odd, 12)}.")
    # An empty column shows nothing, so the next file may say what it is for.
    shown = {
        each.header: role for each, role in zip(columns, roles, strict=True) if each.cells.count() and not each.role
    }
    context.found["roles"] = {**shown, **context.found.get("roles", {})}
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
    has_limits = bool({*in_header, *column.spec} & words.LIMITS or column.unit_specs)
    in_name = words.words_in(name)
    if words.word(header) == "excluded" and not any(map(is_number, sample)):
        return Role.EXCLUDED
    if header in words.FAULT and not described:
        return Role.LABEL
    if not sample:
        empty = Role.LABEL if is_label_name(header) else Role.TAG if words.is_heading(header) else Role.IGNORE
        return Role.MEASUREMENT if has_limits else empty
    numbers = [text for text in sample if is_number(text)]
    whole = all(map(_WHOLE, numbers))
    numeric = 2 * (len(numbers) + sum(bool(words.OFF_SCALE(text)) for text in sample)) >= len(sample)
    timely = name in words.TIME or "".join(in_name[-2:]) in ("datetime", "timestamp") or in_name[-1:] == ("date",)
    if (timely or not numeric) and _most([is_date(text) or is_clock(text) for text in sample]):
        return Role.TIME
    if timely and not described and _most([is_time_number(text) for text in sample]):
        return Role.TIME
    verdicts = [] if numeric else [text in words.GOOD or text in words.BAD for text in sample]
    if any(verdicts) and _most([said or text in words.UNSETTLED for said, text in zip(verdicts, sample, strict=True)]):
        return Role.LABEL
    if not described and (is_check(column, sample) or _is_word_and_negation(sample)):
        return Role.LABEL
    if is_label_name(header) and not (numeric and described) and whole and (not numeric or len(set(numbers)) <= 12):
        return Role.LABEL
    if header in words.SERIAL or (not numeric and not (described and numbers)):
        if timely:
            context.note("no date", f"Column {header} is kept as a tag, because '{sample[0]}' is no known date.")
        return Role.TAG
    if not has_limits and (name in words.DURATION or _is_setting(in_name, column, sample)):
        return Role.TAG if name not in words.DURATION else Role.IGNORE
    if described:
        return Role.MEASUREMENT
    if header in words.COUNTER or words.word(header) == "logdensity":
        return Role.IGNORE if whole or header not in words.COUNTER else Role.MEASUREMENT
    if not whole:
        return Role.TAG if header in words.LOT else Role.MEASUREMENT
    if (
        _is_code_name(header)
        or any(each in words.CODE_WORDS for each in in_name[-2:])
        or (has_bins and header in words.DIE_PLACE)
    ):
        return Role.TAG
    if not all(map(_CODE, numbers)):
        return Role.MEASUREMENT
    return _role_of_whole_numbers(column, numbers, leading, last)


def _is_word_and_negation(sample: Sequence[str]) -> bool:
    """Recognise a result in a language that is not known, such as `zgodny` and `niezgodny`."""
    texts = sorted(set(map(words.word, sample)), key=len)
    return len(texts) == 2 and texts[1].endswith(texts[0]) and texts[1].removesuffix(texts[0]) in words.NEGATION


def _is_setting(in_name: Sequence[str], column: SourceColumn, sample: Sequence[str]) -> bool:
    """Recognise a setting, such as `VIN_set`, by its name and by how seldom it changes."""
    return any(each in words.SETTING_WORDS for each in in_name) and len(set(sample)) <= max(len(sample) // 3, 2)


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
    if len(numbers) >= 10 and (steps > 0).all():  # a counter, or seconds since 1970
        return Role.TIME if low > 1e9 and all(map(is_time_number, sample)) else Role.IGNORE
    long_codes = low >= 1e5 and len(set(map(len, sample))) == 1 and 3 * len(set(sample)) <= len(sample)
    states = len(numbers) >= 10 and low == 0 and high in (2, 3) and column.named
    if long_codes or states or all(len(text) == 8 and is_date(text) for text in sample):
        return Role.TAG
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
    kinds = (words.FAULT, words.TAG, words.REMARK, words.UNIT_NAME, words.ROW_NAME, words.PART_TYPE)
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


def _find_clock_in_numbers(
    roles: list[Role], free: list[int], columns: Sequence[SourceColumn], samples: list[list[str]]
) -> None:
    """Recognise dates and clock times that are written as plain numbers, such as 260302 and 135830."""
    for place in free:
        name, sample = split_header(columns[place].header), samples[place]
        if roles[place] in (Role.MEASUREMENT, Role.TAG) and name[0] in words.TIME and name[0] not in words.DURATION:
            if not sample or name[1] or columns[place].spec or not all(text.isdigit() for text in sample):
                continue
            if name[0] in words.DATE:
                roles[place] = Role.TIME if all(len(t) == 6 and is_date(f"20{t}") for t in sample) else Role.TAG
            elif all(map(is_clock_number, sample)) and (Role.TIME in roles or max(map(len, sample)) >= 5):
                roles[place] = Role.TIME


def _keep_one_time(roles: list[Role], free: list[int], columns: Sequence[SourceColumn], given: bool) -> None:
    """Keep the first column of dates, and the first of clock times if those dates have none."""
    guessed = [place for place in free if roles[place] is Role.TIME]
    clocks = [place for place in guessed if is_clock_column(columns[place])]
    kept = [] if given else [place for place in guessed if place not in clocks][:1]
    if kept and not any(re.search(r"\d:\d", text.replace("00:00:00", "")) for text in columns[kept[0]].sample()):
        kept += clocks[:1]
    for place in set(guessed) - set(kept):
        roles[place] = Role.TAG


def _serial_rank(column: SourceColumn, roles: Sequence[Role], place: int, judging: bool) -> int:
    """Rate how much a column is like a serial; 0 means not at all.

    Where units are judged, a serial may well repeat, and to take it for a tag would lose the unit's holds.
    """
    if roles[place] is not Role.TAG or column.cells.null_count() == len(column.cells):
        return 0
    header, head = column.header, column.cells.head(2000).drop_nulls()
    if header in words.SERIAL:
        return 5
    distinct = head.n_unique() / max(len(head), 1)
    numbered = all(re.search(r"\d", text) and not is_date(text) and not is_clock(text) for text in column.sample())
    may_repeat = numbered and (judging or len(head) <= _FEW_UNITS or distinct > 0.5)
    if header in words.UNIT_NAME and (distinct > 0.5 or (may_repeat and header not in words.PART_TYPE)):
        return 3 if header in words.PART_TYPE else 4
    if header in words.TIME or header in words.PART_TYPE or not (distinct >= 0.9 or may_repeat):
        return 0
    if header in words.ROW_NAME:
        return 2 * (distinct >= 0.9)
    is_first = place == 0 or (may_repeat and not {Role.MEASUREMENT, Role.TAG} & set(roles[:place]))
    is_code = any(each in words.CODE_WORDS for each in words.words_in(header)) and distinct < 0.9
    return int(is_first and header not in words.TAG and header not in words.REMARK and not is_code)
