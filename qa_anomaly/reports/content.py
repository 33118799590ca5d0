"""What an inspection report says, built from stored inspections alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.core.wording import verdict_lines


@dataclass(frozen=True)
class Line:
    serial: str
    time: str
    operator: str
    verdict: str
    versions: str
    readings: str
    reasons: list[str]


@dataclass(frozen=True)
class InspectionReport:
    title: str
    issued: str
    totals: list[tuple[str, int]]
    lines: list[Line]


def inspection_report(
    inspections: Sequence[Inspection], plans: Mapping[int, Plan], author: str, time: datetime
) -> InspectionReport:
    plan = plans[inspections[-1].plan_version]
    verdicts = Counter(each.verdict for each in inspections)
    return InspectionReport(
        title=f"{plan.part}, revision {plan.revision}" if plan.revision else plan.part,
        issued=f"Issued {time:%Y-%m-%d %H:%M %z} by {author}",
        totals=[("Inspections", len(inspections)), *((each.value, verdicts[each]) for each in Verdict)],
        lines=[_line(each, plans[each.plan_version]) for each in inspections],
    )


def _line(inspection: Inspection, plan: Plan) -> Line:
    return Line(
        inspection.serial,
        f"{inspection.time:%Y-%m-%d %H:%M %z}",
        inspection.operator,
        inspection.verdict.value,
        f"plan {inspection.plan_version}, model {inspection.model_version or 'none'}",
        "; ".join(f"{each.title} {inspection.readings.get(each.name) or '–'}" for each in plan.measured),
        verdict_lines(inspection),
    )
