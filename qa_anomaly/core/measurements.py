"""The result of every reader of files: units, with remarks on how they were read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Entry, new_key
from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.merging import merged_plan
from qa_anomaly.core.readings import name_key, value_of
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks

_BY_UNIT = ("facts", "tags", "values", "texts", "doubtful", "excluded", "bonus", "written_times")
_CELLS = 200_000  # turned into Python's strings at a time


class Remark(NamedTuple):
    code: str  # the same for all remarks of one kind
    text: str


@dataclass(frozen=True, eq=False)
class Measurements:
    source: str  # the file's name
    fingerprint: str  # of the content, so that the same file twice adds nothing
    characteristics: tuple[Characteristic, ...]
    facts: pl.DataFrame  # serial (text), time (on the plant's clock), defective; each may be null
    tags: pl.DataFrame  # a text column a tag
    values: Floats  # (n, d); NaN = missing
    texts: pl.DataFrame  # the same cells as text that `parse_reading` reads as `values`, or refuses where that is NaN
    problems: tuple[Remark, ...] = ()  # cells that could not be read as they are
    notes: tuple[Remark, ...] = ()  # what was left out or assumed
    doubtful: pl.Series | None = None  # True where the label says neither good nor defective
    excluded: pl.Series | None = None  # why the file keeps a unit out of fits; null where it does not
    bonus: pl.DataFrame = field(default_factory=pl.DataFrame)  # tolerance for single units, by characteristic
    written_times: pl.Series | None = None  # the times before those in UTC were put on this computer's clock
    part: str = ""  # the part number that the file names

    def __len__(self) -> int:
        return len(self.values)

    def take(self, units: Ints | slice) -> "Measurements":
        columns = {name: getattr(self, name) for name in _BY_UNIT}
        taken: dict[str, Any] = {name: each[units] for name, each in columns.items() if each is not None and len(each)}
        return replace(self, **taken)

    @property
    def failed(self) -> pl.Series:
        """Say for each unit whether the file holds something against it. A doubtful label counts."""
        failed = self.facts["defective"].fill_null(False)
        if self.excluded is not None:
            failed |= self.excluded.is_not_null()
        return failed if self.doubtful is None else failed | self.doubtful

    def outside_own_limits(self, plan: Plan | None = None) -> Bools:
        """Return the (n,) units with a reading outside the file's own limits, unless `plan` fails that reading too."""
        outside = np.zeros(len(self), bool)
        for values, each in zip(self.values.T, self.characteristics, strict=True):
            planned = plan[each.name] if plan else None
            if each.has_tolerance and not (planned and (planned.lower, planned.upper) == (each.lower, each.upper)):
                bonus = self.bonus.get_column(each.name, default=None)
                outside |= _outside(values, each, bonus) & ~(_outside(values, planned, bonus) if planned else np.False_)
        return outside

    def entries(self, tags: Mapping[str, str] | None = None, keys: Iterator[str] | None = None) -> Iterator[Entry]:
        """Yield the units as attempts to be judged, with these tags too."""
        names, tags, keys = [each.name for each in self.characteristics], dict(tags or {}), keys or iter(new_key, None)
        facts, tag_names = pl.DataFrame([self.judged_serials, self.facts["time"], self.failed]), self.tags.columns
        for block in blocks(len(self), _CELLS // len(names) + 1):
            own_tags = _rows(self.tags[block]) if tag_names else repeat(())
            bonuses = self.bonus[block].iter_rows(named=True) if self.bonus.width else repeat(dict[str, str]())
            rows = zip(_rows(facts[block]), _rows(self.texts[block], ""), own_tags, bonuses, strict=False)
            for (serial, time, failed_at_source), texts, own, bonus in rows:
                yield Entry(
                    serial,
                    dict(zip(names, texts)),  # noqa: B905 - a keyword would make this a third slower
                    {tag: value for tag, value in zip(tag_names, own) if value} | tags,  # noqa: B905
                    next(keys),
                    source=self.source,
                    measured_at=time,
                    failed_at_source=failed_at_source,
                    bonus=bonus and {name: text for name, text in bonus.items() if text},
                )

    @cached_property
    def judged_serials(self) -> pl.Series:
        """Return the serials as printable text. A unit without one is named by its file, its row and its readings.

        So the name holds when the file grows, and no unit of another file has it.
        """
        serials = self.facts["serial"].str.replace_all(r"[\p{C}\p{Z}]", " ").str.strip_chars().fill_null("")
        nameless = (serials == "").arg_true().to_numpy()
        names: list[str] = []
        for block in blocks(len(nameless)):
            units = nameless[block]
            for unit, *said in zip(
                units.tolist(), _rows(self.texts[units], ""), self.times_as_written[units], strict=True
            ):
                names.append(f"{self.source[:150]} #{unit + 1} {sha256(repr(tuple(said)).encode()).hexdigest()[:6]}")
        return serials.scatter(nameless, names) if names else serials

    @property
    def times_as_written(self) -> pl.Series:
        return self.facts["time"] if self.written_times is None else self.written_times


def _outside(values: Floats, each: Characteristic, bonus: pl.Series | None) -> Bools:
    (lower,), (upper,) = Plan(characteristics=(Characteristic("?", lower=each.lower, upper=each.upper),)).limits
    if bonus is not None:
        upper = np.round(upper + np.array([value_of(text or "0") for text in bonus]), 12)
    return np.asarray((values < lower) | (values > upper))


def _rows(frame: pl.DataFrame, blank: str | None = None) -> Iterator[tuple[Any, ...]]:
    """Iterate over the rows, several times as fast as `iter_rows`."""
    columns = (each.fill_null(blank) if blank is not None and each.has_nulls() else each for each in frame)
    return zip(*(each.to_list() for each in columns), strict=True)


def summary_of(parts: Sequence[Measurements]) -> str:
    units, defective = sum(map(len, parts)), sum(int(part.facts["defective"].sum()) for part in parts)
    count = len({name_key(each.name) for part in parts for each in part.characteristics})
    labelled = any(part.facts["defective"].count() for part in parts)
    said = f"{counted(units, 'unit')}, {counted(count, 'characteristic')}"
    return f"{said}, {defective:,} labelled defective" if labelled else said


def combined_plan(parts: Sequence[Measurements]) -> Plan:
    plan = Plan()
    for part in parts:
        plan = merged_plan(plan, part.characteristics, part.source, "an earlier file")
    return plan


def combined(parts: Sequence[Measurements]) -> Measurements:
    """Join the units of several files into one table, with the columns matched by name."""
    if len(parts) == 1:
        return parts[0]
    plan = combined_plan(parts)
    values, texts, first = np.full((sum(map(len, parts)), len(plan.names)), np.nan), [], 0
    for part in parts:
        columns = [plan.column(each.name) for each in part.characteristics]
        values[first : first + len(part), columns] = part.values
        texts.append(part.texts.rename(dict(zip(part.texts.columns, map(str, columns), strict=True))))
        first += len(part)

    def stacked(columns: Sequence[pl.Series | None], dtype: type[pl.DataType]) -> pl.Series:
        pairs = zip(parts, columns, strict=True)
        return pl.concat([pl.repeat(None, len(p), dtype=dtype, eager=True) if c is None else c for p, c in pairs])

    tags = dict.fromkeys(name for part in parts for name in part.tags.columns)
    return replace(
        parts[0],
        source=f"{parts[0].source} and {len(parts) - 1:,} more",
        fingerprint=sha256(" ".join(part.fingerprint for part in parts).encode()).hexdigest(),
        characteristics=plan.characteristics,
        facts=pl.concat([part.facts for part in parts]),
        tags=pl.DataFrame(
            {tag: stacked([p.tags.get_column(tag, default=None) for p in parts], pl.String) for tag in tags}
        ),
        values=values,
        texts=pl.concat(texts, how="diagonal").select(map(str, range(len(plan.names)))),
        problems=tuple(Remark(code, f"{part.source}: {text}") for part in parts for code, text in part.problems),
        notes=tuple(dict.fromkeys(text for part in parts for text in part.notes)),
        doubtful=stacked([part.doubtful for part in parts], pl.Boolean).fill_null(False),
        bonus=pl.DataFrame(),
        written_times=None,
        excluded=stacked([part.excluded for part in parts], pl.String),
    )
