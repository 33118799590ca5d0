"""How a file's characteristics join a plan. What contradicts the plan is raised, never merged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import same_uom
from qa_anomaly.errors import InputError, OptionError

_TOLERANCE = ("lower", "upper", "natural_lower", "natural_upper")


def check_uoms(plan: Plan, characteristics: Sequence[Characteristic], source: str, where: str = "the plan") -> None:
    """Refuse a file whose uom differs from the plan's, wherever both name one."""
    for new in characteristics:
        known = new if plan.find(new.name) is None else plan[new.name]
        if new.attribute != known.attribute:
            passes, measured = (where, source) if known.attribute else (source, where)
            raise InputError(f"{known.name} passes or fails in {passes}, but is measured in {measured}. Rename one.")
        if new.uom and known.uom and not same_uom(new.uom, known.uom):
            cause = f"{known.name} is in {known.uom} in {where} but in {new.uom} in {source}"
            raise InputError(f"{cause}. Convert the readings, or ignore that column.")


def contradicts(known: Characteristic, new: Characteristic) -> bool:
    """Say whether the file gives a limit that the plan's tolerance does not have."""
    pairs = ((new.lower, known.lower), (new.upper, known.upper))
    return known.has_tolerance and any(given not in (None, planned) for given, planned in pairs)


def merged_plan(
    plan: Plan, characteristics: Sequence[Characteristic], source: str, where: str = "the plan", fill_uoms: bool = True
) -> Plan:
    """Add new characteristics, and give known ones the uom, nominal and tolerance that they lack."""
    check_uoms(plan, characteristics, source, where)
    changed, taken = [], set[str]()
    for new in characteristics:
        known = new if plan.find(new.name) is None else plan[new.name]
        if known.name in taken:
            raise InputError(f"{source} has two columns for {known.name}. Ignore one of them.")
        taken.add(known.name)
        if contradicts(known, new):
            both = f"{known.tolerance_text} in {where} but {new.tolerance_text} in {source}"
            raise OptionError(f"{known.name} has the tolerance {both}. Correct one of them.", "skip_tolerances")
        limits = known if known.has_tolerance else new
        nominal = new.nominal if known.nominal is None else known.nominal
        filled = replace(known, uom=known.uom or new.uom * fill_uoms, nominal=nominal)
        sides: dict[str, Any] = {side: getattr(limits, side) for side in _TOLERANCE}
        if (filled := replace(filled, **sides)) != known or known is new:
            changed.append(filled)
    return plan.with_characteristics(changed) if changed else plan
