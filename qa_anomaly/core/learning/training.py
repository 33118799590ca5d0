"""From a project's units to a draft model: who goes where, the fit, and its figures."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.learning.baseline import FEWEST_UNITS, gap_policy
from qa_anomaly.core.learning.fitting import Fitted, fit_baseline
from qa_anomaly.core.learning.shaping import shaping_for
from qa_anomaly.core.learning.splitting import Split, learnable, split_units
from qa_anomaly.core.learning.thresholds import tuned
from qa_anomaly.core.learning.wording import why_set_aside
from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.records import FitRecord, SetAside
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, Selection, blocks, scoring_blocks, spread_sample
from qa_anomaly.stats.counts import Counts, count_outcomes
from qa_anomaly.stats.gaps import GapFiller

_MOST_DEFECTS = 500  # the newest, for a verdict to point to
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
        """The same fit with another epsilon, and its counts."""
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
    good, defects = learnable(units, settings.baseline)
    if not good.any():
        raise FitError(_why_none_is_good(units))
    columns, notes = _modelled_columns(units, good)
    gaps = _gaps(units, columns)
    most, gap_notes = gap_policy(gaps[good], gaps[defects], len(columns))
    split = split_units(good & (gaps <= most), defects & (gaps <= most), len(columns), settings.seed)

    def as_read(rows: Ints) -> Floats:
        return Selection(units.values, rows, columns)[:]

    fill = GapFiller(as_read(split.baseline)) if most and len(split.baseline) >= FEWEST_UNITS else lambda values: values
    # Gaps are filled by chance, and so only once. Without them there is no need to keep a copy.
    baseline = fill(as_read(split.baseline)) if most else Selection(units.values, split.baseline, columns)
    taught = split.validation[defects[split.validation]]
    put_back = np.isin(units.ids[split.baseline], settings.put_back)
    known = fill(as_read(taught))
    filled = int(gaps[split.baseline].sum()) / max(len(split.baseline) * len(columns), 1)
    fitted = fit_baseline(baseline, units.plan, columns, settings, known, part_of(progress, 0.1, 0.6), put_back, filled)
    model, set_aside = fitted.model, _set_aside(units, split.baseline, baseline, fitted)
    strays = np.isin(units.ids[split.baseline], [each.unit_id for each in set_aside])

    def scored(rows: Ints, role: str, values: Floats, scores: Floats) -> pl.DataFrame:
        frame = _rows(units, rows, role, defects)
        return frame.with_columns(log_density=scores, unusual_value=model.unusual_values(values))

    parts = [_rows(units, split.baseline[~strays], "baseline", defects)]
    defect_scores = model.log_density(known) if fitted.defect_scores is None else fitted.defect_scores
    parts.append(scored(taught, "validation", known, defect_scores))
    if split.cross_fitted:
        parts.append(scored(split.baseline, "validation", baseline[:], fitted.held_out_scores()))
    sampled = split.baseline[fitted.sample_rows]
    for start, role, rows in ((0.6, "validation", split.validation[good[split.validation]]), (0.8, "test", split.test)):
        for block in blocks(len(rows), 20_000):
            progress(start + 0.2 * block.start / len(rows), "Scoring the labelled units")
            values = fill(as_read(rows[block]))
            parts.append(scored(rows[block], role, values, model.log_density(values)))
    usable = np.flatnonzero(defects & (gaps <= most))
    parts.append(_rows(units, usable[~np.isin(usable, np.concatenate([taught, split.test]))], "spare", defects))
    scores = pl.concat(parts)
    validation = scores.filter(pl.col("role") == "validation")
    model = tuned(model, settings, validation["log_density"].to_numpy(), validation["defective"].to_numpy())
    pointed_to = usable[-_MOST_DEFECTS:]
    model = replace(
        model,
        notes=(*model.notes, *notes, *gap_notes, *_split_notes(split)),
        sample_serials=tuple(units.names(sampled)),
        defects=fill(as_read(pointed_to)),
        defect_serials=tuple(units.names(pointed_to)),
    )
    record = FitRecord(settings, units.plan.version, len(split.baseline) - len(set_aside), set_aside=set_aside)
    return Draft(model, record, scores).with_model(model)


def _why_none_is_good(units: Units) -> str:
    if not len(units):
        return "There are no good units to learn from. Import a file of measurements first."
    if units.good().any():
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
    """A mostly empty characteristic is left out: there is too little to learn it from."""
    wanted = [column for column, each in enumerate(units.plan.characteristics) if each.is_modelled]
    rows = np.flatnonzero(good)
    filled = np.isfinite(units.values[rows[spread_sample(len(rows), 50_000)]]).mean(axis=0)
    columns = [column for column in wanted if filled[column] >= 0.5]
    if not columns:
        raise FitError("No characteristic in the model has readings for half of the good units. Check the plan.")
    empty = ", ".join(units.plan.names[column] for column in wanted if filled[column] < 0.5)
    return columns, [f"Left out of the model because most readings are missing: {empty}."] if empty else []


def _gaps(units: Units, columns: list[int]) -> Ints:
    """Each unit's count of missing readings. One that a transform is undefined for counts as all gaps."""
    shaping = shaping_for([units.plan.characteristics[column] for column in columns])
    gaps = np.empty(len(units), np.int64)
    for block in scoring_blocks(units.values):
        values = units.values[block, columns]
        missing = ~np.isfinite(values)
        gaps[block] = missing.sum(axis=1, dtype=np.int16)
        if not shaping.is_idle:
            gaps[block][(~np.isfinite(shaping(values)) & ~missing).any(axis=1)] = len(columns)
    return gaps


def _set_aside(units: Units, rows: Ints, baseline: Matrix, fitted: Fitted) -> tuple[SetAside, ...]:
    found = []
    for strays in fitted.strays:
        name, uom = fitted.model.inputs[strays.column].name, fitted.model.inputs[strays.column].uom
        facts = units.facts.select("id", pl.col("serial").fill_null(""))[rows[strays.rows]].iter_rows()
        for (unit_id, serial), value in zip(facts, baseline[strays.rows, strays.column].tolist(), strict=True):
            found.append(SetAside(unit_id, serial, why_set_aside(strays, name, f"{value:.8g} {uom}".rstrip())))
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
