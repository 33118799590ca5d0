"""Decides which tags a unit gets. A tag that names its group is asked for, cycled or kept."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from qa_anomaly.core.model import Model
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.typed import TypedUnit
from qa_anomaly.gui.pages.station.journal import StationState, TagMode

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units

STANDARD_TAGS = ("Lot", "Machine", "Cavity", "Gauge")
_LONG_RUN = 100  # units with the same value, on average


class StationTags:
    def __init__(self, work: StationState) -> None:
        self._work = work
        self.grouping: dict[str, list[str]] = {}  # the values that the model knows, in their natural order

    def follow(self, model: Model | None) -> None:
        groups = model.groups if model else None
        self.grouping = {self.find(tag) or tag: groups.values_of(tag) for tag in groups.tags} if groups else {}

    def find(self, name: str) -> str:
        """Return the Station's spelling of a tag's name, or "" if it has no such tag."""
        return _among(name, (*STANDARD_TAGS, *self._work.tags, *self.grouping))

    def mode(self, name: str) -> TagMode:
        return self._work.tag_modes.get(name, TagMode.ASK) if name in self.grouping else TagMode.KEEP

    @property
    def without_mode(self) -> list[str]:
        return [name for name in self.grouping if name not in self._work.tag_modes]

    def of(self, unit: TypedUnit) -> dict[str, str]:
        """Return a unit's own tags and, until it is submitted, those that the Station adds."""
        standing = {name: value for name, value in self._work.tags.items() if self.mode(name) is not TagMode.ASK}
        return dict(unit.tags) if unit.is_submitted else standing | unit.tags

    def attach(self, unit: TypedUnit) -> None:
        """Give a unit its tags for good, and prepare those of the next. A repeat has no place in a cycle."""
        tags = {name: value.strip() for name, value in self.of(unit).items() if value.strip()}
        unit.tags = {name: _among(value, self.grouping.get(name, ())) or value for name, value in tags.items()}
        if unit.is_submitted or unit.repeat:
            return
        for name, known in self.grouping.items():
            value = unit.tags.get(name, "")
            if self.mode(name) is TagMode.CYCLE:
                value = known[(known.index(value) + 1) % len(known)] if value in known else ""
            self._work.tags[name] = "" if self.mode(name) is TagMode.ASK else value

    def carry_over(self, unit: TypedUnit, earlier: Mapping[str, str]) -> None:
        """Put a unit that is entered again in its `earlier` group, unless the operator has named another."""
        for name, value in earlier.items():
            if (own := self.find(name)) in self.grouping and own not in unit.typed_tags:
                unit.tags[own] = value


def default_mode(units: "Units", name: str) -> TagMode:
    """Keep a tag only if the history shows long runs of each value. Cavities take turns, however a file was sorted."""
    from qa_anomaly.core.populations import in_time_order

    is_known = (units.facts["time"].is_not_null() & units.tag(name).is_not_null()).to_numpy()
    values = units.tag(name)[in_time_order(units, is_known)]
    is_steady = name != "Cavity" and len(values) >= _LONG_RUN * max(len(values.rle()), 1)
    return TagMode.KEEP if is_steady else TagMode.ASK


def _among(text: str, spellings: Iterable[str]) -> str:
    return next((each for each in spellings if name_key(each) == name_key(text)), "")
