"""A project's units as columns: imported history first, then inspections."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Status
from qa_anomaly.core.unit_ids import Origin, rows_of
from qa_anomaly.core.watermark import Watermark
from qa_anomaly.stats.arrays import Bools, Floats, Ints

FACTS = pl.Schema(
    {
        "id": pl.Int64(),  # see `unit_ids`
        "origin": pl.Enum(Origin),
        "number": pl.Int64(),  # of the imported unit, or of the inspection
        "serial": pl.String(),
        "time": pl.Datetime("us"),  # on the plant's clock: when it was measured if its file says, or else recorded
        "verdict": pl.String(),  # null for an imported unit, as is everything about inspections below
        "recorded_at": pl.Datetime("us"),
        "reason": pl.String(),  # the most severe, in a few words
        "log_density": pl.Float64(),  # as it was judged
        "model_version": pl.Int64(),
        "operator": pl.String(),
        "is_complete": pl.Boolean(),
        "is_correction": pl.Boolean(),
        "status": pl.Enum(Status),  # of the serial, and so the same for all its attempts
        "was_held": pl.Boolean(),  # likewise
        "held": pl.Boolean(),  # this attempt waits for a disposition
        "finding": pl.String(),  # of the disposition that covers this attempt
        "decision": pl.String(),
        "source_label": pl.Boolean(),  # True where the imported file calls the unit defective
        "is_marked": pl.Boolean(),  # an engineer's label is in force
        "defective": pl.Boolean(),  # from the later of label and finding, else from the file; null if nobody said
        "excluded": pl.String(),  # the reason why it is kept out of fits
    }
)
IS_INSPECTION = pl.col("origin") == Origin.INSPECTION
MAY_SHIP = pl.col("status").is_in([each.value for each in Status if each.may_ship])
STATUS_TEXT = pl.col("status").replace_strict({each.value: each.text for each in Status}, return_dtype=pl.String)

NAME = pl.col("serial").replace("", None).fill_null(pl.format("Unit {}", "number"))  # in every list


@dataclass(frozen=True, eq=False)
class Units:
    plan: Plan
    facts: pl.DataFrame  # the columns of FACTS
    tags: pl.DataFrame  # one text column for each tag, and no columns if there are none
    values: Floats  # (n, d) in the plan's order, derived columns included; NaN = missing. Column-major
    imports: tuple[int, ...] = ()  # the imports that the history came from
    seen: Watermark = field(default_factory=Watermark)

    def __len__(self) -> int:
        return len(self.values)

    def fill_caches(self, earlier: "Units") -> None:
        """Fill the caches that every fit and plot needs. `earlier` has the first rows, or none, and is reused."""
        cached, start = vars(self), len(earlier)
        cached["serial_hashes"] = np.concatenate([earlier.serial_hashes, hashes_of(self.facts["serial"][start:])])
        if not start:  # these take all rows, so they are not done again for each new one
            _ = self.repeated, self._outside

    @cached_property
    def ids(self) -> Ints:
        return self.facts["id"].to_numpy()

    def rows_of(self, ids: Ints) -> Ints:
        """Return the row of each id, or -1 for one that is absent."""
        return rows_of(self.ids, ids)

    def names(self, rows: Ints) -> list[str]:
        return self.facts.select("number", "serial")[rows].select(NAME).to_series().to_list()

    def name_at(self, row: int) -> str:
        return self.names(np.array([row]))[0]

    def with_serial(self, serial: str) -> Bools:
        """Return a mask of the rows with this serial, ignoring letter case and spacing."""
        return np.asarray(self.serial_hashes == hashes_of(pl.Series([serial])))

    def one_row_per_serial(self, *kinds: Bools) -> Bools:
        """Return a mask that keeps one row of each serial: its last row in the last of `kinds` that has any."""
        ranked = np.concatenate([self.repeated[kind[self.repeated]] for kind in kinds])
        counted = np.ones(len(self), bool)
        counted[self.repeated] = False
        counted[ranked[pl.Series(self.serial_hashes[ranked]).is_last_distinct().to_numpy()]] = True
        return counted

    @cached_property
    def serial_hashes(self) -> NDArray[np.uint64]:
        return hashes_of(self.facts["serial"])

    @cached_property
    def repeated(self) -> Ints:
        """The rows that share their serial with another."""
        ordered = np.sort(self.serial_hashes)
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        is_shared = pl.Series(self.serial_hashes).is_in(pl.Series(shared).implode())
        return np.flatnonzero((is_shared & self.facts["serial"].is_not_null()).to_numpy())

    @cached_property
    def hold_count(self) -> int:
        """The number of serials on hold, however many attempts each has."""
        return len(np.unique(self.serial_hashes[self.where(pl.col("held"))]))

    @cached_property
    def is_inspection(self) -> Bools:
        return self.where(IS_INSPECTION)

    def of_serials(self, chosen: Bools) -> Bools:
        """Return every row that shares its serial with a chosen row."""
        found, repeated = chosen.copy(), self.repeated
        found[repeated] = np.isin(self.serial_hashes[repeated], self.serial_hashes[repeated[chosen[repeated]]])
        return found

    def tag(self, name: str) -> pl.Series:
        """Return a tag's column, which is all null if no unit has that tag."""
        found = next((each for each in self.tags if name_key(each.name) == name_key(name)), None)
        return pl.repeat(None, len(self), dtype=pl.String, eager=True) if found is None else found

    def newest_values(self, tag: str, most: int) -> list[str]:
        """Return the values of a tag that came into use last, in alphabetical order."""
        return sorted(self.tag(tag).drop_nulls().unique(maintain_order=True).tail(most))

    def where(self, condition: pl.Expr) -> Bools:
        return self.facts.select(condition.fill_null(False)).to_series().to_numpy()

    def out_of_tolerance(self) -> Bools:
        return self._outside.copy()

    @cached_property
    def _outside(self) -> Bools:
        outside = np.zeros(len(self), bool)
        for readings, lower, upper in zip(self.values.T, *self.plan.limits, strict=True):
            outside |= (readings < lower) | (readings > upper)
        return outside


def hashes_of(serials: pl.Series) -> NDArray[np.uint64]:
    """Hash the `name_key` of each serial. Among a million serials, the chance of any collision is 1 in 30 million."""
    unusual = serials.str.contains("[^!-~]").arg_true()  # plain ones only need lower case, which is far quicker
    hashes = serials.str.to_lowercase().hash()
    return hashes.scatter(unusual, pl.select(key_of(pl.lit(serials[unusual])).hash()).to_series()).to_numpy()


def key_of(text: pl.Expr) -> pl.Expr:
    """Apply `name_key` to a text column."""
    lower = text.str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_many(["ß", "ς"], ["ss", "σ"]).str.replace_all(r"\s", "")
