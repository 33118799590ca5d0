"""Reads cells of text as times on the plant's clock. A column has one order of day, month and year."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, timedelta

import numpy as np
import polars as pl

from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.tables import SourceColumn, SourceTable
from qa_anomaly.importers.vocabulary import DATE, MISSING_MARKS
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
    r"\s*(?P<zone>(?:Z|UTC|GMT|Uhr|[A-Z]{2,3}T)?\s*(?:[+-]\d\d?(?::?\d\d)?)?)"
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


def is_clock_number(text: str) -> bool:
    return bool(re.fullmatch(r"(?:[01][0-9]|2[0-3])[0-5][0-9][0-5][0-9]", text.zfill(6)))


def is_clock_column(column: SourceColumn) -> bool:
    sample = column.sample()
    as_numbers = bool(sample) and column.header not in DATE and all(map(is_clock_number, sample))
    return as_numbers or 2 * sum(map(bool, map(is_clock, sample))) > len(sample)


def read_times(
    columns: Sequence[SourceColumn], table: SourceTable, context: ReadContext
) -> tuple[pl.Series, pl.Series]:
    """Read one column of times, or one of dates and one of clock times.

    Return the times on this computer's clock, and the same as they are written, which no time zone changes.
    """
    if not columns:
        nothing = pl.repeat(None, len(table), dtype=pl.Datetime("us"), eager=True)
        return nothing, nothing
    clocks = [each for each in columns if is_clock_column(each)]
    dated = next((each for each in columns if each not in clocks), columns[0])
    texts, sample = dated.cells, dated.sample()
    if sample and all(len(text) == 6 and is_date(f"20{text}") for text in sample):
        texts = "20" + texts
    if clocks and dated is not clocks[0]:
        days = texts.str.replace(r"[ T]00:00:00$", "")
        joined = pl.concat_str(days, _clock_times(clocks[0], context), separator=" ", ignore_nulls=True)
        texts = pl.select(joined).to_series().replace("", None)
    fraction = "%.f" if texts.str.contains(".", literal=True).any() else ""  # reading one takes seven times as long
    written = texts.str.to_datetime(f"%Y-%m-%d %H:%M:%S{fraction}", time_unit="us", strict=False, cache=False)
    if written.null_count() == texts.null_count() and not (written.dt.year() < 1900).any():
        return written, written
    counted = 2 * sum(map(is_time_number, sample)) > len(sample)
    written, in_utc = _from_numbers(texts) if counted else _from_texts(texts, dated.header, table, context)
    faults = written.is_null() & ~texts.str.contains(f"^(?:{MISSING_MARKS})$").fill_null(True)
    context.cell_problems(
        replace(dated, cells=texts), faults.arg_true().to_numpy(), lambda _: "is not a date, and is left out"
    )
    return _on_this_clock(written).zip_with(in_utc, written) if in_utc.any() else written, written


def _clock_times(column: SourceColumn, context: ReadContext) -> pl.Series:
    """Write clock times that are plain numbers, such as 80056, with colons."""
    if not all(map(str.isdigit, sample := column.sample())):
        return column.cells
    has_seconds = any(len(text) > 4 or int(text) > 2359 for text in sample)
    form = context.found["clock"] = "hhmmss" if has_seconds else context.setting("clock") or "hhmm"
    digits = column.cells.str.zfill(len(form)).str.pad_end(6, "0")
    return digits.str.replace(r"^(\d\d)(\d\d)(\d\d)$", "${1}:${2}:${3}")


def _from_numbers(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the times, and which of them are in UTC."""
    numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    micros = np.full(len(numbers), np.nan)
    for low, high, step, zero in _EPOCHS:
        inside = (low < numbers) & (numbers < high)
        micros[inside] = np.round(numbers[inside] * step + zero, -6 if zero else -3)
    times = pl.Series(micros).fill_nan(None).cast(pl.Int64).cast(pl.Datetime("us"))
    return times, pl.Series(numbers > _EPOCHS[1][0])


def _from_texts(texts: pl.Series, header: str, table: SourceTable, context: ReadContext) -> tuple[pl.Series, pl.Series]:
    """Return the times, and which of them are in UTC."""
    numbers = pl.col("h", "m", "s").cast(pl.Int8, strict=False).fill_null(0)
    found = []
    for block in blocks(len(texts), 50_000):
        context.report(0.6)
        found.append(
            texts[block].str.normalize("NFKC").str.extract_groups(_MOMENT).struct.unnest().with_columns(numbers)
        )
    parts = pl.concat(found)
    dates = parts["date"].drop_nulls().unique(maintain_order=True).to_list()
    order = _order(dates, header, table.date_order, context)
    day = pl.col("date").replace_strict({text: _day(text, order) for text in dates}, default=None, return_dtype=pl.Date)
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in "hms")
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    micros = pl.col("f").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    since_midnight = pl.duration(hours=hour, minutes=minute, seconds=second, microseconds=micros)
    valid = (hour <= 24) & (minute < 60) & (second <= 60)
    times = parts.select(pl.when(valid).then(day.cast(pl.Datetime("us")) + since_midnight)).to_series()
    in_utc = parts["zone"].str.contains(r"^(?:Z|UTC|(?:UTC|GMT)?\s*[+-]00?(?::?00)?)$")
    return times, in_utc.fill_null(False)


def _on_this_clock(times: pl.Series) -> pl.Series:
    """Convert from UTC. Any other offset is the plant's own, so such a time stays as it is written."""
    hours = times.dt.truncate("1h")
    since_1970 = hours.filter(hours.dt.year() > 1970).unique()  # Windows knows no offsets before
    offsets = {hour: hour.replace(tzinfo=UTC).astimezone().utcoffset() for hour in since_1970}
    return times + hours.replace_strict(offsets, default=timedelta(0), return_dtype=pl.Duration("us"))


def _order(dates: Sequence[str], header: str, by_format: str, context: ReadContext) -> str:
    """Return the order under which most of the dates exist. Where several serve equally and differ, ask."""
    if context.options.date_order == "ymd":
        return "ymd"
    days = {order: [_day(text, order) for text in dates] for order in ("dmy", "mdy", "ymd")}
    short = all(re.fullmatch(r"\d\d[-/]\d\d[-/]\d\d", text) for text in dates)  # the year may come first
    if not short or (by_format != "ymd" and any(day and day.year > date.today().year for day in days["ymd"])):
        del days["ymd"]
    fewest = min(each.count(None) for each in days.values())
    possible = [order for order, each in days.items() if each.count(None) == fewest]
    differing = [
        text for text, *read in zip(dates, *(days[order] for order in possible), strict=True) if len(set(read)) > 1
    ]
    if not differing:
        if not possible[1:]:
            context.found["date_order"] = possible[0]
        return possible[0]
    with_points = "dmy" if all("." in text for text in differing) else None
    known = (context.options.date_order, by_format, with_points, context.earlier.date_order)
    if order := next((each for each in known if each in possible), None):
        return order
    first = "the day or the month" if "ymd" not in possible else "the day, the month or the year"
    return context.ask(
        f"{differing[0]} in column {header} may have {first} first. Which is it?", "date_order", tuple(possible)
    )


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
