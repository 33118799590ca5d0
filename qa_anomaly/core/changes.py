"""A process change: a lasting move of the process, which is shown once until an engineer decides on it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

ChangeState = Literal["open", "accepted", "rejected", "noted"]


@dataclass(frozen=True)
class Shift:
    """How far one characteristic has moved. Both figures are signed, and 0 where only its spread has grown."""

    characteristic: str
    meaning: str  # see `Plan.meanings`
    uom: str
    amount: float  # in that unit of measure
    sigmas: float
    levels: dict[str, float]  # where it has moved to, by group; "" stands for all units


@dataclass(frozen=True)
class ProcessChange:
    id: int | None  # the number of the inspection at which it became clear; None for one that was noted beforehand
    state: ChangeState
    shifts: tuple[Shift, ...]  # the largest first
    groups: tuple[str, ...]  # none where all have moved
    first_id: int  # the numbers of its first and its latest inspection
    last_id: int
    first_serial: str = ""
    since: datetime | None = None
    units: int = 0
    held: int = 0  # of those, when they were judged
    is_lasting: bool = False  # the latest units still show it
    note: str = ""

    @property
    def characteristics(self) -> tuple[str, ...]:
        return tuple(each.characteristic for each in self.shifts)


@dataclass(frozen=True)
class Drift:
    """One characteristic of a process change that lasts."""

    characteristic: str
    uom: str
    amount: float  # in that unit of measure, signed
    sigmas: float
    first_serial: str
    since: datetime | None
