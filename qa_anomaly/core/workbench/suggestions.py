"""Ratios, differences and products that would separate the missed defects from good units."""

from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.core.learning.training import train
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.mistakes import usable_columns
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats, stratified_rows
from qa_anomaly.stats.counts import Counts

CHANCE = 0.01  # the significance level of the permutation test
_MOST_PAIRS, _MOST_GOOD, _MOST_MISSES, _MOST_REFITS, _SHUFFLES = 400, 2000, 200, 4, 999
_MOST_SIGMAS = 8  # so that one extreme unit does not outweigh several clear ones
_OPERATIONS = {"/": np.divide, "-": np.subtract, "*": np.multiply}
_WORDS = {"/": "per", "-": "minus", "*": "times"}

Candidate = tuple[int, str, int]  # two model inputs, and the sign between them


@dataclass(frozen=True)
class Suggestion:
    characteristic: Characteristic  # ready to be added to the plan
    before: Counts  # on validation
    after: Counts  # the same, after a refit with it
    chance: float  # that as many good units, picked at random, stand out as far on any of the formulas tried

    @property
    def gain_text(self) -> str:
        before, after = self.before, self.after
        return (
            f"Catches {after.tp:,} of {after.defects:,} (now {before.tp:,}), false alarms {after.fp:,} "
            f"(now {before.fp:,}), F1 {after.f1:.2f} (now {before.f1:.2f})"
        )


def suggest(tuning: Tuning, settings: FitSettings, units: Units, progress: Progress = quietly) -> list[Suggestion]:
    """Return formulas, best first, that pass a permutation test and in a refit raise F1 without catching fewer."""
    settings = settings.for_another_fit()
    found = _significant_formulas(tuning, settings, units, part_of(progress, 0, 0.2))[:_MOST_REFITS]
    if not found:
        return []
    # Fitted afresh, so that units and labels added since the draft do not pass for a formula's gain.
    before = train(units, settings, part_of(progress, 0.2, 0.36)).record.validation
    suggestions = []
    for place, (characteristic, chance) in enumerate(found):
        step = part_of(progress, 0.36 + 0.16 * place, 0.52 + 0.16 * place)
        try:
            after = train(_with(units, characteristic), settings, step).record.validation
        except InputError:  # too long a formula, say
            continue
        if before and after and after.fn <= before.fn and after.tp >= before.tp and after.f1 > before.f1:
            suggestions.append(Suggestion(characteristic, before, after, chance))
    return sorted(suggestions, key=lambda each: -each.after.f1)


def _significant_formulas(
    tuning: Tuning, settings: FitSettings, units: Units, progress: Progress
) -> list[tuple[Characteristic, float]]:
    """Test formulas by Westfall and Young's maximum statistic, among the units that the draft passes."""
    model = tuning.draft.model
    columns = usable_columns(model, units.plan)
    # A defect that is caught only by buying false alarms counts as missed.
    cut = min(tuning.model_by(settings).log_epsilon, model.log_epsilon_at(settings.false_alarm_rate))
    rows = units.rows_of(tuning.ids)
    passed = (tuning.effective >= cut) & (rows >= 0)
    misses, good = rows[passed & tuning.defective], rows[passed & ~tuning.defective]
    misses, good = misses[stratified_rows(len(misses), _MOST_MISSES)], good[stratified_rows(len(good), _MOST_GOOD)]
    if not misses.size or len(good) < 2:
        return []
    pool = units.values[np.concatenate([misses, good])][:, columns]
    pool = np.where(np.isfinite(pool), pool, model.typical)
    characteristics = [units.plan.characteristics[column] for column in columns]
    if not (candidates := _candidates(pool, characteristics)):
        return []
    results = np.column_stack([_OPERATIONS[sign](pool[:, a], pool[:, b]) for a, sign, b in candidates])
    z = (results - results.mean(axis=0)) / np.maximum(results.std(axis=0), 1e-300)
    squared_scores = np.square(_MOST_SIGMAS * np.tanh(z / _MOST_SIGMAS))
    seen, by_chance, random = squared_scores[: len(misses)].sum(axis=0), np.empty(_SHUFFLES), np.random.default_rng(0)
    for shuffle in range(_SHUFFLES):
        progress(shuffle / _SHUFFLES, "Trying formulas")
        by_chance[shuffle] = squared_scores[random.choice(len(pool), len(misses), replace=False)].sum(axis=0).max()
    found: dict[object, tuple[Characteristic, float]] = {}
    for best in np.argsort(-seen):
        if (chance := (1 + np.count_nonzero(by_chance >= seen[best] - 1e-9)) / (1 + _SHUFFLES)) > CHANCE:
            break
        a, sign, b = candidates[best]
        if derived := _derived(characteristics[a], sign, characteristics[b], units.plan):
            found.setdefault((frozenset((a, b)), sign), (derived, float(chance)))  # a / b or b / a, not both
    return list(found.values())


def _candidates(pool: Floats, characteristics: list[Characteristic]) -> list[Candidate]:
    """Return formulas on the most correlated measured pairs. Labels play no part, or the test would be invalid."""
    usable = np.array([i for i, each in enumerate(characteristics) if not each.formula and np.ptp(pool[:, i]) > 0])
    if len(usable) < 2:
        return []
    first, second = np.triu_indices(len(usable), 1)
    closest = np.argsort(-np.abs(np.atleast_2d(np.corrcoef(pool[:, usable].T))[first, second]))[:_MOST_PAIRS]
    can_divide = np.sign(pool.min(axis=0)) * np.sign(pool.max(axis=0)) > 0
    candidates: list[Candidate] = []
    for a, b in zip(usable[first[closest]].tolist(), usable[second[closest]].tolist(), strict=True):
        candidates += [(top, "/", bottom) for top, bottom in ((a, b), (b, a)) if can_divide[bottom]]
        if characteristics[a].uom == characteristics[b].uom:
            candidates.append((a, "-", b))
        candidates.append((a, "*", b))
    return candidates


def _derived(first: Characteristic, sign: str, second: Characteristic, plan: Plan) -> Characteristic | None:
    """Return the derived characteristic, named in words so that later formulas cannot misread its name."""
    name = f"{first.name} {_WORDS[sign]} {second.name}"
    if plan.find(name) is not None:
        return None
    return Characteristic(name, first.uom if sign == "-" else "", formula=f"[{first.name}] {sign} [{second.name}]")


def _with(units: Units, characteristic: Characteristic) -> Units:
    plan = units.plan.with_characteristics([characteristic])
    values = np.column_stack([units.values, np.empty(len(units))])
    plan.derive(values)
    return replace(units, plan=plan, values=values)
