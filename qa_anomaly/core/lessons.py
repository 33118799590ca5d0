"""Which findings teach the model. Only a unit that nothing but the model held, and that was found good, does."""

from collections import Counter
from collections.abc import Iterable, Sequence

from qa_anomaly.core.inspection import Decision, Finding, Inspection
from qa_anomaly.core.status import UnitRecord
from qa_anomaly.core.verdict import Kind

CLEARING = Finding.GOOD, Decision.RELEASE
_MODEL_KINDS = {Kind.UNUSUAL_VALUE, Kind.UNUSUAL_PATTERN}


def flagged_by_model_alone(attempts: Sequence[Inspection]) -> Inspection | None:
    """Return the last of some attempts at a unit, if the model flagged it and nothing else spoke against any of them.

    An attempt that is held only because an earlier one was says nothing new, and neither does it speak against it.
    """
    against = [reason for each in attempts for reason in each.reasons if reason.kind not in _MODEL_KINDS]
    if any(reason.kind is not Kind.OPEN_HOLD or reason.cause for reason in against):
        return None
    return attempts[-1] if attempts and any(reason.kind in _MODEL_KINDS for reason in attempts[-1].reasons) else None


def lesson_of(record: UnitRecord, last_attempt: int) -> Inspection | None:
    """Return the attempt that teaches the model if the unit is found good and released as far as `last_attempt`."""
    last_attempt = max((each.id for each in record.attempts if each.id <= last_attempt), default=0)
    before = max((each.inspection_id for each in record.in_force if each.inspection_id < last_attempt), default=0)
    return flagged_by_model_alone([each for each in record.attempts if before < each.id <= last_attempt])


def blamed_by_model(attempts: Iterable[Inspection]) -> list[str]:
    """Return the characteristics that the model's reasons name, the most often named first."""
    reasons = (reason for each in attempts for reason in each.reasons if reason.kind in _MODEL_KINDS)
    return [name for name, _ in Counter(name for each in reasons for name in each.characteristics).most_common()]
