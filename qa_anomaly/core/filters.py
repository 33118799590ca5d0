"""A choice of units, shared by the table, the baseline and the reports."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING

from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Bools

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units

LABELS: tuple[str, ...] = ("good", "defective", "unlabelled", "excluded")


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
    label: str = ""  # one of LABELS

    def __post_init__(self) -> None:
        verdicts = [(each.upper(), tuple(map(str, Verdict))) for each in self.verdicts]
        for word, choices in (*verdicts, (self.label or LABELS[0], LABELS)):
            if word not in choices:
                raise InputError(f"Cannot filter by '{word}'. Choose one of: {', '.join(choices)}.")

    def check_tags(self, units: "Units") -> None:
        """Raise if no unit has one of the filter's tags, since a mistyped name would silently match nothing."""
        for name, _ in self.tags:
            if not units.tag(name).count():
                raise InputError(
                    f"No unit has the tag '{name}'. The tags are: {', '.join(units.tags.columns) or 'none'}."
                )

    def matches(self, units: "Units") -> Bools:
        import polars as pl

        from qa_anomaly.core.units import key_of

        serial, time = pl.col("serial"), pl.col("time")
        conditions = [
            (self.search.strip(), serial.str.contains(f"(?i){pl.escape_regex(self.search.strip())}")),
            (self.verdicts, pl.col("verdict").is_in([str(each).upper() for each in self.verdicts])),
            (self.held, pl.col("held")),
            (self.since, time >= on_the_clock(self.since or datetime.min)),
            (self.before, time < on_the_clock(self.before or datetime.max)),
            (self.label == "unlabelled", pl.col("defective").is_null()),
            (self.label in ("good", "defective"), pl.col("defective") == (self.label == "defective")),
            (self.label == "excluded", pl.col("excluded").is_not_null()),
        ]
        chosen = [pl.col("id").is_not_null(), *(condition for is_set, condition in conditions if is_set)]
        for tag in {name_key(tag) for tag, _ in self.tags}:
            column, wanted = units.tag(tag), {name_key(value) for name, value in self.tags if name_key(name) == tag}
            spellings = column.unique()  # normalising is slow
            alike = pl.select(key_of(pl.lit(spellings)).is_in(list(wanted))).to_series()
            chosen.append(pl.lit(column.is_in(spellings.filter(alike).to_list())))
        found = units.where(pl.all_horizontal(chosen))
        return found & units.with_serial(self.serial) if self.serial else found


def on_the_clock(moment: datetime) -> datetime:
    """Return the moment as naive local time."""
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def day_start(day: date) -> datetime:
    return datetime.combine(day, time())


def day_end(day: date) -> datetime:
    """Return the value of `before` that includes the whole of `day`."""
    return day_start(day) + timedelta(days=1)
