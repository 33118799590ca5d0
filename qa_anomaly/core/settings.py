"""What the engineer chooses for a fit."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.errors import InputError
from qa_anomaly.stats.detectors.methods import METHODS, Method

DEFAULT_FALSE_ALARM_RATE = 0.0027  # the three-sigma convention

# "default" is the false-alarm rate, tightened where the known defects show that to be worth the holds.
EpsilonBy = Literal["default", "f1", "errors", "rate"]
EPSILON_BY: tuple[EpsilonBy, ...] = get_args(EpsilonBy)
EPSILON_FIELDS = ("epsilon_by", "false_alarm_rate", "workload", "epsilon", "log_epsilon")  # need no new fit
Rule = EpsilonBy | Literal["workload", "hand"]


@dataclass(frozen=True)
class FitSettings:
    method: Method = "auto"
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
    epsilon: float | None = None  # a density chosen by hand
    seed: int = 0
    baseline: UnitFilter | None = None  # good units outside it are not used; known defects always are
    put_back: tuple[int, ...] = ()  # ids of units that Auto may not set aside
    learn_from_defects: bool = True  # lets Auto sharpen itself toward the known defects
    epsilon_by: EpsilonBy = "default"
    workload: float | None = None  # the share of all units that can be inspected
    log_epsilon: float | None = None  # by hand too: with many characteristics the density itself underflows
    group_by: tuple[str, ...] | None = None  # the grouping tags. None lets Auto choose, and () asks for no groups

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"Unknown method '{self.method}'. Use one of: {', '.join(METHODS)}.")
        if not 1e-9 <= self.false_alarm_rate <= 0.5:
            raise InputError("The false-alarm rate is a share from 1e-9 to 0.5: give 0.0027 for 0.27%.")
        if self.epsilon is not None and not 0 < self.epsilon < math.inf:
            raise InputError("Epsilon is a density, not its log: give a number above 0.")
        if self.log_epsilon is not None and not math.isfinite(self.log_epsilon):
            raise InputError("The log of epsilon must be a finite number.")
        if self.group_by is not None:  # callers may give one name, or a list
            object.__setattr__(
                self, "group_by", (self.group_by,) if isinstance(self.group_by, str) else tuple(self.group_by)
            )
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")
        if self.epsilon_by not in EPSILON_BY:
            raise InputError(f"Unknown rule '{self.epsilon_by}' for epsilon. Use one of: {', '.join(EPSILON_BY)}.")
        if self.workload is not None and not 0 < self.workload < 1:
            raise InputError("The workload must be more than none and fewer than all of the units, such as 5 in 400.")
        given = [each is not None for each in (self.epsilon, self.log_epsilon, self.workload)]
        if sum(given) + (self.epsilon_by != "default") > 1:
            raise InputError("Epsilon can be set in one way only: by a rule, by workload or by hand. Give one.")

    @property
    def rule(self) -> Rule:
        if self.epsilon is not None or self.log_epsilon is not None:
            return "hand"
        return self.epsilon_by if self.workload is None else "workload"

    def with_rule(self, **choice: Any) -> "FitSettings":
        """Return these settings with another rule for epsilon, or with the default rule if `choice` is empty."""
        return replace(replace(self, epsilon=None, log_epsilon=None, workload=None, epsilon_by="default"), **choice)

    def with_fit_of(self, other: "FitSettings") -> "FitSettings":
        """Return `other` with these settings' rule for epsilon."""
        return replace(other, **{name: getattr(self, name) for name in EPSILON_FIELDS})

    def for_another_fit(self) -> "FitSettings":
        """Return these settings without a manual epsilon, which has no meaning for another density."""
        return self.with_rule() if self.rule == "hand" else self
