"""Which held units an accepted process change explains. A unit that is odd in another way too stays on hold."""

import numpy as np
from scipy.ndimage import median_filter

from qa_anomaly.core.changes import ProcessChange, Shift
from qa_anomaly.core.model import Model
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.trends.change_detection import UnitSeries
from qa_anomaly.stats.arrays import Bools, Ints

_NEIGHBOURS = 9  # units in time, whose median is the level at a unit
_SLACK = 1.5  # sigmas by which any characteristic's level may differ from what was shown
_MOST_WIDENING = {True: 1.5, False: 3}  # of the scatter, where a characteristic is said to have moved and where not
_CLEARLY_ODD = 1e-5  # the false-alarm rate at which a unit is held back, once the change is taken off it


def explained_by(change: ProcessChange, model: Model, series: UnitSeries, rows: Ints) -> Bools:
    """Return which of a change's rows the model passes once the move that the engineer was shown is taken off them."""
    columns, labels, fitted = model.columns_in(series.plan), series.groups[rows], model.as_fitted
    units, explained = series.values[rows][:, columns], np.zeros(len(rows), bool)
    shifts = {each.meaning: each for each in change.shifts}
    named = [shifts.get(series.plan.meanings[column]) for column in columns]
    most_widening = np.array([1 if not each else _MOST_WIDENING[bool(each.amount)] for each in named])
    log_epsilon = min(model.log_epsilon, model.log_epsilon_at(_CLEARLY_ODD))
    for name, members in labels.each():
        group = fitted.for_group(name, np.median(units[members], axis=0))
        centre, sigma = group.spread.median, group.spread.sigma
        shown = np.array([_level(each, name, usual) - usual for each, usual in zip(named, centre, strict=True)])
        deviations, slack = units[members] - centre, _SLACK * sigma
        local = median_filter(np.nan_to_num(deviations), size=(_NEIGHBOURS, 1), mode="mirror")
        for level in (shown, np.median(np.nan_to_num(deviations), axis=0), local):
            residuals = deviations - np.clip(level, np.minimum(shown, 0) - slack, np.maximum(shown, 0) + slack)
            widening = np.clip(1.4826 * np.median(np.abs(np.nan_to_num(residuals)), axis=0) / sigma, 1, most_widening)
            explained[members] |= ~group.assess(centre + residuals / widening).flags(log_epsilon)
    return explained | ~model.flags(units, labels)


def _level(shift: Shift | None, group: str, usual: float) -> float:
    levels = {name_key(name): level for name, level in shift.levels.items()} if shift else {}
    return levels.get(name_key(group), usual + shift.amount if shift else usual)
