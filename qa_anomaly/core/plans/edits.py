"""Edits of a plan from typed text, and how one engineer's edit joins another's."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.tolerances import parse_tolerance
from qa_anomaly.core.readings import parse_reading
from qa_anomaly.core.uoms import Conversion, conversion
from qa_anomaly.errors import ConflictError, InputError

_LONGEST_NAME = 200
_FIELDS = ("uom", "nominal", "lower", "upper", "tolerance", "resolution", "transform", "formula", "boundary")
_FLAGS = ("in_model", "record_only", "attribute", "natural_lower", "natural_upper")
BOUNDARIES = {"": (False, False), "lower": (True, False), "upper": (False, True), "both": (True, True)}


def edited(characteristic: Characteristic, typed: Mapping[str, object]) -> Characteristic:
    """Apply fields as they were typed. Empty text or None clears one; `nominal` and `tolerance` can set the limits."""
    if unknown := [field for field in typed if field not in (*_FIELDS, *_FLAGS)]:
        raise InputError(f"A characteristic has no '{unknown[0]}'. It has: {', '.join((*_FIELDS, *_FLAGS))}.")
    texts = {field: _one_line(typed[field]) for field in _FIELDS if field in typed}
    changes: dict[str, Any] = {field: _flag(typed[field]) for field in _FLAGS if typed.get(field, "") != ""}
    uom = texts.get("uom", characteristic.uom)
    characteristic = _in_uom(characteristic, uom)
    for field, text in texts.items():
        if field == "boundary":
            if text.lower() not in BOUNDARIES:
                raise InputError(f"'{text}' is no natural boundary. Type lower, upper or both, or leave it empty.")
            changes |= dict(zip(("natural_lower", "natural_upper"), BOUNDARIES[text.lower()], strict=True))
        elif field in ("uom", "formula", "transform"):
            changes[field] = "" if (field, text.lower()) == ("transform", "none") else text
        elif not text:  # an empty cell does not take back what the nominal's cell set
            changes = dict.fromkeys(("lower", "upper") if field == "tolerance" else (field,)) | changes
        elif field in ("nominal", "tolerance"):
            changes |= parse_tolerance(text, uom, changes.get("nominal", characteristic.nominal), field == "tolerance")
        else:
            changes[field] = parse_reading(text, uom)
    if changes.get("natural_lower") and changes.get("lower", characteristic.lower) is None:
        changes["lower"] = Decimal(0)  # as under a tolerance of "max 0.02"
    for side in ("lower", "upper"):
        if side in changes and changes[side] is None and f"natural_{side}" not in changes:
            changes[f"natural_{side}"] = False
    result = replace(characteristic, **changes)
    upper = texts.get("upper", "")
    return _with_allowances_added(result) if upper.startswith("+") or (upper and texts.get("lower")) else result


def _in_uom(each: Characteristic, uom: str) -> Characteristic:
    """Convert the nominal, the limits and the resolution, as the stored readings will be."""
    if not (how := conversion(each.uom, uom)) or how.is_identity:
        return each
    ways = dict.fromkeys(("nominal", "lower", "upper"), how) | {"resolution": Conversion(how.factor)}
    given = {field: number for field in ways if (number := getattr(each, field)) is not None}
    converted: dict[str, Any] = {field: ways[field].of_number(number) for field, number in given.items()}
    return replace(each, **converted)


def with_drawing(plan: Plan, part: str | None = None, revision: str | None = None) -> Plan:
    """Set the part and the revision. None leaves a field as it is."""
    part, revision = plan.part if part is None else part, plan.revision if revision is None else revision
    return replace(plan, part=_one_line(part), revision=_one_line(revision))


def _one_line(typed: object) -> str:
    text = "" if typed is None else " ".join(str(typed).split())
    if not text.isprintable():
        raise InputError(f"{text!r} holds a character that cannot be shown. Type it again.")
    return text


def _flag(typed: object) -> bool:
    text = str(typed).strip().lower()
    if text not in ("true", "yes", "x", "1", "false", "no", "0"):
        raise InputError(f"'{typed}' is neither yes nor no.")
    return text in ("true", "yes", "x", "1")


def _with_allowances_added(each: Characteristic) -> Characteristic:
    """Add the nominal to limits that can only be allowances, such as -0.1 and 0.2 beside 10."""
    if each.nominal is None or each.lower is None or each.upper is None:
        return each
    around_zero_only = each.lower <= 0 <= each.upper and not each.accepts(each.nominal)
    if not around_zero_only and abs(each.nominal) <= 2 * max(abs(each.lower), abs(each.upper)):
        return each
    if each.lower > 0:
        raise InputError(
            f"{each.name}: the limits {each.tolerance_text} are far from the nominal {each.nominal}. Give them in "
            f"full, or write the nominal with signed allowances, as in {each.nominal} +{each.upper}/-{each.lower}."
        )
    return replace(each, lower=each.nominal + each.lower, upper=each.nominal + each.upper)


def named(plan: Plan, name: str) -> Characteristic:
    """Return the plan's characteristic of this name, or else a new one."""
    return Characteristic(_checked_name(name)) if plan.find(name) is None else plan[name]


