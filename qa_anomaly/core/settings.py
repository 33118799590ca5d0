"""What the engineer chooses for a fit."""

import math
from dataclasses import dataclass

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.errors import InputError
from qa_anomaly.stats.densities import METHODS, Method

DEFAULT_FALSE_ALARM_RATE = 0.0027  # the three-sigma convention


@dataclass(frozen=True)
class FitSettings:
    method: Method = "auto"
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
    epsilon: float | None = None  # a density chosen by hand
    seed: int = 0
    baseline: UnitFilter | None = None  # good units outside it are not used; known defects always are
    put_back: tuple[int, ...] = ()  # ids of units that Auto may not set aside
    learn_from_defects: bool = True  # lets Auto sharpen itself toward the known defects

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"Unknown method '{self.method}'. Use one of: {', '.join(METHODS)}.")
        if not 1e-9 <= self.false_alarm_rate <= 0.5:
            raise InputError("The false-alarm rate is a share from 1e-9 to 0.5: give 0.0027 for 0.27%.")
        if self.epsilon is not None and not 0 < self.epsilon < math.inf:
            raise InputError("Epsilon is a density, not its log: give a number above 0.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")
