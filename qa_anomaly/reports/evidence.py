"""Holds the stored data that a report is built from. Each inspection comes with its own plan and model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import polars as pl

from qa_anomaly.core.inspection import Disposition, Inspection, Intervention
from qa_anomaly.core.judging import exact_value
from qa_anomaly.core.language import listed
from qa_anomaly.core.model_versions import Approval, ModelVersion
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import decimal_text, name_key
from qa_anomaly.core.status import Attempt, UnitHistory
from qa_anomaly.core.units import IS_INSPECTION
from qa_anomaly.core.verdict import Kind
from qa_anomaly.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class PlanBlock:
    """Describes consecutive rows of `Evidence.facts` that share a plan."""

    rows: slice
    plan: Plan  # the current plan, for imported units
    values: Floats  # in that plan's order
    inspected: bool


@dataclass(frozen=True, eq=False)
class Evidence:
    scope: str  # in words
    # The chosen rows of `Units.facts`. Each also has its serial's `key`, `first_pass` for a unit that passed at once,
    # `last` for a unit's last row among these, and `in_process` for a row that counts in capability.
    facts: pl.DataFrame
    tags: pl.DataFrame
    runs: Sequence[PlanBlock]
    flagged: pl.DataFrame  # number and key of every INSPECT attempt at these units, within the scope or not
    dispositions: Mapping[str, Sequence[Disposition]]  # by `name_key` of the serial, the oldest first
    interventions: Mapping[str, Sequence[Intervention]]
    models: Mapping[int, ModelVersion]
    approvals: Sequence[Approval]
    read: Callable[[Sequence[int]], Iterator[Inspection]]  # by ascending ids, a block at a time

    @cached_property
    def inspected(self) -> pl.DataFrame:
        return self.facts[self.facts.select((~IS_INSPECTION).sum()).item() :]  # history comes first

    @cached_property
    def plans(self) -> dict[int, Plan]:
        """Return the plans that judged the inspections, oldest first, or the current plan if there are none."""
        return {run.plan.version: run.plan for run in self.runs if run.inspected or self.inspected.is_empty()}

    def decisions_on(self, serial: str) -> UnitHistory[Attempt]:
        """Return what engineers have recorded about a serial, without its attempts."""
        key = name_key(serial)
        return UnitHistory(list[Attempt](), self.dispositions.get(key, ()), self.interventions.get(key, ()))


def blamed(inspection: Inspection, *kinds: Kind) -> set[str]:
    """Return the characteristics that the reasons of these kinds name."""
    return {name for reason in inspection.reasons if reason.kind in kinds for name in reason.characteristics}


def reading_text(plan: Plan, inspection: Inspection, column: int) -> str:
    """Return a reading as it was entered, even if invalid. A derived value is never rounded across a limit."""
    each, exact = plan.characteristics[column], exact_value(plan, inspection.entry, column)
    if not exact.is_finite():
        return inspection.readings.get(each.name, "").strip()
    if each.formula and each.accepts(short := Decimal(f"{exact:.6g}")) == each.accepts(exact):
        return decimal_text(short)
    return decimal_text(exact)


def part_text(plans: Iterable[Plan]) -> str:
    return "; ".join(dict.fromkeys(f"{p.part}, revision {p.revision}" if p.revision else p.part for p in plans))


def each_once(values: Iterable[object], most: int = 8) -> str:
    """List the distinct, non-empty values in words."""
    return listed([str(each) for each in dict.fromkeys(values) if each not in (None, "")], most)
