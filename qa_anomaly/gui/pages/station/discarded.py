"""Remembers what F9 took out of the form, so that it never drops a reading that counts against its unit."""

from decimal import Decimal

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.replaced_readings import readings_against
from qa_anomaly.core.typed import TypedUnit
from qa_anomaly.errors import ReadingError

_MOST_REMEMBERED = 50


class DiscardedEntries:
    def __init__(self, units: list[TypedUnit]) -> None:
        self._units = units  # the journal's list, the oldest first

    @property
    def doubtful(self) -> list[TypedUnit]:
        return [each for each in self._units if each.must_be_recorded]

    def add(self, unit: TypedUnit, plan: Plan) -> None:
        """Remember a unit, together with whatever was cleared under its serial before."""
        unit.note_readings()
        if unit.serial.strip() and unit.first_entered:
            self.continue_in(unit, plan)
            unit.must_be_recorded = any(readings_against(plan, unit.entered, _passing(unit, plan)))
            self._units.append(unit)
            for each in [each for each in self._units if not each.must_be_recorded][:-_MOST_REMEMBERED]:
                self._units.remove(each)

    def remove(self, unit: TypedUnit) -> None:
        if unit in self._units:
            self._units.remove(unit)

    def continue_in(self, unit: TypedUnit, plan: Plan) -> None:
        """Hand what was entered and cleared under a unit's serial over to that unit."""
        for cleared in [each for each in self._units if name_key(each.serial) == name_key(unit.serial)]:
            cleared.follow(plan)
            unit.continue_from(cleared)
            self._units.remove(cleared)

    def take_doubtful(self, but_for: str, plan: Plan) -> list[TypedUnit]:
        """Return the units that must be recorded as they are, and forget them. `but_for` is the serial in the form."""
        taken = [each for each in self.doubtful if name_key(each.serial) != name_key(but_for)]
        for unit in taken:
            self._units.remove(unit)
            unit.follow(plan)
            unit.readings = {
                name: text if _reading(plan, name, text) is not None else "" for name, text in unit.readings.items()
            }
        return taken


def _passing(unit: TypedUnit, plan: Plan) -> dict[str, str]:
    """Return the unit's readings that pass. Only those can show that an earlier entry was a typing error."""
    return {
        name: text
        for name, text in unit.readings.items()
        if (reading := _reading(plan, name, text)) is not None
        and (not reading if plan[name].attribute else plan[name].accepts(reading))
    }


def _reading(plan: Plan, name: str, text: str) -> Decimal | None:
    try:
        return plan[name].parse(text)
    except ReadingError:
        return None
