"""Builds the record of one unit: its status, every attempt with its readings, and its dispositions."""

from collections.abc import Iterator, Sequence

import numpy as np

from qa_anomaly.core.inspection import Disposition, Inspection
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.status import Attempt, Status, UnitHistory
from qa_anomaly.core.verdict import Kind
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.core.workbench.contours import best_pair
from qa_anomaly.core.workbench.figures import density_text
from qa_anomaly.reports.charts import contour_chart, histogram_chart
from qa_anomaly.reports.document import (
    Banner,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Document,
    Heading,
    Paragraph,
    Signatures,
    Table,
    facts,
    time_text,
)
from qa_anomaly.reports.evidence import Evidence, blamed, part_text, reading_text
from qa_anomaly.reports.model_record import models_used
from qa_anomaly.reports.statuses import MEANINGS, status_cell, verdict_cell
from qa_anomaly.stats.arrays import Floats

MOST_ATTEMPTS = 50
_MOST_CHARTS = 4
_COLUMNS = (
    Column("No.", numeric=True),
    Column("Characteristic", 1),
    Column("Nominal", numeric=True),
    Column("Lower limit", numeric=True),
    Column("Upper limit", numeric=True),
    Column("Reading", numeric=True),
    Column("Unit of\nmeasure"),
    Column(""),
    Column("Result"),
)
_RESULTS = {
    Kind.OUT_OF_TOLERANCE: Cell("Out of tolerance", "bad"),
    Kind.FAILED_CHECK: Cell("Failed", "bad"),
    Kind.INCOMPLETE: Cell("No usable reading", "bad"),
    Kind.UNUSUAL_VALUE: Cell("Unusual value", "bad"),
    Kind.UNUSUAL_PATTERN: Cell("Unusual with others", "bad"),
    Kind.NOT_CHECKED: Cell("Not checked", "warning"),
}


def unit_record(evidence: Evidence, issued: str) -> Document:
    """Build the record. `evidence` must hold every attempt of one serial."""
    attempts = list(evidence.read(evidence.inspected["number"].to_list()))
    latest, status = attempts[-1], Status(evidence.inspected["status"][-1])
    plan, decisions = evidence.plans[latest.plan_version], evidence.decisions_on(latest.serial)
    lines = [MEANINGS[status]]
    if status is Status.ON_HOLD and (hold := decisions.engineer_hold):
        lines.append(f"Held by {hold.author}, {time_text(hold.time)}: {hold.note}")
    decided = decisions.scrap or decisions.covering(decisions.settled_up_to)
    if decided and status not in (Status.ON_HOLD, Status.NOT_JUDGED, Status.DEFECTIVE):
        lines.append(f"Disposition: {decided.decision}, by {decided.decided_by}, {time_text(decided.time)}.")
    if status is Status.OK or (status is Status.NOT_JUDGED and not latest.is_complete):
        lines += verdict_lines(latest)
    tags = {name: value for each in attempts for name, value in each.entry.tags.items()}
    blocks: list[Block] = [
        Banner(status.text, status_cell(status).tone, lines),
        facts(
            ("Part", plan.part),
            ("Serial", latest.serial),
            ("Drawing revision", plan.revision or "–"),
            ("Attempts", str(len(attempts))),
            *tags.items(),
        ),
        *_dispositions(attempts, decisions),
    ]
    numbered = list(enumerate(attempts, 1))
    if len(attempts) > MOST_ATTEMPTS:
        numbered = [numbered[0], *numbered[1 - MOST_ATTEMPTS :]]
        cut = f"The first attempt and the last {MOST_ATTEMPTS - 1} follow. The full list is in the workbook (XLSX)."
        blocks.append(Paragraph(cut, "warning"))
    for number, attempt in numbered:
        blocks += _attempt(evidence, attempt, f"Attempt {number} of {len(attempts)}" if attempts[1:] else "Inspection")
    blocks += [*models_used(evidence.models.values(), evidence.approvals), Signatures(["Inspected by", "Reviewed by"])]
    return Document("Unit record", f"{latest.serial} · {part_text([plan])}", issued, blocks)


def _dispositions(attempts: Sequence[Inspection], decisions: UnitHistory[Attempt]) -> Iterator[Block]:
    def row(each: Disposition) -> list[str | Cell]:
        replaced = each not in decisions.in_force
        return [
            str(sum(attempt.id <= each.inspection_id for attempt in attempts)),
            each.finding.capitalize(),
            Cell(each.decision.capitalize(), "muted", "Amended below") if replaced else each.decision.capitalize(),
            Cell(each.decided_by, note=time_text(each.time)),
            each.note,
        ]

    if dispositions := decisions.dispositions:
        yield Heading("Dispositions", "Each covers the attempts up to the one that it names.")
        columns = [Column("Attempt", numeric=True), *map(Column, ("Finding", "Decision"))]
        yield Table([*columns, Column("Decided by", 1), Column("Note", 1.6)], [row(each) for each in dispositions])


