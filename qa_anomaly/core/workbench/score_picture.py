"""The scores of good and defective units, laid out for the plots on which epsilon is dragged."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from qa_anomaly.core.workbench.figures import number_text
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.stats.arrays import Floats, stratified_rows

_BINS, _MOST_MARKS, _FARTHEST = 56, 400, -6.0


@dataclass(frozen=True)
class ScoreScale:
    """An arcsinh axis: linear among good units and logarithmic beyond, so gross defects do not squeeze the rest."""

    centre: float
    width: float

    def place(self, log_density: Any) -> Any:
        return np.arcsinh((log_density - self.centre) / self.width)

    def log_density(self, place: Any) -> Any:
        return self.centre + self.width * np.sinh(place)

    def ticks(self, left: float, right: float) -> list[tuple[float, str]]:
        """Return the positions and labels of round log densities at about even steps."""
        ticks, step = {}, (right - left) / 6
        for place in left + step * np.arange(0.5, 6):
            digits = -math.floor(math.log10(self.width * math.cosh(place) * step / 2))
            value = round(float(self.log_density(place)), digits) + 0.0
            ticks[float(self.place(value))] = number_text(value, f",.{max(digits, 0)}f")
        return list(ticks.items())


@dataclass(frozen=True, eq=False)
class ScorePicture:
    scale: ScoreScale
    edges: Floats  # places of the bins
    good: Floats  # the share of good units in each bin: counted, or without validation as the model expects
    defects: Floats  # places of those that epsilon decides
    gross_defects: Floats  # places of those with an unusual value, which are caught wherever epsilon is
    cuts: Floats  # log epsilons, ascending, at which the curves are worth drawing


def score_picture(tuning: Tuning) -> ScorePicture:
    model = tuning.draft.model
    centre = model.log_epsilon_at(0.5)
    scale = ScoreScale(centre, max(centre - model.log_epsilon_at(0.05), 1e-3))
    places = scale.place(tuning.scores).clip(_FARTHEST)
    marks = scale.place(np.array([model.log_epsilon, model.log_epsilon_at(1e-4), model.log_epsilon_at(0.995)]))
    everything = np.concatenate([places, marks.clip(_FARTHEST, -_FARTHEST)])
    edges = np.linspace(everything.min() - 0.25, everything.max() + 0.15, _BINS + 1)
    if tuning.good.size:
        good = np.histogram(places[~tuning.defective], edges)[0] / len(tuning.good)
    else:
        good = np.diff([model.false_alarm_rate_at(each) for each in scale.log_density(edges)]).clip(0)
    gross = tuning.effective == -np.inf
    defects, gross_defects = (places[tuning.defective & kind] for kind in (~gross, gross))
    steps = tuning.defects[np.isfinite(tuning.defects)]
    steps = steps[stratified_rows(len(steps), _MOST_MARKS)]
    even = scale.log_density(np.linspace(edges[0], edges[-1], 300))
    cuts = np.unique(np.concatenate([even, steps, np.nextafter(steps, np.inf)]))
    thinned = (each[stratified_rows(len(each), _MOST_MARKS)] for each in (defects, gross_defects))
    return ScorePicture(scale, edges, good, next(thinned), next(thinned), cuts)
