"""Fits a model to a baseline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.baseline import FEWEST_UNITS, Baseline, cleaned, gap_policy
from qa_anomaly.core.fit_wording import notes_on, summary_of
from qa_anomaly.core.model import VALUE_SHARE, Input, Model, as_units
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.core.shaping import shaping_for
from qa_anomaly.core.thresholds import tuned
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, sample_of, spread_sample
from qa_anomaly.stats.bell_shape import has_gaussian_tails
from qa_anomaly.stats.blame import Groups
from qa_anomaly.stats.densities import Density, Method, Recipe, Unskewed, fit_density
from qa_anomaly.stats.epsilon import as_labels
from qa_anomaly.stats.false_alarms import FalseAlarmLimit, HotellingLimit, cross_fitted, quantile_limit
from qa_anomaly.stats.gaps import GapFiller
from qa_anomaly.stats.gaussian import Average, Independent, Multivariate
from qa_anomaly.stats.likeness import FEWEST_DEFECTS
from qa_anomaly.stats.mixture import fit_groups, plain_group
from qa_anomaly.stats.neighbours import MOST_REFERENCE_UNITS, Neighbours
from qa_anomaly.stats.strays import Strays

_SAMPLE, _SAMPLE_READINGS = 2000, 250_000
_MOST_CALIBRATED = 20_000
MOST_SCORED = 40_000  # good units for validation, and as many for the test


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model  # with the epsilon of the false-alarm rate
    strays: list[Strays]  # rows of the baseline as it was given, like `sample_rows`
    sample_rows: Ints
    held_out_scores: Callable[[], Floats]  # of each baseline unit, by a fit that left it out
    defect_scores: Floats  # likewise, of the defects that were given


def fit(
    good: npt.ArrayLike,
    validation: tuple[npt.ArrayLike, npt.ArrayLike] | None = None,
    method: Method = "auto",
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
    epsilon: float | None = None,
    learn_from_defects: bool = True,
) -> Model:
    """Learns the density of `good`, an (n, d) array of good units, and sets epsilon. NaN is a missing reading.

    `validation` is labelled units: (values, defective). `epsilon` is a density chosen by hand.
    """
    settings = FitSettings(method, false_alarm_rate, epsilon, learn_from_defects=learn_from_defects)
    baseline = as_units(good)
    width = baseline.shape[1]
    values = baseline[:0] if validation is None else as_units(validation[0], width)
    defective = as_labels([] if validation is None else validation[1], len(values))
    notes: list[str] = []
    if not _is_complete(baseline) or not _is_complete(values):
        baseline, values, defective, notes = _without_gaps(baseline, values, defective)
    fitted = fit_baseline(baseline, _numbered(width), list(range(width)), settings, defects=values[defective])
    model = replace(fitted.model, notes=(*fitted.model.notes, *notes)) if notes else fitted.model
    scores = np.zeros(len(values))
    if defective.any() and epsilon is None:
        scores = _quick_scores(model, values, defective)
        scores[defective] = fitted.defect_scores
    return tuned(model, settings, scores, defective)


def _quick_scores(model: Model, values: Floats, defective: Bools) -> Floats:
    """Where scoring is slow, a sample of the good units stands in for them all, in their full number."""
    if len(values) <= MOST_SCORED or not isinstance(model.density, Neighbours):
        return model.log_density(values)
    scores, good = np.zeros(len(values)), np.flatnonzero(~defective)
    scores[good] = np.resize(model.log_density(values[good[spread_sample(len(good), MOST_SCORED)]]), len(good))
    return scores


def _is_complete(values: Floats) -> bool:
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):  # a product is the quickest way through a million units
        return bool(np.isfinite(flat @ flat) or np.isfinite(flat).all())


def _without_gaps(baseline: Floats, values: Floats, defective: Bools) -> tuple[Floats, Floats, Bools, list[str]]:
    if empty := [f"x{i + 1}" for i in np.flatnonzero(2 * np.isfinite(baseline).sum(axis=0) < len(baseline))]:
        raise FitError(f"Most readings of {', '.join(empty[:8])} are missing. Leave such columns out.")
    gaps = [np.count_nonzero(~np.isfinite(each), axis=1) for each in (baseline, values)]
    most, notes = gap_policy(gaps[0], gaps[1], baseline.shape[1])
    baseline, values, defective = baseline[gaps[0] <= most], values[gaps[1] <= most], defective[gaps[1] <= most]
    if not most or len(baseline) < FEWEST_UNITS:
        return baseline, values, defective, notes
    fill = GapFiller(baseline)
    return fill(baseline), fill(values), defective, notes


@lru_cache(maxsize=8)
def _numbered(width: int) -> Plan:
    return Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(width)))


def fit_baseline(
    baseline: Floats,
    plan: Plan,
    columns: list[int],
    settings: FitSettings,
    progress: Progress = quietly,
    defects: Floats | None = None,
    put_back: Bools | None = None,
) -> Fitted:
    """`baseline` and `defects` hold complete units, with the plan's `columns` only."""
    characteristics = [plan.characteristics[column] for column in columns]
    shaping, auto = shaping_for(characteristics), settings.method == "auto"
    progress(0, "Looking over the baseline")
    raw, strays, kept = cleaned(baseline, characteristics, put_back, set_aside=auto)
    shaped = raw.shaped(shaping)
    known = baseline[:0] if defects is None else defects
    taught = shaping(known if settings.learn_from_defects and len(known) >= FEWEST_DEFECTS else known[:0])
    progress(0.2, "Fitting the density")
    recipe = fit_density(settings.method, shaped.values, shaped.moments, shaped.steps, taught, shaped.bell_shaped)
    learnt = isinstance(recipe.density, Neighbours) and recipe.density.likeness is not None

    @cache
    def held_out(most: int) -> tuple[Floats, Floats]:
        units = sample_of(shaped.values, most)
        lessons = taught if learnt else taught[:0]
        return cross_fitted(recipe, units, lessons, lambda share: progress(0.3 + share / 2, "Estimating false alarms"))

    calibrated = min(len(shaped.values), _MOST_CALIBRATED)
    false_alarms = _false_alarm_limit(recipe, shaped, lambda: held_out(calibrated)[0])
    progress(0.8, "Preparing explanations")
    value_rate = settings.false_alarm_rate * VALUE_SHARE
    pattern_rate = settings.false_alarm_rate - value_rate
    sampled = max(min(_SAMPLE, _SAMPLE_READINGS // len(columns)), 100)
    names = [each.name for each in characteristics]
    model = Model(
        method=settings.method,
        inputs=tuple(Input(plan.names[i], plan.characteristics[i].uom, plan.meanings[i]) for i in columns),
        shaping=shaping,
        density=recipe.density,
        value_limits=raw.value_limits(value_rate),
        value_rate=value_rate,
        false_alarms=false_alarms,
        groups=_groups(recipe.density, raw, as_read=shaped is raw),
        sample=sample_of(raw.values, sampled).copy(),
        log_epsilon=false_alarms.log_epsilon(pattern_rate),
        epsilon_basis=false_alarms.formula(pattern_rate),
        summary=summary_of(settings.method, recipe.density, shaped, names, len(taught) * learnt, strays),
        notes=notes_on(settings, recipe.density, false_alarms, raw, characteristics, strays),
    )

    def held_out_scores() -> Floats:
        scores = model.log_density(baseline) if strays else np.empty(len(baseline))
        scores[kept] = held_out(len(shaped.values))[0]
        return scores

    defect_scores = held_out(calibrated)[1] if learnt else model.log_density(known)
    rows = np.flatnonzero(kept) if strays else np.arange(len(baseline))
    return Fitted(model, strays, rows[spread_sample(len(rows), sampled)], held_out_scores, defect_scores)


def _false_alarm_limit(recipe: Recipe, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
    """Exact where the units are Gaussian; else from scores of units that the fit has not seen."""
    density, count = recipe.density, len(baseline.values)
    gaussian = baseline.bell_shaped
    if gaussian and isinstance(density, Multivariate) and not density.shrinkage:
        varied = baseline.moments.least < baseline.moments.greatest
        if has_gaussian_tails(density.whitened(baseline.tested).compress(varied, axis=1)):
            return HotellingLimit(count, density.width, density.log_peak)
        gaussian = False
    if isinstance(density, Neighbours):  # its score is the log of a distance already
        return quantile_limit(held_out_scores(), density.log_peak, density.width, heavy=False)
    if count >= max(5000, 500 * density.width):  # no one unit moves such a fit
        scores = density.log_density(sample_of(baseline.values, _MOST_CALIBRATED))
    else:
        scores = held_out_scores()
    return quantile_limit(scores, density.log_peak, density.width, heavy=not gaussian)


def _groups(density: Density, raw: Baseline, as_read: bool) -> Groups:
    """What explains a flag: the density itself where that is a Gaussian of the readings, else a mixture like it."""
    independent = isinstance(density, Independent | Average)
    if as_read and not isinstance(density, Neighbours | Unskewed):
        return plain_group(raw.moments, raw.steps, density if isinstance(density, Multivariate) else None)
    sample = sample_of(raw.values, MOST_REFERENCE_UNITS)
    return fit_groups(sample, raw.steps, several=isinstance(density, Neighbours), independent=independent)
