"""Makes a characteristic from a column's header and the limits that the file gives beside it."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.plans.tolerances import NUMBER, plain_typography, tolerance_parts
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.numbers import (
    converted,
    decimal_of,
    decimal_of_text,
    is_number,
    split_number,
    without_brackets,
    without_prefix,
)
from qa_anomaly.importers.vocabulary import ELECTRIC, LIMITS, MISSING, Spec, is_uom, spec_of

_PAIR = re.compile(rf"([^\W\d]+) ?[=: ] ?({NUMBER})[,;]? *")
_BRACKETS = re.compile(r"(.+?)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\))", re.DOTALL).fullmatch
_FULL_WIDTH_BRACKETS = str.maketrans("（）［］【】", "()[][]")
_WHOLE = (Spec.TOLERANCE, Spec.SPECIFICATION)
_ALLOWANCES = LIMITS - {Spec.NOMINAL, Spec.LOWER, Spec.UPPER}
_DIAMETER = "Øø⌀φΦ∅R "
_FORM_ERROR = re.compile(
    r"(?i)flatness|roundness|circularity|cylindricity|straightness|run-?out|parallelism|perpendicularity|concentricity"
    r"|coaxiality|roughness|ebenheit|rundheit|rundlauf|planlauf|geradheit|zylinderform|rauheit"
).search
_LIMIT_OF = {Spec.MIN: Spec.LOWER, Spec.MAX: Spec.UPPER}


def tolerance_in(text: str) -> dict[Spec, str]:
    """Return the parts of a tolerance such as `10 ±0.1 mm` or `lsl=1 usl=2`, and nothing for any other text."""
    pairs = {spec_of(key): number for key, number in _PAIR.findall(plain_typography(text))}
    if pairs and pairs.keys() <= LIMITS:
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
    spec = _in_parts(spec)
    given = _given_numbers(name, spec, typical, thousands, context)
    uom = spec.get(Spec.UOM, "").strip("[]()")
    in_percent = uom == "%" or given.get(Spec.NOMINAL, (0, "%"))[1] == "%"
    shares = {kind for kind, (_, unit) in given.items() if unit == "%" and kind in _ALLOWANCES and not in_percent}
    uom = uom or _uom_of_limits([each for kind, each in given.items() if kind not in shares], typical)
    if context.options.skip_tolerances:
        return Characteristic(name, uom)
    numbers: dict[Spec, Decimal] = {}
    for kind in sorted(given, key=lambda kind: kind is not Spec.NOMINAL):
        number, written_in = given[kind]
        if kind in shares and Spec.NOMINAL in numbers:
            numbers[kind] = number * abs(numbers[Spec.NOMINAL]) / 100
        elif (scaled := converted(number, written_in, uom)) is not None:
            numbers[kind] = scaled
        else:
            context.problem(None, name, spec[kind], f"is not in {uom or 'the uom of the readings'}, and is left out")
    if Spec.MINUS in numbers:
        minus, convention = numbers.pop(Spec.MINUS), context.found.get("minus_sign")
        signed = convention == "signed" or spec[Spec.MINUS].startswith("+")
        numbers[Spec.LOWER_OFFSET] = minus if signed else -minus if convention == "unsigned" else -abs(minus)
    if Spec.NOMINAL not in numbers and not numbers.keys() & {Spec.LOWER, Spec.UPPER}:
        numbers |= _without_nominal(name, numbers, typical)
    nominal, (lower, upper) = numbers.get(Spec.NOMINAL), _limits(numbers, typical)
    if nominal is None and (lower, upper) == (None, None) and any(numbers.values()):
        context.problem(None, name, "", "its tolerance has no nominal, and is left out")
    sides = spec.get(Spec.NATURAL, "")
    # Flatness and its like are toleranced from a nominal of zero, which no part can be below.
    from_zero = lower == 0 and bool(upper) and (nominal == 0 or bool(_FORM_ERROR(name))) and Spec.NATURAL not in spec
    natural_lower = lower is not None and (from_zero or sides in ("lower", "both"))
    natural_upper = upper is not None and sides in ("upper", "both")
    try:
        return Characteristic(
            name, uom, nominal, lower, upper, natural_lower=natural_lower, natural_upper=natural_upper
        )
    except InputError as error:
        raise OptionError(f"{context.source}: {error} Correct the file.", "skip_tolerances") from error


def settle_minus_sign(specs: Iterable[Mapping[Spec, str]], context: ReadContext) -> None:
    """Find out what a sign under -Tol means, where some entries have one and others have none.

    PC-DMIS writes 0.1 for a lower limit below the nominal, and -0.02 for one above it. Others do the opposite.
    """
    pairs = [
        (float(decimal_of_text(spec[Spec.MINUS], "")), float(decimal_of_text(spec.get(Spec.UPPER_OFFSET, "0"), "")))
        for spec in specs
        if is_number(spec.get(Spec.MINUS)) and spec[Spec.MINUS][0] != "+"
    ]
    convention = context.setting("minus_sign")
    if not convention and any(minus < 0 for minus, _ in pairs) and any(minus > 0 for minus, _ in pairs):
        signs = {"signed": 1, "unsigned": -1}
        possible = [name for name, sign in signs.items() if all(sign * m < plus for m, plus in pairs if m)]
        question = "-Tol is written both with and without a minus sign. How is it meant?"
        convention = context.ask(question, "minus_sign", (*possible, "below")) if possible[1:] else None
        convention = convention or next(iter(possible), "below")
        if convention != "below" and not possible[1:]:
            context.note("minus sign", f"-Tol is read as {convention}, so some lower limits lie above their nominal.")
    if convention:
        context.found["minus_sign"] = convention


def _without_nominal(name: str, numbers: Mapping[Spec, Decimal], typical: float) -> dict[Spec, Decimal]:
    """Complete a tolerance that has no nominal: a sheet may name a row by it, and a form error has none."""
    if numbers and (parts := split_number(name.lstrip(_DIAMETER))) and not parts[1]:
        nominal = decimal_of(parts[0])
        return {Spec.NOMINAL: nominal} if abs(typical - float(nominal)) < 0.1 * abs(typical) else {}
    zone = numbers.get(Spec.TOLERANCE) or numbers.get(Spec.UPPER_OFFSET)
    is_zone = zone and not numbers.get(Spec.LOWER_OFFSET) and not typical < 0 and not typical > 5 * zone
    return {Spec.UPPER: zone} if zone and is_zone and (_FORM_ERROR(name) or "position" in name.lower()) else {}


def _in_parts(spec: Mapping[Spec, str]) -> dict[Spec, str]:
    """Split a whole tolerance such as `10 ±0.1` into its parts, which give way to any that stand on their own."""
    parts = {kind: text for kind, text in spec.items() if not MISSING(text or "-")}
    for extreme, limit in _LIMIT_OF.items():
        if extreme in parts:
            parts.setdefault(limit, parts.pop(extreme))
    for kind in (Spec.TOLERANCE, Spec.SPECIFICATION, Spec.NOMINAL):
        if said := tolerance_in(parts.get(kind, "")):
            parts = said | {other: text for other, text in parts.items() if other is not kind}
    if is_number(parts.get(Spec.SPECIFICATION, "").lstrip(_DIAMETER)):
        parts.setdefault(Spec.NOMINAL, parts.pop(Spec.SPECIFICATION))
    return parts


def _given_numbers(
    name: str, spec: Mapping[Spec, str], typical: float, thousands: str, context: ReadContext
) -> dict[Spec, tuple[Decimal, str]]:
    """Return each limit's number and the uom that it is written in, and list those that cannot be read."""
    given = {}
    for kind in [kind for kind in spec if kind in LIMITS]:
        digits, rest = split_number(without_brackets(spec[kind]).lstrip(f"<>=≤≥{_DIAMETER}")) or ("", "")
        if digits and (rest in ("", "-") or is_uom(rest) or rest == spec.get(Spec.UOM)):
            number = decimal_of(digits, thousands)
            if len(number.as_tuple().digits) > 15:  # a spreadsheet's sum, such as 10.299999999999999
                number = Decimal(f"{float(number):.15g}")
            # Some testers write a dash for "no uom", and some programs write the sign behind.
            only_dash = sum(text.endswith("-") for text in spec.values()) == 1 < len(spec.keys() & LIMITS)
            given[kind] = (-number if rest == "-" and (typical < 0 or only_dash) else number, rest.strip("-"))
        elif kind not in _WHOLE or not spec.keys() & (LIMITS - {*_WHOLE, Spec.NOMINAL}):
            context.problem(None, name, spec[kind], f"cannot be read as its {kind.value}, and is left out")
    return given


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
    elif lower is None or upper is None:  # each side may be given either way
        as_limits = (below, above) != (None, None) and _are_limits(below, above, nominal)
        below, above = (below, above) if as_limits else _from_offsets(numbers)
        lower, upper = below if lower is None else lower, above if upper is None else upper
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
    if below and below > 0 and Spec.LOWER_OFFSET not in numbers and (above is None or below >= above):
        below = -below  # written without its sign
    if below is None and above is None and Spec.TOLERANCE in numbers:
        below, above = -abs(numbers[Spec.TOLERANCE]), abs(numbers[Spec.TOLERANCE])
    if below is not None and above is not None and below > above:
        below, above = above, below
    nominal = numbers.get(Spec.NOMINAL)
    if nominal is None or below == above == 0:
        return None, None
    return None if below is None else nominal + below, None if above is None else nominal + above


def with_percent(cell: str, heading: str | None) -> str:
    """Return a limit's cell with the percent sign that its heading, such as `Tolerance %`, gives for it."""
    return f"{cell}%" if "%" in (heading or "") and cell[-1].isdigit() else cell
