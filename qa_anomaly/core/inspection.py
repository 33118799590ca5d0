"""An attempt at a unit, before and after it is recorded, and what the engineer then decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from secrets import token_hex
from time import time_ns

from msgspec import Struct

from qa_anomaly.core.verdict import Note, Reason, Verdict


def new_key() -> str:
    """Return a unique key that starts with the time, so that new keys are adjacent in the database's index."""
    return f"{time_ns():016x}{token_hex(8)}"


@dataclass(frozen=True)
class Entry:
    """What an operator or a file says about a unit."""

    serial: str
    readings: Mapping[str, str]  # as typed
    tags: Mapping[str, str] = field(default_factory=dict)
    key: str = field(default_factory=new_key)  # a retry with the same key is recorded once
    repeat: str = ""  # why a known serial is entered again: "correction", "re-measurement" or "rework"
    first_typed: Mapping[str, str] = field(default_factory=dict)  # of readings that were questioned or replaced
    source: str = ""  # the file that it came from; empty where it was typed
    measured_at: datetime | None = None  # as that file says
    failed_at_source: bool = False
    bonus: Mapping[str, str] = field(default_factory=dict)  # the file's bonus tolerance, added to an upper limit
    replaced: Mapping[str, Sequence[str]] = field(default_factory=dict)  # every text that a later one replaced


class Inspection(Struct, frozen=True, gc=False):
    id: int
    entry: Entry
    verdict: Verdict
    reasons: tuple[Reason, ...]
    log_density: float | None
    plan_version: int
    model_version: int | None  # None where tolerances alone judged it
    operator: str
    station: str
    time: datetime  # with the station's offset from UTC
    is_complete: bool = True  # every characteristic had a usable reading, and something that checked it
    notes: tuple[Note, ...] = ()
    last_lesson: int = 0  # the model had learnt from the cleared units up to here

    @property
    def is_correction(self) -> bool:
        return self.entry.repeat == "correction"

    @property
    def serial(self) -> str:
        return self.entry.serial

    @property
    def readings(self) -> Mapping[str, str]:
        return self.entry.readings


class Finding(StrEnum):
    GOOD = "good"
    DEFECTIVE = "defective"
    MEASUREMENT_ERROR = "measurement error"


class Decision(StrEnum):
    RELEASE = "release"
    REWORK = "rework"
    SCRAP = "scrap"
    CONCESSION = "concession"


@dataclass(frozen=True)
class Disposition:
    """What an engineer found and decided for an inspection and the attempts before it."""

    id: int
    serial: str
    inspection_id: int
    finding: Finding
    decision: Decision
    note: str
    decided_by: str
    time: datetime
    after_inspection: int = 0  # the project's newest inspection when this was committed
    amends: int = 0  # the id of the disposition that this one replaces, if any

    @property
    def text(self) -> str:
        return disposition_text(self.finding, self.decision, self.note)


def disposition_text(finding: str, decision: str, note: str = "") -> str:
    return f"{finding}, {decision}" + (f": {note}" if note else "")


@dataclass(frozen=True)
class Intervention:
    """An engineer's hold on a unit, or label on one of its attempts."""

    id: int
    inspection_id: int  # the attempt that is labelled, or the last one at the time of a hold
    action: str  # "hold", or one of the labels of `project.marks`
    note: str
    author: str
    time: datetime
    after_inspection: int  # the project's newest inspection and disposition when this was committed
    after_disposition: int
