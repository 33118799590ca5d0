"""The one parser that says whether text is a reading, and how numbers are written back."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Annotated

from msgspec import DecodeError, Meta, json

from qa_anomaly.core.language import tr
from qa_anomaly.errors import ReadingError

_NUMBER = r"(?:[+-] *)?(?:[0-9]++[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,4})?"  # scales pad after the sign
_READING = re.compile(rf"({_NUMBER})\s*([^\d\s.,+-].*|1/.+)?")
_PLAIN = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]+)?").fullmatch
_PLAIN_LIST = json.Decoder(list[Annotated[float, Meta(ge=-1e20, le=1e20)]]).decode
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_LARGEST = Decimal("1e100")  # squares stay finite
_MOST_SHOWN = 40  # characters of refused text
_UOM_SPELLINGS = {"inch": "in", '"': "in", "μm": "um", "degc": "°c", "degf": "°f", "deg": "°", "1/min": "rpm"}


def parse_reading(text: str, uom: str = "") -> Decimal:
    """Parse a number with either decimal mark, in any locale. A unit of measure after it must match `uom`."""
    match = _READING.fullmatch(text.translate(_FULL_WIDTH).strip())
    shown = text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}…"
    if not match:
        raise ReadingError(tr("'{text}' is not a number. Type digits with one decimal point or comma.", text=shown))
    if (suffix := match[2]) and not same_uom(suffix, uom):
        ending = suffix[:_MOST_SHOWN]
        raise ReadingError(
            tr("'{text}' ends in '{ending}', but this is measured in {uom}.", text=shown, ending=ending, uom=uom)
            if uom
            else tr("'{text}' ends in '{ending}', but a plain number is needed.", text=shown, ending=ending)
        )
    number = Decimal(match[1].replace(",", ".").replace(" ", ""))
    if abs(number) > _LARGEST:
        raise ReadingError(tr("'{text}' is too large to be a reading. Measure again.", text=shown))
    return number


def value_of(text: str, uom: str = "") -> float:
    """Return the reading as a float, or NaN if the text is not one."""
    if _PLAIN(text):
        return float(text)
    try:
        return float(parse_reading(text, uom))
    except ReadingError:
        return math.nan


def values_in(texts: Sequence[str], uoms: Sequence[str]) -> list[float]:
    """Apply `value_of` to each text. Plain numbers are parsed as one JSON list, which is four times as fast."""
    joined = ",".join(texts)
    if joined.isascii() and "e" not in joined and "E" not in joined:
        with suppress(DecodeError):
            if len(values := _PLAIN_LIST(f"[{joined}]")) == len(texts):  # a decimal comma makes more
                return values
    return list(map(value_of, texts, uoms))


def same_uom(first: str, second: str) -> bool:
    one, other = (unicodedata.normalize("NFKC", uom).replace(" ", "") for uom in (first, second))
    if {one[:1], other[:1]} == {"m", "M"} and one[1:] == other[1:] and one[1:].isalpha() and one[1:] != "m":
        return False  # milli and mega
    return _UOM_SPELLINGS.get(one.lower(), one.lower()) == _UOM_SPELLINGS.get(other.lower(), other.lower())


def decimal_text(number: Decimal | None) -> str:
    """Format a number with all its digits, and with no exponent unless it would be very long."""
    if number is None:
        return ""
    return format(number, "f" if abs(number.adjusted()) < 12 else "e")


def name_key(name: str) -> str:
    """Return a key by which names or serials compare equal despite letter case, spacing and Unicode form."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
