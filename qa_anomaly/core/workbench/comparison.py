"""Compares the methods, each fitted to the same baseline and counted on the same validation units."""

from dataclasses import dataclass, replace

from qa_anomaly.core.learning.training import train
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.figures import per_thousand
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.errors import FitError
from qa_anomaly.stats.counts import Counts
from qa_anomaly.stats.detectors.methods import METHODS, Method

HEADERS = ("Method", "Caught", "False alarms", "F1", "Average precision", "Expected per 1,000")


@dataclass(frozen=True)
class MethodResult:
    method: Method
    false_alarm_rate: float | None = None  # expected of new good units
    validation: Counts | None = None
    average_precision: float | None = None
    problem: str = ""  # why it could not be fitted

    def cells(self) -> list[str]:
        """Return the table row that goes under `HEADERS`."""
        figures = ["–"] * 4
        if counts := self.validation:
            shares = [f"{counts.tp:,} of {counts.defects:,}", f"{counts.fp:,} of {counts.good:,}"]
            figures = [*shares, f"{counts.f1:.3f}", f"{self.average_precision:.3f}"]
        return [self.method, *figures, "–" if self.false_alarm_rate is None else per_thousand(self.false_alarm_rate)]


def compare_methods(units: Units, settings: FitSettings, progress: Progress = quietly) -> list[MethodResult]:
    results = []
    for place, method in enumerate(METHODS):
        step = part_of(progress, place / len(METHODS), (place + 1) / len(METHODS))
        try:
            draft = train(units, replace(settings.for_another_fit(), method=method), step)
        except FitError as error:
            results.append(MethodResult(method, problem=str(error)))
            continue
        area = Tuning(draft).average_precision() if draft.record.validation else None
        results.append(MethodResult(method, draft.model.false_alarm_rate, draft.record.validation, area))
    if all(each.problem for each in results):
        raise FitError(results[0].problem)
    return results
