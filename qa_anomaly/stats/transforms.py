"""Transforms that make a characteristic more Gaussian. Outside its domain a transform gives NaN."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats

_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
_LOG = re.compile(rf"log(?:\(x([+-]{_NUMBER})?\))?")
_POWER = re.compile(rf"x\^\(?(-?{_NUMBER})(?:/([1-9]\d*))?\)?")


@dataclass(frozen=True)
class Transform:
    kind: Literal["log", "power"]
    constant: float  # c of log(x + c), or the power

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            shaped = np.log(values + self.constant) if self.kind == "log" else np.power(values, self.constant)
        defined = np.isfinite(shaped) & ((self.kind == "log") | (values >= 0))  # a power would fold negatives over
        return np.where(defined, shaped, np.nan)


def parse_transform(text: str) -> Transform | None:
    spelled = text.replace(" ", "").lower().replace("sqrt(x)", "sqrt").replace("sqrt", "x^0.5")
    if spelled in ("", "none"):
        return None
    if log := _LOG.fullmatch(spelled):
        return Transform("log", float(log[1] or 0))
    if (power := _POWER.fullmatch(spelled)) and float(power[1]):
        return Transform("power", float(power[1]) / float(power[2] or 1))
    raise InputError(f"'{text}' is no transform. Use log, log(x + 2), sqrt, x^0.3 or none.")


@dataclass(frozen=True)
class Shaping:
    """What is done to a unit's readings before the density sees them."""

    transforms: tuple[Transform | None, ...]

    def __call__(self, values: Floats) -> Floats:
        if not any(self.transforms):
            return values
        shaped = values.copy()
        for column, transform in enumerate(self.transforms):
            if transform:
                shaped[:, column] = transform(values[:, column])
        return shaped
