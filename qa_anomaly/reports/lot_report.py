"""Builds the report on a lot, a shift or any other set of units. It opens with a summary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.status import Status
from qa_anomaly.core.units import MAY_SHIP
from qa_anomaly.core.verdict import Kind, Reason
from qa_anomaly.core.wording import reason_text
from qa_anomaly.reports.document import (
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Figures,
    Heading,
    Paragraph,
    Signatures,
    Table,
    facts,
    percentage,
    time_text,
)
from qa_anomaly.reports.evidence import Evidence, each_once, part_text
from qa_anomaly.reports.model_record import models_used
from qa_anomaly.reports.printed_lists import printed_lists
from qa_anomaly.reports.process import process_blocks
from qa_anomaly.reports.statuses import MEANINGS, status_cell

MOST_HELD = 500
_MOST_REASONS = 6  # of one held unit
_MOST_CAUSES = 12  # in the Pareto
_KINDS = {
    Kind.OUT_OF_TOLERANCE: "out of tolerance",
    Kind.FAILED_CHECK: "failed check",
    Kind.UNUSUAL_VALUE: "unusual value",
    Kind.UNUSUAL_PATTERN: "unusual with the other readings",
}


def lot_report(evidence: Evidence, issued: str, progress: Progress) -> Document:
    """Build the report. If no unit was inspected, describe the imported history instead."""
    if evidence.inspected.is_empty():
        title, blocks = "Imported history", [*_history(evidence)]
    else:
        units = evidence.inspected.select("key", "serial", "status", "was_held", "first_pass", "last").filter("last")
        title, blocks = (
            "Inspection report",
            [*_summary(evidence, units), *_held(evidence, units, part_of(progress, 0, 0.5))],
        )
    capability, histograms = process_blocks(evidence, part_of(progress, 0.5, 0.9))
    blocks += [*capability, *histograms, *models_used(evidence.models.values(), evidence.approvals)]
    blocks.append(Signatures(["Prepared by", "Reviewed by"]))
    subject = f"{evidence.scope} · {part_text(evidence.plans.values())}"
    return Document(title, subject, issued, blocks, printed_lists(evidence, part_of(progress, 0.9, 1)))


def _summary(evidence: Evidence, units: pl.DataFrame) -> Iterator[Block]:
    statuses = Counter(dict(units["status"].value_counts().iter_rows()))
    total, held, first_pass = len(units), int(units["was_held"].sum()), int(units["first_pass"].sum())
    passed, still_open = (
        int(units.select(MAY_SHIP & ~pl.col("was_held")).sum().item()),
        statuses[Status.ON_HOLD] + statuses[Status.IN_REWORK],
    )
    figures = [
        ("Inspected", Cell(f"{total:,}", note=counted(len(evidence.inspected), "attempt"))),
        ("OK", Cell(f"{passed:,}", "good" if passed else "", "never held")),
        ("Held", Cell(f"{held:,}", "warning" if held else "", "at any time")),
        ("Still open", Cell(f"{still_open:,}", "bad" if still_open else "", "on hold or in rework")),
        ("First-pass yield", Cell(percentage(first_pass, total), note=f"{first_pass:,} of {total:,}")),
    ]
    if unjudged := statuses[Status.NOT_JUDGED]:
        figures.insert(4, ("NOT JUDGED", Cell(f"{unjudged:,}", "warning", "not fully checked")))
    yield Figures(figures)
    yield _scope(evidence, evidence.inspected)
    if bare := evidence.inspected["model_version"].null_count():
        yield Paragraph(
            f"No model was in force for {counted(bare, 'attempt')}: only tolerances were checked.", "warning"
        )
    if imported := len(evidence.facts) - len(evidence.inspected):
        yield Paragraph(f"Listed but not counted: {counted(imported, 'imported unit')}, never judged.", "muted")
    yield Heading("Status of the units", "At the time of issue, by all their attempts, within this scope or not.")
    yield Table(
        [Column("Status"), Column("Units", numeric=True), Column("Share", numeric=True), Column("Meaning", 1)],
        [
            [status_cell(each), f"{statuses[each]:,}", percentage(statuses[each], total), MEANINGS[each]]
            for each in Status
            if statuses[each]
        ],
    )


def _scope(evidence: Evidence, rows: pl.DataFrame) -> Facts:
    plans, inspected = evidence.plans.values(), not evidence.inspected.is_empty()
    ends = rows.drop_nulls("time").select("number", "time", "recorded_at")
    first, last = (_time_of(evidence, each) for each in (ends.bottom_k(1, by="time"), ends.top_k(1, by="time")))
    tags = evidence.tags[len(evidence.facts) - len(rows) :]
    return facts(
        ("Part", each_once(each.part for each in plans)),
        ("Drawing revision", each_once(each.revision for each in plans) or "–"),
        ("First", first),
        ("Last", last),
        ("Plan version", each_once(evidence.plans)),
        ("Model version", each_once(evidence.models) or ("None" if inspected else "")),
        ("Operator", _values(rows["operator"])),
        *((each.name, _values(each)) for each in tags.get_columns()[:8]),
    )


def _time_of(evidence: Evidence, rows: pl.DataFrame) -> str:
    """Return the time of the one unit in `rows`, if there is one. A time that a file gave has no zone."""
    for number, time, recorded in rows.iter_rows():
        return time_text(next(evidence.read([number])).time) if time == recorded else f"{time:%Y-%m-%d %H:%M}"
    return ""


def _values(column: pl.Series) -> str:
    values = column.drop_nulls().unique().sort()
    return each_once(values, 6 if len(values) <= 6 else 3)


def _history(evidence: Evidence) -> Iterator[Block]:
    rows = evidence.facts
    outside = sum(
        int(np.count_nonzero(((run.values < run.plan.limits[0]) | (run.values > run.plan.limits[1])).any(axis=1)))
        for run in evidence.runs
    )
    defective, unlabelled = int(rows["defective"].sum()), rows["defective"].null_count()
    yield Paragraph(
        "No unit in this scope has been inspected. These measurements were imported to learn from: they have no "
        "verdict, and this report releases nothing. Tolerances are those of the plan at the time of issue.",
        "warning",
    )
    yield Figures(
        [
            ("Imported", Cell(f"{len(rows):,}", note="units")),
            ("Out of tolerance", Cell(f"{outside:,}", "bad" if outside else "", percentage(outside, len(rows)))),
            ("Labelled defective", Cell(f"{defective:,}", note=percentage(defective, len(rows)))),
            ("Unlabelled", Cell(f"{unlabelled:,}", note=percentage(unlabelled, len(rows)))),
        ]
    )
    yield _scope(evidence, rows)


def _held(evidence: Evidence, units: pl.DataFrame, progress: Progress) -> Iterator[Block]:
    """Yield the table of held units, with the open holds first, and the Pareto table of their reasons."""
    held = units.filter("was_held")
    if held.is_empty():
        return
    shown = held.sort("status", maintain_order=True).head(MOST_HELD)
    attempts: dict[int, list[Inspection]] = {key: [] for key in shown["key"]}
    causes: dict[str, set[int]] = defaultdict(set)
    flagged = evidence.read(evidence.flagged["number"].to_list())
    for place, (key, inspection) in enumerate(zip(evidence.flagged["key"], flagged, strict=True)):
        if not place % 256:
            progress(place / len(evidence.flagged), "Reading the held units")
        attempts.get(key, []).append(inspection)
        for cause in _causes(inspection):
            causes[cause].add(key)
    yield Heading("Held units", "Units that are still on hold come first." if len(held) > 1 else "")
    if len(shown) < len(held):
        cut = f"Only the first {len(shown):,} of {len(held):,} are listed here. The workbook's unit list has them all."
        yield Paragraph(cut, "warning")
    yield Table(
        [Column("Serial", 1.25), Column("Status"), Column("Reasons", 3), Column("Disposition", 2.4)],
        [
            _held_row(evidence, serial, status, attempts[key])
            for key, serial, status in shown["key", "serial", "status"].rows()
        ],
    )
    if causes:
        yield from _pareto(Counter({cause: len(keys) for cause, keys in causes.items()}))


def _held_row(evidence: Evidence, serial: str, status: str, flagged: Sequence[Inspection]) -> list[str | Cell]:
    own = [reason for each in flagged for reason in _main_reasons(each)]
    decisions = evidence.decisions_on(serial)
    holds = [f"Held by {each.author}: {each.note}" for each in decisions.interventions if each.action == "hold"]
    reasons = list(dict.fromkeys([*map(reason_text, own), *holds])) or ["No check flagged it. An engineer stopped it."]
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS - 1 :] = [f"And {len(reasons) - _MOST_REASONS + 1} more: see the unit's record."]
    decision = Cell("None yet" if status == Status.ON_HOLD else "None", "muted")
    if decided := status != Status.ON_HOLD and (decisions.scrap or decisions.covering(decisions.settled_up_to)):
        decision = Cell(
            decided.text[0].upper() + decided.text[1:], note=f"{decided.decided_by}, {time_text(decided.time)}"
        )
    when = f"{flagged[0].time:%Y-%m-%d %H:%M}" if flagged else ""
    return [Cell(serial, note=when), status_cell(status), "\n".join(reasons), decision]


def _main_reasons(inspection: Inspection) -> Iterator[Reason]:
    """Yield the most serious reason for each characteristic, as one bad reading often fails several checks."""
    named: set[str] = set()
    for reason in inspection.reasons:
        follows = reason.kind is Kind.OPEN_HOLD or reason.cause == "follows"
        if not follows and named.isdisjoint(reason.characteristics[:1]):
            named.update(reason.characteristics[:1])
            yield reason


def _causes(inspection: Inspection) -> Iterator[str]:
    for reason in _main_reasons(inspection):
        if reason.kind in _KINDS:
            yield f"{''.join(reason.characteristics[:1]) or 'Several readings'}: {_KINDS[reason.kind]}"
        elif reason.kind is Kind.INCOMPLETE:
            yield "A reading is missing or unusable"
        elif reason.kind is Kind.FAILED_AT_SOURCE:
            yield "Marked as failed in its file"


def _pareto(causes: Counter[str]) -> Iterator[Block]:
    ranked = sorted(causes.items(), key=lambda cause: (-cause[1], cause[0]))
    if rest := ranked[_MOST_CAUSES:]:
        ranked[_MOST_CAUSES:] = [(counted(len(rest), "other reason"), sum(units for _, units in rest))]
    longest, running = max(units for _, units in ranked), np.cumsum([units for _, units in ranked]).tolist()
    yield Heading(
        "Pareto of reasons", "A unit counts once for each characteristic at fault, under its most serious reason."
    )
    yield Table(
        [Column("Reason", 1.1), Column("Units", numeric=True), Column("", 1), Column("Cumulative", numeric=True)],
        [
            [cause, f"{units:,}", Cell(bar=units / longest), percentage(so_far, running[-1])]
            for (cause, units), so_far in zip(ranked, running, strict=True)
        ],
    )
