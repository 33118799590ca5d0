"""How a file's characteristics join a plan. What contradicts the plan is raised, never merged."""

from collections.abc import Sequence
from dataclasses import replace

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import same_uom
from qa_anomaly.errors import InputError


def check_uoms(plan: Plan, characteristics: Sequence[Characteristic], source: str, where: str = "the plan") -> None:
    """A file's numbers must be in the plan's uom, wherever both name one."""
    for new in characteristics:
        known = new if plan.find(new.name) is None else plan[new.name]
        if new.uom and known.uom and not same_uom(new.uom, known.uom):
            raise InputError(
                f"{known.name} is in {known.uom} in {where} but in {new.uom} in {source}. "
                "Convert the readings, or ignore that column."
            )


def contradicts(known: Characteristic, new: Characteristic) -> bool:
    """Whether the file gives a limit that the plan's tolerance does not have."""
    pairs = ((new.lower, known.lower), (new.upper, known.upper))
    return known.has_tolerance and any(given not in (None, planned) for given, planned in pairs)


def merged_plan(
    plan: Plan, characteristics: Sequence[Characteristic], source: str, where: str = "the plan", fill_uoms: bool = True
) -> Plan:
    """New characteristics are added, and known ones get the uom, nominal and tolerance that they lack."""
    check_uoms(plan, characteristics, source, where)
    changed, taken = [], set[str]()
    for new in characteristics:
        known = new if plan.find(new.name) is None else plan[new.name]
        if known.name in taken:
            raise InputError(f"{source} has two columns for {known.name}. Ignore one of them.")
        taken.add(known.name)
        if contradicts(known, new):
            raise InputError(
                f"{known.name} has the tolerance {known.tolerance_text} in {where} but {new.tolerance_text} in "
                f"{source}. Correct one of them, or leave the file's tolerances out with --skip-tolerances."
            )
        limits = known if known.has_tolerance else new
        filled = (known.uom or new.uom * fill_uoms, new.nominal if known.nominal is None else known.nominal)
        if known is new or (*filled, limits.lower, limits.upper) != (
            known.uom,
            known.nominal,
            known.lower,
            known.upper,
        ):
            changed.append(replace(known, uom=filled[0], nominal=filled[1], lower=limits.lower, upper=limits.upper))
    return plan.with_characteristics(changed) if changed else plan
