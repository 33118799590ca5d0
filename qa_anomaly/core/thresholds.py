"""The rules by which a model's epsilon is set."""

import math

from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.epsilon import tune_epsilon


def tuned(model: Model, settings: FitSettings, scores: Floats, defective: Bools) -> Model:
    """Moves a freshly fitted model from its false-alarm limit, by hand or by validation scores."""
    if settings.epsilon is not None:
        return model.with_epsilon(math.log(settings.epsilon), f"Chosen by hand: ε = {settings.epsilon:g}.")
    if not defective.any():
        return model
    cut = tune_epsilon(scores, defective)
    if cut.log_epsilon <= model.log_epsilon:  # a few gross defects would pull epsilon out of reach of subtler ones
        basis = f"The false-alarm limit, because the best-F1 cut was looser. {model.epsilon_basis}"
        return model.with_epsilon(model.log_epsilon, basis)
    basis = f"The best F1 ({cut.f1:.3f}) on {len(scores)} validation units, {cut.tp + cut.fn} of them defective."
    return model.with_epsilon(cut.log_epsilon, basis)
