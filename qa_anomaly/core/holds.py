"""What is on record about a serial, and which attempts a disposition covers."""

from collections.abc import Sequence
from dataclasses import dataclass

from qa_anomaly.core.inspection import Decision, Disposition, Finding, Inspection
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.errors import InputError


@dataclass(frozen=True)
class Seen:
    """How far the record had come when someone looked: the newest id of each kind, or 0."""

    inspection: int = 0
    disposition: int = 0
    mark: int = 0
    correction: int = 0  # an inspection that corrects the one before it


@dataclass(frozen=True)
class UnitRecord:
    """All that is on record about one serial, the oldest first."""

    attempts: tuple[Inspection, ...]
    dispositions: tuple[Disposition, ...]

    @property
    def serial(self) -> str:
        return self.attempts[0].serial

    @property
    def unsettled(self) -> tuple[Inspection, ...]:
        """The attempts that no disposition covers."""
        settled = max((each.inspection_id for each in self.dispositions), default=0)
        return tuple(each for each in self.attempts if each.id > settled)

    @property
    def held_by(self) -> Inspection | None:
        """The attempt that raised the open hold, if there is one."""
        return next((each for each in self.unsettled if each.verdict is Verdict.INSPECT), None)

    @property
    def in_force(self) -> Disposition | None:
        return in_force(self.dispositions)

    def is_replaced(self, disposition: Disposition) -> bool:
        return covering(self.dispositions, disposition.inspection_id) != disposition


def in_force(dispositions: Sequence[Disposition]) -> Disposition | None:
    """Of one serial's dispositions, that of its latest attempt, as last mended."""
    return max(dispositions, key=lambda each: (each.inspection_id, each.id), default=None)


def covering(dispositions: Sequence[Disposition], attempt: int) -> Disposition | None:
    """Of one serial's dispositions, the first at or after that attempt, as last mended."""
    later = (each for each in dispositions if each.inspection_id >= attempt)
    return min(later, key=lambda each: (each.inspection_id, -each.id), default=None)


def checked(finding: str, decision: str) -> tuple[Finding, Decision]:
    finding, decision = (each.lower().replace("-", " ") for each in (finding, decision))
    for word, choices in ((finding, Finding), (decision, Decision)):
        if word not in list(choices):
            raise InputError(f"'{word}' is no {choices.__name__.lower()}. Choose one of: {', '.join(choices)}.")
    if (finding, decision) == (Finding.DEFECTIVE, Decision.RELEASE):
        raise InputError("A defective unit is not simply released. Choose rework, scrap or concession.")
    return Finding(finding), Decision(decision)


def gist(reason: Reason) -> str:
    """Such as "Out of tolerance: Heat": short enough for a cell, and alike for like cases."""
    kind = "Scrapped" if reason.cause == "scrapped" else reason.kind.replace("_", " ").capitalize()
    names = ", ".join(reason.characteristics[:3]) + (", …" if len(reason.characteristics) > 3 else "")
    return f"{kind}: {names}" if names else kind
