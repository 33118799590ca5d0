"""Writes whole columns of cells as worksheet XML. xlsxwriter, which writes the rest, is ten times slower at it."""

from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any, Literal

import numpy as np
import polars as pl

from qa_anomaly.reports.unit_list import NUMBER, TIME_FORMAT
from qa_anomaly.stats.arrays import Ints

CellKind = Literal["text", "wrapped", "number", "percentage", "time"]
_LOOKS: dict[str, dict[str, object]] = {
    "": {},
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12, "font_color": "#1F4E8C"},
    "header": {"bold": True, "bg_color": "#E4EAF2", "bottom": 1, "text_wrap": True},
    "muted": {"font_color": "#586474"},
    "good": {"font_color": "#17753A", "bold": True},
    "bad": {"font_color": "#B3261E", "bg_color": "#FDE0DD", "bold": True},
    "warning": {"font_color": "#7A5000", "bg_color": "#FFF0C8", "italic": True},
}
LOOKS = {name: number for number, name in enumerate(_LOOKS)}
_MOST_DECIMALS = 12
# Number formats. The index of each of the first ones is its number of decimals.
_PATTERNS = [
    "0",
    *(f"0.{'0' * n}" for n in range(1, _MOST_DECIMALS + 1)),
    "General",
    "@",
    "0.0%",
    "yyyy-mm-dd hh:mm:ss",
]
_GENERAL, _TEXT, _PERCENTAGE, _TIME = range(_MOST_DECIMALS + 1, len(_PATTERNS))
_LAYOUTS: dict[str, dict[str, object]] = {"number": {"align": "right"}, "wrapped": {"text_wrap": True}}  # of text
_LONGEST_TEXT = 32_767  # Excel's limit
_DAY_ZERO, _FIRST_DAY = datetime(1899, 12, 30), datetime(1900, 3, 1)  # before that, Excel's calendar is wrong
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


class SheetCells:
    """Writes all text as inline strings, which Excel never treats as formulas or links."""

    def __init__(self, book: Any) -> None:
        self._style = cache(partial(_added_style, book))

    def xml(self, kind: CellKind, texts: pl.Series, looks: Ints) -> pl.Series:
        """Return a `c` element for each text. One that does not parse as `kind` stays text. `looks` come from LOOKS."""
        if kind in ("text", "wrapped"):
            return self._texts(kind, texts, looks).fill_null("<c/>")
        numbers, patterns = {"number": _numbers, "percentage": _percentages, "time": _days}[kind](texts)
        cells = pl.select(pl.concat_str(self._starts("", looks, patterns, "><v>"), numbers, pl.lit("</v></c>")))
        if numbers.null_count() > texts.null_count():
            cells = cells.select(pl.first().fill_null(self._texts(kind, texts, looks)))
        return cells.to_series().fill_null("<c/>")

    def _texts(self, kind: CellKind, texts: pl.Series, looks: Ints) -> pl.Series:
        lengths = texts.str.len_chars().fill_null(0)
        if (too_long := lengths > _LONGEST_TEXT).any():
            texts = (texts.str.head(_LONGEST_TEXT - 30) + "… (cut at Excel's limit)").zip_with(too_long, texts)
        escaped = texts.str.replace_all("_x[0-9a-fA-F]{4}_", "_x005F${0}").str.replace_many(_ESCAPES)
        patterns = np.where(lengths < 256, _TEXT, _GENERAL)  # Excel shows a longer "@" as ####
        starts = self._starts(kind, looks, patterns, ' t="inlineStr"><is><t xml:space="preserve">')
        return pl.select(pl.concat_str(starts, escaped, pl.lit("</t></is></c>"))).to_series()

    def _starts(self, layout: str, looks: Ints, patterns: Ints, rest: str) -> pl.Series:
        codes = looks * len(_PATTERNS) + patterns
        starts = [
            f'<c s="{self._style(*divmod(code, len(_PATTERNS)), layout)}"{rest}' if count else ""
            for code, count in enumerate(np.bincount(codes))
        ]
        return pl.Series(starts).gather(codes)


def _added_style(book: Any, look: int, pattern: int, layout: str) -> int:
    style = [*_LOOKS.values()][look] | _LAYOUTS.get(layout, {}) | {"num_format": _PATTERNS[pattern], "valign": "top"}
    return int(book.add_format(style)._get_xf_index())  # what xlsxwriter itself calls for a cell


def _numbers(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the valid numbers, and for each the format that shows as many decimals as it was written with."""
    text = pl.first()
    decimals = (text.str.len_bytes() - text.str.find(".", literal=True) - 1).fill_null(0).clip(upper_bound=_GENERAL)
    numbers, patterns = texts.to_frame().select(
        number=pl.when(text.str.contains(NUMBER), text.cast(pl.Float64, strict=False).is_finite()).then(text),
        pattern=pl.when(text.str.contains("e", literal=True)).then(_GENERAL).otherwise(decimals),
    )
    return numbers, patterns.to_numpy()


def _percentages(texts: pl.Series) -> tuple[pl.Series, Ints]:
    return texts.str.replace("%", "e-2"), np.full(len(texts), _PERCENTAGE)


def _days(texts: pl.Series) -> tuple[pl.Series, Ints]:
    times = texts.str.to_datetime(TIME_FORMAT, time_unit="us", strict=False)
    days = (times.set(times < _FIRST_DAY, None) - _DAY_ZERO).to_numpy() / np.timedelta64(timedelta(days=1))
    return pl.Series(days, nan_to_null=True).cast(pl.String), np.full(len(texts), _TIME)
