"""A project's units as columns: imported history first, then inspections."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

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


@dataclass(frozen=True, eq=False)
class Units:
    plan: Plan
    facts: pl.DataFrame  # the columns of FACTS
    tags: pl.DataFrame  # a text column a tag; no columns where there are no tags
    values: Floats  # (n, d) in the plan's order, derived columns included; NaN = missing
    imports: tuple[int, ...] = ()  # the imports that the history came from
    seen: Seen = field(default_factory=Seen)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def ids(self) -> Ints:
        return self.facts["id"].to_numpy()

    def rows_of(self, ids: Ints) -> Ints:
        """Where these units are; -1 for one that is not among them."""
        return rows_of(self.ids, ids)

    @cached_property
    def hold_count(self) -> int:
        """Of serials, however many attempts each has."""
        return self.facts.lazy().filter("held").select(key_of(pl.col("serial"))).collect().n_unique()

    def tag(self, name: str) -> pl.Series:
        """All null where no unit has that tag."""
        found = next((each for each in self.tags if name_key(each.name) == name_key(name)), None)
        return pl.repeat(None, len(self), dtype=pl.String, eager=True) if found is None else found

    def where(self, condition: pl.Expr) -> Bools:
        return self.facts.select(condition.fill_null(False)).to_series().to_numpy()

    def out_of_tolerance(self) -> Bools:
        return self._outside.copy()

    @cached_property
    def _outside(self) -> Bools:
        lower, upper = self.plan.limits
        outside = np.zeros(len(self), bool)
        for block in blocks(len(self)):
            outside[block] = ((self.values[block] < lower) | (self.values[block] > upper)).any(axis=1)
        return outside

    def usable(self) -> Bools:
        """Neither excluded nor a faulty measurement."""
        return self.where(_USABLE)

    def defects(self) -> Bools:
        """Units known to be defective. A faulty measurement says nothing about the unit."""
        return self.where(pl.col("defective") & _USABLE)

    def good(self) -> Bools:
        """Units labelled good, and those that nobody labelled or held and that are within tolerance."""
        unjudged = pl.col("defective").is_null() & pl.col("finding").is_null()
        presumed = self.where(unjudged & pl.col("verdict").ne_missing("INSPECT") & _USABLE)
        return self.where(~pl.col("defective") & _USABLE) | (presumed & ~self._outside)


_USABLE = pl.col("excluded").is_null() & pl.col("finding").ne_missing("measurement error")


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
