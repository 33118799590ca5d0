"""`qa.fit`: fits a model to plain arrays."""

from dataclasses import replace

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.learning.baseline import gap_policy, imputer_for
from qa_anomaly.core.learning.fitting import TrainingData, fit_model
from qa_anomaly.core.model import Model, as_units
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import Bools, Floats, is_finite
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.epsilon import as_labels


def fit(
    good: npt.ArrayLike,
    validation: tuple[npt.ArrayLike, npt.ArrayLike] | None = None,
    method: Method = "auto",
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    epsilon: float | None = None,
    learn_from_defects: bool = True,
) -> Model:
    """Learn the density of `good`, an (n, d) array of good units, and set epsilon. NaN is a missing reading.

    `validation` is a pair of (m, d) readings and (m,) labels, where True is defective. `epsilon` is a density chosen
    by hand.
    """
    settings = FitSettings(method, false_alarm_rate, epsilon, learn_from_defects=learn_from_defects)
    baseline = as_units(good)
    width = baseline.shape[1]
    if validation is not None and (not isinstance(validation, tuple | list) or len(validation) != 2):
        raise InputError("Give validation as a pair: the units' readings, and whether each is defective.")
    values = baseline[:0] if validation is None else as_units(validation[0], width)
    data = TrainingData(baseline, values, as_labels([] if validation is None else validation[1], len(values)))
    notes: list[str] = []
    if not (is_finite(baseline) and is_finite(values)):
        data, notes = _without_gaps(baseline, values, data.defective)
    plan = Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(width)))
    model = fit_model(data, plan, list(range(width)), settings).model
    return replace(model, notes=(*model.notes, *notes))


def _without_gaps(baseline: Floats, values: Floats, defective: Bools) -> tuple[TrainingData, list[str]]:
    if empty := [f"x{i + 1}" for i in np.flatnonzero(2 * np.isfinite(baseline).sum(axis=0) < len(baseline))]:
        raise FitError(f"Most readings of {', '.join(empty[:8])} are missing. Leave such columns out.")
    gaps = [np.count_nonzero(~np.isfinite(each), axis=1) for each in (baseline, values)]
    most, notes = gap_policy(gaps[0], gaps[1], baseline.shape[1])
    baseline, values, defective = baseline[gaps[0] <= most], values[gaps[1] <= most], defective[gaps[1] <= most]
    impute, share = imputer_for(baseline, most)
    return TrainingData(impute(baseline), impute(values), defective, imputed_share=share), notes
