"""A verdict and its reasons, as kinds and figures. `wording` puts them into words."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Verdict(StrEnum):
    OK = "OK"
    INSPECT = "INSPECT"
    NOT_JUDGED = "NOT JUDGED"


class Kind(StrEnum):
    """The kinds of reason, the most severe first."""

    OUT_OF_TOLERANCE = "out_of_tolerance"
    FAILED_CHECK = "failed_check"  # of an attribute
    OPEN_HOLD = "open_hold"
    FAILED_AT_SOURCE = "failed_at_source"
    INCOMPLETE = "incomplete"
    UNUSUAL_VALUE = "unusual_value"
    UNUSUAL_PATTERN = "unusual_pattern"
    NOT_CHECKED = "not_checked"  # the reason of NOT JUDGED


class Figure(Struct, frozen=True, gc=False):
    """A reading beside the range that it should have been in. Numbers are text, so that their digits are kept."""

    reading: str
    uom: str = ""
    lower: str = ""
    upper: str = ""


class Similar(Struct, frozen=True, gc=False):
    """The serials of the most similar good units and known defects, the nearest first."""

    good: tuple[str, ...]
    defects: tuple[str, ...] = ()


class Reason(Struct, frozen=True, gc=False):
    kind: Kind
    characteristics: tuple[str, ...] = ()  # the most to blame first
    figures: tuple[Figure, ...] = ()  # one for each characteristic, or none
    # Tells the cases of one kind apart: "scrapped", "defective", "unreadable", "undefined", "suspended", "between" (two
    # groups of good units), "follows" (from the unusual values) and "replaced" (by a later reading).
    cause: str = ""
    similar: Similar | None = None  # on one of a unit's reasons


class Note(Struct, frozen=True, gc=False):
    """Something to know about how a unit was judged, which is no reason to hold it."""

    kind: Literal["missing_group", "new_group"]
    subject: str  # the missing tags, or the group


class Judgement(Struct, frozen=True, gc=False):
    verdict: Verdict
    reasons: tuple[Reason, ...]
    log_density: float | None  # None where no model scored the unit
    is_complete: bool
    notes: tuple[Note, ...] = ()
