"""Puts units together from parts, and from earlier units, copying as little as it can."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.project.storage.chunks import TAG_PREFIX
from qa_anomaly.project.unit_status import FLAGGED
from qa_anomaly.stats.arrays import Floats

_LONG = 100_000  # units


def no_units(plan: Plan) -> Units:
    return Units(plan, pl.DataFrame(schema=FACTS), pl.DataFrame(), np.empty((0, len(plan.names))))


def measured(plan: Plan) -> dict[str, int]:
    """Each column that no formula fills, by its meaning."""
    return {meaning: column for column, meaning in enumerate(plan.meanings) if column not in plan.formulas}


def rearranged(units: Units, plan: Plan) -> Units:
    """For a plan with other formulas, fewer characteristics or another order."""
    values, before = with_room(no_units(plan).values, len(units)), measured(units.plan)
    for meaning, column in measured(plan).items():
        values[:, column] = units.values[:, before[meaning]]
    plan.derive(values)
    return replace(units, plan=plan, values=values)


def with_history(units: Units, added: Units) -> Units:
    """The added units go in before the inspections."""
    at, frame = int(np.count_nonzero(units.ids > 0)), joined(units)
    values = with_room(no_units(units.plan).values, len(units) + len(added))
    np.concatenate([units.values[:at], added.values, units.values[at:]], out=values)
    return holding(units, appended(appended(frame[:at], joined(added)), frame[at:]), values)


def with_room(known: Floats, count: int) -> Floats:
    """`count` rows that start with the known ones, in the same memory while its spare rows last.

    Earlier results keep their view: known rows never change, and a new row is the same whoever writes it.
    """
    store = known.base
    if not (isinstance(store, np.ndarray) and store.shape[1:] == known.shape[1:] and len(store) >= count):
        store = np.empty((count + count // 64 + 1024, known.shape[1]), order="F")  # plots and sorts read a column
        store[: len(known)] = known
    return store[:count]


def gathered(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame, made a column at a time while the parts are let go. Blank columns of a type share their memory."""
    stored = pl.concat([pl.DataFrame(schema={"id": pl.Int64}), *frames], how="diagonal").to_dict()
    frames.clear()
    count = len(stored["id"])
    blank = cache(lambda dtype: pl.repeat(None, count, dtype=dtype, eager=True))
    columns = [
        (stored.pop(name).rechunk() if name in stored else blank(FACTS[name])).alias(name)
        for name in dict.fromkeys([*FACTS, *stored])
    ]
    return pl.DataFrame(columns).with_columns(held=FLAGGED, defective="source_label")


def appended(frame: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Short pieces are joined, since each piece slows a search. A long one is never copied again."""
    added, last = _one_spelling(added, frame.columns), frame["id"].chunk_lengths()[-1]
    if last + len(added) < _LONG:
        start = len(frame) - last
        frame, added = frame[:start], pl.concat([frame[start:], added], how="diagonal", rechunk=True)
    return pl.concat([frame, added], how="diagonal") if len(frame) else added


def joined(units: Units) -> pl.DataFrame:
    """Facts and tags in one frame, as they are stored."""
    return units.facts.hstack([tag.alias(TAG_PREFIX + tag.name) for tag in units.tags])


def holding(units: Units, joined: pl.DataFrame, values: Floats) -> Units:
    tags = pl.DataFrame([each.alias(_tag_name(each.name)) for each in joined.drop(FACTS.names())])
    return replace(units, facts=joined.select(FACTS.names()), tags=tags, values=values)


def _tag_name(column: str) -> str:
    """A space keeps polars from taking a name such as * for a pattern. Names match whatever their spacing."""
    name = column.removeprefix(TAG_PREFIX)
    return f" {name}" if name.startswith(("*", "^")) else name


def _one_spelling(frame: pl.DataFrame, known: list[str]) -> pl.DataFrame:
    """`lot` and `Lot` are one tag, under the name that came first."""
    spellings = defaultdict(list)
    for name in (*known, *frame.columns):
        spellings[name_key(name)].append(name)
    present = {names[0]: [each for each in names if each in frame] for names in spellings.values()}
    return frame.select(pl.coalesce(*dict.fromkeys(names)).alias(first) for first, names in present.items() if names)
