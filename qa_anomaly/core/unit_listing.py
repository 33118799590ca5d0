"""Units as rows of a list: their order, and what each says in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import Units
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Ints, blocks

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
_TITLES = {"log_density": "ln p(x)", "model_version": "Model"}
_LABEL = pl.when(pl.col("defective")).then(pl.lit("defective")).when(~pl.col("defective")).then(pl.lit("good"))
_WORDS = (
    pl.when(pl.col("held")).then(pl.lit("on hold")),
    pl.coalesce(_LABEL, "finding"),
    pl.col("decision"),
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
            return pl.Series(self.name, units.values[rows, units.plan.column(self.name)], nan_to_null=True)
        if self.name == "status" and self.kind == "fact":
            return units.facts.select(set(STATUS.meta.root_names()))[rows].select(STATUS).to_series()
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
    if keys.dtype == pl.String:
        keys = _sortable(keys)
    return rows[keys.arg_sort(descending=descending, nulls_last=True).to_numpy()]


def _sortable(texts: pl.Series) -> pl.Series:
    """Numbers where all are whole numbers, so that 9 comes before 10; ranks where few differ, which sort faster."""
    sample = texts.gather_every(len(texts) // 1000 + 1).drop_nulls()
    if not sample.cast(pl.Int64, strict=False).has_nulls():
        numbers = texts.cast(pl.Int64, strict=False)
        if numbers.null_count() == texts.null_count():
            return numbers
    if 2 * sample.n_unique() <= len(sample):
        return texts.cast(pl.Enum(texts.unique().drop_nulls().sort())).to_physical()
    return texts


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


def as_json_lines(units: Units, rows: Ints) -> Iterator[bytes]:
    """A line a unit: its facts, its `tags` and its `readings`."""
    for block in blocks(len(rows), 16_384):
        frame = units.facts.drop("source_label")[rows[block]].with_columns(pl.col("time").dt.strftime("%FT%T"))
        for kind, names in (("tag", units.tags.columns), ("reading", units.plan.names)):
            columns = [Field(kind, name).of(units, rows[block]) for name in names]
            frame = frame.with_columns((pl.struct(columns) if columns else pl.lit(None)).alias(f"{kind}s"))
        yield frame.write_ndjson().encode()
