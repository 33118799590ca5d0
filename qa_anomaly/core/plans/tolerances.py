"""Tolerances as a drawing writes them: 10 ±0.05, 10 +0.2/-0.1, 9.9 to 10.1, max 0.05."""

import re
from decimal import Decimal

from qa_anomaly.core.readings import parse_reading
from qa_anomaly.errors import InputError

EXAMPLES = "10 ±0.05, 10 +-0.05, 10 +0.2/-0.1, 9.9 to 10.1 or max 0.05"
_NUMBER = r"(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
_SIGNED = rf"[+-]?{_NUMBER}"
_UOM = r"(?P<uom> ?[^\d\s.,+±/-].*?)?"
_ALLOWANCE = rf"[+-] ?{_NUMBER}"
_ZERO = r"0(?:[.,]0+)?"
_ALLOWANCES = rf"(?P<one>{_ALLOWANCE}|(?<!\S){_ZERO})(?: ?/? ?(?P<other>{_ALLOWANCE}|(?<=[ /]){_ZERO}))?"
_LONGEST = 100
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<lower>{_SIGNED}) ?(?:\.\.\.?|…|to|~) ?(?P<upper>{_SIGNED}){_UOM}",
        rf"(?P<lower>{_NUMBER})(?P<dash>-| - )(?P<upper>{_NUMBER}){_UOM}",
        rf"(?:≤|<=?|max\.?) ?(?P<upper>{_SIGNED}){_UOM}",
        rf"(?:≥|>=?|min\.?) ?(?P<lower>{_SIGNED}){_UOM}",
        rf"(?P<upper>{_SIGNED}){_UOM} ?max\.?",
        rf"(?P<lower>{_SIGNED}){_UOM} ?min\.?",
        rf"(?P<nominal>{_SIGNED})? ?± ?(?P<both>{_NUMBER})(?P<percent> ?%)?{_UOM}",
        rf"(?P<nominal>{_SIGNED})? ?{_ALLOWANCES}{_UOM}",
    )
]
_SIGNS = str.maketrans("−–", "--", "Øø⌀")


def parse_tolerance(
    text: str, uom: str = "", nominal: Decimal | None = None, beside_nominal: bool = False
) -> dict[str, Decimal | None]:
    """The fields of a characteristic that the text sets. A plain number is the nominal, and leaves the limits alone.

    `beside_nominal` is for a field of its own, where 0.05 and +0.2/-0.1 are allowances on `nominal`.
    """
    spelled = re.sub(r"\+ ?/? ?-", "±", " ".join(text.translate(_SIGNS).split()))
    if beside_nominal and re.fullmatch(_NUMBER, spelled):
        spelled = f"±{spelled}"
    elif beside_nominal and re.fullmatch(_ALLOWANCES, spelled):
        spelled = f"{'' if nominal is None else nominal} {spelled}"
    elif re.fullmatch(rf"{_SIGNED} ?(?:{re.escape(uom)})?", spelled):  # before "5 min" can pass for a least of 5
        return {"nominal": parse_reading(spelled, uom)}
    found = next(filter(None, (form.fullmatch(spelled) for form in _FORMS if len(spelled) <= _LONGEST)), None)
    if not found:
        raise InputError(f"'{text}' is no nominal or tolerance. Write it like {EXAMPLES}.")
    parts = found.groupdict()

    def number(part: str) -> Decimal | None:
        digits = parts.get(part)
        return parse_reading(digits.replace(" ", "") + (parts["uom"] or ""), uom) if digits else None

    if "nominal" not in parts:
        lower, upper = number("lower"), number("upper")
        if parts.get("dash") and not (lower and upper and lower < upper):
            raise InputError(f"'{text}' could be a range or an allowance. Write it like {EXAMPLES}.")
        return {"lower": lower, "upper": upper}
    if (centre := number("nominal") if parts["nominal"] else nominal) is None:
        raise InputError(f"'{text}' needs a nominal before it, as in 10 ±0.05.")
    if (both := number("both")) is None:
        allowances = [number(part) or Decimal(0) for part in ("one", "other")]
    else:
        if parts["percent"] and uom != "%":
            both = abs(centre) * both / 100
        allowances = [-both, both]
    if not any(allowances):
        raise InputError(f"'{text}' allows nothing. Write it like {EXAMPLES}.")
    return {"nominal": centre, "lower": centre + min(allowances), "upper": centre + max(allowances)}
