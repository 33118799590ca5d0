"""The one place where epsilon is chosen, by whichever rule the settings name."""

import math

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.counts import Counts, chance_of
from qa_anomaly.stats.epsilon import Cut, cuts_beside, tune_epsilon

_LEAST_LIFT = 1.25  # a defect must be at least this many times as likely to be flagged as a good unit
_LEAST_PRECISION = 0.2  # of the extra holds that known defects may cause
_PRIOR_GOOD_UNITS = 20  # pseudo-counts at the baseline's rate, since validation may have few good units or none


class Validation:
    """The scores of labelled units, sorted once so that the counts at any epsilon take microseconds.

    Each array has shape (n,). `defect_share` is that of the whole history, which is lower than among these units.
    """

    def __init__(self, scores: Floats, unusual: Bools, defective: Bools, defect_share: float) -> None:
        self.scores, self.defective, self.defect_share = scores, defective, defect_share
        # A unit with an unusual value is flagged whatever epsilon is, as if its density were 0.
        self.effective = np.where(unusual, -np.inf, scores)
        self.good, self.defects = np.sort(self.effective[~defective]), np.sort(self.effective[defective])

    def counts(self, log_epsilon: float) -> Counts | None:
        """Return the counts at this epsilon, or None if there are no validation units."""
        if not self.scores.size:
            return None
        tp, fp = (int(np.searchsorted(each, log_epsilon)) for each in (self.defects, self.good))
        return Counts(tp, fp, len(self.defects) - tp, len(self.good) - fp)

    def workload(self, model: Model, log_epsilon: float) -> float:
        """Return the share of all units that would be flagged, if defects stay as frequent as they were."""
        recall = counts.recall if (counts := self.counts(log_epsilon)) else 0.0
        return (1 - self.defect_share) * model.false_alarm_rate_at(log_epsilon) + self.defect_share * recall

    def curves(self, log_epsilons: Floats) -> tuple[Floats, Floats, Floats]:
        """Return precision, recall and F1 at each epsilon. Precision is NaN where nothing is flagged."""
        tp, fp = np.searchsorted(self.defects, log_epsilons), np.searchsorted(self.good, log_epsilons)
        with np.errstate(invalid="ignore"):
            return tp / (tp + fp), tp / len(self.defects), 2 * tp / (tp + fp + len(self.defects))

    def average_precision(self) -> float:
        """Return the area under the precision-recall curve of the densities, which does not depend on epsilon."""
        defects = np.sort(self.scores[self.defective])
        caught, flagged = (np.searchsorted(each, defects, "right") for each in (defects, np.sort(self.scores)))
        return float(np.mean(caught / flagged))


def with_threshold(model: Model, settings: FitSettings, validation: Validation) -> Model:
    """Return the model with the epsilon that the settings ask for."""
    by_hand = settings.log_epsilon if settings.epsilon is None else math.log(settings.epsilon)
    if by_hand is not None:
        return model.with_epsilon(by_hand, "Chosen by hand.")
    if settings.workload is not None:
        return _by_workload(model, validation, settings.workload)
    if (objective := settings.epsilon_by) == "f1" or objective == "errors":
        if not validation.defects.size:
            raise FitError("That rule for epsilon needs units labelled defective. Label some, or choose another.")
        cut = tune_epsilon(validation.effective, validation.defective, objective)
        return model.with_epsilon(
            cut.log_epsilon, _cut_basis("The best F1" if objective == "f1" else "The fewest errors", cut)
        )
    model = with_false_alarm_limit(model, settings.false_alarm_rate)
    return _tightened(model, validation) if settings.rule == "default" and validation.defects.size else model


def with_false_alarm_limit(model: Model, rate: float) -> Model:
    limit = model.log_epsilon_at(rate)
    return model.with_epsilon(limit, limit_formula(model, limit), "limit")


def _tightened(model: Model, validation: Validation) -> Model:
    """Move a model from its false-alarm limit to the best-F1 cut among those whose extra holds are worth making."""
    limit = model.log_epsilon
    best, unscored = tune_epsilon(validation.scores, validation.defective), validation.scores == -np.inf
    cuts = cuts_beside(validation.defects, np.sort(validation.effective))
    cuts = cuts[cuts > limit]
    # A few gross defects would pull epsilon out of reach of subtler ones. Those with no score are caught by any.
    if best.log_epsilon <= limit or not cuts.size or best.tp == np.count_nonzero(unscored & validation.defective) > 0:
        basis = "The false-alarm limit, because a tighter epsilon would gain nothing on the known defects."
        return model.with_epsilon(limit, f"{basis} {model.epsilon_basis}", "limit")
    for cut in cuts[np.argsort(-validation.curves(cuts)[2], kind="stable")].tolist():
        if _is_worth_it(model, validation, cut):
            return model.with_epsilon(
                cut, _cut_basis("The best F1, among those whose extra holds are rich in defects,", best)
            )
    basis = f"The false-alarm limit, because a tighter epsilon would mostly hold good units. {model.epsilon_basis}"
    return model.with_epsilon(limit, basis, "chance")


def _is_worth_it(model: Model, validation: Validation, log_epsilon: float) -> bool:
    """Whether the holds beyond the model's own are clearly richer in defects than chance, and one in five is one."""
    before, after = validation.counts(model.log_epsilon), validation.counts(log_epsilon)
    assert before and after
    expected = model.false_alarm_rate_at(log_epsilon) - model.false_alarm_rate
    caught, good = after.tp - before.tp, before.tn + _PRIOR_GOOD_UNITS
    alarms = after.fp - before.fp + _PRIOR_GOOD_UNITS * expected
    defects_held, good_held = (
        validation.defect_share * caught / before.defects,
        (1 - validation.defect_share) * alarms / good,
    )
    if not caught or defects_held < _LEAST_PRECISION * (defects_held + good_held):
        return False
    tries = min(before.fn, 10)  # each missed defect offers a cut, but neighbouring cuts are much alike
    extra = Counts(caught, round(alarms), after.fn, good - round(alarms))
    return extra.recall >= _LEAST_LIFT * alarms / good and tries * chance_of(extra) <= 0.05


def _by_workload(model: Model, validation: Validation, share: float) -> Model:
    """Return the model with the tightest epsilon that keeps within the workload, found by bisection."""
    within, beyond = model.log_epsilon_at(1e-9), model.log_epsilon_at(0.999)
    within = min(within, validation.defects[np.isfinite(validation.defects)].min(initial=np.inf) - 1)
    if (least := validation.workload(model, within)) > share:
        raise FitError(
            f"No epsilon keeps to that workload: readings that are unusual by themselves already flag "
            f"{1000 * least:.3g} units in 1,000. Allow more."
        )
    for _ in range(64):
        middle = (within + beyond) / 2
        within, beyond = (middle, beyond) if validation.workload(model, middle) <= share else (within, middle)
    basis = (
        f"The tightest cut that flags at most {1000 * share:.3g} units in 1,000: (1 − s) · false-alarm rate + "
        f"s · recall, where s = {validation.defect_share:.2%} of the history is defective."
    )
    return model.with_epsilon(within - 1e-9 * (1 + abs(within)), basis)  # clear of the score that it stopped at


def _cut_basis(aim: str, cut: Cut) -> str:
    units = cut.good + cut.defects
    return f"{aim} over every cut of {units:,} validation units, {cut.defects:,} of them defective."


def limit_formula(model: Model, log_epsilon: float) -> str:
    """Return the formula that links this epsilon to its false-alarm rate, in words."""
    return model.false_alarms.formula(model.false_alarms.rate(log_epsilon))
