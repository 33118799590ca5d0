"""Formats one unit's record as rich text. All user text is escaped."""

import math
from html import escape

from qa_anomaly.core.inspection import Disposition, Inspection, Intervention
from qa_anomaly.core.status import UnitRecord
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.core.wording import similar_lines, verdict_lines
from qa_anomaly.gui import theme
from qa_anomaly.gui.pages.units.cells import TableContents, reading_text

_MOST_ATTEMPTS = 30  # a master part is measured every shift
_MOST_CHANGES = 6
_MOST_READINGS = 80  # laying out more makes the arrow keys lag


def inspected_html(record: UnitRecord, contents: TableContents, row: int) -> str:
    """Return the serial's attempts and dispositions that the table knows, newest first, and then the readings."""
    seen, selected = contents.units.seen, contents.units.facts["number"][row]
    attempts = [each for each in record.attempts if each.id <= seen.inspection]
    listed = {each.id for each in attempts[-_MOST_ATTEMPTS:]} | {selected}
    parts = []
    for number, each in reversed(list(enumerate(attempts, 1))):
        if each.id in listed:
            later = [one for one in record.dispositions if one.inspection_id == each.id and one.id <= seen.disposition]
            parts += [_disposition(one, replaced=one not in record.in_force) for one in reversed(later)]
            parts += [
                _hold(one) for one in record.interventions if (one.inspection_id, one.action) == (each.id, "hold")
            ]
            earlier = attempts[number - 2] if number > 1 else None
            parts.append(_attempt(each, number, len(attempts), earlier, record.status.may_ship))
    if len(attempts) > len(listed):
        parts += [_heading("Earlier attempts"), _muted(f"{len(attempts) - len(listed):,} more are in the table.")]
    number, attempt = next((number, each) for number, each in enumerate(attempts, 1) if each.id == selected)
    if similar := similar_lines(attempt):
        parts += [_heading("Similar units"), *map(_line, similar)]
    title = f"Readings of attempt {number}" if len(attempts) > 1 else "Readings"
    return "".join([*parts, _exclusion(contents, row), _heading(title), _readings(contents, row)])


def imported_html(contents: TableContents, row: int) -> str:
    intro = _muted("Imported as history to learn from, so it has no verdict.")
    return "".join([intro, _exclusion(contents, row), _heading("Readings"), _readings(contents, row)])


def _attempt(attempt: Inspection, number: int, count: int, earlier: Inspection | None, may_ship: bool) -> str:
    entry, verdict = attempt.entry, attempt.verdict
    title = (f"Attempt {number}" if count > 1 else "Inspected") + (f", {entry.repeat}" if entry.repeat else "")
    word, colour = f"{theme.VERDICT_SYMBOLS[verdict]} {verdict}", theme.verdict_colour(verdict)
    if verdict is Verdict.OK and not may_ship:
        word, colour = "OK (superseded)", theme.colours().muted
    judged_by = f"model {attempt.model_version}" if attempt.model_version else "no model"
    lines = [
        _heading(title, f"&nbsp; <span style='color: {colour}'>{word}</span>"),
        _muted(f"{attempt.time:%Y-%m-%d %H:%M} · {attempt.operator} · {attempt.station}"),
        _muted(
            f"No. {attempt.id} · plan {attempt.plan_version} · {judged_by}"
            + (f" · {entry.source}" if entry.source else "")
        ),
        _muted(f"Measured {entry.measured_at:%Y-%m-%d %H:%M}, as the file says") if entry.measured_at else "",
        *map(_line, verdict_lines(attempt)),
    ]
    for name, first in entry.first_typed.items():
        lines.append(_line(f"{name} was first typed as {first}, then as {entry.readings.get(name) or 'blank'}."))
    if earlier:
        changes = [
            f"{name} {earlier.readings.get(name) or 'blank'} → {text or 'blank'}"
            for name, text in entry.readings.items()
            if text != earlier.readings.get(name, "")
        ]
        more = f"; and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
        lines.append(
            _muted(f"Changed: {'; '.join(changes[:_MOST_CHANGES])}{more}" if changes else "The same readings.")
        )
    return "".join(lines)


def _disposition(disposition: Disposition, replaced: bool) -> str:
    text = escape(f"{disposition.finding.capitalize()}, {disposition.decision}")
    lines = [
        _heading("", f"<s>{text}</s> (amended)" if replaced else f"Disposition: {text}"),
        _muted(f"{disposition.time:%Y-%m-%d %H:%M} · {disposition.decided_by}"),
    ]
    return "".join(lines) + (_line(disposition.note) if disposition.note else "")


def _hold(hold: Intervention) -> str:
    return _heading("Put on hold") + _muted(f"{hold.time:%Y-%m-%d %H:%M} · {hold.author}") + _line(hold.note)


def _exclusion(contents: TableContents, row: int) -> str:
    reason = contents.units.facts["excluded"][row]
    return "" if reason is None else _heading("Excluded from fits") + _line(reason)


def _readings(contents: TableContents, row: int) -> str:
    """Return a table of the readings. Those that are out of tolerance or missing come first."""
    colours, lines = theme.colours(), []
    readings = [
        (each, *(("none", True) if math.isnan(value) else reading_text(value, each, contents.decimals[each.name])))
        for each, value in zip(contents.units.plan.characteristics, contents.units.values[row].tolist(), strict=True)
    ]
    more = len(readings) - _MOST_READINGS
    for each, text, outside in sorted(readings, key=lambda each: (not each[2], each[1] == "none"))[:_MOST_READINGS]:
        look = f"color: {colours.bad}; font-weight: 600" if outside else ""
        cells = (
            f"<td>{escape(each.name)}</td>",
            f"<td align='right' style='white-space: pre; {look}'>{text}</td>",
            f"<td style='color: {colours.muted}'>{escape(each.uom)}</td>",
            f"<td align='right' style='white-space: pre; color: {colours.muted}'>{each.tolerance_text}</td>",
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table width='98%' cellspacing='0' cellpadding='2'>{''.join(lines)}</table>" + (
        _muted(f"{more:,} more are in the table.") if more > 0 else ""
    )


def _heading(text: str, markup: str = "") -> str:
    return f"<p style='margin: 12px 0 2px 0; font-weight: 600'>{escape(text)}{markup}</p>"


def _line(text: str) -> str:
    return f"<p style='margin: 4px 0 0 0; white-space: pre-wrap'>{escape(text)}</p>"


def _muted(text: str) -> str:
    return f"<p style='margin: 1px 0 0 0; color: {theme.colours().muted}'>{escape(text)}</p>"
