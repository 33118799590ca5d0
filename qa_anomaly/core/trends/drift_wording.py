"""Puts drift into an operator's words."""

from collections.abc import Sequence
from decimal import Decimal

from qa_anomaly.core.language import tr
from qa_anomaly.core.trends.process import Drift

_MOST = 3


def drift_lines(drifts: Sequence[Drift]) -> list[str]:
    lines = [_line(each) for each in drifts[:_MOST]]
    if len(drifts) > _MOST:
        lines.append(tr("More characteristics are drifting too: {count}.", count=len(drifts) - _MOST))
    return lines


def _line(drift: Drift) -> str:
    amount = f"{Decimal(f'{abs(drift.amount):.2g}'):f} {drift.uom}".rstrip()
    start = ", ".join(filter(None, [drift.first_serial, f"{drift.since:%Y-%m-%d %H:%M}" if drift.since else ""]))
    words = {"name": drift.characteristic, "amount": amount, "start": start or "–"}
    if drift.amount > 0:
        return tr("{name} has drifted up by about {amount} since {start}.", **words)
    return tr("{name} has drifted down by about {amount} since {start}.", **words)
