"""From a project's units to a draft model: who goes where, the fit, and its figures."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qa_anomaly.core.fitting import fit_baseline
from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.records import FitRecord
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.shaping import shaping_for
from qa_anomaly.core.splitting import Split, learnable, split_units
from qa_anomaly.core.thresholds import tuned
from qa_anomaly.core.units import Units
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks
from qa_anomaly.stats.counts import Counts, count_outcomes


@dataclass(frozen=True, eq=False)
class Draft:
    """A fitted model with the evidence for it."""

    model: Model
    record: FitRecord
    # A row for each use of a unit: id, role ("baseline", "validation", "test"), defective, and outside the
    # baseline log_density and unusual_value. Where good units are few, they are baseline and cross-fitted validation.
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
    columns, notes = _modelled_columns(units, good)
    complete = _complete(units, columns)
    if gaps := int(np.count_nonzero((good | defects) & ~complete)):
        notes.append(f"{gaps:,} units with a missing or undefined reading were left out of the fit and its figures.")
    split = split_units(good & complete, defects & complete, len(columns), settings.seed)

    def values(rows: Ints) -> Floats:
        return units.values[rows][:, columns]

    fitted = fit_baseline(values(split.baseline), units.plan, columns, settings, part_of(progress, 0.2, 0.7))
    progress(0.7, "Tuning epsilon")
    parts = [_rows(units, split.baseline, "baseline", defects)]
    if split.cross_fitted:
        held_out = _rows(units, split.baseline, "validation", defects)
        parts.append(held_out.with_columns(log_density=fitted.held_out_scores(), unusual_value=False))
    for role, rows in (("validation", split.validation), ("test", split.test)):
        for block in blocks(len(rows), 50_000):
            progress(0.8, "Tuning epsilon")
            scored = values(rows[block])
            parts.append(
                _rows(units, rows[block], role, defects).with_columns(
                    log_density=fitted.model.log_density(scored), unusual_value=fitted.model.unusual_values(scored)
                )
            )
    scores = pl.concat(parts)
    validation = scores.filter(pl.col("role") == "validation")
    model = tuned(fitted.model, settings, validation["log_density"].to_numpy(), validation["defective"].to_numpy())
    model = replace(model, notes=(*model.notes, *notes, *_split_notes(split)))
    record = FitRecord(settings, units.plan.version, len(split.baseline))
    return Draft(model, record, scores).with_model(model)


def _modelled_columns(units: Units, good: Bools) -> tuple[list[int], list[str]]:
    """A mostly empty characteristic is left out, or it would empty the baseline."""
    if not good.any():
        raise FitError("There are no good units to learn from. Import a file of measurements first.")
    wanted = [i for i, each in enumerate(units.plan.characteristics) if each.in_model and not each.record_only]
    filled = np.count_nonzero(np.isfinite(units.values)[good], axis=0) / np.count_nonzero(good)
    columns = [column for column in wanted if filled[column] >= 0.5]
    if not columns:
        raise FitError("No characteristic in the model has readings for half of the good units. Check the plan.")
    empty = ", ".join(units.plan.names[column] for column in wanted if column not in columns)
    return columns, [f"Left out of the model because most readings are missing: {empty}."] if empty else []


def _complete(units: Units, columns: list[int]) -> Bools:
    shaping = shaping_for([units.plan.characteristics[column] for column in columns])
    complete = np.empty(len(units), bool)
    for block in blocks(len(units)):
        complete[block] = np.isfinite(shaping(units.values[block][:, columns])).all(axis=1)
    return complete


def _rows(units: Units, rows: Ints, role: str, defects: Bools) -> pl.DataFrame:
    return pl.DataFrame({"id": units.ids[rows], "defective": defects[rows]}).with_columns(
        role=pl.lit(role), log_density=pl.lit(None, pl.Float64), unusual_value=pl.lit(None, pl.Boolean)
    )


def _split_notes(split: Split) -> list[str]:
    if not split.validation.size:
        return ["No unit is labelled defective, so epsilon comes from the false-alarm rate and there are no counts."]
    if not split.test.size:
        return ["There are too few units for a test set. Epsilon was tuned on the units counted here: optimistic."]
    return []
