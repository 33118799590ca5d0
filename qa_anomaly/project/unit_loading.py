"""Loads a project's units as columns, in short transactions so that no verdict waits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row

from qa_anomaly.core.holds import gist
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.chunks import TAG_PREFIX, read_chunks
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_rows import active_imports
from qa_anomaly.project.storage.inspection_chunks import FIGURES, Run, read_columns
from qa_anomaly.project.unit_status import FLAGGED, read_seen, with_status
from qa_anomaly.stats.arrays import Floats

_LONG = 100_000  # units


@dataclass(frozen=True)
class _Part:
    facts: pl.DataFrame  # some columns of FACTS, and tags under TAG_PREFIX
    names: Sequence[str]
    values: Floats


def load_units(database: Database, plans: Plans, previous: Units | None, progress: Progress) -> Units:
    """With `previous`, only what came since is read, unless the imports or the measured characteristics are others."""
    with database.read() as connection:
        plan, imports = plans.read(connection), active_imports(connection)
        seen = read_seen(connection)
    import_ids = tuple(row.id for row in imports)
    count = sum(row.unit_count for row in imports) + seen.inspection
    if previous and previous.imports == import_ids and _measured(plan).keys() <= _measured(previous.plan).keys():
        known, imports = previous if _columns(previous.plan) == _columns(plan) else _rearranged(previous, plan), []
    else:
        known = Units(plan, pl.DataFrame(schema=FACTS), pl.DataFrame(), np.empty((0, len(plan.names))))
    values, filled, facts, tags = _with_room(known.values, count), len(known), known.facts, known.tags
    # Gathered apart, so that the columns that only inspections fill take no memory for the history.
    for parts in _history(database, imports), _inspected(database, plans, known.seen.inspection, seen.inspection):
        frames = []
        for part in parts:
            progress(filled / count, "Loading the units")
            rows = values[filled : filled + len(part.values)]
            rows[:] = _placed(part, plan)[: len(rows)]
            frames.append(part.facts)
            filled += len(part.values)
        if frames:
            facts, tags = _appended(facts, tags, _gathered(frames))
    if filled != count:
        raise DamagedError(f"it should hold {count:,} units, and {filled:,} were found")
    if replace(seen, inspection=0) != replace(known.seen, inspection=0):
        facts = with_status(database, facts, seen)
    units = Units(plan, facts, tags, values, import_ids, seen)
    units.carry_on_from(known)
    return units


def _columns(plan: Plan) -> tuple[object, ...]:
    """What decides the numbers in `values`. A tolerance does not."""
    return plan.meanings, [each.formula for each in plan.characteristics]


def _measured(plan: Plan) -> dict[str, int]:
    """Each column that no formula fills, by its meaning."""
    return {meaning: column for column, meaning in enumerate(plan.meanings) if column not in plan.formulas}


def _rearranged(units: Units, plan: Plan) -> Units:
    """For a plan with other formulas, fewer characteristics or another order."""
    values, before = _with_room(np.empty((0, len(plan.names))), len(units)), _measured(units.plan)
    for meaning, column in _measured(plan).items():
        values[:, column] = units.values[:, before[meaning]]
    plan.derive(values)
    return replace(units, plan=plan, values=values)


def _with_room(known: Floats, count: int) -> Floats:
    """`count` rows that start with the known ones, in the same memory while its spare rows last.

    Earlier results keep their view: known rows never change, and a new row is the same whoever writes it.
    """
    store = known.base
    if not (isinstance(store, np.ndarray) and store.shape[1:] == known.shape[1:] and len(store) >= count):
        store = np.empty((count + count // 16 + 1024, known.shape[1]), order="F")  # plots and sorts read a column
        store[: len(known)] = known
    return store[:count]


def _gathered(frames: list[pl.DataFrame]) -> pl.DataFrame:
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


def _appended(facts: pl.DataFrame, tags: pl.DataFrame, added: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Short pieces are joined, since each piece slows a search. A long one is never copied again."""
    old = facts.hstack([tag.alias(TAG_PREFIX + tag.name) for tag in tags])
    added, last = _one_spelling(added, old.columns), facts["id"].chunk_lengths()[-1]
    if last + len(added) < _LONG:
        old, added = old[: len(old) - last], pl.concat([old[len(old) - last :], added], how="diagonal", rechunk=True)
    frame = pl.concat([old, added], how="diagonal") if len(old) else added
    return frame.select(FACTS.names()), pl.DataFrame(
        [each.alias(_tag_name(each.name)) for each in frame.drop(FACTS.names())]
    )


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


def _placed(part: _Part, plan: Plan) -> Floats:
    """Stored columns in the plan's order, and the rest derived by today's formulas."""
    if tuple(part.names) == plan.names and not plan.formulas:
        return part.values
    rows = np.full((len(part.values), len(plan.names)), np.nan)
    for stored, name in enumerate(part.names):
        if (column := plan.find(name)) is not None:
            rows[:, column] = part.values[:, stored]
    plan.derive(rows)
    return rows


def _history(database: Database, imports: Sequence[Row[Any]]) -> Iterator[_Part]:
    for each in imports:
        names = documents.load(list[str], each.characteristics)
        for facts, values in read_chunks(database, each.id, len(names)):
            yield _Part(facts.rename({"defective": "source_label"}), names, values)


def _inspected(database: Database, plans: Plans, after: int, last: int) -> Iterator[_Part]:
    """Several runs a part, as each frame has a cost of its own."""
    plan_of = cache(plans.version)

    def each_run() -> Iterator[tuple[Run, Floats]]:
        for runs, numbers in read_columns(database, after, last):
            sizes = [len(run.serials) * len(plan_of(run.plan_version).names) for run in runs]
            if len(numbers) != 8 * sum(sizes):
                raise DamagedError(f"an inspection from number {runs[0].first_id} on has lost readings")
            yield from zip(runs, np.split(np.frombuffer(numbers, "<f8"), np.cumsum(sizes)[:-1]), strict=True)

    for (version, _), group in groupby(each_run(), lambda each: (each[0].plan_version, each[0].first_id // 16_384)):
        (runs, values), names = zip(*group, strict=True), plan_of(version).names
        yield _Part(_facts(runs), names, np.concatenate(values).reshape(-1, len(names)))


def _facts(runs: Sequence[Run]) -> pl.DataFrame:
    figures = np.frombuffer(b"".join(run.figures for run in runs), FIGURES)
    firsts = np.cumsum([0, *(len(run.shared) for run in runs[:-1])])
    places = figures["shared"] + firsts.repeat([len(run.serials) for run in runs])
    verdicts, model_versions, operators, tags, reasons = zip(*chain(*(run.shared for run in runs)), strict=True)
    shared = {"verdict": verdicts, "model_version": model_versions, "operator": operators}
    shared["reason"] = tuple(each and gist(each) for each in reasons)
    for name in dict.fromkeys(chain.from_iterable(tags)):
        shared[TAG_PREFIX + name] = tuple(each.get(name) for each in tags)
    own = [
        pl.Series("id", -runs[0].first_id - np.arange(len(figures))),
        pl.Series("serial", list(chain(*(run.serials for run in runs))), pl.String),
        pl.Series("time", figures["clock"].astype("datetime64[us]")),
        pl.Series("log_density", figures["log_density"].copy(), nan_to_null=True),
    ]
    spread: pl.DataFrame = pl.DataFrame(shared, {name: FACTS.get(name, pl.String) for name in shared})[places]
    return spread.hstack(own)
