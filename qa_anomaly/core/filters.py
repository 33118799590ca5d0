"""A choice of units, shared by the table, the baseline and the reports."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING

from qa_anomaly.core.readings import name_key
from qa_anomaly.stats.arrays import Bools

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units


@dataclass(frozen=True)
class UnitFilter:
    """Every condition that is set must hold. Text is compared without regard to letter case."""

    serial: str = ""  # the whole serial
    search: str = ""  # a part of the serial
    verdicts: tuple[str, ...] = ()
    held: bool = False  # only open holds
    since: datetime | None = None  # on the plant's clock, inclusive
    before: datetime | None = None  # exclusive
    tags: tuple[tuple[str, str], ...] = ()  # (tag, value); several values of one tag are alternatives

    def matches(self, units: "Units") -> Bools:
        import polars as pl

        from qa_anomaly.core.units import key_of

        conditions = [
            (self.serial, key_of(pl.col("serial")) == name_key(self.serial)),
            (self.search, pl.col("serial").str.to_lowercase().str.contains(self.search.lower(), literal=True)),
            (self.verdicts, pl.col("verdict").is_in([str(each) for each in self.verdicts])),
            (self.held, pl.col("held")),
            (self.since, pl.col("time") >= (self.since or datetime.min)),
            (self.before, pl.col("time") < (self.before or datetime.max)),
        ]
        chosen = [pl.col("id").is_not_null(), *(condition for is_set, condition in conditions if is_set)]
        for tag in {name_key(tag) for tag, _ in self.tags}:
            wanted = [name_key(value) for name, value in self.tags if name_key(name) == tag]
            chosen.append(key_of(pl.lit(units.tag(tag))).is_in(wanted))
        return units.facts.select(pl.all_horizontal(chosen).fill_null(False)).to_series().to_numpy()


def day_start(day: date) -> datetime:
    return datetime.combine(day, time())


def day_end(day: date) -> datetime:
    """The `before` that takes in the whole of `day`."""
    return day_start(day) + timedelta(days=1)
