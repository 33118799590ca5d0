"""Joins newly loaded units to earlier ones, with as little copying as possible."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, reduce

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units, hashes_of
from qa_anomaly.project.plan_history import PlanHistory
from qa_anomaly.project.storage.chunks import TAG_PREFIX
from qa_anomaly.project.unit_status import with_verdict_status
from qa_anomaly.stats.arrays import Floats

_LONG = 100_000  # units
_MOST_VALUES = 50_000  # a tag with more names single units, and merging its spellings would take a second


def no_units(plan: Plan) -> Units:
    return Units(plan, pl.DataFrame(schema=FACTS), pl.DataFrame(), np.empty((0, len(plan.names))))


def rearranged(units: Units, plan: Plan, history: PlanHistory, stored_names: Iterable[str]) -> Units | None:
    """Return the units under a plan with other columns, or None if stored readings must be read again for it."""
    moves = {
        (_measured_column(units.plan, history, name), _measured_column(plan, history, name)) for name in stored_names
    }
    sources = {new: old for old, new in moves if old is not None and new is not None}
    needed = {(old, new) for old, new in moves if new is not None or old in sources.values()}
    if not len(needed) == len(sources) == len(set(sources.values())):
        return None
    values = with_room(no_units(plan).values, len(units))
    for column in range(len(plan.names)):
        values[:, column] = units.values[:, sources[column]] if column in sources else np.nan
    plan.derive(values)
    return replace(units, plan=plan, values=values)


def _measured_column(plan: Plan, history: PlanHistory, name: str) -> int | None:
    return None if (column := history.column_of(name, plan)) in plan.formulas else column


def without_history(units: Units, withdrawn: Sequence[range]) -> Units:
    """Return the units without the `withdrawn` ones, which are ascending ranges of ids and must leave some."""
    starts = units.rows_of(np.array([each.start for each in withdrawn])).tolist()
    ends = [start + len(each) for start, each in zip(starts, withdrawn, strict=True)]
    kept = [slice(start, end) for start, end in zip([0, *ends], [*starts, len(units)], strict=True) if start < end]
    frame = reduce(appended, (joined(units)[rows] for rows in kept))
    values = with_room(no_units(units.plan).values, len(frame))
    np.concatenate([units.values[rows] for rows in kept], out=values)
    used = [each for each in frame if each.name in FACTS or each.count()]
    return holding(units, pl.DataFrame(used), values)


def with_history(units: Units, added: Units) -> Units:
    """Return the units with imported ones added, which go before the inspections."""
    at, frame = int(np.count_nonzero(~units.is_inspection)), joined(units)
    values = with_room(no_units(units.plan).values, len(units) + len(added))
    np.concatenate([units.values[:at], added.values, units.values[at:]], out=values)
    return holding(units, appended(appended(frame[:at], joined(added)), frame[at:]), values)


def with_room(known: Floats, count: int) -> Floats:
    """Return an array of `count` rows that starts with the known ones, reusing their buffer if it has room.

    Earlier results keep their view: known rows never change, and a new row is the same whoever writes it.
    """
    store = known.base
    if not (isinstance(store, np.ndarray) and store.shape[1:] == known.shape[1:] and len(store) >= count):
        store = np.empty((count + count // 64 + 1024, known.shape[1]), order="F")  # plots and sorts read a column
        store[: len(known)] = known
    return store[:count]


def gathered(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames one column at a time, and empty the list, to save memory. Blank columns share a buffer."""
    stored = pl.concat([pl.DataFrame(schema={"id": pl.Int64}), *frames], how="diagonal").to_dict()
    frames.clear()
    count = len(stored["id"])
    blank = cache(lambda dtype: pl.repeat(None, count, dtype=dtype, eager=True))
    columns = [
        (stored.pop(name).rechunk() if name in stored else blank(FACTS[name])).alias(name)
        for name in dict.fromkeys([*FACTS, *stored])
    ]
    return with_verdict_status(pl.DataFrame(columns))


def appended(frame: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Append rows. Short chunks are merged, since each slows a search, but a long one is never copied again."""
    added, last = _one_spelling(added, frame.columns), frame["id"].chunk_lengths()[-1]
    tags = [each for each in added if each.name.startswith(TAG_PREFIX)]
    added = added.with_columns(_known_spellings(each, frame.get_column(each.name, default=each[:0])) for each in tags)
    if last + len(added) < _LONG:
        start = len(frame) - last
        frame, added = frame[:start], pl.concat([frame[start:], added], how="diagonal", rechunk=True)
    return pl.concat([frame, added], how="diagonal") if len(frame) else added


def joined(units: Units) -> pl.DataFrame:
    """Return the facts and tags in one frame, as they are stored."""
    return units.facts.hstack([tag.alias(TAG_PREFIX + tag.name) for tag in units.tags])


def holding(units: Units, joined: pl.DataFrame, values: Floats) -> Units:
    tags = pl.DataFrame([each.alias(_tag_name(each.name)) for each in joined.drop(FACTS.names())])
    return replace(units, facts=joined.select(FACTS.names()), tags=tags, values=values)


def _tag_name(column: str) -> str:
    """Return a tag's column name. A leading space keeps polars from reading * or ^ as a pattern."""
    name = column.removeprefix(TAG_PREFIX)
    return f" {name}" if name.startswith(("*", "^")) else name


def _one_spelling(frame: pl.DataFrame, known: list[str]) -> pl.DataFrame:
    """Merge tag columns such as `lot` and `Lot`, under the spelling that came first."""
    spellings = defaultdict(list)
    for name in (*known, *frame.columns):
        spellings[name_key(name)].append(name)
    present = {names[0]: [each for each in names if each in frame] for names in spellings.values()}
    return frame.select(pl.coalesce(*dict.fromkeys(names)).alias(first) for first, names in present.items() if names)


def _known_spellings(added: pl.Series, known: pl.Series) -> pl.Series:
    """Merge a tag's values such as `m1` and `M1`, under the spelling that came first."""
    if _names_single_units(added):
        return added
    values = added.unique(maintain_order=True).drop_nulls()
    is_familiar = values.is_in(known.tail(1000).implode()).all()  # as for nearly every new unit
    if is_familiar or _names_single_units(known):
        return added
    spellings = pl.concat([known.unique(), values]).drop_nulls()
    table = pl.DataFrame({"spelling": spellings, "key": hashes_of(spellings)})
    table = table.with_columns(first=pl.col("spelling").first().over("key")).filter(
        pl.col("spelling") != pl.col("first")
    )
    return added.replace(table["spelling"], table["first"]) if len(table) else added


def _names_single_units(tag: pl.Series) -> bool:
    return bool(pl.select(pl.lit(tag).approx_n_unique() > _MOST_VALUES).item())
