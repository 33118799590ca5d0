"""Trains a draft model on a project's units: splits them, fits the model, and counts its errors."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.groups import FEWEST_IN_A_GROUP
from qa_anomaly.core.learning.baseline import gap_policy, imputer_for
from qa_anomaly.core.learning.fitting import FitResult, TrainingData, fit_model
from qa_anomaly.core.learning.grouping import grouping_tags, labels_of
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.learning.splitting import Split, split_units
from qa_anomaly.core.learning.wording import why_set_aside
from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import FitRecord, SetAside
from qa_anomaly.core.populations import good_units, in_production_order, training_units
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, Selection, blocks, stratified_rows
from qa_anomaly.stats.counts import Counts, count_outcomes

_MOST_DEFECTS = 500  # the newest are kept in the model, so that a verdict can name similar ones
_ROLES = pl.Enum(["baseline", "validation", "test", "spare"])


@dataclass(frozen=True, eq=False)
class Draft:
    """A fitted model with the evidence for it."""

    model: Model
    record: FitRecord
    # A row for each use of a unit: id, role ("baseline", "validation", "test"), defective, and outside the
    # baseline log_density and unusual_value. Where good units are few, they are baseline and cross-fitted validation.
    # In a long history some defects are "spare", and not scored.
    scores: pl.DataFrame

    def with_model(self, model: Model) -> "Draft":
        """Return this draft with a model that differs only in epsilon, and with the counts updated."""
        validation, test = (counts_at(self.scores, role, model.log_epsilon) for role in ("validation", "test"))
        return Draft(model, replace(self.record, validation=validation, test=test), self.scores)


def counts_at(scores: pl.DataFrame, role: str, log_epsilon: float) -> Counts | None:
    part = scores.filter(pl.col("role") == role)
    if part.is_empty():
        return None
    flagged = (part["log_density"] < log_epsilon) | part["unusual_value"]
    return count_outcomes(flagged.to_numpy(), part["defective"].to_numpy())


def train(units: Units, settings: FitSettings, progress: Progress = quietly) -> Draft:
    progress(0, "Choosing the baseline")
    draft = train_on(units, *training_units(units, settings.baseline), settings, progress)
    if settings.group_by and not draft.model.groups:
        raise FitError(
            f"By {' and '.join(settings.group_by)} there are not two groups of {FEWEST_IN_A_GROUP} good units or more. "
            "Group by other tags, or by none."
        )
    return draft


def train_on(units: Units, good: Bools, defects: Bools, settings: FitSettings, progress: Progress) -> Draft:
    """Train on the rows that two masks choose."""
    if not good.any():
        raise FitError(_why_none_is_good(units))
    columns, notes = _modelled_columns(units, good)
    gaps = _gaps(units, columns)
    most, gap_notes = gap_policy(gaps[good], gaps[defects], len(columns))
    split = split_units(good & (gaps <= most), defects & (gaps <= most), len(columns), settings.seed)

    split = replace(split, baseline=in_production_order(units, split.baseline))
    tags = grouping_tags(units, in_production_order(units, np.flatnonzero(good)), columns, settings)

    def as_read(rows: Ints) -> Floats:
        return Selection(units.values, rows, columns)[:]

    baseline: Matrix = Selection(units.values, split.baseline, columns)  # not copied, unless it has gaps to fill
    fill, imputed_share = imputer_for(baseline, most)
    baseline = fill(baseline[:]) if most else baseline
    labelled = [split.validation[kind[split.validation]] for kind in (defects, good)]
    validation, usable = np.concatenate(labelled), np.flatnonzero(defects & (gaps <= most))
    data = TrainingData(
        baseline,
        np.vstack([fill(as_read(rows)) for rows in labelled]),
        defects[validation],
        imputed_share,
        np.isin(units.ids[split.baseline], settings.put_back),
        split.cross_fitted,
        len(usable) / max(len(usable) + int(np.count_nonzero(good & (gaps <= most))), 1),
        tags,
        labels_of(units, tags, split.baseline) if tags else None,
        labels_of(units, tags, validation) if tags else None,
    )
    fitted = fit_model(data, units.plan, columns, settings, part_of(progress, 0.1, 0.8))
    model, set_aside = fitted.model, _set_aside(units, split.baseline, baseline, fitted)
    outliers = np.isin(units.ids[split.baseline], [each.unit_id for each in set_aside])
    progress(0.8, "Scoring the test units")
    tested, tested_unusual = model.scores(fill(as_read(split.test)), labels_of(units, tags, split.test))
    validated = np.append(validation, split.baseline) if split.cross_fitted else validation
    scores = pl.concat(
        [
            _rows(units, split.baseline[~outliers], "baseline", defects),
            _rows(units, validated, "validation", defects).with_columns(
                log_density=fitted.scores, unusual_value=fitted.unusual
            ),
            _rows(units, split.test, "test", defects).with_columns(log_density=tested, unusual_value=tested_unusual),
            _rows(units, usable[~np.isin(usable, np.append(validation, split.test))], "spare", defects),
        ]
    )
    sampled = split.baseline[fitted.sample_rows]
    known_defects = usable[-_MOST_DEFECTS:]
    model = replace(
        model,
        notes=(*model.notes, *notes, *gap_notes, *_split_notes(split)),
        sample_serials=tuple(units.names(sampled)),
        defects=model.aligned(fill(as_read(known_defects)), labels_of(units, tags, known_defects)),
        defect_serials=tuple(units.names(known_defects)),
    )
    count = len(split.baseline) - len(set_aside)
    record = FitRecord(settings, units.plan.version, count, set_aside=set_aside, last_lesson=units.seen.lesson)
    return Draft(model, record, scores).with_model(model)


def _why_none_is_good(units: Units) -> str:
    if not len(units):
        return "There are no good units to learn from. Import a file of measurements first."
    if good_units(units).any():
        return "No good unit matches the baseline filter. Widen it, or clear it."
    lower, upper = units.plan.limits
    misses = np.count_nonzero((units.values < lower) | (units.values > upper), axis=0)
    if not misses.any():
        return "There are no good units to learn from: all are defective, held or excluded. Label or import good ones."
    return (
        f"There are no good units to learn from: {np.count_nonzero(units.out_of_tolerance()):,} of {len(units):,} "
        f"miss a tolerance, most often that of {units.plan.names[misses.argmax()]} ({misses.max():,}). Check the "
        "tolerances on the Characteristics page, or label units good on the Units page."
    )


def _modelled_columns(units: Units, good: Bools) -> tuple[list[int], list[str]]:
    """Return the columns to model, and notes. One that is mostly empty is left out."""
    wanted = [column for column, each in enumerate(units.plan.characteristics) if each.is_modelled]
    rows = np.flatnonzero(good)
    filled = np.isfinite(units.values[rows[stratified_rows(len(rows), 50_000)]]).mean(axis=0)
    columns = [column for column in wanted if filled[column] >= 0.5]
    if not columns:
        raise FitError("No characteristic in the model has readings for half of the good units. Check the plan.")
    empty = ", ".join(units.plan.names[column] for column in wanted if filled[column] < 0.5)
    return columns, [f"Left out of the model because most readings are missing: {empty}."] if empty else []


def _gaps(units: Units, columns: list[int]) -> Ints:
    """Count each unit's missing readings. If a transform is undefined for one reading, all count as missing."""
    preprocessor = preprocessor_for([units.plan.characteristics[column] for column in columns])
    gaps = np.empty(len(units), np.int64)
    for block in blocks(len(units), 8192):
        values = units.values[block, columns]
        missing = ~np.isfinite(values)
        gaps[block] = missing.sum(axis=1, dtype=np.int16)
        if not preprocessor.is_identity:
            gaps[block][(~np.isfinite(preprocessor(values)) & ~missing).any(axis=1)] = len(columns)
    return gaps


