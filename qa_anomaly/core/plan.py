"""The plan: a part's ordered characteristics, with their tolerances."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256

import numpy as np

from qa_anomaly.core.formulas import Formula, FormulaParser
from qa_anomaly.core.readings import decimal_text, name_key, parse_reading
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.transforms import parse_transform

MOST_CHARACTERISTICS = 5000
_DEEPEST_FORMULA = 20
_PASSED = ("ok", "io", "pass", "passed", "good", "gut", "bueno", "合格")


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
    natural_lower: bool = False  # that limit is a physical boundary, so no capability index is taken against it
    natural_upper: bool = False
    attribute: bool = False  # it passes or fails; among numbers, 0 stands for a pass and 1 for a failure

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
        if (self.natural_lower and self.lower is None) or (self.natural_upper and self.upper is None):
            raise InputError(f"{self.name}: a natural boundary needs a limit on that side. Give the limit too.")
        if self.attribute and (self.has_tolerance or self.nominal is not None or self.formula or self.transform):
            raise InputError(f"{self.name} passes or fails, so it has no nominal, limits, formula or transform.")

    def parse(self, text: str) -> Decimal:
        """Read an entry for this characteristic. For an attribute, any text but a word for OK is a defect code."""
        if self.attribute and text.strip():
            return Decimal(name_key(text).replace(".", "") not in _PASSED)
        return parse_reading(text, self.uom)

    @property
    def all_names(self) -> tuple[str, ...]:
        """The former names and then the current one."""
        return (*self.former_names, self.name)

    @property
    def identity(self) -> str:
        """A key that stays the same in every version of the plan, even after a rename."""
        return name_key(self.all_names[0])

    @property
    def has_tolerance(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def checks_itself(self) -> bool:
        """Say whether a reading can fail without a model."""
        return self.has_tolerance or self.attribute

    @property
    def capability_limits(self) -> tuple[float, float]:
        """Return the limits that capability is measured against. A natural boundary or no limit is infinite."""
        lower = -np.inf if self.lower is None or self.natural_lower else float(self.lower)
        return lower, np.inf if self.upper is None or self.natural_upper else float(self.upper)

    @property
    def is_modelled(self) -> bool:
        """Whether the next fit includes this characteristic."""
        return self.in_model and not self.record_only and not self.attribute

    @property
    def title(self) -> str:
        return f"{self.name} ({self.uom})" if self.uom else self.name

    @property
    def tolerance_text(self) -> str:
        if self.attribute:
            return "OK / NOK"
        lower, upper = decimal_text(self.lower), decimal_text(self.upper)
        if lower and upper:
            return f"{lower} … {upper}"
        return f"≥ {lower}" if lower else f"≤ {upper}" if upper else ""

    def accepts(self, reading: Decimal) -> bool:
        """Return whether the reading is within tolerance. The limits are inclusive."""
        return (self.lower is None or reading >= self.lower) and (self.upper is None or reading <= self.upper)

    def renamed(self, name: str) -> "Characteristic":
        return replace(self, name=name, former_names=tuple(dict.fromkeys(self.all_names)))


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
            for name in each.all_names:
                if columns.setdefault(name_key(name), column) != column:
                    raise InputError(f"The name '{name}' is, or was, another characteristic's. Choose a different one.")
        return columns

    @cached_property
    def _exact_columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def formulas(self) -> dict[int, Formula]:
        """The parsed formulas by column, in an order in which they can be evaluated."""
        derived = {column: each for column, each in enumerate(self.characteristics) if each.formula}
        variables = [each for each in self.measured if not each.attribute]
        parser = FormulaParser(
            *([n for each in kind for n in each.all_names] for kind in (variables, derived.values()))
        )
        formulas = {column: parser.parse(each.formula) for column, each in derived.items()}
        uses = {column: {self.column(name) for name in formulas[column].names} & derived.keys() for column in derived}
        depths: dict[int, int] = {}
        try:
            for column in TopologicalSorter(uses).static_order():
                depths[column] = 1 + max((depths[each] for each in uses[column]), default=0)
        except CycleError as cycle:
            raise InputError(f"The formula of {self.names[cycle.args[1][0]]} depends on itself. Change it.") from None
        if max(depths.values(), default=0) > _DEEPEST_FORMULA:
            raise InputError(f"Formulas can build on each other at most {_DEEPEST_FORMULA} deep. Shorten the chain.")
        return {column: formulas[column] for column in depths}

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
        is_attribute = [each.attribute for each in self.characteristics]
        return np.array(lower), np.where(is_attribute, 0.5, upper)

    def find(self, name: str) -> int | None:
        """Return the column with this name or former name, ignoring letter case and spacing, or else None."""
        return self._exact_columns[name] if name in self._exact_columns else self._columns.get(name_key(name))

    def column(self, name: str) -> int:
        if (column := self.find(name)) is None:
            likely = get_close_matches(name, self.names, n=3) or self.names[:8]
            raise InputError(f"The plan has no characteristic '{name}'. It has: {', '.join(likely) or 'none yet'}.")
        return column

    def __getitem__(self, name: str) -> Characteristic:
        return self.characteristics[self.column(name)]

    def with_characteristics(self, changed: Iterable[Characteristic]) -> "Plan":
        """Return the plan with each characteristic replacing the one of its name or former name, or else appended."""
        characteristics = list(self.characteristics)
        for each in changed:
            column = self.find(each.all_names[0])
            if column is None:
                characteristics.append(each)
            else:
                known = characteristics[column]  # stored readings must not lose a name that they go by
                former = known.all_names if known.name != each.name else known.former_names
                characteristics[column] = replace(each, former_names=tuple(dict.fromkeys(former + each.former_names)))
        return replace(self, characteristics=tuple(characteristics)).respelled()

    def respelled(self) -> "Plan":
        """Return the plan with the current names in every formula."""
        characteristics = list(self.characteristics)
        for column, formula in self.formulas.items():
            if (text := formula.spelled(lambda name: self[name].name)) != characteristics[column].formula:
                characteristics[column] = replace(characteristics[column], formula=text)
        same = tuple(characteristics) == self.characteristics
        return self if same else replace(self, characteristics=tuple(characteristics))

    def without(self, *names: str) -> "Plan":
        gone = {self.column(name) for name in names}
        for column, formula in self.formulas.items():
            if column not in gone and (used := [name for name in formula.names if self.column(name) in gone]):
                raise InputError(f"The formula of {self.names[column]} uses {used[0]}. Change or remove that first.")
        return replace(self, characteristics=tuple(c for i, c in enumerate(self.characteristics) if i not in gone))

    def moved(self, name: str, column: int) -> "Plan":
        characteristics = list(self.characteristics)
        characteristics.insert(max(column, 0), characteristics.pop(self.column(name)))
        return replace(self, characteristics=tuple(characteristics))

    def unchecked(self, modelled: Collection[int]) -> tuple[str, ...]:
        """Return the names that no tolerance or model covers, unless record-only. They make a unit NOT JUDGED."""
        bare = [each for i, each in enumerate(self.characteristics) if not each.checks_itself and i not in modelled]
        nothing_checked = len(bare) == len(self.characteristics)  # then record-only is no excuse
        return tuple(each.name for each in bare if nothing_checked or not each.record_only)

    def derive(self, values: Floats) -> None:
        """Fill the derived columns of an (n, d) array in place."""
        for column, formula in self.formulas.items():
            values[:, column] = formula.on_columns({name: values[:, self.column(name)] for name in formula.names})

    @cached_property
    def meanings(self) -> tuple[str, ...]:
        """A fingerprint of each column, which changes with its unit of measure or with any formula that it uses."""
        meanings = [f"{each.identity} [{'OK/NOK' if each.attribute else each.uom}]" for each in self.characteristics]
        for column, formula in self.formulas.items():
            operands = [meanings[self.column(leaf)] if isinstance(leaf, str) else leaf for leaf in formula.operands]
            meanings[column] += sha256(f"{formula.shape} {' '.join(map(str, operands))}".encode()).hexdigest()
        return tuple(meanings)


def part_keys(part: str) -> set[str]:
    """Return the `name_key` of each number that names a plan's part: its whole text, and each word in it."""
    return {name_key(each) for each in (part, *re.split(r"[\s,;()]+", part)) if each}
