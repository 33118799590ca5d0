"""The epsilon of a fresh fit: by hand, or the best F1 capped by the false-alarm limit."""

import math

from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.epsilon import Cut, tune_epsilon


def tuned(model: Model, settings: FitSettings, scores: Floats, defective: Bools) -> Model:
    """Moves a model from its false-alarm limit. The other rules need a whole draft: see `Tuning`."""
    by_hand = settings.log_epsilon if settings.epsilon is None else math.log(settings.epsilon)
    if by_hand is not None:
        return model.with_epsilon(by_hand, "Chosen by hand.")
    if not defective.any():
        return model
    cut = tune_epsilon(scores, defective)
    if cut.log_epsilon <= model.log_epsilon:  # a few gross defects would pull epsilon out of reach of subtler ones
        basis = f"The false-alarm limit, because the best-F1 cut was looser. {model.epsilon_basis}"
        return model.with_epsilon(model.log_epsilon, basis)
    return model.with_epsilon(cut.log_epsilon, cut_basis("The best F1", cut))


def cut_basis(aim: str, cut: Cut) -> str:
    units = cut.good + cut.defects
    return f"{aim} over every cut of {units:,} validation units, {cut.defects:,} of them defective."
