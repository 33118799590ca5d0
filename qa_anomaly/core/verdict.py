"""A verdict and its reasons, as kinds and figures. `wording` puts them into words."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "OK"
    INSPECT = "INSPECT"
    NOT_JUDGED = "NOT JUDGED"


class Kind(StrEnum):
    """The gravest first."""

    OUT_OF_TOLERANCE = "out_of_tolerance"
    OPEN_HOLD = "open_hold"
    FAILED_AT_SOURCE = "failed_at_source"
    INCOMPLETE = "incomplete"
    UNUSUAL_VALUE = "unusual_value"
    UNUSUAL_PATTERN = "unusual_pattern"
    NOT_CHECKED = "not_checked"  # the reason of NOT JUDGED


@dataclass(frozen=True)
class Figure:
    """A reading beside the range that it should have been in. Numbers are text, so that their digits are kept."""

    reading: str
    uom: str = ""
    lower: str = ""
    upper: str = ""


@dataclass(frozen=True)
class Similar:
    """Serials, the most similar first."""

    good: tuple[str, ...]
    defects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reason:
    kind: Kind
    characteristics: tuple[str, ...] = ()  # the most to blame first
    figures: tuple[Figure, ...] = ()  # one a characteristic, or none
    # Tells the cases of one kind apart: "scrapped", "unreadable", "undefined", "suspended", "between" (two groups of
    # good units) and "follows" (from the unusual values).
    cause: str = ""
    similar: Similar | None = None  # on one of a unit's reasons


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reasons: tuple[Reason, ...]
    log_density: float | None  # None where no model scored the unit
