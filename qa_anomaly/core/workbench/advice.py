"""What the engineer should know about a model today: whether to refit, how its holds ended, and its limits."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Finding
from qa_anomaly.core.language import counted
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.learning.training import Draft
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.populations import training_units
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.status import Status
from qa_anomaly.core.unit_ids import rows_of
from qa_anomaly.core.units import Units, key_of
from qa_anomaly.core.workbench.figures import per_thousand, share_text
from qa_anomaly.core.workbench.trials import spread_of
from qa_anomaly.stats.arrays import Bools, Ints, stratified_rows

_MANY_ALIKE = 30  # defects of one kind: enough to train a classifier, and to test it


@dataclass(frozen=True)
class Advice:
    """Three pieces of advice, each a sentence or else empty."""

    refit: str = ""
    holds: str = ""
    supervised: str = ""


def advise(draft: Draft, units: Units) -> Advice:
    if changed := draft.model.changed_in(units.plan):
        return Advice(f"A refit is needed: {', '.join(changed)} changed in the plan.", _holds(units))
    good, defects = training_units(units, draft.record.settings.baseline)
    changes = [*_plan_changes(draft, units), *_unit_changes(draft, units, good, defects)]
    refit = f"A refit is worthwhile. Since this fit: {'; '.join(changes)}." if changes else ""
    return Advice(refit, _holds(units), _supervised(draft.model, units, defects))


def cautions(model: Model, settings: FitSettings, plan: Plan) -> list[str]:
    """Return the warnings to read before approving this model."""
    found = []
    rate, asked = model.false_alarm_rate, settings.false_alarm_rate
    if settings.rule == "default" and rate > 3 * asked:
        found.append(
            f"To catch the known defects, this epsilon flags {per_thousand(rate)} good units in 1,000, not "
            f"{per_thousand(asked)}. Set it by false-alarm rate or by workload if that is too many."
        )
    elif model.epsilon_source == "chance":
        found.append(
            "Known defects that pass look like good units: a tighter epsilon did no better than chance, so the "
            "false-alarm limit is used. Check their labels, or measure what sets them apart."
        )
    elif settings.rule == "rate" and rate > 1.05 * asked:
        found.append("The limits on single readings were set for a higher rate. Fit again to reach this one.")
    elif rate < asked / 3 or (rate < 1.1 * model.value_rate and settings.rule != "rate"):
        found.append("This epsilon is looser than the false-alarm limit: a new kind of defect may well pass.")
    modelled = {plan.find(each.name) for each in model.inputs}
    bare = [each for i, each in enumerate(plan.characteristics) if i not in modelled and not each.has_tolerance]
    if names := ", ".join(each.name for each in bare if not each.record_only):
        found.append(f"With this model units are NOT JUDGED, because neither it nor a tolerance covers {names}.")
    return found


def _plan_changes(draft: Draft, units: Units) -> list[str]:
    if (plan := units.plan).version == draft.record.plan_version:
        return []
    columns = draft.model.columns_in(plan)
    filled = np.isfinite(units.values[stratified_rows(len(units), 5000)]).mean(axis=0) >= 0.5
    wanted = {i for i, each in enumerate(plan.characteristics) if each.is_modelled and (filled[i] or i in columns)}
    if wanted != set(columns):
        return ["the plan asks for other characteristics in the model"]
    preprocessor, sample = preprocessor_for([plan.characteristics[column] for column in columns]), draft.model.sample
    return [] if np.array_equal(preprocessor(sample), draft.model.preprocessor(sample)) else ["a transform changed"]


def _unit_changes(draft: Draft, units: Units, good: Bools, defects: Bools) -> list[str]:
    """List changes worth a refit: a quarter more good units, three or a quarter more defects, or any relabelling."""
    columns, aside = draft.model.columns_in(units.plan), [each.unit_id for each in draft.record.set_aside]
    uses = draft.scores.select("id", "defective").rechunk()  # `to_numpy` would do that with the window held up
    ids, defective = uses["id"].to_numpy(), uses["defective"].to_numpy()
    was_good, was_defective = pl.Series(ids[~defective]).unique().to_numpy(), ids[defective]
    is_aside = np.isin(units.ids, aside)

    def compared(now: Bools, known_ids: Ints) -> tuple[int, int]:
        """Count the usable units that are new since the fit, and the fit's units that are no longer of this kind."""
        known = rows_of(np.sort(known_ids), units.ids) >= 0
        new = np.flatnonzero(now & ~known & ~is_aside)
        tried = units.values[new[stratified_rows(len(new), 5000)]][:, columns]
        usable = np.isfinite(draft.model.preprocessor(tried)).all(axis=1).mean() if new.size else 0
        return round(usable * len(new)), len(known_ids) - int(np.count_nonzero(now & known))

    new_good, lost_good = compared(good, was_good)
    new_defects, lost_defects = compared(defects, was_defective)
    changes = []
    if new_good >= len(was_good) / 4:
        changes.append(counted(new_good, "more good unit"))
    if new_defects >= max(min(len(was_defective) / 4, 3), 1):
        changes.append(counted(new_defects, "more known defect"))
    if (lost := lost_good + lost_defects) > 0:
        changes.append(f"{counted(lost, 'unit')} relabelled, excluded or replaced")
    return changes


def _holds(units: Units) -> str:
    """Summarise how holds ended. A serial counts once, and as a defect if any of its findings says so."""
    settled = units.facts.filter(
        pl.col("was_held") & (pl.col("status") != Status.ON_HOLD) & pl.col("finding").is_not_null()
    )
    real = settled.group_by(key_of(pl.col("serial"))).agg((pl.col("finding") == Finding.DEFECTIVE).any())["finding"]
    ended = f"Real defects among the settled holds: {share_text(int(real.sum()), len(real))}." if len(real) else ""
    waiting = f"{counted(units.hold_count, 'hold')} still open." if units.hold_count else ""
    return f"{ended} {waiting}".strip()


def _supervised(model: Model, units: Units, defects: Bools) -> str:
    """Suggest a supervised classifier if many defects lie in the same direction from the good units."""
    rows = np.flatnonzero(defects)
    tried = units.values[rows[stratified_rows(len(rows), 1000)]][:, model.columns_in(units.plan)]
    tried = model.aligned(tried, labels_of(units, model.grouping_tags, rows[stratified_rows(len(rows), 1000)]))
    away = np.nan_to_num((tried - model.sample.mean(axis=0)) / spread_of(model))
    away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-12)
    alike = round((away @ away.T > 0.8).sum(axis=1).max(initial=0) * len(rows) / max(len(tried), 1))
    if alike < max(_MANY_ALIKE, len(rows) / 3):
        return ""
    return (
        f"About {alike:,} of the {len(rows):,} known defects are of one kind. For that kind a supervised classifier "
        "may serve better; keep this model for kinds not seen yet."
    )
