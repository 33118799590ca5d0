"""The one grammar of tolerances, for typing and for files: 10 ±0.05, 10 +0.2/-0.1, 9.9 to 10.1, max 0.05."""

import re
from decimal import Decimal

from qa_anomaly.core.readings import parse_reading
from qa_anomaly.errors import InputError

EXAMPLES = "10 ±0.05, 10 +-0.05, 10 +0.2/-0.1, 9.9 to 10.1 or max 0.05"
_GROUPED = r"[1-9]\d{0,2}(?:(?:[ ']\d{3})+(?:[.,]\d+)?|(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?)(?![\d.,])"
_UNSIGNED = rf"(?:{_GROUPED}|\d+(?:[.,](?!\.)\d*)?|[.,]\d+)(?:[eE][+-]?\d{{1,4}})?"
NUMBER = rf"[+-]?{_UNSIGNED}"
_UOM = r" ?(?P<uom>[^\d\s.,+±/-][^±+]*?)?"
_NOMINAL = rf"(?:R? ?(?!\+)(?P<nominal>{NUMBER}) ?(?P<own_uom>[^\d\s.,+±/-]+)?)? ?"
_ALLOWANCE = rf"(?:[+-] ?{_UNSIGNED}(?: ?%)?|(?<![^ /])0(?:[.,]0+)?)"
_FORMS = [
    re.compile(form, re.IGNORECASE).fullmatch
    for form in (
        rf"(?P<lower>{NUMBER}) ?(?:\.\.\.?|…|to|bis|~) ?(?P<upper>{NUMBER}){_UOM}",
        rf"(?P<lower>{NUMBER})(?P<dash>-| - )(?P<upper>{NUMBER}){_UOM}",
        rf"(?:≤|<=?|max\.?) ?(?P<upper>{NUMBER}){_UOM}",
        rf"(?:≥|>=?|min\.?) ?(?P<lower>{NUMBER}){_UOM}",
        rf"(?P<upper>{NUMBER}){_UOM} ?max\.?",
        rf"(?P<lower>{NUMBER}){_UOM} ?(?:min\.|(?-i:MIN|Min))",  # a plain "5 min" is a time
        rf"{_NOMINAL}± ?(?P<tolerance>{_UNSIGNED}(?: ?%)?){_UOM}",
        rf"{_NOMINAL}(?P<upper_offset>{_ALLOWANCE})(?: ?/? ?(?P<lower_offset>{_ALLOWANCE}))?{_UOM}",
    )
]
_SIXTIETHS = r"([0-5]?[0-9](?:[.,][0-9]+)?)"
_ANGLE = re.compile(rf"(?<![0-9.,])([0-9]{{1,3}}) ?[°º] ?{_SIXTIETHS} ?['′](?: ?{_SIXTIETHS} ?(?:''|[\"″”]))?")
_LONGEST = 100
_TYPOGRAPHY = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("−–’\xa0\u2009\u202f", "--'   ")


def plain_typography(text: str) -> str:
    """Return the text with plain digits and signs, and with angles such as 1°12'36" in decimal degrees."""
    return text if text.isascii() else _ANGLE.sub(_in_degrees, text.translate(_TYPOGRAPHY))


def _in_degrees(angle: re.Match[str]) -> str:
    degrees, minutes, seconds = (Decimal((part or "0").replace(",", ".")) for part in angle.groups())
    return f"{degrees + minutes / 60 + seconds / 3600:.10f}".rstrip("0").ljust(len(str(degrees)) + 5, "0") + "°"


def tolerance_parts(text: str) -> dict[str, str]:
    """Split a tolerance into nominal, lower, upper, tolerance, lower_offset, upper_offset and uom, as far as given.

    The parts stay text, and an allowance may end in %. The result is empty for text that is no tolerance.
    """
    text = re.sub(r"\+ ?/? ?-", "±", " ".join(plain_typography(text).split()))
    text = re.sub(r"^(?:\d+ ?[xX×] +|\d+[xX×](?=[Øø⌀R])|R[az] ?)?[Øø⌀φΦ∅ ]*", "", text)  # as in 4X Ø5 ±0.1
    found = next(filter(None, (form(text) for form in _FORMS if len(text) <= _LONGEST)), None)
    parts = {name: part.replace(" ", "") for name, part in found.groupdict().items() if part} if found else {}
    if own_uom := parts.pop("own_uom", ""):
        parts.setdefault("uom", own_uom)
        parts["nominal"] += own_uom
    if parts.pop("dash", ""):  # 10-0.1 may as well be a nominal with an allowance
        lower, upper = (float(re.sub(r"[.,'](?=.*[.,])|'", "", parts[s]).replace(",", ".")) for s in ("lower", "upper"))
        return parts if lower < upper and not 0 < upper < -lower / 2 else {}
    if "upper_offset" in parts and "lower_offset" not in parts:
        return {**parts, "lower_offset": "0"} if "nominal" in parts else {}
    return parts


def parse_tolerance(
    text: str, uom: str = "", nominal: Decimal | None = None, beside_nominal: bool = False
) -> dict[str, Decimal | None]:
    """Return the fields of a characteristic that typed text sets. A plain number sets only the nominal.

    `beside_nominal` is for a field of its own, where 0.05 and +0.2 are allowances on `nominal`.
    """
    plain = " ".join(plain_typography(text).split()).lstrip("Øø⌀ ")
    if beside_nominal and re.fullmatch(NUMBER, plain):
        plain = f"{plain}/0" if plain[0] in "+-" else f"±{plain}"
    elif beside_nominal and re.fullmatch(rf"{_ALLOWANCE} ?{_ALLOWANCE}", plain):
        plain = f"{'' if nominal is None else nominal} {plain}"
    elif re.fullmatch(rf"{NUMBER} ?(?:{re.escape(uom)})?", plain):
        return {"nominal": parse_reading(plain, uom)}
    if not (parts := tolerance_parts(re.sub("min$", "min.", plain) if uom != "min" else plain)):
        raise InputError(f"'{text}' is no nominal or tolerance. Write it like {EXAMPLES}.")
    parse_reading("0" + parts.pop("uom", ""), uom)  # refuses another uom
    numbers = {name: parse_reading(part.removesuffix("%"), uom) for name, part in parts.items()}
    if "lower" in numbers or "upper" in numbers:
        return {"lower": numbers.get("lower"), "upper": numbers.get("upper")}
    if (centre := numbers.pop("nominal", nominal)) is None:
        raise InputError(f"'{text}' needs a nominal before it, as in 10 ±0.05.")
    allowances = [abs(centre) * n / 100 if parts[name][-1] == "%" != uom else n for name, n in numbers.items()]
    if not any(allowances):
        raise InputError(f"'{text}' allows nothing. Write it like {EXAMPLES}.")
    allowances += [-allowances[0]] if "tolerance" in parts else []
    return {"nominal": centre, "lower": centre + min(allowances), "upper": centre + max(allowances)}
