"""Reads cells of text as times on the plant's clock. A column has one order of day, month and year."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, timedelta

import numpy as np
import polars as pl

from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.importers.vocabulary import MISSING_MARKS
from qa_anomaly.stats.arrays import blocks

_MONTHS = (
    "jan|ene feb|fév mar|mär|mrz apr|avr|abr may|mai jun|juin jul|juil aug|aoû|ago sep oct|okt nov dec|dez|déc|dic"
)
_NAME = r"[^\W\d]{3,10}\.?"
_DATE = (
    rf"(?:\d{{1,4}}[-/.年] ?\d\d?[-/.月] ?\d{{4}}|\d{{1,4}}[-/.年] ?\d\d?[-/.月] ?\d\d?日?"
    rf"|\d\d?\.?[- /]?{_NAME}[- /]?(?:\d{{4}}|\d\d)"
    rf"|{_NAME} \d\d?,? \d{{4}}|(?:19|20)\d\d[01]\d[0-3]\d)"
)
_CLOCK = (
    r"(?P<h>\d\d?)[:.-]?(?P<m>\d\d)(?:[:.-]?(?P<s>\d\d)(?:[.,](?P<f>\d+))?)?\s*(?P<half>[AaPp])?\.?(?:[Mm]\.?)?"
    r"\s*(?P<zone>(?:Z|UTC|GMT|Uhr|[A-Z]{2,3}T)?\s*(?:[+-]\d\d(?::?\d\d)?)?)"
)
_MOMENT = rf"^(?:{_NAME},? )??(?P<date>{_DATE})(?:[\sT/._,-]*{_CLOCK})?$"
_IS_MOMENT = re.compile(_MOMENT).match
is_clock = re.compile(r"[012]?\d(?::[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?|\.[0-5]\d\.[0-5]\d)(?:\s*[AaPp][Mm])?").fullmatch
_EPOCHS = (  # the range of the numbers, microseconds in one, and microseconds from 1970 to their zero
    (25_000, 75_000, 86_400e6, -25_569 * 86_400e6),  # a spreadsheet's days
    (5e8, 4e9, 1e6, 0),
    (5e11, 4e12, 1e3, 0),
)


def is_date(text: str) -> bool:
    found = _IS_MOMENT(text)
    return bool(found and any(_day(found["date"], order) for order in ("dmy", "mdy")))


def is_time_number(text: str) -> bool:
    number = float(text.replace(",", ".")) if re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?", text) else 0
    return any(low < number < high for low, high, *_ in _EPOCHS)


def read_times(columns: Sequence[SourceColumn], context: ReadContext) -> pl.Series:
    """Read one column of times, or one of dates and one of clock times."""
    clocks = [each for each in columns if 2 * sum(map(bool, map(is_clock, each.sample()))) > len(each.sample())]
    dated = next((each for each in columns if each not in clocks), columns[0])
    texts = dated.cells
    if clocks and dated is not clocks[0]:
        days = texts.str.replace(r"[ T]00:00:00$", "")
        texts = pl.select(pl.concat_str(days, clocks[0].cells, separator=" ", ignore_nulls=True)).to_series()
        texts = texts.replace("", None)
    fraction = "%.f" if texts.str.contains(".", literal=True).any() else ""  # reading one takes seven times as long
    times = texts.str.to_datetime(f"%Y-%m-%d %H:%M:%S{fraction}", time_unit="us", strict=False, cache=False)
    if times.null_count() > texts.null_count() or (times.dt.year() < 1900).any():
        sample = dated.sample()
        counted = 2 * sum(map(is_time_number, sample)) > len(sample)
        times = _from_numbers(texts) if counted else _from_texts(texts, dated.header, context)
        faults = times.is_null() & ~texts.str.contains(f"^(?:{MISSING_MARKS})$").fill_null(True)
        context.cell_problems(
            replace(dated, cells=texts), faults.arg_true().to_numpy(), lambda _: "is not a date, and is left out"
        )
    return times


def _from_numbers(texts: pl.Series) -> pl.Series:
    numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    micros = np.full(len(numbers), np.nan)
    for low, high, step, zero in _EPOCHS:
        inside = (low < numbers) & (numbers < high)
        micros[inside] = np.round(numbers[inside] * step + zero, -6 if zero else -3)
    times = pl.Series(micros).fill_nan(None).cast(pl.Int64).cast(pl.Datetime("us"))
    return _on_this_clock(times) if (numbers > _EPOCHS[1][0]).any() else times


def _from_texts(texts: pl.Series, header: str, context: ReadContext) -> pl.Series:
    numbers = pl.col("h", "m", "s").cast(pl.Int8, strict=False).fill_null(0)
    found = []
    for block in blocks(len(texts), 50_000):
        context.report(0.6)
        found.append(
            texts[block].str.normalize("NFKC").str.extract_groups(_MOMENT).struct.unnest().with_columns(numbers)
        )
    parts = pl.concat(found)
    dates = parts["date"].drop_nulls().unique(maintain_order=True).to_list()
    order = _order(dates, header, context)
    day = pl.col("date").replace_strict({text: _day(text, order) for text in dates}, default=None, return_dtype=pl.Date)
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in "hms")
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    micros = pl.col("f").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    since_midnight = pl.duration(hours=hour, minutes=minute, seconds=second, microseconds=micros)
    valid = (hour <= 24) & (minute < 60) & (second <= 60)
    times = parts.select(pl.when(valid).then(day.cast(pl.Datetime("us")) + since_midnight)).to_series()
    in_utc = parts["zone"].str.contains(r"^(?:Z|UTC|(?:UTC|GMT)?\s*[+-]00(?::?00)?)$")
    return _on_this_clock(times).zip_with(in_utc, times) if in_utc.any() else times


def _on_this_clock(times: pl.Series) -> pl.Series:
    """Convert from UTC. Any other offset is the plant's own, so such a time stays as it is written."""
    hours = times.dt.truncate("1h")
    since_1970 = hours.filter(hours.dt.year() > 1970).unique()  # Windows knows no offsets before
    offsets = {hour: hour.replace(tzinfo=UTC).astimezone().utcoffset() for hour in since_1970}
    return times + hours.replace_strict(offsets, default=timedelta(0), return_dtype=pl.Duration("us"))


