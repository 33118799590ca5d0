"""Which held units an accepted process change explains. A unit that is odd in another way too stays on hold."""

import numpy as np
from scipy.ndimage import median_filter

from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.model import Model
from qa_anomaly.core.trends.change_detection import UnitSeries, changed_columns
from qa_anomaly.stats.arrays import Bools, Ints

_NEIGHBOURS = 9  # units in time, whose median is the level at a unit
_CLEARLY_ODD = 1e-5  # the false-alarm rate at which a unit is held back, once the change is taken off it


def explained_by(change: ProcessChange, model: Model, series: UnitSeries, rows: Ints) -> Bools:
    """Return which of a change's rows the model passes once the change's own move and spread are taken off them."""
    columns = model.columns_in(series.plan)
    fitted, units = model.as_fitted, series.values[rows][:, columns]
    aligned = fitted.aligned(units, series.groups[rows])
    offsets, changed = units - aligned, np.isin(columns, changed_columns(change, series.plan))
    centre, sigma = fitted.spread.median, fitted.spread.sigma
    deviations = np.nan_to_num(aligned - centre)
    local = deviations - median_filter(deviations, size=(_NEIGHBOURS, 1), mode="mirror")
    overall = deviations - np.median(deviations, axis=0)
    explained = np.zeros(len(rows), bool)
    log_epsilon = min(model.log_epsilon, model.log_epsilon_at(_CLEARLY_ODD))
    for residuals in (overall, local):
        widening = np.maximum(1.4826 * np.median(np.abs(residuals), axis=0) / sigma, 1)
        for others in (deviations, overall):  # readings that are not named may have moved a little too
            trials = centre + offsets + np.where(changed, residuals / widening, others)
            explained |= ~fitted.assess(trials, series.groups[rows]).flags(log_epsilon)
    return explained | ~model.flags(units, series.groups[rows])
