"""Columns that hold another column's limits or uom, such as `Torque max` or a bare `USL` beside it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from qa_anomaly.core.readings import same_uom
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.numbers import is_number, split_number
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.roles import settled_role
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.importers.tolerances import split_header, tolerance_in
from qa_anomaly.importers.vocabulary import LIMITS, MISSING, VALUE, Spec, is_heading, is_uom, spec_of, word, words_in

_FIRM = (Spec.NOMINAL, Spec.LOWER, Spec.UPPER, Spec.LOWER_TOLERANCE, Spec.UPPER_TOLERANCE)


def with_limit_columns(columns: Sequence[SourceColumn], context: ReadContext) -> list[SourceColumn]:
    """Fold each column of limits or uoms into the column that it describes, and mark it as ignored."""
    columns = list(columns)
    names = [split_header(column.header)[0] for column in columns]
    places = {word(name): place for place, name in enumerate(names)}
    for place, name in enumerate(names):
        kind, owner = _described(name, places)
        kind, owner = (kind, owner) if kind else _described_in_words(place, names)
        if not kind or settled_role(columns[place], context) or not _holds(kind, columns[place], owner is not None):
            continue
        owner = _neighbour(place, columns) if owner is None else owner
        if owner is not None:
            if kind is not Spec.SETTING:
                columns[owner] = with_spec(columns[owner], kind, columns[place].cells, context)
            columns[place] = replace(columns[place], role=Role.IGNORE, use=f"{kind.value} of {names[owner]}")
    return columns


def with_spec(column: SourceColumn, kind: Spec, cells: pl.Series, context: ReadContext) -> SourceColumn:
    """Return the column with the limit or uom that `cells` give, unit by unit."""
    texts = [text for text in cells.drop_nulls().unique(maintain_order=True) if not MISSING(text)]
    if not texts:
        return column
    if kind is Spec.UOM:
        if others := [text for text in texts if not same_uom(text, texts[0])]:  # these are converted, or refused
            marked = pl.when(cells.is_in(others)).then(column.cells + " " + cells).otherwise(column.cells)
            column = replace(column, cells=pl.select(marked).to_series())
    elif kind is Spec.BONUS or len(set(map(_value, texts))) > 1:
        return replace(column, unit_specs={**column.unit_specs, kind: cells})
    return replace(column, spec={kind: texts[0], **column.spec})


def _value(text: str) -> object:
    digits, rest = split_number(text) or ("", text)
    return re.sub(r"(?<=\.)(\d*?)0*$", r"\1", digits.replace(",", ".")).rstrip("."), rest


def _described(name: str, places: dict[str, int]) -> tuple[Spec | None, int | None]:
    """Return what a header says that it holds, and for which column if it names one."""
    if (kind := spec_of(name)) and kind is not Spec.SETTING:
        return kind, None
    for cut in re.finditer(r"[\s_.:/(-]+|(?=[<>=≤≥])", name):
        before, after = name[: cut.start()], name[cut.end() :]
        for owner, said in ((before, after), (after, before)):
            if word(owner) in places and (kind := spec_of(said)):
                return kind, places[word(owner)]
    return None, None


def _described_in_words(place: int, names: Sequence[str]) -> tuple[Spec | None, int | None]:
    """Match a header such as `STEP_TorqueMinTolerance` to the one other that names its quantity, `RES_FinalTorque`."""
    own = words_in(names[place])
    size = next((size for size in (2, 1) if len(own) > size and spec_of("".join(own[-size:])) in _FIRM), 0)
    if not size:
        return None, None
    others = [i for i, name in enumerate(names) if own[-size - 1] in words_in(name) and not _ends_in_limit(name)]
    kind = spec_of("".join(own[-size:]))
    return (kind, others[0]) if len(others) == 1 and (size == 2 or kind is Spec.NOMINAL) else (None, None)


def _ends_in_limit(name: str) -> bool:
    return any(spec_of("".join(words_in(name)[-size:])) in LIMITS for size in (1, 2))


def _holds(kind: Spec, column: SourceColumn, names_owner: bool) -> bool:
    """Say whether the cells bear the header out. `Speed max` is a limit only if it never changes."""
    if kind in (Spec.STATISTIC, Spec.ROLE):
        return False
    sample = [text for text in column.sample() if not MISSING(text)]
    if kind is Spec.UOM:
        return bool(sample) and (names_owner or all(map(is_uom, sample)))
    figures = kind not in LIMITS or all(is_number(text) or tolerance_in(text) for text in sample)
    weak = kind in (Spec.MIN, Spec.MAX) or word(column.header).endswith(("lower", "upper"))
    if weak:
        return figures and len(set(map(_value, sample))) == 1 and (len(sample) > 1 or names_owner)
    return figures and (names_owner or kind is Spec.BONUS or len(set(sample)) <= max(len(sample) // 2, 1))


def _neighbour(place: int, columns: Sequence[SourceColumn]) -> int | None:
    """Return the nearest column of numbers to the left, or else to the right."""
    for other in chain(reversed(range(place)), range(place + 1, len(columns))):
        column = columns[other]
        fact = is_heading(column.header) and column.header not in VALUE
        if not column.role and not fact and not spec_of(column.header) and any(map(is_number, column.sample(9))):
            return other
    return None
