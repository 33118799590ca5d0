"""Makes a characteristic from a column's header and the limits that the file gives beside it."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.plans.tolerances import NUMBER, plain_typography, tolerance_parts
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.numbers import converted, decimal_of, split_number, without_brackets, without_prefix
from qa_anomaly.importers.vocabulary import ELECTRIC, MISSING, Spec, is_uom, spec_of

_PAIR = re.compile(rf"([^\W\d]+) ?[=: ] ?({NUMBER})[,;]? *")
_BRACKETS = re.compile(r"(.+?)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL).fullmatch
_FULL_WIDTH_BRACKETS = str.maketrans("（）［］【】", "()[][]")
_LIMIT_OF = {Spec.MIN: Spec.LOWER, Spec.MAX: Spec.UPPER}
NUMERIC_SPECS = frozenset(Spec) - {Spec.UOM, Spec.ROLE, Spec.STATISTIC, Spec.SETTING}


def tolerance_in(text: str) -> dict[Spec, str]:
    """Return the parts of a tolerance such as `10 ±0.1 mm` or `lsl=1 usl=2`, and nothing for any other text."""
    pairs = {spec_of(key): number for key, number in _PAIR.findall(plain_typography(text))}
    if pairs and pairs.keys() <= NUMERIC_SPECS:
        found = {_LIMIT_OF.get(spec, spec): number for spec, number in pairs.items() if spec}
        found |= {Spec.UOM: uom} if (uom := _PAIR.sub("", plain_typography(text)).strip(" ,;")) else {}
    else:
        found = {Spec[name.upper()]: part for name, part in tolerance_parts(text).items()}
    return found if Spec.UOM not in found or is_uom(found[Spec.UOM]) else {}


@lru_cache(maxsize=20_000)
def split_header(header: str) -> tuple[str, Mapping[Spec, str]]:
    """Return the name, and the uom and tolerance that follow it."""
    name, spec = header, dict[Spec, str]()
    while found := _BRACKETS(name.translate(_FULL_WIDTH_BRACKETS)):
        square, inside = found[2] is not None, (found[2] or found[3] or "").strip()
        uom = is_uom(inside) or (square and not re.fullmatch(r"[\d:, ]+", inside))  # x[0] is an index
        said = tolerance_in(inside) if re.search(r"\d.*[^\d-]|[^\d-].*\d", inside) else {}
        if not said and (not uom or Spec.UOM in spec):
            break
        name, spec = found[1], (said or {Spec.UOM: inside.strip("-")}) | spec
    found = re.fullmatch(rf"(.+?) ((?:{NUMBER} ?(?:±|\+/?-)|[±≤≥]).+)", name)
    if found and (said := tolerance_in(found[2])):
        name, spec = found[1], said | spec
    found = re.fullmatch(r"(.*[^\s,/])(?: in |, ?| ?/ ?| )(\S+)", name)
    if found and Spec.UOM not in spec and re.fullmatch(r"[mµμu]m|[°º][CF]|[℃℉%]|rpm|[kM]Pa|bar|psi|kg|Nm", found[2]):
        name, spec = found[1].removesuffix(" in"), {Spec.UOM: found[2]} | spec
    return name, spec


def characteristic_of(
    name: str, spec: Mapping[Spec, str], typical: float, thousands: str, context: ReadContext
) -> Characteristic:
    """Make the characteristic. `typical`, a usual reading or NaN, settles limits that have two meanings."""
    spec = {_LIMIT_OF.get(kind, kind): text for kind, text in spec.items() if not MISSING(text or "-")}
    if said := tolerance_in(spec.get(Spec.TOLERANCE, "")):  # such as 10 ±0.1, which gives way to its parts
        spec = said | {kind: text for kind, text in spec.items() if kind is not Spec.TOLERANCE}
    given: dict[Spec, tuple[Decimal, str]] = {}
    for kind in [kind for kind in spec if kind in NUMERIC_SPECS]:
        digits, rest = split_number(without_brackets(spec[kind]).lstrip("<>=≤≥Øø⌀ ")) or ("", "")
        if digits and (rest in ("", "-") or is_uom(rest) or rest == spec.get(Spec.UOM)):
            number = decimal_of(digits, thousands)
            if len(number.as_tuple().digits) > 15:  # a spreadsheet's sum, such as 10.299999999999999
                number = Decimal(f"{float(number):.15g}")
            # Some testers write a dash for "no uom", and some programs write the sign behind.
            only_dash = sum(text.endswith("-") for text in spec.values()) == 1 < len(spec.keys() & NUMERIC_SPECS)
            given[kind] = (-number if rest == "-" and (typical < 0 or only_dash) else number, rest.strip("-"))
        elif kind is not Spec.TOLERANCE or not spec.keys() & (NUMERIC_SPECS - {Spec.TOLERANCE, Spec.NOMINAL}):
            context.problem(None, name, spec[kind], f"cannot be read as its {kind.value}, and is left out")
    uom = spec.get(Spec.UOM, "").strip("[]()") or _uom_of_limits(list(given.values()), typical)
    if context.options.skip_tolerances:
        return Characteristic(name, uom)
    numbers = {}
    for kind, (number, written_in) in given.items():
        share = written_in == "%" != uom and Spec.NOMINAL in given and kind not in (Spec.LOWER, Spec.UPPER)
        scaled = number * abs(given[Spec.NOMINAL][0]) / 100 if share else converted(number, written_in, uom)
        if scaled is None:
            context.problem(None, name, spec[kind], f"is not in {uom or 'the uom of the readings'}, and is left out")
        else:
            numbers[kind] = scaled
    try:
        return Characteristic(name, uom, numbers.get(Spec.NOMINAL), *_limits(numbers, typical))
    except InputError as error:
        raise OptionError(
            f"{context.source}: {error} Correct it, or leave its tolerances out.", "skip_tolerances"
        ) from error


def _uom_of_limits(limits: list[tuple[Decimal, str]], typical: float) -> str:
    """Return the readings' uom. Testers write limits as 4.000uA and readings in A, which their size shows."""
    written = [(abs(number), uom) for number, uom in limits if uom and (uom != "%" or len({u for _, u in limits}) == 1)]
    if not written:
        return ""
    number, uom = max(written)
    power, base = without_prefix(uom)
    if not power or not re.fullmatch(ELECTRIC, base):
        return uom
    if not number or not abs(typical) > 0:
        return base if len({uom for _, uom in written}) > 1 else uom
    gap = math.log10(abs(typical)) - float(number.log10())
    return base if abs(gap - power) < abs(gap) else uom


