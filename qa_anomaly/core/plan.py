"""The plan: a part's ordered characteristics, with their tolerances."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from hashlib import sha256

import numpy as np

from qa_anomaly.core.formulas import Formula, parse_formula
from qa_anomaly.core.readings import decimal_text, name_key, parse_reading
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.transforms import parse_transform

MOST_CHARACTERISTICS = 5000


@dataclass(frozen=True)
class Characteristic:
    name: str
    uom: str = ""
    nominal: Decimal | None = None
    lower: Decimal | None = None
    upper: Decimal | None = None
    resolution: Decimal | None = None
    transform: str = ""
    formula: str = ""  # empty for a measured characteristic
    in_model: bool = True
    record_only: bool = False  # needs neither a tolerance nor the model for a unit to be OK
    former_names: tuple[str, ...] = ()  # stored readings, models and formulas still find it by these

    def __post_init__(self) -> None:
        for field in ("nominal", "lower", "upper", "resolution"):  # callers may give floats or text
            if (given := getattr(self, field)) is not None:
                object.__setattr__(self, field, parse_reading(str(given), self.uom))
        if not self.name.strip():
            raise InputError("A characteristic needs a name.")
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise InputError(f"{self.name}: the lower limit {self.lower} is above the upper limit {self.upper}.")
        if self.resolution is not None and self.resolution <= 0:
            raise InputError(f"{self.name}: the gauge resolution must be above 0.")
        parse_transform(self.transform)

    @property
    def has_tolerance(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def title(self) -> str:
        return f"{self.name} ({self.uom})" if self.uom else self.name

    @property
    def tolerance_text(self) -> str:
        lower, upper = decimal_text(self.lower), decimal_text(self.upper)
        if lower and upper:
            return f"{lower} … {upper}"
        return f"≥ {lower}" if lower else f"≤ {upper}" if upper else ""

    def accepts(self, reading: Decimal) -> bool:
        """Limits are inclusive."""
        return (self.lower is None or reading >= self.lower) and (self.upper is None or reading <= self.upper)

    def renamed(self, name: str) -> "Characteristic":
        return replace(self, name=name, former_names=(*self.former_names, self.name))


@dataclass(frozen=True)
class Plan:
    part: str = ""
    revision: str = ""
    characteristics: tuple[Characteristic, ...] = ()
    version: int = 0  # of the stored plan that this is, or that it was edited from

    def __post_init__(self) -> None:
        if len(self.characteristics) > MOST_CHARACTERISTICS:
            raise InputError(f"A plan can have at most {MOST_CHARACTERISTICS:,} characteristics. Leave some out.")
        _ = self._columns, self.formulas  # an invalid plan cannot exist

    @cached_property
    def _columns(self) -> dict[str, int]:
        columns: dict[str, int] = {}
        for column, each in enumerate(self.characteristics):
            for name in (each.name, *each.former_names):
                if columns.setdefault(name_key(name), column) != column:
                    raise InputError(f"The name '{name}' is, or was, another characteristic's. Choose a different one.")
        return columns

    @cached_property
    def formulas(self) -> dict[int, Formula]:
        """By column, in an order in which they can be evaluated: measured names first, then the formulas above."""
        names = [name for each in self.measured for name in (each.name, *each.former_names)]
        formulas = {}
        for column, each in enumerate(self.characteristics):
            if each.formula:
                formulas[column] = parse_formula(each.formula, names)
                names += [each.name, *each.former_names]
        return formulas

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.characteristics)

    @cached_property
    def measured(self) -> tuple[Characteristic, ...]:
        return tuple(each for each in self.characteristics if not each.formula)

    @cached_property
    def measured_names(self) -> frozenset[str]:
        return frozenset(each.name for each in self.measured)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """Lower and upper limits by column; infinite where there is none."""
        lower = [-np.inf if each.lower is None else float(each.lower) for each in self.characteristics]
        upper = [np.inf if each.upper is None else float(each.upper) for each in self.characteristics]
        return np.array(lower), np.array(upper)

    def find(self, name: str) -> int | None:
        """The column of a name, whatever its letter case or spacing."""
        return self._columns.get(name_key(name))

    def column(self, name: str) -> int:
        if (column := self.find(name)) is None:
            likely = get_close_matches(name, self.names, n=3) or self.names[:8]
            raise InputError(f"The plan has no characteristic '{name}'. It has: {', '.join(likely) or 'none yet'}.")
        return column

    def __getitem__(self, name: str) -> Characteristic:
        return self.characteristics[self.column(name)]

    def with_characteristics(self, changed: Iterable[Characteristic]) -> "Plan":
        """Each replaces the characteristic of its name or former name, or is added at the end."""
        characteristics = list(self.characteristics)
        for each in changed:
            column = self.find((*each.former_names, each.name)[0])
            if column is None:
                characteristics.append(each)
            else:
                characteristics[column] = each
        return replace(self, characteristics=tuple(characteristics))

    def without(self, name: str) -> "Plan":
        return replace(self, characteristics=tuple(each for each in self.characteristics if each != self[name]))

    def derive(self, values: Floats) -> None:
        """Fills the derived columns of an (n, d) array in place."""
        for column, formula in self.formulas.items():
            values[:, column] = formula.on_columns({name: values[:, self.column(name)] for name in formula.names})

    @cached_property
    def meanings(self) -> tuple[str, ...]:
        """By column: changes when the numbers come to mean something else, by a uom or by any formula under them."""
        meanings = [f"{name_key((*each.former_names, each.name)[0])} [{each.uom}]" for each in self.characteristics]
        for column, formula in self.formulas.items():
            operands = [meanings[self.column(leaf)] if isinstance(leaf, str) else leaf for leaf in formula.operands]
            meanings[column] += sha256(f"{formula.shape} {' '.join(map(str, operands))}".encode()).hexdigest()
        return tuple(meanings)