def _order(dates: Sequence[str], header: str, context: ReadContext) -> str:
    if context.options.date_order == "ymd":
        return "ymd"
    day_first, month_first = ([_day(text, order) for text in dates] for order in ("dmy", "mdy"))
    if day_first.count(None) != month_first.count(None):
        return "dmy" if day_first.count(None) < month_first.count(None) else "mdy"
    differing = [text for text, one, other in zip(dates, day_first, month_first, strict=True) if one != other]
    if context.options.date_order or all("." in text for text in differing):  # with points, the day comes first
        return context.options.date_order or "dmy"
    question = f"{differing[0]} in column {header} may have the day or the month first. Which is it?"
    return context.ask(question, "date_order", ("dmy", "mdy"))


def _day(text: str, order: str) -> date | None:
    """Read a date. `order` counts only where the text does not settle it."""
    numbers = re.findall(r"\d+", text)
    if name := re.search(r"[^\W\d年月日]{3,}", text):
        months = (str(place) for place, names in enumerate(_MONTHS.split(), 1) if re.match(names, name[0].lower()))
        numbers, order = [next(months, "0"), *numbers], "mdy"
    elif len(numbers) == 1:
        numbers = [text[:4], text[4:6], text[6:]]
    if len(numbers) != 3:
        return None
    parts = dict(zip("ymd" if len(numbers[0]) > 2 else order, map(int, numbers), strict=True))
    year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 70 else 1900)
    try:
        return date(year, parts["m"], parts["d"]) if 1900 <= year < 2200 else None
    except ValueError:
        return None
