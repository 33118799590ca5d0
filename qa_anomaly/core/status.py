"""Where a unit stands now. Every page, report and command takes a unit's status from here.

Records count in the order of their commits, and never by a clock. Measuring a unit again lifts no hold, scrap or
defect; only an engineer does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from qa_anomaly.core.inspection import Decision, Disposition, Finding, Inspection, Intervention
from qa_anomaly.core.language import listed
from qa_anomaly.core.verdict import Kind, Reason, Verdict
from qa_anomaly.errors import InputError

_NONCONFORMING = (Kind.OUT_OF_TOLERANCE, Kind.FAILED_CHECK)


class Status(StrEnum):
    """A unit's status. The members are in order of urgency."""

    ON_HOLD = "on_hold"
    NOT_JUDGED = "not_judged"
    IN_REWORK = "in_rework"
    DEFECTIVE = "defective"
    SCRAPPED = "scrapped"
    CONCESSION = "concession"
    RELEASED = "released"
    OK = "ok"

    @property
    def may_ship(self) -> bool:
        return self in (Status.CONCESSION, Status.RELEASED, Status.OK)

    @property
    def text(self) -> str:
        words = self.replace("_", " ")
        return words.upper() if self in (Status.OK, Status.NOT_JUDGED) else words.capitalize()

    @classmethod
    def from_text(cls, text: str) -> "Status":
        return cls(text.lower().replace(" ", "_"))


class Attempt(NamedTuple):
    """All that the status needs to know about an inspection."""

    id: int
    verdict: str
    is_complete: bool
    is_correction: bool


A = TypeVar("A", Attempt, Inspection)


@dataclass(frozen=True)
class UnitHistory(Generic[A]):
    """All that is on record about one serial. Each part is in the order of its commits, and there is an attempt."""

    attempts: Sequence[A]
    dispositions: Sequence[Disposition] = ()
    interventions: Sequence[Intervention] = ()

    @property
    def status(self) -> Status:
        if self.scrap:
            return Status.SCRAPPED
        if self.held_by or self.engineer_hold:
            return Status.ON_HOLD
        defects, reworks = self._defects_and_reworks()
        last = self.attempts[-1]
        if defects:
            return Status.DEFECTIVE
        if max(reworks, default=0) >= last.id:
            return Status.IN_REWORK
        errors = [each.inspection_id for each in self.in_force if each.finding is Finding.MEASUREMENT_ERROR]
        if last.verdict == Verdict.NOT_JUDGED or not self._is_checked_after(max(reworks + errors, default=0)):
            return Status.NOT_JUDGED
        if decided := self.covering(last.id):
            return Status.CONCESSION if decided.decision is Decision.CONCESSION else Status.RELEASED
        return Status.OK

    @property
    def open_hold(self) -> Reason | None:
        """The reason that makes the unit's next attempt INSPECT whatever its readings, if there is one."""
        if self.status is Status.ON_HOLD:
            return Reason(Kind.OPEN_HOLD, cause="engineer" if self.engineer_hold else "")
        stopped = self.status in (Status.SCRAPPED, Status.DEFECTIVE)
        return Reason(Kind.OPEN_HOLD, cause=self.status.value) if stopped else None

    @property
    def was_held(self) -> bool:
        """Whether a verdict or an engineer has ever stopped the unit."""
        return (
            self.status is Status.DEFECTIVE
            or any(each.verdict == Verdict.INSPECT for each in self.attempts)
            or any(each.action == "hold" for each in self.interventions)
            or any(each.decision is not Decision.RELEASE for each in self.in_force)
        )

    @cached_property
    def in_force(self) -> list[Disposition]:
        """The dispositions that no amendment has replaced."""
        replaced = {each.amends for each in self.dispositions}
        return [each for each in self.dispositions if each.id not in replaced]

    @property
    def scrap(self) -> Disposition | None:
        return next((each for each in self.in_force if each.decision is Decision.SCRAP), None)

    @cached_property
    def settled_up_to(self) -> int:
        """The id of the last attempt that a disposition covers, or 0."""
        return max((each.inspection_id for each in self.dispositions), default=0)

    @property
    def unsettled(self) -> list[A]:
        return [each for each in self.attempts if each.id > self.settled_up_to]

    @property
    def held_by(self) -> A | None:
        """The attempt whose verdict raised the open hold, if there is one."""
        flagged = (each for each in self.unsettled if each.verdict == Verdict.INSPECT)
        return None if self.scrap else next(flagged, None)

    @property
    def engineer_hold(self) -> Intervention | None:
        """An engineer's hold that is still open. An amendment is about an earlier decision, and settles none."""
        settling = [each for each in self.dispositions if not each.amends]
        for hold in self.interventions:
            if hold.action == "hold" and not any(
                each.id > hold.after_disposition and each.inspection_id >= hold.inspection_id for each in settling
            ):
                return hold
        return None

    @property
    def held_since(self) -> tuple[int, int]:
        """A key that sorts units on hold by the commits that stopped them."""
        by_verdict = [(self.held_by.id, 0)] if self.held_by else []
        by_engineer = [(hold.after_inspection, hold.id)] if (hold := self.engineer_hold) else []
        return min(by_verdict + by_engineer)

    def covering(self, attempt_id: int) -> Disposition | None:
        """Return the disposition in force for an attempt: the newest of those for the nearest attempt from it on."""
        later = (each for each in self.in_force if each.inspection_id >= attempt_id)
        return min(later, key=lambda each: (each.inspection_id, -each.id), default=None)

    def finding_labels(self) -> dict[int, bool]:
        """Return whether attempts are defective by a finding, by id, where no later label overrules the finding.

        A finding labels one attempt, so that a mistyped one is not learnt as good, nor a passing one as a defect.
        """
        newest_labels = {each.inspection_id: each for each in self.interventions if each.action != "hold"}
        labels = {}
        for decided, group in groupby(self.attempts, lambda each: self.covering(each.id)):
            if decided and decided.finding is not Finding.MEASUREMENT_ERROR:
                covered, defective = list(group), decided.finding is Finding.DEFECTIVE
                attempt = next((each for each in covered if defective and each.verdict == Verdict.INSPECT), covered[-1])
                label = newest_labels.get(attempt.id)
                if not label or label.action == "unmarked" or label.after_disposition < decided.id:
                    labels[attempt.id] = defective
        return labels

    def _defects_and_reworks(self) -> tuple[set[int], list[int]]:
        """Return the attempts that stand labelled defective, and the inspection after which each rework was ordered."""
        defects: set[int] = set()
        reworks: list[int] = []
        events: list[Disposition | Intervention] = [*self.in_force, *self.interventions]
        for event in sorted(events, key=_commit_order):
            if isinstance(event, Intervention):
                if event.action == "defective":
                    defects.add(event.inspection_id)
                elif event.action != "hold":
                    defects.discard(event.inspection_id)
            elif event.decision is Decision.REWORK:
                defects, reworks = set(), [*reworks, event.after_inspection]
            elif not any(each.id < event.id and each.inspection_id > event.inspection_id for each in self.dispositions):
                # Amending an older decision lifts nothing that came after it.
                reworks = [each for each in reworks if each < event.inspection_id]
                if event.finding is Finding.GOOD or event.decision is Decision.CONCESSION:
                    defects = {each for each in defects if each > event.inspection_id}
        return defects, reworks

    def _is_checked_after(self, inspection_id: int) -> bool:
        """Whether a later attempt checked everything, and was not taken back by a correction."""
        corrected = [each.is_correction for each in self.attempts[1:]] + [False]
        pairs = zip(self.attempts, corrected, strict=True)
        return any(each.id > inspection_id and each.is_complete and not wrong for each, wrong in pairs)


