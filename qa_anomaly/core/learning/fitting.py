"""The one path from good and labelled units to a model with its epsilon."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from qa_anomaly.core.groups import GroupLabels, Groups, fit_groups
from qa_anomaly.core.learning.baseline import FEWEST_UNITS, cleaned
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.learning.thresholds import Validation, with_false_alarm_limit, with_threshold
from qa_anomaly.core.learning.wording import notes_on, summary_of
from qa_anomaly.core.model import VALUE_SHARE, Input, Model
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, sample_of, stratified_rows
from qa_anomaly.stats.dependence import declustered
from qa_anomaly.stats.detectors.defect_classifier import FEWEST_DEFECTS
from qa_anomaly.stats.detectors.methods import FITTERS
from qa_anomaly.stats.detectors.protocol import MOST_CALIBRATED
from qa_anomaly.stats.outliers.baseline import Outliers
from qa_anomaly.stats.resolution import gauge_steps
from qa_anomaly.stats.transforms import Preprocessor

MOST_SCORED = 40_000  # good units for validation, and as many for the test
_SAMPLE, _SAMPLE_READINGS = 2000, 250_000  # what a model keeps of its baseline, at most


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Complete units, with the model's columns only."""

    baseline: Matrix  # (n, d) good units, in production order
    validation: Floats  # (m, d) labelled units
    defective: Bools  # (m,)
    imputed_share: float = 0.0  # of the baseline's readings
    put_back: Bools | None = None  # (n,) units that may not be set aside
    cross_validated: bool = False  # the baseline serves as good validation units too, after the others
    defect_share: float = 0.0  # of the whole history
    grouping_tags: tuple[str, ...] = ()
    baseline_groups: GroupLabels | None = None
    validation_groups: GroupLabels | None = None


@dataclass(frozen=True, eq=False)
class FitResult:
    model: Model
    outliers: list[Outliers]  # their rows are those of the baseline
    kept: Bools  # (n,) neither outliers nor copies
    scores: Floats  # of the validation units, by fits that had not seen them
    unusual: Bools  # whether each validation unit has an unusual value

    @property
    def sample_rows(self) -> Ints:
        rows = np.flatnonzero(self.kept)
        return rows[stratified_rows(len(rows), len(self.model.sample))]


def fit_model(
    data: TrainingData, plan: Plan, columns: list[int], settings: FitSettings, progress: Progress = quietly
) -> FitResult:
    """Fit the plan's `columns`, and set epsilon by the rule that the settings name."""
    characteristics = [plan.characteristics[column] for column in columns]
    preprocessor = preprocessor_for(characteristics)
    progress(0, "Looking over the baseline")
    groups, aligned, defects = _aligned(data, characteristics, preprocessor)
    readings, outliers, kept = cleaned(aligned, characteristics, data.put_back, settings.method)
    readings = replace(readings, imputed_share=data.imputed_share)
    baseline, left_out = readings.transformed(preprocessor), len(kept) - len(readings.values)
    defects = preprocessor(defects if settings.learn_from_defects and len(defects) >= FEWEST_DEFECTS else defects[:0])
    progress(0.2, "Fitting the density")
    fit = FITTERS[settings.method](baseline, defects)

    @cache
    def held_out(most: int) -> tuple[Floats, Floats]:
        known = defects if fit.uses_defects else defects[:0]
        report = part_of(progress, 0.3, 0.7)
        return fit.cross_fitted(
            sample_of(baseline.values, most), known, lambda share: report(share, "Estimating false alarms")
        )

    calibrated = min(len(baseline.values), MOST_CALIBRATED)

    def calibration_scores() -> Floats:
        return declustered(held_out(calibrated)[0]) if readings.wanders else held_out(calibrated)[0]

    false_alarms = fit.false_alarm_limit(baseline, calibration_scores)
    progress(0.7, "Preparing explanations")
    value_rate = settings.false_alarm_rate * VALUE_SHARE
    model = Model(
        method=settings.method,
        inputs=tuple(Input(plan.names[i], plan.characteristics[i].uom, plan.meanings[i]) for i in columns),
        preprocessor=preprocessor,
        detector=fit.detector,
        value_limits=readings.value_limits(value_rate),
        value_rate=value_rate,
        false_alarms=false_alarms,
        mixture=fit.detector.mixture(readings, transformed=baseline is not readings),
        sample=sample_of(readings.values, max(min(_SAMPLE, _SAMPLE_READINGS // len(columns)), 100)).copy(),
        log_epsilon=0.0,
        epsilon_basis="",
        groups=groups,
        summary=summary_of(fit, [each.name for each in characteristics], len(defects), outliers, groups),
        notes=(*fit.notes, *notes_on(settings, false_alarms, readings, characteristics, outliers, left_out)),
    )
    progress(0.8, "Scoring the labelled units")
    model = with_false_alarm_limit(model, settings.false_alarm_rate)
    (scores, unusual), defective = _validation_scores(model, data, fit.is_slow), data.defective
    if fit.uses_defects:
        scores[defective] = held_out(calibrated)[1]
    if data.cross_validated:
        own, own_unusual = model.scores(data.baseline[:], data.baseline_groups)
        own[kept] = held_out(len(baseline.values))[0]
        scores, defective = np.append(scores, own), np.append(defective, np.zeros(len(own), bool))
        unusual = np.append(unusual, own_unusual)
    model = with_threshold(model, settings, Validation(scores, unusual, defective, data.defect_share))
    return FitResult(model, outliers, kept, scores, unusual)


def _aligned(
    data: TrainingData, characteristics: list[Characteristic], preprocessor: Preprocessor
) -> tuple[Groups | None, Matrix, Floats]:
    """Return the groups, and then the baseline and the known defects with their groups' offsets taken off."""
    defects = data.validation[data.defective]
    if data.baseline_groups is None or len(data.baseline) < FEWEST_UNITS:
        return None, data.baseline, defects
    units, resolution = data.baseline[:], np.array([float(each.resolution or "nan") for each in characteristics])
    steps = gauge_steps(units, units.min(axis=0), units.max(axis=0), resolution)
    groups, aligned = fit_groups(data.grouping_tags, units, data.baseline_groups, steps)
    if groups is None:
        return None, data.baseline, defects
    # An offset must not take readings out of their transform's domain, so such a column gets none.
    if not preprocessor.is_identity and (undefined := ~np.isfinite(preprocessor(aligned)).all(axis=0)).any():
        groups, aligned[:, undefined] = (
            replace(groups, offsets=groups.offsets * ~undefined, spreads=groups.spreads**~undefined),
            units[:, undefined],
        )
    labels = GroupLabels.of(data.validation_groups, len(data.validation))[data.defective]
    shifted = groups.aligned(defects, labels)
    return groups, aligned, np.where(np.isfinite(preprocessor(shifted)), shifted, defects)


def _validation_scores(model: Model, data: TrainingData, is_slow: bool) -> tuple[Floats, Bools]:
    """Where scoring is slow, a sample of the good units stands in for them all, in their full number."""
    rows, good = np.arange(len(data.validation)), np.flatnonzero(~data.defective)
    if not is_slow or len(good) <= 2 * MOST_SCORED:
        return model.scores(data.validation, data.validation_groups)
    rows[good] = np.resize(good[stratified_rows(len(good), MOST_SCORED)], len(good))
    scored, places = np.unique(rows, return_inverse=True)
    scores, unusual = model.scores(data.validation[scored], data.validation_groups and data.validation_groups[scored])
    return scores[places], unusual[places]