def _limits(numbers: Mapping[Spec, Decimal], typical: float) -> tuple[Decimal | None, Decimal | None]:
    nominal = numbers.get(Spec.NOMINAL)
    lower, upper = numbers.get(Spec.LOWER), numbers.get(Spec.UPPER)
    below, above = numbers.get(Spec.LOWER_TOLERANCE), numbers.get(Spec.UPPER_TOLERANCE)
    if lower is not None and upper is not None and nominal and lower <= 0 <= upper < abs(nominal) / 2:
        if abs(typical - float(nominal)) < abs(typical):  # "limits" of ±0.1 for readings about a nominal of 10
            lower, upper = nominal + lower, nominal + upper
    elif lower is None and upper is None:
        if (below, above) != (None, None) and _are_limits(below, above, nominal):
            lower, upper = below, above
        else:
            lower, upper = _from_offsets(numbers)
    return (None, None) if lower == upper == 0 else (lower, upper)  # how many programs write "no tolerance"


def _are_limits(below: Decimal | None, above: Decimal | None, nominal: Decimal | None) -> bool:
    if nominal is None:
        return True
    if below is not None and above is not None:
        return below <= nominal <= above and below < above and not below < 0 < nominal and not nominal < 0 < above
    return all(abs(each - nominal) < abs(each) for each in (below, above) if each is not None)


def _from_offsets(numbers: Mapping[Spec, Decimal]) -> tuple[Decimal | None, Decimal | None]:
    below = numbers.get(Spec.LOWER_OFFSET, numbers.get(Spec.LOWER_TOLERANCE))
    above = numbers.get(Spec.UPPER_OFFSET, numbers.get(Spec.UPPER_TOLERANCE))
    if Spec.MINUS in numbers:
        below = -abs(numbers[Spec.MINUS])
    elif below and below > 0 and Spec.LOWER_OFFSET not in numbers and (above is None or below >= above):
        below = -below  # written without its sign
    if below is None and above is None and Spec.TOLERANCE in numbers:
        below, above = -abs(numbers[Spec.TOLERANCE]), abs(numbers[Spec.TOLERANCE])
    if below is not None and above is not None and below > above:
        below, above = above, below
    nominal = numbers.get(Spec.NOMINAL)
    if nominal is None or below == above == 0:
        return None, None
    return None if below is None else nominal + below, None if above is None else nominal + above
