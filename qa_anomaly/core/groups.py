"""Groups: the units that share the values of a model's grouping tags, such as cavity 3 of machine M2."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, all_finite, require, squared_distances, stratified_rows
from qa_anomaly.stats.dependence import wanders
from qa_anomaly.stats.group_offsets import group_offsets, group_spreads

MOST_GROUPS = 256
FEWEST_IN_A_GROUP = 5  # units; a smaller group is treated as new
_SEPARATOR = ", "


@dataclass(frozen=True, eq=False)
class GroupLabels:
    """The group of each of n units. An empty name means that the group is missing."""

    names: tuple[str, ...]
    codes: Ints  # (n,) places in `names`

    @classmethod
    def of(cls, labels: "Iterable[object] | GroupLabels | None", count: int) -> "GroupLabels":
        """Take one label a unit. Two spellings of a name are one group, and a row of several values is one label."""
        if isinstance(labels, GroupLabels):
            return labels
        if labels is None:
            return cls(("",), np.zeros(count, np.int64))
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            labels = [labels] * count
        listed = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        if len(listed) != count:
            raise InputError(f"There are {count} units but {len(listed)} group labels. Give one label a unit.")
        places: dict[object, int] = {}
        codes = [places.setdefault(tuple(each) if isinstance(each, list) else each, len(places)) for each in listed]
        return cls.from_codes(list(map(_label_text, places)), np.array(codes, np.int64))

    @classmethod
    def from_codes(cls, names: Sequence[str], codes: Ints) -> "GroupLabels":
        """Take places in a list of names, some of which may be spellings of one name."""
        firsts: dict[str, tuple[int, str]] = {}
        merged = [firsts.setdefault(name_key(name), (len(firsts), name))[0] for name in names]
        return cls(tuple(name for _, name in firsts.values()), np.array(merged, np.int64)[codes])

    def __getitem__(self, rows: Ints | Bools | slice) -> "GroupLabels":
        return GroupLabels(self.names, self.codes[rows])

    def each(self) -> Iterator[tuple[str, Ints]]:
        """Yield the name and the rows of each group that has a unit."""
        for code in np.flatnonzero(np.bincount(self.codes)).tolist():
            yield self.names[code], np.flatnonzero(self.codes == code)


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that a model knows, in the order of their names."""

    tags: tuple[str, ...]  # none where the model was fitted to bare labels
    names: tuple[str, ...]
    counts: tuple[int, ...]  # of baseline units
    offsets: Floats  # (g, d) from the mean of all groups
    spreads: Floats  # (g, d) scatter, as a multiple of the usual one
    centre: Floats  # (d,) that mean
    scale: Floats  # (d,) the standard deviation within groups

    def __post_init__(self) -> None:
        shape = len(self.names), self.centre.size
        sound = (
            self.names
            and all_finite(shape, self.offsets, self.spreads)
            and all_finite(shape[1:], self.centre, self.scale)
        )
        require(
            sound and len(self.counts) == len(self.names) and (self.scale > 0).all() and (self.spreads > 0).all(),
            "groups",
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name_key(name): place for place, name in enumerate(self.names)}

    def find(self, name: str) -> int | None:
        return self._places.get(name_key(name))

    @property
    def largest(self) -> str:
        return self.names[self.counts.index(max(self.counts))]

    def label_of(self, tags: Mapping[str, str]) -> str:
        return group_of(self.tags, tags)

    def values_of(self, tag: str) -> list[str]:
        """Return the values that a grouping tag has among these groups, in their natural order."""
        place, found = self.tags.index(tag), dict[str, str]()
        pattern = _SEPARATOR.join(f"{re.escape(each)} (.+?)" for each in self.tags)
        for match in filter(None, (re.fullmatch(pattern, name) for name in self.names)):
            found.setdefault(name_key(match[place + 1]), match[place + 1])
        return sorted(found.values(), key=natural_order)

    @cached_property
    def intercepts(self) -> Floats:
        """(g, d). A group's readings are these, plus its spreads times the aligned readings."""
        return self.offsets + self.centre * (1 - self.spreads)

    def aligned(self, units: Floats, labels: GroupLabels) -> Floats:
        """Return (n, d) units as they would read if all groups were alike."""
        places = self.places_of(units, labels)
        return (units - self.intercepts[places]) / self.spreads[places]

    def nearest(self, units: Floats, count: int) -> Ints:
        """Return the places of the `count` groups that are nearest to each of (n, d) units, the nearest first."""
        standard = np.nan_to_num((units - self.centre) / self.scale).clip(-1e6, 1e6)
        return np.argsort(squared_distances(standard, self.offsets / self.scale), axis=1, kind="stable")[:, :count]

    def places_of(self, units: Floats, labels: GroupLabels) -> Ints:
        """Return the place of each unit's own group or, where that is missing or new, of the nearest."""
        places = np.array([self._places.get(name_key(name), -1) for name in labels.names], np.int64)[labels.codes]
        places[places < 0] = self.nearest(units[places < 0], 1)[:, 0]
        return places


