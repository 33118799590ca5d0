"""Puts stored reasons into an operator's words."""

from collections.abc import Sequence
from decimal import Decimal

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.verdict import Figure, Kind, Reason, Verdict

_MOST_NAMES = 8


def reason_text(reason: Reason) -> str:
    names = _listed(reason.characteristics)
    pairs = list(zip(reason.characteristics, reason.figures, strict=False))
    match reason.kind, reason.cause:
        case Kind.OUT_OF_TOLERANCE, _:
            figure = reason.figures[0]
            if _is_high(figure):
                return f"{_reading(names, figure)} is above the upper limit of {figure.upper}."
            return f"{_reading(names, figure)} is below the lower limit of {figure.lower}."
        case Kind.OPEN_HOLD, "scrapped":
            return "This unit was scrapped."
        case Kind.OPEN_HOLD, _:
            return "This unit is on hold from an earlier attempt. Only an engineer can release it."
        case Kind.FAILED_AT_SOURCE, _:
            return "The file that this unit came from marks it as failed."
        case Kind.INCOMPLETE, "unreadable":
            return f"{names}: '{reason.figures[0].reading}' is not a reading."
        case Kind.INCOMPLETE, "undefined":
            return f"{names} cannot be worked out from these readings."
        case Kind.INCOMPLETE, _:
            return f"No reading for {names}."
        case Kind.UNUSUAL_VALUE, _:
            figure = reason.figures[0]
            return f"{_reading(names, figure)} is far from good units, which read {figure.lower} to {figure.upper}."
        case Kind.UNUSUAL_PATTERN, _:
            return " ".join(_misfit(*pair) for pair in pairs) or "These readings do not fit together."
        case Kind.NOT_CHECKED, "suspended":
            return f"The model is suspended because {names} changed in the plan. An engineer must approve a new one."
    return f"Nothing checks {names}: there is no tolerance, and no approved model covers it."


def verdict_lines(inspection: Inspection) -> list[str]:
    """The reasons, or for an OK unit what it passed."""
    if inspection.verdict is not Verdict.OK:
        return [reason_text(reason) for reason in inspection.reasons]
    if inspection.model_version is None:
        return ["Checked against tolerances only."]
    return ["Every check passed."]


def _misfit(name: str, figure: Figure) -> str:
    usual = f"{figure.lower} to {figure.upper} would be usual"
    if _is_high(figure):
        return f"{_reading(name, figure)} is high for the other readings; {usual}."
    if float(figure.reading) < float(figure.lower):
        return f"{_reading(name, figure)} is low for the other readings; {usual}."
    return f"{_reading(name, figure)} is one of several readings that are unusual together."


def _is_high(figure: Figure) -> bool:
    return bool(figure.upper) and Decimal(figure.reading) > Decimal(figure.upper)


def _reading(name: str, figure: Figure) -> str:
    return f"{name} {figure.reading} {figure.uom}".rstrip()


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
