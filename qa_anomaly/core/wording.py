"""Puts stored reasons into an operator's words."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec import structs

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.language import tr
from qa_anomaly.core.verdict import Figure, Kind, Note, Reason, Verdict

_MOST_NAMES = 8


def reason_text(reason: Reason) -> str:
    names = _listed(reason.characteristics)
    match reason.kind, reason.cause:
        case _, "replaced":
            return tr("An earlier entry was replaced: {reason}", reason=reason_text(structs.replace(reason, cause="")))
        case Kind.OUT_OF_TOLERANCE, _:
            return _out_of_tolerance(names, reason.figures[0])
        case Kind.FAILED_CHECK, _:
            return tr("{name} failed its check: {text}.", name=names, text=reason.figures[0].reading)
        case Kind.OPEN_HOLD, "scrapped":
            return tr("This unit was scrapped.")
        case Kind.OPEN_HOLD, "engineer":
            return tr("An engineer has put this unit on hold.")
        case Kind.OPEN_HOLD, "damaged":
            return tr("The stored record of this attempt is damaged, and has been set aside.")
        case Kind.OPEN_HOLD, "defective":
            return tr("An engineer has labelled this unit defective.")
        case Kind.OPEN_HOLD, _:
            return tr("This unit is on hold from an earlier attempt. Only an engineer can release it.")
        case Kind.FAILED_AT_SOURCE, _:
            return tr("The file that this unit came from marks it as failed.")
        case Kind.INCOMPLETE, "unreadable":
            return tr("{name}: '{text}' is not a reading.", name=names, text=reason.figures[0].reading)
        case Kind.INCOMPLETE, "undefined":
            return tr("{names} cannot be worked out from these readings.", names=names)
        case Kind.INCOMPLETE, _:
            return tr("No reading for {names}.", names=names)
        case Kind.UNUSUAL_VALUE, _:
            return _unusual_value(names, reason)
        case Kind.UNUSUAL_PATTERN, "follows":
            return tr("Because of {names}, the readings as a whole are unusual too.", names=names)
        case Kind.UNUSUAL_PATTERN, _:
            return _unusual_pattern(reason)
        case Kind.NOT_CHECKED, "withdrawn":
            return tr(
                "The model is suspended because data that it was fitted on has been withdrawn. An engineer must "
                "approve a new one."
            )
        case Kind.NOT_CHECKED, "suspended":
            return tr(
                "The model is suspended because {names} changed in the plan. An engineer must approve a new one.",
                names=names,
            )
    return tr("Nothing checks {names}: there is no tolerance, and no approved model covers it.", names=names)


def verdict_lines(inspection: Inspection) -> list[str]:
    """Return the reasons, one line for each characteristic, or for an OK unit what it passed."""
    notes = list(map(note_text, inspection.notes))
    if inspection.verdict is not Verdict.OK:
        return [*_each_once(inspection.reasons), *notes]
    if inspection.model_version is None:
        return [tr("Checked against tolerances only.")]
    return [tr("Every check passed."), *notes]


def note_text(note: Note) -> str:
    if note.kind == "new_group":
        return tr("{group} is new to the model, so the unit was judged among all groups.", group=note.subject)
    return tr("{tags} was not given, so the unit was judged among all groups.", tags=note.subject)


def _each_once(reasons: Sequence[Reason]) -> Iterator[str]:
    """Yield the reasons' texts, leaving out what the model says of a characteristic that is already named."""
    named: set[str] = set()
    for reason in reasons:
        fresh = [name for name in reason.characteristics if name not in named]
        if reason.kind not in (Kind.UNUSUAL_VALUE, Kind.UNUSUAL_PATTERN) or not reason.characteristics:
            yield reason_text(reason)
        elif reason.kind is Kind.UNUSUAL_PATTERN and (misfits := _misfits(reason)):
            yield from (line for name, line in misfits.items() if name in fresh)
        elif fresh and reason.cause != "follows":
            yield reason_text(reason)
        named.update(reason.characteristics)


def similar_lines(inspection: Inspection) -> list[str]:
    """Name the good units and known defects that the unit most resembles, among those that its model knew."""
    similar = next((reason.similar for reason in inspection.reasons if reason.similar), None)
    if similar is None:
        return []
    good = tr("Most similar good units: {serials}.", serials=_listed(similar.good))
    if not similar.defects:
        return [good]
    return [tr("Resembles known defects: {serials}.", serials=_listed(similar.defects)), good]


def _out_of_tolerance(name: str, figure: Figure) -> str:
    reading = _reading(name, figure)
    if _side(figure) > 0:
        return tr("{reading} is above the upper limit of {limit}.", reading=reading, limit=figure.upper)
    return tr("{reading} is below the lower limit of {limit}.", reading=reading, limit=figure.lower)


def _unusual_value(names: str, reason: Reason) -> str:
    if not reason.figures:
        return tr("Also far from all good units: {names}.", names=names)
    figure = reason.figures[0]
    reading, usual = _reading(names, figure), _usual(figure)
    if reason.cause == "between" and not _side(figure):
        return tr("{reading} lies between two groups of good units, where none has been.", reading=reading)
    if reason.cause == "between":
        return tr(
            "{reading} lies between two groups of good units; {usual} would be usual.", reading=reading, usual=usual
        )
    if Decimal(figure.reading) >= Decimal(figure.upper):
        return tr("{reading} is higher than any good unit; {usual} would be usual.", reading=reading, usual=usual)
    return tr("{reading} is lower than any good unit; {usual} would be usual.", reading=reading, usual=usual)


def _unusual_pattern(reason: Reason) -> str:
    pairs = list(zip(reason.characteristics, reason.figures, strict=False))
    if misfits := _misfits(reason):
        return " ".join(misfits.values())
    if not pairs:
        return tr("These readings are unusual together.")
    readings = _listed([_reading(*pair) for pair in pairs])
    return tr("No one reading is far off, but together they are unusual. Check first: {readings}.", readings=readings)


def _misfits(reason: Reason) -> dict[str, str]:
    pairs = zip(reason.characteristics, reason.figures, strict=False)
    return {name: _misfit(name, figure) for name, figure in pairs if _side(figure)}


def _misfit(name: str, figure: Figure) -> str:
    reading, usual = _reading(name, figure), _usual(figure)
    if _side(figure) > 0:
        return tr("{reading} is high for the other readings; {usual} would be usual.", reading=reading, usual=usual)
    return tr("{reading} is low for the other readings; {usual} would be usual.", reading=reading, usual=usual)


def _side(figure: Figure) -> int:
    """Return 1 above the range, -1 below and 0 within. It compares the digits shown, so words and figures agree."""
    reading = Decimal(figure.reading)
    if figure.upper and reading > Decimal(figure.upper):
        return 1
    return -1 if figure.lower and reading < Decimal(figure.lower) else 0


def _usual(figure: Figure) -> str:
    if figure.lower == figure.upper:
        return figure.lower
    return tr("{lower} to {upper}", lower=figure.lower, upper=figure.upper)


def _reading(name: str, figure: Figure) -> str:
    return f"{name} = {figure.reading} {figure.uom}".rstrip()


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    if len(names) <= _MOST_NAMES:
        return shown
    return tr("{names} and {count} more", names=shown, count=len(names) - _MOST_NAMES)
