"""Sets a draft's epsilon by any rule. Only validation units are looked at, so test figures steer nothing."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from qa_anomaly.core.learning.thresholds import cut_basis, tuned
from qa_anomaly.core.learning.training import Draft, train
from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.counts import Counts
from qa_anomaly.stats.epsilon import tune_epsilon


def fit_draft(units: Units, settings: FitSettings, progress: Progress = quietly) -> Draft:
    """`train`, with epsilon set by whichever rule the settings name."""
    draft = train(units, settings, progress)
    return draft if settings.rule in ("default", "hand") else Tuning(draft).draft_by(settings)


class Tuning:
    """Sorts the validation scores once; after that the counts at any epsilon take microseconds."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        validation = draft.scores.filter(role="validation")
        self.ids = validation["id"].to_numpy()
        self.defective = validation["defective"].to_numpy()
        self.scores: Floats = validation["log_density"].to_numpy()
        # A unit with an unusual value is flagged whatever epsilon is, as if its density were 0.
        self.effective = np.where(validation["unusual_value"].to_numpy().astype(bool), -np.inf, self.scores)
        self.good, self.defects = np.sort(self.effective[~self.defective]), np.sort(self.effective[self.defective])

    @cached_property
    def defect_share(self) -> float:
        """Of all units: validation holds half of the defects but a fifth of the good units."""
        return float(self.draft.scores.select(pl.col("defective").sum() / pl.col("id").n_unique()).item())

    def counts(self, log_epsilon: float) -> Counts | None:
        """On validation; None where there is none."""
        if not self.scores.size:
            return None
        tp, fp = (int(np.searchsorted(each, log_epsilon)) for each in (self.defects, self.good))
        return Counts(tp, fp, len(self.defects) - tp, len(self.good) - fp)

    def curves(self, log_epsilons: Floats) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and F1 at each epsilon. Precision is NaN where nothing is flagged."""
        tp, fp = np.searchsorted(self.defects, log_epsilons), np.searchsorted(self.good, log_epsilons)
        with np.errstate(invalid="ignore"):
            return tp / (tp + fp), tp / len(self.defects), 2 * tp / (tp + fp + len(self.defects))

    def average_precision(self) -> float:
        """The area under the precision-recall curve of the densities alone, which no epsilon changes."""
        defects = np.sort(self.scores[self.defective])
        caught, flagged = (np.searchsorted(each, defects, "right") for each in (defects, np.sort(self.scores)))
        return float(np.mean(caught / flagged))

    def workload(self, log_epsilon: float) -> float:
        """The share of all units that would be flagged, if defects stay as frequent as they were."""
        recall = counts.recall if (counts := self.counts(log_epsilon)) else 0.0
        false_alarms = self.draft.model.false_alarm_rate_at(log_epsilon)
        return float((1 - self.defect_share) * false_alarms + self.defect_share * recall)

    def model_by(self, settings: FitSettings) -> Model:
        model = self.draft.model
        if settings.workload is not None:
            return self._by_workload(settings.workload)
        if settings.epsilon_by in ("f1", "errors"):
            if not self.defects.size:
                raise FitError("That rule for epsilon needs units labelled defective. Label some, or choose another.")
            cut = tune_epsilon(self.effective, self.defective, "f1" if settings.epsilon_by == "f1" else "errors")
            aim = "The best F1" if settings.epsilon_by == "f1" else "The fewest errors"
            return model.with_epsilon(cut.log_epsilon, cut_basis(aim, cut))
        if settings.rule != "hand":
            limit = model.log_epsilon_at(settings.false_alarm_rate)
            model = model.with_epsilon(limit, limit_formula(model, limit))
        return model if settings.rule == "rate" else tuned(model, settings, self.scores, self.defective)

    def draft_by(self, settings: FitSettings) -> Draft:
        """`settings` are the draft's own with another rule; see `FitSettings.with_rule`."""
        return self.draft_with(self.model_by(settings), settings)

    def draft_with(self, model: Model, settings: FitSettings) -> Draft:
        return replace(self.draft, record=replace(self.draft.record, settings=settings)).with_model(model)

    def _by_workload(self, share: float) -> Model:
        """The tightest epsilon within the workload, by bisection."""
        model = self.draft.model
        within, beyond = model.log_epsilon_at(1e-9), model.log_epsilon_at(0.999)
        within = min(within, self.defects[np.isfinite(self.defects)].min(initial=np.inf) - 1)
        if (least := self.workload(within)) > share:
            raise FitError(
                f"No epsilon keeps to that workload: readings that are unusual by themselves already flag "
                f"{1000 * least:.3g} units in 1,000. Allow more."
            )
        for _ in range(64):
            middle = (within + beyond) / 2
            within, beyond = (middle, beyond) if self.workload(middle) <= share else (within, middle)
        basis = (
            f"The tightest cut that flags at most {1000 * share:.3g} units in 1,000: (1 − s) · false-alarm rate + "
            f"s · recall, where s = {self.defect_share:.2%} of the history is defective."
        )
        return model.with_epsilon(within - 1e-9 * (1 + abs(within)), basis)  # clear of the score that it stopped at


def limit_formula(model: Model, log_epsilon: float) -> str:
    """How this epsilon and its false-alarm rate follow from each other."""
    return model.false_alarms.formula(model.false_alarms.rate(log_epsilon))
