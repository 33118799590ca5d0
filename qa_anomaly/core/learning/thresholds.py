"""The epsilon of a fresh fit: by hand, or the best F1 capped by the false-alarm limit."""

import math

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.counts import Counts, chance_of
from qa_anomaly.stats.epsilon import Cut, tune_epsilon

NO_BETTER_THAN_CHANCE = "The false-alarm limit, because the best-F1 cut did no better than chance."
_LEAST_LIFT = 1.25  # times as often as a good unit, that a defect must be flagged
_VOUCHED = 20  # good units that the baseline stands in for, since validation may have few or none


def tuned(model: Model, settings: FitSettings, scores: Floats, defective: Bools) -> Model:
    """Moves a model from its false-alarm limit. The other rules need a whole draft: see `Tuning`."""
    by_hand = settings.log_epsilon if settings.epsilon is None else math.log(settings.epsilon)
    if by_hand is not None:
        return model.with_epsilon(by_hand, "Chosen by hand.")
    if not defective.any():
        return model
    cut = tune_epsilon(scores, defective)
    # A few gross defects would pull epsilon out of reach of subtler ones. Those with no score are caught by any.
    if cut.log_epsilon <= model.log_epsilon or cut.tp == np.count_nonzero(scores[defective] == -np.inf) > 0:
        basis = f"The false-alarm limit, because the best-F1 cut was looser. {model.epsilon_basis}"
        return model.with_epsilon(model.log_epsilon, basis)
    if not _beats_chance(cut, model.false_alarm_rate_at(cut.log_epsilon)):
        return model.with_epsilon(model.log_epsilon, f"{NO_BETTER_THAN_CHANCE} {model.epsilon_basis}")
    return model.with_epsilon(cut.log_epsilon, cut_basis("The best F1", cut))


def _beats_chance(cut: Cut, false_alarm_rate: float) -> bool:
    """Where defects look like good units, the best F1 is to flag nearly everything, or a lucky cut on the way."""
    alarms = round(_VOUCHED * false_alarm_rate)
    counts = Counts(cut.tp, cut.fp + alarms, cut.fn, cut.tn + _VOUCHED - alarms)
    tries = min(cut.defects, 10)  # the cut is the best of one a defect, but neighbouring cuts are much alike
    return cut.recall >= _LEAST_LIFT * counts.fp / counts.good and tries * chance_of(counts) <= 0.05


def cut_basis(aim: str, cut: Cut) -> str:
    units = cut.good + cut.defects
    return f"{aim} over every cut of {units:,} validation units, {cut.defects:,} of them defective."
