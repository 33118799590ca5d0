"""Reads cells of text as numbers, with their decimal marks, thousands, uoms and marks for missing."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median_low

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.plans.tolerances import NUMBER, plain_typography
from qa_anomaly.core.readings import parse_reading, same_uom, value_of
from qa_anomaly.core.uoms import SI_PREFIXES
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.importers.vocabulary import MISSING, SCALABLE, is_uom
from qa_anomaly.stats.arrays import Floats

_SPLIT = re.compile(rf"({NUMBER})\s*(.*)", re.ASCII).fullmatch
_PLAIN = re.compile(r"-?\d+(?:[.,]\d+)?").fullmatch
_EITHER = r"^[+-]?[1-9]\d{0,2}[%s]\d{3}(?:[^\d.,eE]|$)"  # 1,234: a decimal or a thousand
_IS_EITHER = {mark: re.compile(_EITHER % mark).match for mark in ".,"}
_PREFIXED = re.compile(rf"([{''.join(SI_PREFIXES)}])({SCALABLE})").fullmatch
_GROUPING = {"point": ",", "comma": "."}  # the thousands mark that goes with each decimal mark


def split_number(text: str) -> tuple[str, str] | None:
    """Return the number that a cell starts with, and whatever follows it."""
    found = _SPLIT(plain_typography(text).strip())
    return (found[1], found[2]) if found else None


def without_brackets(text: str) -> str:
    """Turn an accountant's (5) into -5."""
    return re.sub(r"^\((\d[^()]*)\)$", r"-\1", text)


def is_number(text: str | None) -> bool:
    """Say whether a cell is meant as a number, be it with a uom, in brackets or with its sign behind."""
    if not text or _PLAIN(text):
        return bool(text)
    digits, rest = split_number(text.strip("()<>≤≥= ")) or ("", "")
    code = len(rest) == 1 and rest.isalpha() and text == digits + rest and digits.isdigit()  # cavity 2A
    return bool(digits) and (rest in ("", "-") or (bool(is_uom(rest)) and not code))


def decimal_of(digits: str, thousands: str = "") -> Decimal:
    """Convert a match of NUMBER. `thousands` is the mark that groups digits where that is in doubt."""
    digits = digits.replace(" ", "").replace("'", "")
    marks = re.findall("[.,]", digits)
    if len(marks) > 1:
        digits = digits.replace(marks[0], "")
    elif thousands and _IS_EITHER[thousands](digits):
        digits = digits.replace(thousands, "")
    return Decimal(digits.replace(",", "."))


def without_prefix(uom: str) -> tuple[int, str]:
    """Return the power of ten and the base: -6 and A for uA."""
    found = _PREFIXED(uom)
    return (SI_PREFIXES[found[1]], found[2]) if found else (0, uom)


def converted(number: Decimal, uom: str, wanted: str) -> Decimal | None:
    """Convert exactly, or return None unless the two uoms differ by an SI prefix at most."""
    if not uom or same_uom(uom, wanted):
        return number
    (power, base), (wanted_power, wanted_base) = without_prefix(uom), without_prefix(wanted)
    return number.scaleb(power - wanted_power) if same_uom(base, wanted_base) else None


def uom_in_cells(sample: Sequence[str]) -> str:
    """Return the uom that most cells end in."""
    endings = [parts[1] for text in sample if not _PLAIN(text) and (parts := split_number(text)) and is_uom(parts[1])]
    return Counter(endings).most_common(1)[0][0] if 2 * len(endings) > len(sample) else ""


def decimal_marks(sample: Sequence[str]) -> set[str]:
    """Return the marks that are decimal marks beyond doubt."""
    found: set[str] = set()
    for text in sample:
        if ("," in text and "," not in found) or ("." in text and "." not in found):
            digits = (split_number(text) or ("",))[0] if is_number(text) else ""
            marks = re.findall("[.,]", digits)
            if len(marks) > 1 and len(set(marks)) == 1:
                found.add(_other(marks[0]))
            elif marks and not _IS_EITHER[marks[-1]](digits):
                found.add(marks[-1])
    return found


def _other(mark: str) -> str:
    return "," if mark == "." else "."


@dataclass(frozen=True)
class NumberStyle:
    """How one file writes numbers."""

    marks: set[str]  # the `decimal_marks` of all its measurements
    separator: str | None

    def thousands(self, column: SourceColumn, sample: Sequence[str], context: ReadContext) -> str:
        """Return the mark that groups digits in this column's cells of the form 1,234 or 1.234, if any."""
        possible = "," if self.separator is None else ",."
        own = decimal_marks(sample)
        chosen = context.options.decimal or (None if self.marks else context.earlier.decimal)
        for mark in possible:
            example = next((text for text in sample if _IS_EITHER[mark](text)), None)
            if mark in own:
                continue
            if own:
                return mark
            if not example:
                continue
            if chosen:
                return _GROUPING[chosen] if _GROUPING[chosen] in possible else ""
            hundreds = any(re.fullmatch(r"-?[1-9]\d\d", text) for text in sample)  # 987 beside 1.012
            if self.marks == {_other(mark)} and (hundreds or self.separator is not None):
                context.note("thousands", f"In {column.title}, {example} is read as {decimal_of_text(example, mark)}.")
                return mark
            usual = self.separator == ";" if mark == "," else not (hundreds and self.separator == ";")
            if self.marks != {mark} and not (usual and (mark == "." or not hundreds)):
                question = f"{example} in {column.title} may be a decimal or a thousand. Which is the decimal mark?"
                context.ask(question, "decimal", tuple(_GROUPING))
        return ""


