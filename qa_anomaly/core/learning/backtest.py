"""The backtest: fits on the earlier units, and replays the later ones as a line would have judged them."""

from dataclasses import replace

import numpy as np

from qa_anomaly.core.groups import GroupLabels
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.learning.thresholds import with_false_alarm_limit
from qa_anomaly.core.learning.training import Draft, train, train_on
from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import Backtest
from qa_anomaly.core.populations import in_time_order, training_units
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.counts import count_outcomes

BLOCK = 10  # units that are judged before the engineer's findings on them teach the model
_LATER_SHARE = 0.4
_MOST_FITTED, _MOST_REPLAYED = 20_000, 5000
_FEWEST_REPLAYED = 40  # good units


def backtested(draft: Draft, units: Units, progress: Progress = quietly) -> Draft:
    """Return the draft with a backtest at its own false-alarm rate, or with none if the history is too short."""
    return replace(draft, record=replace(draft.record, backtest=_backtest(draft, units, progress)))


def _backtest(draft: Draft, units: Units, progress: Progress) -> Backtest | None:
    model, settings = draft.model, draft.record.settings
    if model.changed_in(units.plan):
        return None
    good, defects = training_units(units, settings.baseline)
    rows = in_time_order(units, good | defects)
    cut = len(rows) - min(round(_LATER_SHARE * len(rows)), _MOST_REPLAYED)
    is_earlier = np.zeros(len(units), bool)
    is_earlier[rows[:cut][-_MOST_FITTED:]] = True
    later = rows[cut:][np.isfinite(units.values[rows[cut:]][:, model.columns_in(units.plan)]).all(axis=1)]
    if np.count_nonzero(good[later]) < _FEWEST_REPLAYED:
        return None
    same = replace(settings.with_rule(epsilon_by="rate"), group_by=model.grouping_tags)
    try:
        earlier = train_on(units, good & is_earlier, defects & is_earlier, same, part_of(progress, 0, 0.5))
    except FitError:
        return None
    trial = with_false_alarm_limit(earlier.model, min(model.false_alarm_rate, 0.999))
    values, labels = units.values[later][:, trial.columns_in(units.plan)], labels_of(units, trial.grouping_tags, later)
    flags = replayed(trial, values, defects[later], labels, part_of(progress, 0.5, 1))
    return Backtest(earlier.record.baseline_count, count_outcomes(flags, defects[later]))


def replayed(model: Model, units: Floats, defective: Bools, groups: GroupLabels, progress: Progress = quietly) -> Bools:
    """Return the (n,) flags of units in production order, where each good unit that is held is then cleared."""
    flags, first, ahead = np.zeros(len(units), bool), 0, BLOCK
    with np.errstate(all="ignore"):
        can_teach = ~defective & np.isfinite(model.preprocessor(units)).all(axis=1)
    while first < len(units):
        progress(first / len(units), "Replaying the later units")
        # Many blocks are judged at once, and those after the first lesson again. That is far quicker on a calm line.
        rows = slice(first, first + ahead)
        flags[rows] = model.flags(units[rows], groups[rows])
        cleared = first + np.flatnonzero(flags[rows] & can_teach[rows])
        if not cleared.size:
            first, ahead = rows.stop, 2 * ahead
            continue
        first, ahead = (int(cleared[0]) // BLOCK + 1) * BLOCK, BLOCK
        cleared = cleared[cleared < first]
        model = model.with_cleared(units[cleared], groups[cleared])
    return flags


def train_and_backtest(units: Units, settings: FitSettings, progress: Progress) -> Draft:
    return backtested(train(units, settings, part_of(progress, 0, 0.6)), units, part_of(progress, 0.6, 1))
