"""Fits a model to a baseline."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.learning.baseline import FEWEST_UNITS, Baseline, GapsError, cleaned, gap_policy
from qa_anomaly.core.learning.shaping import shaping_for
from qa_anomaly.core.learning.thresholds import tuned
from qa_anomaly.core.learning.wording import notes_on, summary_of
from qa_anomaly.core.model import VALUE_SHARE, Input, Model, as_units
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, is_finite, sample_of, spread_sample
from qa_anomaly.stats.bell_shape import has_gaussian_tails
from qa_anomaly.stats.blame import Groups
from qa_anomaly.stats.densities import Density, Method, Recipe, Unskewed, fit_density
from qa_anomaly.stats.epsilon import as_labels
from qa_anomaly.stats.false_alarms import FalseAlarmLimit, HotellingLimit, cross_fitted, past_one_step, quantile_limit
from qa_anomaly.stats.gaps import GapFiller
from qa_anomaly.stats.gaussian import Average, Independent, Multivariate
from qa_anomaly.stats.likeness import FEWEST_DEFECTS
from qa_anomaly.stats.mixture import fit_groups, plain_group
from qa_anomaly.stats.neighbours import MOST_REFERENCE_UNITS, Neighbours
from qa_anomaly.stats.repeats import is_serial
from qa_anomaly.stats.strays import Strays

_SAMPLE, _SAMPLE_READINGS = 2000, 250_000
_MOST_CALIBRATED = 20_000
MOST_SCORED = 40_000  # good units for validation, and as many for the test


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model  # with the epsilon of the false-alarm rate
    strays: list[Strays]
    kept: Bools  # of the baseline as it was given, to which the rows of `strays` refer too
    held_out_scores: Callable[[], Floats]  # of each baseline unit, by a fit that left it out
    defect_scores: Floats | None  # likewise, of the defects that were given, where it learnt from them

    @property
    def sample_rows(self) -> Ints:
        rows = np.flatnonzero(self.kept)
        return rows[spread_sample(len(rows), len(self.model.sample))]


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
    if validation is not None and (not isinstance(validation, tuple | list) or len(validation) != 2):
        raise InputError("Give validation as a pair: the units' readings, and whether each is defective.")
    values = baseline[:0] if validation is None else as_units(validation[0], width)
    defective = as_labels([] if validation is None else validation[1], len(values))
    if is_finite(values):
        with suppress(GapsError):  # the fit's one pass finds them; looking first would take a second
            return _fit_complete(settings, baseline, values, defective)
    return _fit_with_gaps(settings, baseline, values, defective)


def _fit_complete(
    settings: FitSettings, baseline: Floats, values: Floats, defective: Bools, filled: float = 0
) -> Model:
    width = baseline.shape[1]
    fitted = fit_baseline(baseline, _numbered(width), list(range(width)), settings, values[defective], filled=filled)
    scores = np.zeros(len(values))
    if defective.any() and settings.epsilon is None:
        scores = _quick_scores(fitted.model, values, defective)
        if fitted.defect_scores is not None:
            scores[defective] = fitted.defect_scores
    return tuned(fitted.model, settings, scores, defective)


def _quick_scores(model: Model, values: Floats, defective: Bools) -> Floats:
    """Where scoring is slow, a sample of the good units stands in for them all, in their full number."""
    if len(values) <= MOST_SCORED or not isinstance(model.density, Neighbours):
        return model.log_density(values)
    scores, good = np.zeros(len(values)), np.flatnonzero(~defective)
    scores[good] = np.resize(model.log_density(values[good[spread_sample(len(good), MOST_SCORED)]]), len(good))
    return scores


def _fit_with_gaps(settings: FitSettings, baseline: Floats, values: Floats, defective: Bools) -> Model:
    if empty := [f"x{i + 1}" for i in np.flatnonzero(2 * np.isfinite(baseline).sum(axis=0) < len(baseline))]:
        raise FitError(f"Most readings of {', '.join(empty[:8])} are missing. Leave such columns out.")
    gaps = [np.count_nonzero(~np.isfinite(each), axis=1) for each in (baseline, values)]
    most, notes = gap_policy(gaps[0], gaps[1], baseline.shape[1])
    baseline, values, defective = baseline[gaps[0] <= most], values[gaps[1] <= most], defective[gaps[1] <= most]
    filled = 0.0
    if most and len(baseline) >= FEWEST_UNITS:
        fill, filled = GapFiller(baseline), float(np.mean(~np.isfinite(baseline)))
        baseline, values = fill(baseline), fill(values)
    model = _fit_complete(settings, baseline, values, defective, filled)
    return replace(model, notes=(*model.notes, *notes))


@lru_cache(maxsize=8)
def _numbered(width: int) -> Plan:
    return Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(width)))


def fit_baseline(
    baseline: Matrix,
    plan: Plan,
    columns: list[int],
    settings: FitSettings,
    defects: Floats,
    progress: Progress = quietly,
    put_back: Bools | None = None,
    filled: float = 0,
) -> Fitted:
    """`baseline` and `defects` hold complete units, with the plan's `columns` only.

    `filled` is the share of the baseline's readings that were estimated.
    """
    characteristics = [plan.characteristics[column] for column in columns]
    shaping = shaping_for(characteristics)
    progress(0, "Looking over the baseline")
    raw, strays, kept = cleaned(baseline, characteristics, put_back, settings.method)
    shaped, left_out = raw.shaped(shaping), len(kept) - len(raw.values)
    taught = shaping(defects if settings.learn_from_defects and len(defects) >= FEWEST_DEFECTS else defects[:0])
    progress(0.2, "Fitting the density")
    recipe = fit_density(settings.method, shaped.values, shaped.moments, shaped.steps, taught, shaped.bell_shaped)
    learnt = isinstance(recipe.density, Neighbours) and recipe.density.likeness is not None

    @cache
    def held_out(most: int) -> tuple[Floats, Floats]:
        units = sample_of(shaped.values, most)
        lessons = taught if learnt else taught[:0]
        return cross_fitted(recipe, units, lessons, lambda share: progress(0.3 + share / 2, "Estimating false alarms"))

    calibrated = min(len(shaped.values), _MOST_CALIBRATED)
    false_alarms = _false_alarm_limit(recipe, shaped, filled, lambda: held_out(calibrated)[0])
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
        notes=notes_on(settings, recipe.density, false_alarms, raw, characteristics, strays, left_out),
    )

    def held_out_scores() -> Floats:
        scores = model.log_density(baseline[:]) if left_out else np.empty(len(kept))
        scores[kept] = held_out(len(shaped.values))[0]
        return scores

    defect_scores = held_out(calibrated)[1] if learnt else None
    return Fitted(model, strays, kept, held_out_scores, defect_scores)


def _false_alarm_limit(
    recipe: Recipe, baseline: Baseline, filled: float, held_out_scores: Callable[[], Floats]
) -> FalseAlarmLimit:
    """Exact where the units are Gaussian and independent; else from scores of units that the fit has not seen."""
    density, count = recipe.density, len(baseline.values)
    gaussian = baseline.bell_shaped and not (count < 100 * density.width and is_serial(baseline.values))
    if gaussian and isinstance(density, Multivariate) and not density.shrinkage:
        white, varied = density.whitened(baseline.tested), baseline.moments.least < baseline.moments.greatest
        if has_gaussian_tails(white if varied.all() else white[:, varied]):
            lost = int((count - density.width) * min(2.5 * filled, 0.25))  # what the gaps cost, found by simulation
            return HotellingLimit(count - lost, density.width, density.log_peak)
        gaussian = False
    if isinstance(density, Neighbours):  # its score is the log of a distance already
        scores = past_one_step(held_out_scores(), density, baseline.values, baseline.steps)
        return quantile_limit(scores, density.log_peak, density.width, heavy=False)
    by_column = isinstance(density, Independent | Average)
    if count >= (5000 if by_column else max(5000, 500 * density.width)):  # no one unit moves such a fit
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
