"""Units as rows of a list: their order, and what each says in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import digits
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import Units
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Ints, blocks

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
_TITLES = {"log_density": "log p(x)", "model_version": "Model", "operator": "Inspected by"}
_LABEL = pl.when(pl.col("defective")).then(pl.lit("defective")).when(~pl.col("defective")).then(pl.lit("good"))
_WORDS = (
    pl.when(pl.col("held")).then(pl.lit("on hold")),
    pl.coalesce(_LABEL, "finding"),
    pl.when(~pl.col("held")).then("decision"),  # a later hold overrules it
    pl.when(pl.col("excluded").is_not_null()).then(pl.lit("excluded")),
)
STATUS = pl.concat_str(_WORDS, separator=", ", ignore_nulls=True).replace("", None).alias("status")


@dataclass(frozen=True)
class Field:
    """A column of the list: a fact or "status", a tag, or a characteristic."""

    kind: str  # "fact", "tag" or "reading"
    name: str

    def title(self, units: Units) -> str:
        if self.kind == "fact":
            return _TITLES.get(self.name, self.name.capitalize())
        return units.plan[self.name].title if self.kind == "reading" else self.name

    def of(self, units: Units, rows: Ints) -> pl.Series:
        if self.kind == "reading":
            return pl.Series(self.name, units.values[:, units.plan.column(self.name)][rows], nan_to_null=True)
        if self.name == "status" and self.kind == "fact":
            facts = units.facts.select(set(STATUS.meta.root_names()))[rows]
            words = facts.with_columns(held=units.on_hold(rows)).lazy().select(STATUS)
            return words.collect(engine="streaming").to_series()  # three times as quick for a million
        return (units.tag(self.name) if self.kind == "tag" else units.facts[self.name])[rows]


def fields_of(units: Units, first: tuple[str, ...], last: tuple[str, ...] = ()) -> list[Field]:
    """Some facts, every tag and characteristic, then some more facts."""
    groups = (("fact", first), ("tag", units.tags.columns), ("reading", units.plan.names), ("fact", last))
    return [Field(kind, name) for kind, names in groups for name in names]


def field_named(units: Units, name: str) -> Field:
    fields = fields_of(units, ("serial", "time", "verdict", "status", "log_density", "operator"))
    if found := [each for each in fields if name_key(each.name) == name_key(name)]:
        return found[0]
    raise InputError(f"There is no column '{name}'. There are: {', '.join(each.name for each in fields[:20])}.")


def in_order(units: Units, rows: Ints, field: Field, descending: bool) -> Ints:
    """These rows sorted by a field. Blanks come last, and ties keep their order."""
    keys = field.of(units, rows)
    if keys.has_nulls():
        blank = keys.is_null().to_numpy()
        return np.concatenate([rows[~blank][_order(keys.drop_nulls(), descending)], rows[blank]])
    return rows[_order(keys, descending)]


def _order(keys: pl.Series, descending: bool) -> Ints:
    if keys.is_empty():
        return np.zeros(0, np.int64)
    numbers = _as_numbers(keys)
    return _text_order(keys, descending) if numbers is None else _stable_order(numbers.to_numpy(), descending)


def _text_order(texts: pl.Series, descending: bool) -> Ints:
    """By the first eight bytes in which texts differ, as one number. Only ties are compared as texts, which is slow."""
    least, greatest = (str(each).encode() for each in (texts.min(), texts.max()))
    shared = next((place for place, (a, b) in enumerate(zip(least, greatest, strict=False)) if a != b), len(least))
    heads = (texts.cast(pl.Binary).bin.slice(shared, 8) + pl.Series([bytes(8)])).bin.head(8)
    numbers = heads.bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy()
    order = _stable_order(numbers, descending)
    same = np.diff(numbers[order]) == 0
    tied = np.append(same, False) | np.append(False, same)
    order[tied] = order[tied][texts[order[tied]].arg_sort(descending=descending).to_numpy()]
    return order


def _stable_order(numbers: NDArray[Any], descending: bool) -> Ints:
    """Sorting each rank with its place in the low bits takes a fraction of the time of numpy's stable sort."""
    places: NDArray[Any]
    if numbers.dtype == np.int64 and int(numbers.max()) - int(numbers.min()) < 2**31:
        ranks, places = numbers - numbers.min(), np.arange(len(numbers), dtype=np.int32)
    else:
        ranks, places = np.zeros(len(numbers), np.int64), np.argsort(numbers)
        ordered = numbers[places]
        np.cumsum(ordered[1:] != ordered[:-1], out=ranks[1:])
    ranks *= -(2**32) if descending else 2**32  # in place: fresh memory costs as much as the sort
    ranks += places
    ranks.sort()
    ranks &= 0xFFFFFFFF
    return np.asarray(ranks)


def _as_numbers(keys: pl.Series) -> pl.Series | None:
    """Numbers sort fastest. Texts that differ only in a final number go by that, so SN9 comes before SN10."""
    if keys.dtype != pl.String:
        return keys.to_physical()
    sample = keys.gather_every(len(keys) // 1000 + 1)
    stem, count = sample.str.strip_chars_end(digits).value_counts(sort=True).row(0)
    if count > 0.9 * len(sample):
        numbers = keys.str.strip_prefix(stem).cast(pl.Int64, strict=False)
        odd = (numbers.is_null() | ~keys.str.starts_with(stem)).arg_true()  # a master part, say: they come last
        if len(odd) < len(keys) / 2:
            return numbers.scatter(odd, keys[odd].rank("dense").cast(pl.Int64) + numbers.top_k(1)[0])
    if 2 * sample.n_unique() <= len(sample):
        return keys.cast(pl.Enum(keys.unique().sort())).to_physical().cast(pl.Int64)
    return None


def as_spreadsheet_text(units: Units, rows: Ints, fields: list[Field]) -> str:
    """Tab-separated under a header. Text that a spreadsheet would take for a formula gets an apostrophe."""

    def guarded(texts: pl.Series) -> pl.Series:
        return texts.str.replace(r"^(\s*[=+@-])", "'$1") if texts.dtype == pl.String else texts

    header = guarded(pl.Series([field.title(units) for field in fields])).to_frame().transpose()
    cells = pl.DataFrame({str(place): guarded(field.of(units, rows)) for place, field in enumerate(fields)})
    return "".join(
        part.write_csv(separator="\t", include_header=False, datetime_format=TIME_FORMAT) for part in (header, cells)
    )


def as_texts(units: Units, rows: Ints, field: Field) -> list[str]:
    values = field.of(units, rows)
    if field.kind == "reading":
        return ["" if each is None else f"{each:.12g}" for each in values]
    return (values.dt.strftime(TIME_FORMAT) if values.dtype == pl.Datetime else values).fill_null("").to_list()


def as_json_lines(units: Units, rows: Ints, progress: Progress) -> Iterator[bytes]:
    """A line a unit: its facts, its `tags` and its `readings`."""
    for block in blocks(len(rows), 16_384):
        progress(block.start / len(rows), "Writing the units")
        frame = units.facts.drop("source_label")[rows[block]]
        frame = frame.with_columns(pl.col("time").dt.strftime("%FT%T"), held=units.on_hold(rows[block]))
        for kind, names in (("tag", units.tags.columns), ("reading", units.plan.names)):
            columns = [Field(kind, name).of(units, rows[block]) for name in names]
            frame = frame.with_columns((pl.struct(columns) if columns else pl.lit(None)).alias(f"{kind}s"))
        yield frame.write_ndjson().encode()
