"""`qa.fit`: fits a model to plain arrays."""

from dataclasses import replace

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.groups import GroupLabels
from qa_anomaly.core.learning.baseline import gap_policy, imputer_for
from qa_anomaly.core.learning.fitting import TrainingData, fit_model
from qa_anomaly.core.model import Labels, Model, as_units
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import is_finite
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.epsilon import as_labels


def fit(
    good: npt.ArrayLike,
    validation: tuple[npt.ArrayLike, npt.ArrayLike] | tuple[npt.ArrayLike, npt.ArrayLike, Labels] | None = None,
    method: Method = "auto",
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    epsilon: float | None = None,
    learn_from_defects: bool = True,
    groups: Labels = None,
) -> Model:
    """Learn the density of `good`, an (n, d) array of good units, and set epsilon. NaN is a missing reading.

    `validation` is a pair of (m, d) readings and (m,) labels, where True is defective. `epsilon` is a density chosen
    by hand. `groups` has a label for each good unit, such as its cavity; those of the validation units may follow as
    a third item. The rows are taken to be in production order.
    """
    settings = FitSettings(method, false_alarm_rate, epsilon, learn_from_defects=learn_from_defects)
    baseline = as_units(good)
    width = baseline.shape[1]
    if validation is not None and (not isinstance(validation, tuple | list) or len(validation) not in (2, 3)):
        raise InputError("Give validation as a pair: the units' readings, and whether each is defective.")
    values = baseline[:0] if validation is None else as_units(validation[0], width)
    defective = as_labels([] if validation is None else validation[1], len(values))
    data = TrainingData(baseline, values, defective, defect_share=defective.sum() / max(len(baseline) + len(values), 1))
    if groups is not None:
        of_validation = GroupLabels.of(validation[2] if validation and len(validation) == 3 else None, len(values))
        data = replace(data, baseline_groups=GroupLabels.of(groups, len(baseline)), validation_groups=of_validation)
    notes: list[str] = []
    if not (is_finite(baseline) and is_finite(values)):
        data, notes = _without_gaps(data)
    plan = Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(width)))
    model = fit_model(data, plan, list(range(width)), settings).model
    return replace(model, notes=(*model.notes, *notes))


def _without_gaps(data: TrainingData) -> tuple[TrainingData, list[str]]:
    baseline, values = data.baseline[:], data.validation
    if empty := [f"x{i + 1}" for i in np.flatnonzero(2 * np.isfinite(baseline).sum(axis=0) < len(baseline))]:
        raise FitError(f"Most readings of {', '.join(empty[:8])} are missing. Leave such columns out.")
    gaps = [np.count_nonzero(~np.isfinite(each), axis=1) for each in (baseline, values)]
    most, notes = gap_policy(gaps[0], gaps[1], baseline.shape[1])
    good, labelled = gaps[0] <= most, gaps[1] <= most
    impute, share = imputer_for(baseline[good], most)
    return replace(
        data,
        baseline=impute(baseline[good]),
        validation=impute(values[labelled]),
        defective=data.defective[labelled],
        imputed_share=share,
        baseline_groups=data.baseline_groups and data.baseline_groups[good],
        validation_groups=data.validation_groups and data.validation_groups[labelled],
    ), notes
