"""A project's units as columns: imported history first, then inspections."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from qa_anomaly.core.holds import Seen
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks

FACTS = pl.Schema(
    {
        "id": pl.Int64(),  # above 0 for history; minus the inspection's id for an inspection
        "serial": pl.String(),
        "time": pl.Datetime("us"),  # on the plant's clock
        "verdict": pl.String(),  # null for history
        "reason": pl.String(),  # the gravest, in a few words
        "log_density": pl.Float64(),  # as it was judged
        "model_version": pl.Int64(),
        "operator": pl.String(),
        "source_label": pl.Boolean(),  # True where the imported file calls the unit defective
        "defective": pl.Boolean(),  # from the latest mark, else the finding, else the file; null if nobody said
        "held": pl.Boolean(),  # INSPECT, with no disposition yet
        "finding": pl.String(),
        "decision": pl.String(),
        "excluded": pl.String(),  # the reason why it is kept out of fits
    }
)

NAME = pl.col("serial").replace("", None).fill_null(pl.format("Unit {}", "id"))  # in every list


@dataclass(frozen=True, eq=False)
class Units:
    plan: Plan
    facts: pl.DataFrame  # the columns of FACTS
    tags: pl.DataFrame  # a text column a tag; no columns where there are no tags
    values: Floats  # (n, d) in the plan's order, derived columns included; NaN = missing. Column-major
    imports: tuple[int, ...] = ()  # the imports that the history came from
    seen: Seen = field(default_factory=Seen)

    def __len__(self) -> int:
        return len(self.values)

    def carry_on_from(self, earlier: "Units") -> None:
        """Works out now what every fit and plot would wait for. `earlier` holds the first rows, or none."""
        cached, start = vars(self), len(earlier)
        cached["_serial_hashes"] = np.concatenate([earlier._serial_hashes, _hashes(self.facts["serial"][start:])])
        if earlier.plan == self.plan:
            cached["_outside"] = np.concatenate([earlier._outside, _outside(self.values[start:], self.plan)])
        if not start:  # these take all rows, so they are not done again for each new one
            _ = self._repeated, self._good, self._defects, self._usable

    @cached_property
    def ids(self) -> Ints:
        return self.facts["id"].to_numpy()

    def rows_of(self, ids: Ints) -> Ints:
        """Where these units are; -1 for one that is not among them."""
        return rows_of(self.ids, ids)

    def names(self, rows: Ints) -> list[str]:
        return self.facts.select("id", "serial")[rows].select(NAME).to_series().to_list()

    def name_at(self, row: int) -> str:
        return self.names(np.array([row]))[0]

    def with_serial(self, serial: str) -> Bools:
        """Whatever its letter case or spacing."""
        return np.asarray(self._serial_hashes == _hashes(pl.Series([serial])))

    def once_a_serial(self, *kinds: Bools) -> Bools:
        """False for a row that another with its serial outranks: one of a later kind, or a later one of its own."""
        ranked = np.concatenate([self._repeated[kind[self._repeated]] for kind in kinds])
        counted = np.ones(len(self), bool)
        counted[self._repeated] = False
        counted[ranked[pl.Series(self._serial_hashes[ranked]).is_last_distinct().to_numpy()]] = True
        return counted

    @cached_property
    def _serial_hashes(self) -> NDArray[np.uint64]:
        return _hashes(self.facts["serial"])

    @cached_property
    def _repeated(self) -> Ints:
        """The rows that share their serial with another."""
        ordered = np.sort(self._serial_hashes)
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        is_shared = pl.Series(self._serial_hashes).is_in(pl.Series(shared).implode())
        return np.flatnonzero((is_shared & self.facts["serial"].is_not_null()).to_numpy())

    @property
    def hold_count(self) -> int:
        """Of serials, however many attempts each has."""
        return len(self._held_hashes)

    def on_hold(self, rows: Ints) -> pl.Series:
        """Whether each row's serial is, be it by another attempt."""
        return pl.Series(self._serial_hashes[rows]).is_in(self._held_hashes.implode())

    @cached_property
    def _held_hashes(self) -> pl.Series:
        return pl.Series(self._serial_hashes[self.where(pl.col("held"))]).unique()

    def tag(self, name: str) -> pl.Series:
        """All null where no unit has that tag."""
        found = next((each for each in self.tags if name_key(each.name) == name_key(name)), None)
        return pl.repeat(None, len(self), dtype=pl.String, eager=True) if found is None else found

    def newest_values(self, tag: str, most: int) -> list[str]:
        """The values of a tag that came into use last, in alphabetical order."""
        return sorted(self.tag(tag).drop_nulls().unique(maintain_order=True).tail(most))

    def where(self, condition: pl.Expr) -> Bools:
        return self.facts.select(condition.fill_null(False)).to_series().to_numpy()

    def out_of_tolerance(self) -> Bools:
        return self._outside.copy()

    @cached_property
    def _outside(self) -> Bools:
        return _outside(self.values, self.plan)

    def usable(self) -> Bools:
        """Neither excluded nor a faulty measurement."""
        return self._usable.copy()

    def defects(self) -> Bools:
        """Units known to be defective. A faulty measurement says nothing about the unit."""
        return self._defects.copy()

    def good(self) -> Bools:
        """Units labelled good, and those that nobody labelled or held and that are within tolerance."""
        return self._good.copy()

    @cached_property
    def _usable(self) -> Bools:
        return self.where(_USABLE)

    @cached_property
    def _defects(self) -> Bools:
        return self.where(pl.col("defective") & _USABLE)

    @cached_property
    def _good(self) -> Bools:
        unjudged = pl.col("defective").is_null() & pl.col("finding").is_null()
        presumed = self.where(unjudged & pl.col("verdict").ne_missing("INSPECT") & _USABLE)
        return self.where(~pl.col("defective") & _USABLE) | (presumed & ~self._outside)


_USABLE = pl.col("excluded").is_null() & pl.col("finding").ne_missing("measurement error")


def _outside(values: Floats, plan: Plan) -> Bools:
    outside, (lower, upper) = np.zeros(len(values), bool), plan.limits
    for block in blocks(len(values), 16_384):
        outside[block] = ((values[block] < lower) | (values[block] > upper)).any(axis=1)
    return outside


def _hashes(serials: pl.Series) -> NDArray[np.uint64]:
    """Equal for two spellings of one serial. Two of a million others agree in one project of 30 million."""
    unusual = serials.str.contains("[^!-~]").arg_true()  # plain ones only need lower case, which is far quicker
    hashes = serials.str.to_lowercase().hash()
    return hashes.scatter(unusual, pl.select(key_of(pl.lit(serials[unusual])).hash()).to_series()).to_numpy()


def rows_of(all_ids: Ints, ids: Ints) -> Ints:
    """The places of `ids` in an `id` column, or -1. There history ascends, and then inspections descend."""
    if not len(all_ids):
        return np.full(len(ids), -1)
    past_history = 2**62
    ascending, wanted = (np.where(each < 0, past_history - each, each) for each in (all_ids, ids))
    rows = np.searchsorted(ascending, wanted).clip(max=len(all_ids) - 1)
    return np.where(all_ids[rows] == ids, rows, -1)


def key_of(text: pl.Expr) -> pl.Expr:
    """`name_key` of a text column."""
    lower = text.str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_many(["ß", "ς"], ["ss", "σ"]).str.replace_all(r"\s", "")