def _attempt(evidence: Evidence, attempt: Inspection, title: str) -> Iterator[Block]:
    plan, entry = evidence.plans[attempt.plan_version], attempt.entry
    model = evidence.models[attempt.model_version].model if attempt.model_version else None
    values = values_of(plan, [entry])[0]
    density = ""
    if model and attempt.log_density is not None:
        below = "below" if attempt.log_density < model.log_epsilon else "not below"
        density = f"p(x) = {density_text(attempt.log_density)}, {below} ε = {density_text(model.log_epsilon)}"
    yield Heading(title)
    yield facts(
        ("Recorded" if entry.measured_at else "Time", time_text(attempt.time)),
        ("Plan", f"Version {plan.version}" + (f", drawing revision {plan.revision}" if plan.revision else "")),
        ("Operator", attempt.operator),
        ("Model", f"Version {attempt.model_version}" if model else "None"),
        ("Station", attempt.station),
        ("Density", density),
        ("Repeated as", entry.repeat),
        ("From the file", entry.source),
        ("Measured", f"{entry.measured_at:%Y-%m-%d %H:%M}, as the file says" if entry.measured_at else ""),
    )
    verdict = verdict_cell(attempt.verdict, evidence.inspected["status"][-1])
    yield Table([Column("Verdict"), Column("Reasons", 1)], [[verdict, "\n".join(verdict_lines(attempt))]])
    if model and not model.changed_in(plan) and (charts := _charts(model, plan, attempt, values)):
        yield Charts(charts, across=2, height=34)
    results = {name: cell for kind, cell in reversed(_RESULTS.items()) for name in blamed(attempt, kind)}
    modelled = set(model.columns_in(plan)) if model and not model.changed_in(plan) else set()
    yield Table(
        _COLUMNS,
        [
            _reading_row(plan, attempt, column, float(values[column]), results.get(name), column in modelled)
            for column, name in enumerate(plan.names)
        ],
    )


def _reading_row(
    plan: Plan, attempt: Inspection, column: int, value: float, fault: Cell | None, modelled: bool
) -> list[str | Cell]:
    each = plan.characteristics[column]
    if not np.isfinite(value):
        fault = _RESULTS[Kind.INCOMPLETE]
    passed = "In tolerance" if each.has_tolerance else "No tolerance" if modelled else "Recorded only"
    tone = fault.tone if fault else ""
    queried = ""
    if (first := attempt.entry.first_typed.get(each.name)) is not None:
        queried = "confirmed" if first == attempt.readings.get(each.name) else f"first {first[:20] or 'empty'}"
    if fault and each.has_tolerance and fault not in (_RESULTS[Kind.OUT_OF_TOLERANCE], _RESULTS[Kind.INCOMPLETE]):
        fault = Cell(fault.text, fault.tone, "In tolerance")
    position, reading = _position(each, value), reading_text(plan, attempt, column)
    if not np.isfinite(value) and len(reading) > 12:  # the reason gives it in full
        reading = f"{reading[:11]}…"
    return [
        str(column + 1),
        Cell(each.name, note=f"= {each.formula}" if each.formula else ""),
        *(decimal_text(number) or "–" for number in (each.nominal, each.lower, each.upper)),
        Cell(reading or "–", tone, queried),
        each.uom,
        "" if position is None else Cell(tone=tone, position=position),
        fault or passed,
    ]


def _position(each: Characteristic, value: float) -> float | None:
    if each.lower is None or each.upper is None or each.lower == each.upper or not np.isfinite(value):
        return None
    return min(max((value - float(each.lower)) / float(each.upper - each.lower), -1), 2)


def _charts(model: Model, plan: Plan, attempt: Inspection, values: Floats) -> list[Chart]:
    """Return the plots that explain the reasons: a histogram for a single reading, and contours for a pattern."""
    columns = model.columns_in(plan)
    model = model.for_unit(attempt.entry.tags, values[columns])
    unit, places = values[columns], {plan.names[column]: place for place, column in enumerate(columns)}
    contours, singles = [], []
    for reason in attempt.reasons:
        named = [places[name] for name in reason.characteristics if name in places]
        if reason.kind is Kind.UNUSUAL_PATTERN and len(columns) > 1 and np.isfinite(unit).all():
            pair = (named[0], named[1]) if named[1:] else best_pair(model, unit)
            contours.append(contour_chart(model, plan, pair, unit))
        if reason.kind in (Kind.OUT_OF_TOLERANCE, Kind.UNUSUAL_VALUE, Kind.UNUSUAL_PATTERN):
            singles += [place for place in named[:1] if np.isfinite(unit[place])]
    note = "Bars: good units. Cross: this unit. Dashed: tolerance."
    histograms = [
        histogram_chart(model.sample[:, place], plan.characteristics[columns[place]], note, float(unit[place]))
        for place in list(dict.fromkeys(singles))[: _MOST_CHARTS - len(contours)]
    ]
    return histograms + contours
