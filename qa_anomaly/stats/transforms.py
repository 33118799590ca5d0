"""Transforms that make a characteristic more Gaussian. Outside its domain a transform gives NaN."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats

MIN_MAX = "min-max"
_NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,2})?"
_LOG = re.compile(rf"log(?:\((?:({_NUMBER})\*?)?x([+-]{_NUMBER})?\))?")
_MIRRORED_LOG = re.compile(rf"log\((-?{_NUMBER})-x\)")
_POWER = re.compile(rf"x\^(\()?(-?{_NUMBER})(?(1)(?:/([1-9][0-9]{{0,5}}))?\))")
_MIN_MAX = re.compile(r"(?:^|[,;+]|then)min-?max$")
_SPELLINGS = {"sqrt": "x^0.5", "sqrt(x)": "x^0.5", "1/x": "x^-1", "none": ""}


@dataclass(frozen=True)
class Transform:
    """The function log(factor * x + constant), or x to the power of `constant`."""

    kind: Literal["log", "power"]
    constant: float
    factor: float = 1.0

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if self.kind == "log":
                transformed = np.log(self.factor * values + self.constant)
            else:
                transformed = np.power(
                    np.where(values >= 0, values, np.nan), self.constant
                )  # x^2 would fold negatives over
        return np.where(np.isfinite(transformed), transformed, np.nan)


def split_transform(text: str) -> tuple[str, bool]:
    """Return the transform of a single reading, and whether min-max scaling within each unit follows it."""
    spelled = "".join(text.lower().split()).replace("−", "-").replace("**", "^")
    alone = _MIN_MAX.sub("", spelled)
    return _SPELLINGS.get(alone, alone).replace(",", ".").replace("ln", "log"), alone != spelled


def is_auto(text: str) -> bool:
    """Return whether the text asks for the suggested transform. A plan stores the suggestion, never "auto"."""
    return split_transform(text)[0] == "auto"


def with_min_max(text: str, wanted: bool) -> str:
    alone = re.sub(r"(?i)(?:^|[,;+]|then)\s*min[- ]?max\s*$", "", text).strip()
    return ", ".join(filter(None, (alone, MIN_MAX * wanted)))


def parse_transform(text: str) -> Transform | None:
    """Parse the transform of a single reading, ignoring any min-max scaling. Return None if there is none."""
    spelled, _ = split_transform(text)
    if not spelled:
        return None
    if (log := _LOG.fullmatch(spelled)) and float(log[1] or 1):
        return Transform("log", float(log[2] or 0), float(log[1] or 1))
    if log := _MIRRORED_LOG.fullmatch(spelled):
        return Transform("log", float(log[1]), -1.0)
    if (power := _POWER.fullmatch(spelled)) and float(power[2]):
        return Transform("power", float(power[2]) / float(power[3] or 1))
    raise InputError(
        f"'{text}' is no transform. Use log, log(x + 2), log(9 - x), sqrt, x^0.3, x^(1/3), {MIN_MAX} or none."
    )


@dataclass(frozen=True)
class Preprocessor:
    """What is done to a unit's readings before the density sees them."""

    transforms: tuple[Transform | None, ...]
    min_max: tuple[int, ...] = ()  # the columns that are then scaled, in each unit, from their least to their greatest

    @property
    def is_identity(self) -> bool:
        return not any(self.transforms) and not self.min_max

    def __call__(self, values: Floats) -> Floats:
        if self.is_identity:
            return values
        transformed = values.copy()
        for column, transform in enumerate(self.transforms):
            if transform:
                transformed[:, column] = transform(values[:, column])
        if self.min_max:
            group = transformed[:, self.min_max]
            with np.errstate(all="ignore"):  # a unit whose readings are all equal has no scale, and gets NaN
                group -= group.min(axis=1, keepdims=True)
                transformed[:, self.min_max] = group / group.max(axis=1, keepdims=True)
        return transformed
