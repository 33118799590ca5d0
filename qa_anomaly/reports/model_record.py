"""Builds the record of a model version, and the section of other reports that describes their models."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from qa_anomaly.core.language import counted
from qa_anomaly.core.learning.thresholds import limit_formula
from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import Approval, Backtest, ModelVersion
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.workbench.blind_spots import HEADERS, BlindSpot
from qa_anomaly.core.workbench.figures import BACKTEST_METHOD, backtest_text, density_text, per_thousand, share_text
from qa_anomaly.reports.document import (
    Banner,
    Block,
    Column,
    Document,
    Heading,
    Paragraph,
    Signatures,
    Table,
    facts,
    time_text,
)
from qa_anomaly.reports.evidence import part_text
from qa_anomaly.reports.parameters import parameter_blocks
from qa_anomaly.stats.counts import Counts

MOST_EXCLUSIONS = 300
_RULE = (
    "A model gives each unit a density p(x): how typical its readings are, taken together, of good units. "
    "A unit is flagged when p(x) is below the threshold ε (epsilon), or when one reading alone is far from good units."
)


@dataclass(frozen=True)
class ModelEvidence:
    stored: ModelVersion
    plan: Plan  # the one that it was fitted under
    approvals: Sequence[Approval]  # of all versions, the oldest first
    baseline_scope: str
    exclusions: Sequence[tuple[str, str, str]]  # in force at the fit: the units, why, and by whom
    blind_spots: Sequence[BlindSpot]
    suspended_by: Sequence[str]


def model_record(evidence: ModelEvidence, issued: str) -> Document:
    stored, model, record = evidence.stored, evidence.stored.model, evidence.stored.record
    blocks: list[Block] = [
        _state_banner(evidence),
        facts(
            ("Part", evidence.plan.part),
            ("Drawing revision", evidence.plan.revision),
            ("Model version", str(stored.version)),
            ("Plan version", str(record.plan_version)),
            ("Fitted by", stored.fitted_by),
            ("Fitted", time_text(stored.fitted_at)),
            ("Method", model.method),
            ("Seed", str(record.settings.seed)),
            ("Baseline", counted(record.baseline_count, "good unit")),
            ("Chosen from", evidence.baseline_scope),
        ),
        *(Paragraph(each) for each in [model.summary] if each),
        *(Paragraph(each, "warning") for each in model.notes),
        Heading("Epsilon", _RULE),
        facts(*_epsilon(model), across=1),
        *_backtest(record.backtest),
        *_figures(record.validation, record.test),
        *_exclusions(evidence),
        *parameter_blocks(model, evidence.plan),
        Heading("Blind spots", "The smallest shift of one characteristic alone that the model catches 9 times in 10."),
        Table(
            [
                Column(HEADERS[0], 1),
                *(Column(each, numeric=True) for each in HEADERS[1:-2]),
                *map(Column, HEADERS[-2:]),
            ],
            [each.cells() for each in evidence.blind_spots],
        ),
        *_approvals(evidence),
        Signatures(["Prepared by", "Reviewed by"]),
    ]
    return Document("Model record", f"Model {stored.version} · {part_text([evidence.plan])}", issued, blocks)


def models_used(models: Iterable[ModelVersion], approvals: Sequence[Approval]) -> Iterator[Block]:
    """Yield a section that says how each model's limits were set."""
    for place, each in enumerate(models):
        if not place:
            yield Heading("How the limits were set", _RULE)
        approved = next((one for one in approvals if one.model_version == each.version), None)
        origin = f"Method {each.model.method}, fitted to {counted(each.record.baseline_count, 'good unit')}"
        approval = f"; approved by {approved.approved_by}, {time_text(approved.approved_at)}" if approved else ""
        yield facts((f"Model {each.version}", f"{origin}{approval}."), *_epsilon(each.model), across=1)


def _epsilon(model: Model) -> list[tuple[str, str]]:
    return [
        ("Epsilon", f"ε = {density_text(model.log_epsilon, 4)}, or ln ε = {model.log_epsilon:.4f}"),
        ("How it was set", model.epsilon_basis),
        ("False alarms", f"About {per_thousand(model.false_alarm_rate)} in 1,000 good units are expected."),
        ("That follows from", limit_formula(model, model.log_epsilon) if model.epsilon_source == "other" else ""),
    ]


def _state_banner(evidence: ModelEvidence) -> Banner:
    own = [each for each in evidence.approvals if each.model_version == evidence.stored.version]
    if not own:
        return Banner("Draft", "warning", ["Nobody has approved this model. It has judged no unit."])
    approved = f"Approved by {own[-1].approved_by}, {time_text(own[-1].approved_at)}."
    if (successor := next((each for each in evidence.approvals if each.id > own[-1].id), None)) is not None:
        replaced = f"Model {successor.model_version} took its place, {time_text(successor.approved_at)}."
        return Banner("Replaced", "muted", [approved, replaced])
    if evidence.suspended_by:
        return Banner(
            "Suspended", "warning", [approved, f"Since changed or withdrawn: {', '.join(evidence.suspended_by)}."]
        )
    return Banner("In force", "good", [approved])


def _backtest(backtest: Backtest | None) -> Iterator[Block]:
    if backtest:
        yield Heading("Backtest", BACKTEST_METHOD)
        yield Paragraph(backtest_text(backtest))


def _figures(validation: Counts | None, test: Counts | None) -> Iterator[Block]:
    note = "Validation units tune epsilon; test units steer nothing. Brackets hold exact 95% intervals."
    yield Heading("Validation and test", note)
    sets = [(name, each) for name, each in (("Validation", validation), ("Test", test)) if each]
    if not sets:
        yield Paragraph("There are no figures: no labelled units were kept apart from the baseline.")
        return
    scores = [Column(each, numeric=True) for each in ("Precision", "Recall", "F1")]
    yield Table(
        [Column("Units"), Column("Defects caught", 1), Column("False alarms", 1), *scores],
        [
            [
                name,
                share_text(each.tp, each.defects) if each.defects else "No defects",
                share_text(each.fp, each.good) if each.good else "No good units",
                *(f"{score:.3f}" if each.defects else "–" for score in (each.precision, each.recall, each.f1)),
            ]
            for name, each in sets
        ],
    )


def _exclusions(evidence: ModelEvidence) -> Iterator[Block]:
    outliers = evidence.stored.record.set_aside
    rows = [*evidence.exclusions, *((each.name, each.why, "The fit") for each in outliers)]
    note = "Known defects, measurement errors and held units without a finding never enter a baseline."
    yield Heading("Exclusions", note)
    if not rows:
        yield Paragraph("No other unit was excluded or set aside.")
        return
    yield Table([Column("Units", 1), Column("Reason", 3.4), Column("Left out by", 1)], rows[:MOST_EXCLUSIONS])
    if len(rows) > MOST_EXCLUSIONS:
        yield Paragraph(f"{len(rows) - MOST_EXCLUSIONS:,} more are not listed. The Model page has them.", "warning")


def _approvals(evidence: ModelEvidence) -> Iterator[Block]:
    yield Heading("Approval")
    own = [each for each in evidence.approvals if each.model_version == evidence.stored.version]
    rows = [[time_text(each.approved_at), each.approved_by, each.reason or "–"] for each in own]
    yield Table([Column("Time"), Column("Approved by", 1), Column("Reason", 2)], rows) if own else Paragraph("None.")
