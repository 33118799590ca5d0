"""Tells a corrected typing error from a bad reading that was replaced, which still counts against its unit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto
from itertools import groupby, pairwise

import numpy as np

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import decimal_text, name_key, same_uom
from qa_anomaly.errors import ReadingError

_MM_PER_INCH = 25.4


class EntryErrorKind(Enum):
    DECIMAL_MARK = auto()
    SIGN = auto()
    INCHES = auto()
    DIGITS = auto()
    FIELDS = auto()
    DECIMALS = auto()  # more than its gauge gives


def readings_against(
    plan: Plan, entered: Mapping[str, Sequence[str]], final: Mapping[str, str]
) -> Iterator[tuple[Characteristic, str]]:
    """Yield the `entered` texts that fail plausibly, unless the `final` readings show them to be typing errors."""
    for name, texts in entered.items():
        if name not in plan.measured_names:
            continue
        each = plan[name]
        elsewhere = {name_key(text) for other, text in final.items() if other != name}
        for text in texts:
            is_misplaced = name_key(text) in elsewhere and not (each.attribute and text.strip().isalpha())
            with suppress(ReadingError):  # it was entered in another unit of measure
                if _fails_plausibly(each, text) and not (is_misplaced or _is_mistyped(each, text, final.get(name, ""))):
                    yield each, text


def _fails_plausibly(characteristic: Characteristic, text: str) -> bool:
    """Say whether a reading is out of tolerance by at most one tolerance width, and on a side that is possible."""
    reading = characteristic.parse(text)
    if characteristic.attribute:
        return bool(reading)
    lower, upper = tolerance_range(characteristic)
    if characteristic.lower is not None and reading < characteristic.lower:
        excess, is_possible = characteristic.lower - reading, not characteristic.natural_lower
    elif characteristic.upper is not None and reading > characteristic.upper:
        excess, is_possible = reading - characteristic.upper, not characteristic.natural_upper
    else:
        return False
    return is_possible and not float(excess) > (upper - lower) * (1 + 1e-9) > 0  # without a width, any excess counts


def _is_mistyped(characteristic: Characteristic, text: str, correction: str) -> bool:
    """Say whether `correction` is `text` with one typing error undone. One wrong digit may be a second measurement."""
    if not correction.strip():
        return False
    if characteristic.attribute:
        word, meant = name_key(text), name_key(correction)
        is_doubled = [key for key, _ in groupby(word)] == [key for key, _ in groupby(meant)]
        return (is_doubled or _is_part_of(word, meant)) and not characteristic.parse(correction)
    wrong, right = characteristic.parse(text), characteristic.parse(correction)
    return _is_part_of(decimal_text(wrong), decimal_text(right)) or any(
        math.isclose(intended, right, rel_tol=1e-3 if kind is EntryErrorKind.INCHES else 1e-12)
        for kind, intended in intended_readings(wrong, characteristic.uom)
    )


def _is_part_of(text: str, whole: str) -> bool:
    """Say whether `text` is `whole` cut short, or with one key missed."""
    return whole.startswith(text) or any(text == whole[:place] + whole[place + 1 :] for place in range(len(whole)))


def intended_readings(reading: Decimal, uom: str) -> Iterator[tuple[EntryErrorKind, float]]:
    """Yield each number that one entry error could have turned into this reading."""
    for places in range(1, max(len(reading.as_tuple().digits), 3) + 4):
        yield EntryErrorKind.DECIMAL_MARK, float(reading.scaleb(-places))
        yield EntryErrorKind.DECIMAL_MARK, float(reading.scaleb(places))
    yield EntryErrorKind.SIGN, -float(reading)
    if not uom or same_uom(uom, "mm"):
        yield EntryErrorKind.INCHES, float(reading) * _MM_PER_INCH
    if not uom or same_uom(uom, "in"):
        yield EntryErrorKind.INCHES, float(reading) / _MM_PER_INCH
    characters = list(decimal_text(reading))
    digits = [place for place, character in enumerate(characters) if character.isdigit()]
    for first, second in pairwise(digits):
        swapped = characters.copy()
        swapped[first], swapped[second] = swapped[second], swapped[first]
        yield EntryErrorKind.DIGITS, float("".join(swapped))


def tolerance_range(characteristic: Characteristic) -> tuple[float, float]:
    """Return the limits. The missing one of a one-sided tolerance is estimated if it can be, and else NaN."""
    lower, upper = (np.nan if each is None else float(each) for each in (characteristic.lower, characteristic.upper))
    if characteristic.lower is None and upper > 0:  # such as runout
        return 0.0, upper
    if characteristic.upper is None and lower > 0:  # such as strength
        return lower, 2 * lower
    return lower, upper