@dataclass(frozen=True)
class UnitRecord(UnitHistory[Inspection]):
    """A history with its attempts in full."""

    @property
    def serial(self) -> str:
        return self.attempts[0].serial


def _commit_order(event: Disposition | Intervention) -> tuple[int, int]:
    return (event.id, 0) if isinstance(event, Disposition) else (event.after_disposition, event.id)


def checked_disposition(finding: str, decision: str) -> tuple[Finding, Decision]:
    """Return a typed finding and decision, if they are known and go together."""
    finding, decision = (each.lower().replace("-", " ") for each in (finding, decision))
    for word, choices in ((finding, Finding), (decision, Decision)):
        if word not in list(choices):
            raise InputError(f"'{word}' is no {choices.__name__.lower()}. Choose one of: {', '.join(choices)}.")
    if (finding, decision) == (Finding.DEFECTIVE, Decision.RELEASE):
        raise InputError("A defective unit is not simply released. Choose rework, scrap or concession.")
    return Finding(finding), Decision(decision)


def check_evidence(attempts: Sequence[Inspection], finding: Finding, decision: Decision, note: str) -> None:
    """Raise if a disposition of these attempts would ship a nonconforming unit without a reasoned concession."""
    if not (failed := _standing_failures(attempts)):
        return
    what = f"{attempts[-1].serial} does not conform in {listed(failed, 4)}, so nothing was recorded."
    if decision is Decision.RELEASE and finding is not Finding.MEASUREMENT_ERROR:
        raise InputError(
            f"{what} To let it ship, record a concession with a note, or a measurement error and then a new reading."
        )
    if decision is Decision.CONCESSION and not note.strip():
        raise InputError(f"{what} A concession for it needs a note that says who accepts it, and why.")


def _standing_failures(attempts: Sequence[Inspection]) -> list[str]:
    """Return the characteristics whose latest reading is out of tolerance, or failed its check."""
    failed: dict[str, None] = {}
    for each in attempts:
        reasons = [reason for reason in each.reasons if reason.kind in _NONCONFORMING and reason.cause != "replaced"]
        unmeasured = [] if each.is_complete else [name for name in failed if not each.readings.get(name, "").strip()]
        failed = dict.fromkeys([*unmeasured, *(name for reason in reasons for name in reason.characteristics)])
    return list(failed)
