"""Says what stored readings are in today's plan, after any renames, removals and changes of the unit of measure.

Readings are stored as they were given, with the version of the plan at that time. They are converted as they are
loaded. Those that cannot be converted are left out, and are back as soon as their unit of measure is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.uoms import Conversion, conversion
from qa_anomaly.project.storage import documents


class _Named(Struct, frozen=True):
    """The few fields of a stored characteristic that say what its readings are. They decode far quicker than all."""

    name: str
    uom: str
    former_names: tuple[str, ...]
    attribute: bool = False


class _Outline(Struct):
    characteristics: frozenset[_Named]


class _Scale(NamedTuple):
    """What a name stood for from one version on. A uom of None means that it was not in the plan."""

    since: int
    uom: str | None
    attribute: bool = False


class StoredColumn(NamedTuple):
    stored: int  # its place among the stored names
    column: int  # in today's plan
    conversion: Conversion


@dataclass(frozen=True)
class PlanHistory:
    version: int = 0
    _latest: frozenset[_Named] = frozenset()
    _scales: dict[str, tuple[_Scale, ...]] = field(default_factory=dict)  # these two by the key of a name
    _other_names: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def extended(self, stored_plans: Iterable[tuple[int, str]]) -> "PlanHistory":
        """Return the history with later versions, each given as its number and its document."""
        newest, latest, scales, other_names = self.version, self._latest, dict(self._scales), dict(self._other_names)
        for newest, document in stored_plans:
            before, latest = latest, documents.load(_Outline, document).characteristics
            changed = {key: _Scale(newest, None) for each in before - latest for key in _keys(each)}
            for each in latest - before:
                # Clearing a uom does not change what the numbers are.
                uom = each.uom or scales.get(name_key(each.name), (_Scale(0, None),))[-1].uom or ""
                changed |= dict.fromkeys(_keys(each), _Scale(newest, uom, each.attribute))
                other_names |= dict.fromkeys(_keys(each), _keys(each)) if each.former_names else {}
            scales |= {key: (*scales.get(key, ()), scale) for key, scale in changed.items()}
        return PlanHistory(newest, latest, scales, other_names)

    def column_of(self, name: str, plan: Plan) -> int | None:
        """Find a stored name in the plan, also where its characteristic was removed and added under another name."""
        columns = map(plan.find, (name, *self._other_names.get(name_key(name), ())))
        return next((column for column in columns if column is not None), None)

    def columns(self, names: Sequence[str], stored_under: int, plan: Plan) -> list[StoredColumn]:
        """Say where in the plan the readings go that were stored with these names under a version."""
        found = []
        for stored, name in enumerate(names):
            if (column := self.column_of(name, plan)) is not None:
                old, new = self._scale(name, stored_under), self._scale(plan.names[column], plan.version)
                if old.attribute == new.attribute and (how := conversion(old.uom or "", new.uom or "")):
                    found.append(StoredColumn(stored, column, how))
        return sorted(found, key=lambda each: plan.find(names[each.stored]) is not None)  # its own name counts last

    def rescaled_since(self, plan: Plan) -> bool:
        """Return whether readings that were loaded under this plan may be other numbers by now."""
        histories = (self._scales.get(name_key(name), ()) for name in plan.names)
        return any(
            scales[-1].since > plan.version and len({each[1:] for each in scales if each.uom is not None}) > 1
            for scales in histories
            if scales
        )

    def _scale(self, name: str, version: int) -> _Scale:
        """Return what a name stood for in a version. Readings without a uom are in the first that they were given."""
        scales = self._scales.get(name_key(name), ())
        start = max(sum(each.since <= version for each in scales) - 1, 0)
        first, *later = [each for each in scales[start:] if each.uom is not None] or [_Scale(0, "")]
        return first._replace(uom=first.uom or next((each.uom for each in later if each.uom), ""))


def _keys(characteristic: _Named) -> tuple[str, ...]:
    return tuple(map(name_key, (*characteristic.former_names, characteristic.name)))
