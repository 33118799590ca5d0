"""Units as rows of a list: their order, and what each says in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import digits

import polars as pl

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Status
from qa_anomaly.core.units import MAY_SHIP, STATUS_TEXT, Units
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Ints, blocks

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
_TITLES = {"log_density": "log p(x)", "model_version": "Model", "operator": "Inspected by", "recorded_at": "Recorded"}
LABEL = pl.when(pl.col("defective")).then(pl.lit("defective")).when(~pl.col("defective")).then(pl.lit("good"))
_COMPUTED = {
    "status": STATUS_TEXT,
    "reason": pl.coalesce("reason", pl.when("held").then(pl.lit("Held by an engineer"))),
    "label": pl.concat_str(
        LABEL, pl.when(pl.col("excluded").is_not_null()).then(pl.lit("excluded")), separator=", ", ignore_nulls=True
    ).replace("", None),
}


@dataclass(frozen=True)
class ListColumn:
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
        if self.kind == "fact" and (computed := _COMPUTED.get(self.name)) is not None:
            return (
                units.facts.select(set(computed.meta.root_names()))[rows].select(computed.alias(self.name)).to_series()
            )
        return (units.tag(self.name) if self.kind == "tag" else units.facts[self.name])[rows]


def fields_of(units: Units, first: tuple[str, ...], last: tuple[str, ...] = ()) -> list[ListColumn]:
    """Return the columns for the `first` facts, every tag and characteristic, and the `last` facts."""
    groups = (("fact", first), ("tag", units.tags.columns), ("reading", units.plan.names), ("fact", last))
    return [ListColumn(kind, name) for kind, names in groups for name in names]


def field_named(units: Units, name: str) -> ListColumn:
    fields = fields_of(units, ("serial", "time", "verdict", "status", "label", "log_density", "operator"))
    if found := [each for each in fields if name_key(each.name) == name_key(name)]:
        return found[0]
    raise InputError(f"There is no column '{name}'. There are: {', '.join(each.name for each in fields[:20])}.")


def in_order(units: Units, rows: Ints, field: ListColumn, descending: bool) -> Ints:
    """Return these rows sorted by a column. Blanks come last, and ties keep their order."""
    keys = _natural_keys(field.of(units, rows))
    return rows.take(keys.arg_sort(descending=descending, nulls_last=True).to_numpy())


def _natural_keys(keys: pl.Series) -> pl.Series:
    """Return sort keys. Texts that mostly differ only in a final number sort by it, so SN9 comes before SN10."""
    if keys.dtype != pl.String or not keys.count():
        return keys
    sample = keys.drop_nulls().gather_every(len(keys) // 1000 + 1)
    stem, count = sample.str.strip_chars_end(digits).value_counts(sort=True).row(0)
    if count <= 0.9 * len(sample):
        return keys
    numbers = keys.str.strip_prefix(stem).cast(pl.Int64, strict=False)
    odd = ((numbers.is_null() | ~keys.str.starts_with(stem)) & keys.is_not_null()).arg_true()  # such as a master part
    if 2 * len(odd) >= keys.count():
        return keys
    return numbers.scatter(odd, keys[odd].rank("dense").cast(pl.Int64) + numbers.max())


def as_spreadsheet_text(units: Units, rows: Ints, fields: list[ListColumn]) -> str:
    """Return tab-separated text with a header. A cell that would be read as a formula gets an apostrophe."""

    def guarded(texts: pl.Series) -> pl.Series:
        return texts.str.replace(r"^(\s*[=+@-])", "'$1") if texts.dtype == pl.String else texts

    header = guarded(pl.Series([field.title(units) for field in fields])).to_frame().transpose()
    cells = pl.DataFrame({str(place): guarded(field.of(units, rows)) for place, field in enumerate(fields)})
    return "".join(
        part.write_csv(separator="\t", include_header=False, datetime_format=TIME_FORMAT) for part in (header, cells)
    )


def as_texts(units: Units, rows: Ints, field: ListColumn) -> list[str]:
    values = field.of(units, rows)
    if field.kind == "reading":
        return ["" if each is None else f"{each:.12g}" for each in values]
    return (values.dt.strftime(TIME_FORMAT) if values.dtype == pl.Datetime else values).fill_null("").to_list()


def as_json_lines(units: Units, rows: Ints, progress: Progress) -> Iterator[bytes]:
    """Yield JSON lines in chunks, one line for each unit with its facts, `tags` and `readings`."""
    for block in blocks(len(rows), 16_384):
        progress(block.start / len(rows), "Writing the units")
        frame = units.facts[rows[block]].with_columns(
            pl.col("time", "recorded_at").dt.strftime("%FT%T"),
            id="number",
            held=pl.col("status").eq_missing(Status.ON_HOLD),
            may_ship=MAY_SHIP,
        )
        frame = frame.drop("number", "source_label", "is_marked", "is_complete", "is_correction", "was_held")
        for kind, names in (("tag", units.tags.columns), ("reading", units.plan.names)):
            columns = [ListColumn(kind, name).of(units, rows[block]) for name in names]
            frame = frame.with_columns((pl.struct(columns) if columns else pl.lit(None)).alias(f"{kind}s"))
        yield frame.write_ndjson().encode()
