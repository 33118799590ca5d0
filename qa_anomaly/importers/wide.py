"""From a grid with a header and a unit a row, to units and problems."""

import re

import polars as pl

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Ambiguous, ReadOptions

_SERIAL = re.compile(r"serial(no|number)?|s/?n|unit|id|part(no|id)?|item_?no")
_LABEL = re.compile(r"result|label|class|status|defect(ive)?|fail(ed|ure)?|pass(ed)?|ok|good")
_TAG = re.compile(r"lot|batch|machine|cavity|operator|shift|gauge|stand")
_TIME = re.compile(r"(date)?time(stamp)?|date")
_LIMIT_ROWS = {"lsl": "lower", "usl": "upper", "nominal": "nominal"}
_BAD_WORDS = {"nok", "nio", "fail", "failed", "bad", "defective", "reject"}
_GOOD_WORDS = {"ok", "io", "pass", "passed", "good"}


def wide_table(grid: pl.DataFrame, source: str, fingerprint: str, options: ReadOptions) -> Measurements:
    headers = [text or f"column {place}" for place, text in enumerate(grid.row(0), 1)]
    if len({name_key(header) for header in headers}) < len(headers):
        raise InputError(f"{source} has two columns of the same name. Rename one.")
    body = grid[1:].rename(dict(zip(grid.columns, headers, strict=True)))
    kind = pl.first().str.to_lowercase().replace_strict(_LIMIT_ROWS, default=None).alias("\x00")
    limits = {field: row for *row, field in body.with_columns(kind).drop_nulls("\x00").iter_rows()}
    body = body.filter(kind.is_null()).drop(_column(headers, name, source) for name in options.ignore_columns)
    serial = _role(body.columns, options.serial_column, _SERIAL, source)
    label = _role(body.columns, options.label_column, _LABEL, source)
    time = _role(body.columns, None, _TIME, source)
    rest = [body[name] for name in body.columns if name not in (serial, label, time)]
    numbers = {each.name: _numbers(each) for each in rest if not _TAG.fullmatch(name_key(each.name))}
    measured = [name for name, column in numbers.items() if 2 * column.count() > body[name].count()]
    if not measured:
        raise InputError(f"{source} has no column of numbers. Check that its first row is the header.")
    nothing = pl.Series([None] * len(body))
    facts = {
        "serial": body[serial] if serial else nothing.cast(pl.String),
        "time": body[time].str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False) if time else nothing.cast(pl.Datetime),
        "defective": _defective(body[label], options) if label else nothing.cast(pl.Boolean),
    }
    return Measurements(
        source,
        fingerprint,
        tuple(
            _characteristic(name, {field: row[headers.index(name)] for field, row in limits.items()})
            for name in measured
        ),
        pl.DataFrame(facts),
        pl.DataFrame([each for each in rest if each.name not in measured]),
        pl.DataFrame([numbers[name] for name in measured]).to_numpy(order="c"),
        body.select(pl.nth(body.columns.index(name)) for name in measured),
        tuple(
            f"{name}, unit {row + 1}: '{body[name][row]}' is no number"
            for name in measured
            for row in (body[name].is_not_null() & numbers[name].is_null()).arg_true()[:100]
        ),
    )


def _column(headers: list[str], name: str, source: str) -> str:
    for header in headers:
        if name_key(header) == name_key(name):
            return header
    raise InputError(f"{source} has no column '{name}'. It has: {', '.join(headers[:20])}.")


def _role(headers: list[str], named: str | None, usual: re.Pattern[str], source: str) -> str | None:
    if named:
        return _column(headers, named, source)
    return next((header for header in headers if usual.fullmatch(name_key(header))), None)


def _numbers(texts: pl.Series) -> pl.Series:
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _characteristic(header: str, limits: dict[str, str | None]) -> Characteristic:
    with_uom = re.fullmatch(r"(.+?)\s*\[(.+)\]", header)
    return Characteristic(*(with_uom.groups() if with_uom else (header,)), **limits)  # type: ignore[arg-type]


def _defective(labels: pl.Series, options: ReadOptions) -> pl.Series:
    words = labels.str.to_lowercase()
    seen = set(words.drop_nulls().unique())
    if options.defective_value:
        return words == options.defective_value.lower()
    if seen <= _BAD_WORDS | _GOOD_WORDS:
        return words.is_in(_BAD_WORDS)
    if seen <= {"0", "1", "true", "false"} and (meaning := re.match("(defect|fail)|pass|ok|good", labels.name.lower())):
        return words.is_in({"1", "true"}) == bool(meaning[1])
    raise Ambiguous(f"Which value of '{labels.name}' means defective?", "defective_value", tuple(sorted(seen)[:12]))