def decimal_of_text(text: str, thousands: str) -> Decimal:
    return decimal_of((split_number(text) or ("0",))[0], thousands)


def typical_of(sample: Sequence[str], thousands: str) -> float:
    """Return the median of the numbers other than 0, or NaN where there is none."""
    numbers = [number for text in sample if is_number(text) and (number := float(decimal_of_text(text, thousands)))]
    return median_low(numbers) if numbers else math.nan


def read_numbers(
    column: SourceColumn, judges: Sequence[Characteristic], thousands: str, context: ReadContext
) -> tuple[Floats, pl.Series]:
    """Return the (n,) values, NaN where there is none, and texts that `parse_reading` reads as the same.

    `judges` are the characteristic as the file gives it and, if it is there, as the plan does.
    """
    texts, uom = column.cells, next((each.uom for each in judges if each.uom), "")
    numbers = texts.cast(pl.Float64, strict=False)
    all_cast = numbers.null_count() == texts.null_count()  # then none has a comma
    if not all_cast:
        numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    odd = ~(np.abs(values) < 1e100)
    if texts.str.join().str.contains("[eE]")[0]:  # quicker than a search of each
        odd |= texts.str.contains(r"[eE][+-]?[0-9]{5}").fill_null(False).to_numpy()
    if texts.null_count():
        odd &= texts.is_not_null().to_numpy()
    grouped = np.zeros(len(texts), bool)
    if thousands and not (all_cast and thousands == ",") and texts.str.contains(thousands, literal=True).any():
        grouped = texts.str.contains(_EITHER % thousands).fill_null(False).to_numpy()
    if (places := np.flatnonzero(odd | grouped)).size:
        sure = np.abs(values[~(odd | grouped) & ~np.isnan(values)][:1000])
        if sure.size and sure.max() < 100:  # 12.345 among 12,3 and 12,4 is no thousand
            thousands = ""
        normalised = {text: _normalised(text, uom, thousands) for text in texts.gather(places).unique()}
        bounds = {text: bound for text in normalised if (bound := _bound_of(text, uom, thousands, judges))}
        for text, bound in list(bounds.items())[:1]:
            context.note("bound", f"In {column.title}, a reading such as {text} is taken as {bound}.")
        normalised |= bounds
        rewritten = texts.gather(places).replace_strict(normalised, return_dtype=pl.String)
        read = {text: value_of(text, uom) for text in normalised.values()}
        values[places] = rewritten.replace_strict(read, return_dtype=pl.Float64).to_numpy()
        texts = texts.clone().scatter(places, rewritten)
        unreadable = [text for text, value in read.items() if math.isnan(value) and not _is_missing(text, context)]
        faults = places[rewritten.is_in(unreadable).to_numpy()]
        context.cell_problems(column, faults, lambda text: _fault(text, uom))
    codes = [float(decimal_of_text(code, "")) for code in context.options.missing if is_number(code)]
    if codes and (places := np.flatnonzero(np.isin(values, codes))).size:
        values[places] = np.nan
        texts = texts.clone().scatter(places, None)
    return values, texts


def _normalised(text: str, uom: str, thousands: str) -> str:
    """Rewrite a cell as a plain number in the column's uom. Any other text stays as it is."""
    if not (parts := split_number(without_brackets(text))):
        return text
    number, rest = decimal_of(parts[0], thousands), parts[1]
    if rest == "-" and parts[0][0] not in "+-":
        number, rest = -number, ""
    scaled = converted(number, rest, uom)
    return text if scaled is None or abs(scaled) > 1e100 else str(scaled)


def _bound_of(text: str, uom: str, thousands: str, judges: Sequence[Characteristic]) -> str:
    """Return the number in a reading such as <0.01, unless it would pass where the true value could fail."""
    if not (found := re.fullmatch(r"([<≤>≥])=? ?(.+)", plain_typography(text))):
        return ""
    if math.isnan(value_of(bound := _normalised(found[2], uom, thousands), uom)):
        return ""
    for each in judges:
        # What cannot be detected is taken to be no less than zero.
        open_ended = not each.lower and value_of(bound, uom) > 0 if found[1] in "<≤" else each.upper is None
        if each.has_tolerance and each.accepts(parse_reading(bound, uom)) and not open_ended:
            return ""
    return bound


def _is_missing(text: str, context: ReadContext) -> bool:
    return bool(MISSING(text)) or text.casefold() in map(str.casefold, context.options.missing)


def _fault(text: str, uom: str) -> str:
    if (parts := split_number(text)) and is_uom(parts[1]):
        return (f"is not in {uom}" if uom else "has a uom that the column lacks") + ", and counts as missing"
    return "is not a number, and counts as missing"
