"""The result of every reader of files: units, with remarks on how they were read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Entry, new_key
from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.merging import check_uoms, contradicts, merged_plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.stats.arrays import Floats, Ints, blocks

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

    def __len__(self) -> int:
        return len(self.values)

    def take(self, units: Ints | slice) -> "Measurements":
        columns = {name: getattr(self, name) for name in ("facts", "tags", "values", "texts", "doubtful", "excluded")}
        taken: dict[str, Any] = {name: each[units] for name, each in columns.items() if each is not None and len(each)}
        return replace(self, **taken)

    @property
    def serials(self) -> pl.Series:
        """Return the serials as printable text, which is null or empty where a unit has none."""
        return self.facts["serial"].str.replace_all(r"[\p{C}\p{Z}]", " ").str.strip_chars()

    def entries(self, tags: Mapping[str, str] | None = None, keys: Iterator[str] | None = None) -> Iterator[Entry]:
        """Yield the units as attempts to be judged, with these tags too. A doubtful label fails a unit."""
        names, tags, keys = [each.name for each in self.characteristics], dict(tags or {}), keys or iter(new_key, None)
        failed = self.facts["defective"].fill_null(False)
        if self.excluded is not None:
            failed |= self.excluded.is_not_null()
        if self.doubtful is not None:
            failed |= self.doubtful
        facts, tag_names = pl.DataFrame([self.serials, self.facts["time"], failed]), self.tags.columns
        for block in blocks(len(self), _CELLS // len(names) + 1):
            own_tags = _rows(self.tags[block]) if tag_names else repeat(())
            rows = zip(_rows(facts[block]), _rows(self.texts[block], ""), own_tags, strict=False)
            for number, ((serial, time, failed_at_source), texts, own) in enumerate(rows, block.start + 1):
                yield Entry(
                    # Named by its own row, so that the name holds when the file grows, and no other file's unit has it.
                    serial or f"{self.source[:150]} #{number} {sha256(repr((texts, time)).encode()).hexdigest()[:6]}",
                    dict(zip(names, texts)),  # noqa: B905 - a keyword would make this a third slower
                    {tag: value for tag, value in zip(tag_names, own) if value} | tags,  # noqa: B905
                    next(keys),
                    source=self.source,
                    measured_at=time,
                    failed_at_source=failed_at_source,
                )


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


def remarks_for_judging(files: Sequence[Measurements], plan: Plan) -> list[Remark]:
    """Return the remarks on how the files were read. Raises where this plan cannot judge their units."""
    remarks = []
    for file in files:
        check_uoms(plan, file.characteristics, file.source)
        said = [*file.problems, *file.notes]
        for each in file.characteristics:
            if plan.find(each.name) is None:
                cause = f"{file.source} has readings of {each.name}, which the plan does not have"
                raise OptionError(f"{cause}. Add it to the plan, or leave it out.", "ignore_columns")
            if contradicts(plan[each.name], each):
                text = f"{each.name} is judged by the plan's tolerance, not by the file's {each.tolerance_text}."
                said.append(Remark(f"tolerance of {each.name}", text))
        remarks += [Remark(code, f"{file.source}: {text}") for code, text in said if code != "remembered"]
    if not any(files):
        raise InputError(f"{files[0].source} has no units to judge. Check that it is the right file.")
    return remarks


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
        excluded=stacked([part.excluded for part in parts], pl.String),
    )
