"""The stored facts that a report is made from. Each inspection comes with its own plan and model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import polars as pl

from qa_anomaly.core.inspection import Disposition, Inspection
from qa_anomaly.core.judging import exact_value
from qa_anomaly.core.language import listed
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import decimal_text, name_key
from qa_anomaly.core.records import Approval, ModelVersion
from qa_anomaly.core.verdict import Kind
from qa_anomaly.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Run:
    """Some neighbouring rows of `Evidence.facts` that share a plan."""

    rows: slice
    plan: Plan  # today's for history
    values: Floats  # in that plan's order
    inspected: bool


@dataclass(frozen=True, eq=False)
class Evidence:
    scope: str  # in words
    # The chosen rows of `Units.facts`. Inspections also have their serial's `key`, the columns of `with_standing`, and
    # `last`, which is true for a unit's last attempt among these.
    facts: pl.DataFrame
    tags: pl.DataFrame
    runs: Sequence[Run]
    flagged: pl.DataFrame  # id and key of every INSPECT attempt at these units, within the scope or not
    dispositions: Sequence[Disposition]  # the oldest first
    models: Mapping[int, ModelVersion]
    approvals: Sequence[Approval]
    read: Callable[[Sequence[int]], Iterator[Inspection]]  # by ascending ids, a block at a time

    @cached_property
    def inspected(self) -> pl.DataFrame:
        return self.facts[int((self.facts["id"] > 0).sum()) :]  # history comes first

    @cached_property
    def plans(self) -> dict[int, Plan]:
        """Those that the inspections were judged by, the oldest first; with no inspections, today's."""
        return {run.plan.version: run.plan for run in self.runs if run.inspected or self.inspected.is_empty()}

    def dispositions_of(self, serial: str) -> list[Disposition]:
        return self._dispositions.get(name_key(serial), [])

    @cached_property
    def _dispositions(self) -> dict[str, list[Disposition]]:
        by_serial: dict[str, list[Disposition]] = {}
        for each in self.dispositions:
            by_serial.setdefault(name_key(each.serial), []).append(each)
        return by_serial


def blamed(inspection: Inspection, *kinds: Kind) -> set[str]:
    """The characteristics that reasons of these kinds name."""
    return {name for reason in inspection.reasons if reason.kind in kinds for name in reason.characteristics}


def reading_text(plan: Plan, inspection: Inspection, column: int) -> str:
    """The digits that were entered, or the text that was no reading. A derived value is never rounded over a limit."""
    each, exact = plan.characteristics[column], exact_value(plan, inspection.entry, column)
    if not exact.is_finite():
        return inspection.readings.get(each.name, "").strip()
    if each.formula and each.accepts(short := Decimal(f"{exact:.6g}")) == each.accepts(exact):
        return decimal_text(short)
    return decimal_text(exact)


def part_text(plans: Iterable[Plan]) -> str:
    return "; ".join(dict.fromkeys(f"{p.part}, revision {p.revision}" if p.revision else p.part for p in plans))


def each_once(values: Iterable[object], most: int = 8) -> str:
    """As a list in words, without the empty ones."""
    return listed([str(each) for each in dict.fromkeys(values) if each not in (None, "")], most)