def group_of(grouping_tags: Sequence[str], tags: Mapping[str, str]) -> str:
    """Return the group that a unit's tags name, or "" if one of them is missing."""
    values = {name_key(name): value for name, value in tags.items()}
    return group_name(grouping_tags, [values.get(name_key(tag)) for tag in grouping_tags])


def group_name(tags: Sequence[str], values: Sequence[str | None]) -> str:
    """Return a name such as "Machine M2, Cavity 3", or "" if a value is missing."""
    texts = [(each or "").strip() for each in values]
    return _SEPARATOR.join(f"{tag} {text}" for tag, text in zip(tags, texts, strict=True)) if all(texts) else ""


def natural_order(name: str) -> list[str]:
    """Return a sort key under which cavity 9 comes before cavity 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]


def fit_groups(tags: Sequence[str], units: Floats, labels: GroupLabels, steps: Floats) -> tuple[Groups | None, Floats]:
    """Return the groups of (n, d) good units, and the aligned units. One group is none.

    A unit of a small group gets the offset of the other units, so that it lies as far out as a new unit will.
    """
    members = {name: rows for name, rows in labels.each() if name and len(rows) >= FEWEST_IN_A_GROUP}
    if len(members) > MOST_GROUPS:
        raise FitError(
            f"The units fall into {len(members):,} groups, and a model can have {MOST_GROUPS}. Group by fewer tags."
        )
    if len(members) < 2:
        return None, units
    names = sorted(members, key=natural_order)
    samples = [members[name][stratified_rows(len(members[name]), 5000)] for name in names]
    codes, known = np.repeat(np.arange(len(names)), list(map(len, samples))), units[np.concatenate(samples)]
    offsets, weights = group_offsets(known, codes, steps)
    residuals = known - offsets[codes]
    centre = residuals.mean(axis=0)
    spreads = np.ones(offsets.shape) if wanders(residuals) else group_spreads(residuals - centre, codes, steps)
    counts = tuple(len(members[name]) for name in names)
    groups = Groups(
        tuple(tags), tuple(names), counts, offsets, spreads, centre, np.maximum(residuals.std(axis=0), steps)
    )
    aligned = groups.aligned(units, labels)
    for place, name in enumerate(names):
        if weights[place].any():
            rows = members[name]
            further = (aligned[rows] - np.median(aligned[rows], axis=0)) * weights[place] / (1 - weights[place])
            aligned[rows] += np.round(further / steps) * steps
    return groups, aligned


def _label_text(label: object) -> str:
    if isinstance(label, tuple):
        parts = list(map(_label_text, label))
        return _SEPARATOR.join(parts) if all(parts) else ""
    if isinstance(label, float):  # a column of numbers with gaps comes as floats
        return "" if math.isnan(label) else f"{label:.15g}"
    return "" if label is None else str(label).strip()
