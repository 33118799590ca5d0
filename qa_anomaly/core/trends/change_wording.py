"""Puts a process change into words that an operator understands."""

from decimal import Decimal

from qa_anomaly.core.changes import Drift, ProcessChange, Shift
from qa_anomaly.core.language import tr

_MOST_NAMED = 3


def change_text(change: ProcessChange) -> str:
    """Say which characteristics have moved and how far, in which group, and since which unit."""
    if change.state == "noted":
        return tr("Noted beforehand: {note}", note=change.note)
    moves = [_shift_text(each) for each in change.shifts[:_MOST_NAMED]]
    if more := len(change.shifts[_MOST_NAMED:]):
        moves.append(tr("{count} more have moved", count=more))
    where = f"{'; '.join(name or '–' for name in change.groups)}: " if change.groups else ""
    sentences = [
        where + _since(", ".join(moves), change),
        tr("Held: {held} of {units} units.", held=change.held, units=change.units) if change.held else "",
        tr("It has ended.") if change.state == "open" and not change.is_lasting else "",
        tr("Note: {note}", note=change.note) if change.note else "",
    ]
    return " ".join(filter(None, sentences))


def drift_text(drift: Drift) -> str:
    return _since(_shift_text(drift), drift)


def _since(moves: str, change: ProcessChange | Drift) -> str:
    start = ", ".join(filter(None, [change.first_serial, f"{change.since:%Y-%m-%d %H:%M}" if change.since else ""]))
    return tr("{moves} since {start}.", moves=moves, start=start or "–")


def _shift_text(shift: Shift | Drift) -> str:
    if not shift.amount:
        return tr("{name} keeps being unusual", name=shift.characteristic)
    amount = f"{Decimal(f'{abs(shift.amount):.2g}'):f} {shift.uom}".rstrip()
    amount += f" ({abs(shift.sigmas):.1f} σ)" if shift.sigmas else ""
    if shift.amount > 0:
        return tr("{name} is up by {amount}", name=shift.characteristic, amount=amount)
    return tr("{name} is down by {amount}", name=shift.characteristic, amount=amount)
