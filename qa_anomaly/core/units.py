"""A project's units as columns: imported history first, then inspections."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks

FACTS = pl.Schema(
    {
        "id": pl.Int64(),  # above 0 for history; minus the inspection's id for an inspection
        "serial": pl.String(),
        "time": pl.Datetime("us"),  # on the plant's clock
        "verdict": pl.String(),  # null for history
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

    def __len__(self) -> int:
        return len(self.values)

    @property
    def ids(self) -> Ints:
        return self.facts["id"].to_numpy()

    def tag(self, name: str) -> pl.Series:
        """All null where no unit has that tag."""
        found = (self.tags[column] for column in self.tags.columns if name_key(column) == name_key(name))
        return next(found, pl.Series(name, dtype=pl.String).extend_constant(None, len(self)))

    def where(self, condition: pl.Expr) -> Bools:
        return self.facts.select(condition.fill_null(False)).to_series().to_numpy()

    def out_of_tolerance(self) -> Bools:
        lower, upper = self.plan.limits
        outside = np.zeros(len(self), bool)
        for block in blocks(len(self)):
            outside[block] = ((self.values[block] < lower) | (self.values[block] > upper)).any(axis=1)
        return outside

    def defects(self) -> Bools:
        """Units known to be defective. A faulty measurement says nothing about the unit."""
        return self.where(pl.col("defective") & _USABLE)

    def good(self) -> Bools:
        """Units labelled good, and those that nobody labelled or held and that are within tolerance."""
        presumed = self.where(pl.col("defective").is_null() & pl.col("verdict").ne_missing("INSPECT") & _USABLE)
        return self.where(~pl.col("defective") & _USABLE) | (presumed & ~self.out_of_tolerance())


_USABLE = pl.col("excluded").is_null() & pl.col("finding").ne_missing("measurement error")


def key_of(text: pl.Expr) -> pl.Expr:
    """`name_key` of a text column."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