def _set_aside(units: Units, rows: Ints, baseline: Matrix, fitted: FitResult) -> tuple[SetAside, ...]:
    found = []
    for outliers in fitted.outliers:
        name, uom = fitted.model.inputs[outliers.column].name, fitted.model.inputs[outliers.column].uom
        facts = units.facts.select("id", pl.col("serial").fill_null(""))[rows[outliers.rows]].iter_rows()
        for (unit_id, serial), value in zip(facts, baseline[outliers.rows, outliers.column].tolist(), strict=True):
            found.append(SetAside(unit_id, serial, why_set_aside(outliers, name, f"{value:.8g} {uom}".rstrip())))
    return tuple(found)


def _rows(units: Units, rows: Ints, role: str, defects: Bools) -> pl.DataFrame:
    return pl.DataFrame({"id": units.ids[rows], "defective": defects[rows]}).with_columns(
        role=pl.lit(role, _ROLES), log_density=pl.lit(None, pl.Float64), unusual_value=pl.lit(None, pl.Boolean)
    )


def _split_notes(split: Split) -> list[str]:
    if not split.validation.size:
        return ["No unit is labelled defective, so epsilon comes from the false-alarm rate and there are no counts."]
    if not split.test.size:
        return ["There are too few units for a test set. Epsilon was tuned on the units counted here: optimistic."]
    return []
