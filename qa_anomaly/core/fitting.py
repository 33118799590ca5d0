"""Fits a model to a baseline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.model import VALUE_SHARE, Input, Model, as_units
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.core.shaping import shaping_for
from qa_anomaly.core.thresholds import tuned
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Floats, spread_sample
from qa_anomaly.stats.densities import Density, Method, fit_density
from qa_anomaly.stats.epsilon import as_labels
from qa_anomaly.stats.false_alarms import cross_fitted_scores, false_alarm_limit
from qa_anomaly.stats.gaussian import Multivariate
from qa_anomaly.stats.moments import moments
from qa_anomaly.stats.value_limits import fit_value_limits

FEWEST_UNITS = 5
_SAMPLE = 1000


@dataclass(frozen=True)
class Fitted:
    model: Model  # with the epsilon of the false-alarm rate
    held_out_scores: Callable[[], Floats]  # of each baseline unit, by a fit that left it out


def fit(
    good: npt.ArrayLike,
    validation: tuple[npt.ArrayLike, npt.ArrayLike] | None = None,
    method: Method = "auto",
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    epsilon: float | None = None,
) -> Model:
    """Learns the density of `good`, an (n, d) array of good units, and sets epsilon.

    `validation` is labelled units: (values, defective). `epsilon` is a density chosen by hand.
    """
    settings = FitSettings(method, false_alarm_rate, epsilon)
    baseline = as_units(good)
    plan = Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(baseline.shape[1])))
    if not np.isfinite(baseline).all():
        baseline = baseline[np.isfinite(baseline).all(axis=1)]
    model = fit_baseline(baseline, plan, list(range(baseline.shape[1])), settings).model
    if validation is None:
        return tuned(model, settings, np.zeros(0), np.zeros(0, bool))
    scores = model.log_density(validation[0])
    return tuned(model, settings, scores, as_labels(validation[1], len(scores)))


def fit_baseline(
    baseline: Floats, plan: Plan, columns: list[int], settings: FitSettings, progress: Progress = quietly
) -> Fitted:
    """`baseline` holds complete units, with the plan's `columns` only."""
    if len(baseline) < FEWEST_UNITS:
        raise FitError(
            f"A model needs at least {FEWEST_UNITS} complete good units, and there are {len(baseline)}. Add more."
        )
    characteristics = [plan.characteristics[column] for column in columns]
    shaping = shaping_for(characteristics)
    resolution = np.array([float(each.resolution or "nan") for each in characteristics])

    def refit(units: Floats) -> Density:
        progress(0.5, "Estimating false alarms")
        return fit_density(settings.method, moments(units, resolution))

    progress(0, "Fitting the density")
    shaped = shaping(baseline)
    raw = moments(baseline, resolution)
    density = fit_density(settings.method, raw if shaped is baseline else moments(shaped, resolution))
    false_alarms = false_alarm_limit(refit, density, shaped)
    value_rate = settings.false_alarm_rate * VALUE_SHARE
    pattern_rate = settings.false_alarm_rate - value_rate
    shrunk = isinstance(density, Multivariate) and density.shrinkage > 0
    model = Model(
        method=settings.method,
        inputs=tuple(Input(plan.names[i], plan.characteristics[i].uom, plan.meanings[i]) for i in columns),
        shaping=shaping,
        density=density,
        value_limits=fit_value_limits(raw, value_rate),
        value_rate=value_rate,
        false_alarms=false_alarms,
        sample=baseline[spread_sample(len(baseline), _SAMPLE)].copy(),
        log_epsilon=false_alarms.log_epsilon(pattern_rate),
        epsilon_basis=false_alarms.formula(pattern_rate),
        notes=("The covariance was singular (too few units, or a redundant column) and was shrunk.",) * shrunk,
    )
    return Fitted(model, lambda: cross_fitted_scores(refit, shaped, density.log_peak))