def renamed(plan: Plan, old: str, new: str, remember: bool = True) -> Plan:
    """Rename a characteristic. Stored readings need `remember`; without it, the old name is freed."""
    column, new = plan.column(old), _checked_name(new)
    if new == plan.names[column]:
        return plan
    plan = plan.with_characteristics([plan[old].renamed(new)])
    if remember:
        return plan
    fresh = replace(plan[new], former_names=())
    return replace(plan, characteristics=(*plan.characteristics[:column], fresh, *plan.characteristics[column + 1 :]))


def _checked_name(name: str) -> str:
    if not 0 < len(name := _one_line(name)) <= _LONGEST_NAME:
        raise InputError(f"A characteristic needs a name of 1 to {_LONGEST_NAME} characters.")
    return name


def merged(before: Plan, after: Plan, current: Plan) -> Plan:
    """Apply the change from `before` to `after` to `current`. What both changed, differently, is a conflict."""
    was, mine, theirs = ({each.identity: each for each in plan.characteristics} for plan in (before, after, current))
    kept = {}
    for identity in was | mine | theirs:
        versions = [each.get(identity) for each in (was, mine, theirs)]
        known = [each for each in versions[::-1] if each]
        names = tuple(dict.fromkeys(name for each in known for name in each.all_names))
        bare = [replace(each, former_names=()) if each and each.former_names else each for each in versions]
        if chosen := _chosen(known[-1].name, *bare):  # even an undone name stays known: readings may be under it
            former = tuple(name for name in names if name != chosen.name or name == names[0]) if names[1:] else ()
            kept[identity] = replace(chosen, former_names=former) if former else chosen
    shared = was.keys() & mine.keys() & theirs.keys()
    orders = [[identity for identity in each if identity in shared] for each in (was, mine, theirs)]
    mine_leads = list(was) == list(theirs) or _chosen("the order", *orders) != orders[2]
    leading, other = (mine, theirs) if mine_leads else (theirs, mine)
    order = [identity for identity in leading if identity in kept]
    last_shared = max((place for place, identity in enumerate(other) if identity in shared), default=-1)
    for place, identity in enumerate(other):
        if identity in kept and identity not in leading:
            order.insert(place if place < last_shared else len(order), identity)
    try:
        return Plan(
            _chosen("the part", before.part, after.part, current.part),
            _chosen("the revision", before.revision, after.revision, current.revision),
            tuple(kept[identity] for identity in order),
            current.version,
        )
    except InputError as error:
        raise ConflictError(f"Someone else changed the plan meanwhile, and your edit no longer fits: {error}") from None


def _chosen(subject: str, *versions: Any) -> Any:
    was, mine, theirs = versions
    if was not in (mine, theirs) and mine != theirs:
        raise ConflictError(f"Someone else changed {subject} meanwhile. Check their change, then make yours again.")
    return theirs if mine == was else mine
