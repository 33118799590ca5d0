"""Produces a report's rows as text, one block at a time, for the workbook, the CSV file and the PDF's lists."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cache, cached_property
from itertools import count
from typing import Literal

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Finding, Inspection
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.populations import IS_STOPPED
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import decimal_text, name_key
from qa_anomaly.core.unit_listing import LABEL
from qa_anomaly.core.units import STATUS_TEXT
from qa_anomaly.core.verdict import Kind
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.reports.evidence import Evidence, PlanBlock, blamed, reading_text
from qa_anomaly.stats.arrays import Bools, Floats, blocks

FieldKind = Literal["text", "number", "time"]
NUMBER = r"^-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$"
TIME_FORMAT = "%Y-%m-%d %H:%M:%S%.f"
_PLAIN = r"^-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,11})?$"  # what `reading_text` would leave as it is
_CELLS = 200_000  # a block; small enough that no step holds up the window's thread
_FROM_INSPECTIONS = (
    *("Reasons", "Note", "Decided by", "Operator", "Station", "UTC offset"),
    *("Source", "Plan version", "Model version", "Log density"),
)


@dataclass(frozen=True)
class ExportColumn:
    key: str  # its column in a block's frame
    header: str
    kind: FieldKind = "text"
    role: str = "tag"  # how the importer should read the column
    characteristic: Characteristic | None = None  # as the newest plan has it
    tolerance_varies: bool = False  # between the plans


@dataclass(frozen=True, eq=False)
class Rows:
    texts: pl.DataFrame  # one text column for each field; null where empty
    outside: Bools  # by row and field of `UnitList.readings`: out of the tolerance that it was judged by
    unusual: Bools  # the same for the other reasons


class UnitList:
    def __init__(self, evidence: Evidence, to_import: bool = False) -> None:
        """`to_import` adds what is needed to import the list again unchanged. A list with history always has it."""
        self._evidence = evidence
        self.has_history = len(evidence.inspected) < len(evidence.facts)
        self._to_import = to_import or self.has_history

    def __len__(self) -> int:
        return len(self._evidence.facts)

    @cached_property
    def readings(self) -> list[ExportColumn]:
        """Return the newest plan's characteristics, then those that earlier plans had or defined differently."""
        plans = {run.plan.version: run.plan for run in self._evidence.runs}
        fields: dict[str, ExportColumn] = {}
        names: set[str] = set()
        for _, plan in sorted(plans.items(), reverse=True):
            for meaning, each in zip(plan.meanings, plan.characteristics, strict=True):
                if meaning not in fields:
                    name = f"{each.name} in plan {plan.version}" if name_key(each.name) in names else each.name
                    header = f"{name} [{each.uom}]" if each.uom or name.endswith((")", "]")) else name
                    role = "ignore" if each.formula else "measurement"
                    fields[meaning] = ExportColumn(
                        f"reading:{meaning}", header, "number", role, replace(each, name=name)
                    )
                    names.add(name_key(name))
                elif _limits(fields[meaning].characteristic) != _limits(each):
                    fields[meaning] = replace(fields[meaning], tolerance_varies=True)
        return list(fields.values())

    @cached_property
    def fields(self) -> list[ExportColumn]:
        """Return all columns. A built-in column is renamed if a tag or a characteristic has the same name."""
        tags = [ExportColumn(f"tag:{name}", name) for name in self._evidence.tags.columns]
        taken = {name_key(each.characteristic.name if each.characteristic else "") for each in self.readings}

        def free(field: ExportColumn) -> ExportColumn:
            names = (field.header if number == 1 else f"{field.header} {number}" for number in count(1))
            header = next(name for name in names if name_key(name) not in taken)
            taken.add(name_key(header))
            return replace(field, header=header)

        def own(*names: str) -> list[ExportColumn]:
            numbers, times = ("Plan version", "Model version", "Log density"), ("Time", "Recorded")
            roles = {
                "Time": "time",
                "Label": "label",
                "Excluded": "excluded",
                "Log density": "ignore",
                "Recorded": "ignore",
            }
            return [
                free(
                    ExportColumn(
                        n, n, "number" if n in numbers else "time" if n in times else "text", roles.get(n, "tag")
                    )
                )
                for n in names
            ]

        tags = [free(each) for each in tags]
        first, labels = own("Serial", "Time"), own("Label", "Excluded")
        if self._evidence.inspected.is_empty():
            return [*first, *tags, *self.readings, *labels]
        verdicts = own("Status", "Verdict")
        decisions = own("Reasons", "Finding", "Decision", *_FROM_INSPECTIONS[1:], "Recorded")
        return [*first, *verdicts, *tags, *self.readings, *decisions, *labels]

    def preamble(self) -> list[list[str]]:
        """Return the rows below the header that tell the importer each column's limits and role."""
        if not self._to_import:
            return []
        limits = [
            [name, *(decimal_text(getattr(each.characteristic, limit, None)) for each in self.fields[1:])]
            for name, limit in (("LSL", "lower"), ("Nominal", "nominal"), ("USL", "upper"))
        ]
        return [*limits, ["Role", *(each.role for each in self.fields[1:])]]

    def blocks(self, progress: Progress) -> Iterator[Rows]:
        for run in self._evidence.runs:
            for block in blocks(len(run.values), max(_CELLS // len(self.fields), 1)):
                rows = slice(run.rows.start + block.start, run.rows.start + block.stop)
                progress(rows.start / len(self), "Writing the units")
                yield self._rows(replace(run, rows=rows, values=run.values[block]))

    def converted(self, block: Rows, convert: Callable[[FieldKind, pl.Series, list[int]], pl.Series]) -> pl.DataFrame:
        """Convert the columns of each kind in one call, end to end. A call for each column is slow for hundreds."""
        columns, height = block.texts.get_columns(), len(block.texts)
        for kind in dict.fromkeys(each.kind for each in self.fields):
            places = [place for place, each in enumerate(self.fields) if each.kind == kind]
            cells = convert(kind, pl.concat([columns[place] for place in places], rechunk=True), places)
            for place, column in zip(places, _columns(cells, height), strict=True):
                columns[place] = column.alias(str(place))
        return pl.DataFrame(columns)

    def _rows(self, run: PlanBlock) -> Rows:
        facts, plan = self._evidence.facts[run.rows], run.plan
        if not self._to_import:  # Excel shows a time with a fraction of a second as minutes and seconds alone
            facts = facts.with_columns(pl.col("time", "recorded_at").dt.truncate("1s"))
        keys = [f"reading:{meaning}" for meaning in plan.meanings]
        if run.inspected:
            inspections = list(self._evidence.read(facts["number"].to_list()))
            readings = _entered(plan, inspections)
            details = _text_frame(_FROM_INSPECTIONS, map(self._details, inspections, facts["finding"].is_not_null()))
            outside = _named(plan, inspections, Kind.OUT_OF_TOLERANCE, Kind.FAILED_CHECK)
            unusual = _named(plan, inspections, Kind.UNUSUAL_VALUE, Kind.UNUSUAL_PATTERN, Kind.INCOMPLETE)
        else:
            readings, details = _shortest(run.values), pl.DataFrame()
            outside = (run.values < plan.limits[0]) | (run.values > plan.limits[1])
            unusual = np.zeros_like(outside)
        columns = {
            **{each.name: each for frame in (facts.select(**_FROM_FACTS), details) for each in frame},
            **{f"tag:{each.name}": each for each in self._evidence.tags[run.rows]},
            **dict(zip(keys, _columns(readings, len(facts)), strict=True)),
        }
        empty = pl.repeat(None, len(facts), dtype=pl.String, eager=True)
        place_of = {each.key: place for place, each in enumerate(self.readings)}
        marks = np.zeros((2, len(facts), len(self.readings)), bool)
        marks[:, :, [place_of[key] for key in keys]] = outside, unusual
        return Rows(pl.DataFrame({each.key: columns.get(each.key, empty) for each in self.fields}), *marks)

    def _details(self, each: Inspection, has_disposition: bool) -> tuple[str | None, ...]:
        """Return an inspection's values for the columns in `_FROM_INSPECTIONS`."""
        decided = self._evidence.decisions_on(each.serial).covering(each.id) if has_disposition else None
        return (
            " ".join(verdict_lines(each)),
            decided.note or None if decided else None,
            decided.decided_by if decided else None,
            each.operator,
            each.station,
            _zone_text(each.time.tzinfo),
            each.entry.source or None,
            str(each.plan_version),
            None if each.model_version is None else str(each.model_version),
            None if each.log_density is None else f"{each.log_density:.4f}",
        )


# Left unlabelled and unmarked, these would be learnt as good units wherever the file is imported.
_DOUBTFUL = pl.coalesce(
    "excluded",
    pl.when(pl.col("finding") == Finding.MEASUREMENT_ERROR, pl.col("defective").is_null()).then(
        pl.lit("Measurement error")
    ),
    pl.when(pl.col("defective").ne_missing(True), IS_STOPPED).then(STATUS_TEXT),
    pl.when(pl.col("defective").is_null(), pl.col("finding").is_not_null()).then(
        pl.lit("Another attempt has the label")
    ),
)
_FROM_FACTS = {
    "Serial": pl.col("serial"),
    "Time": pl.col("time").dt.strftime(TIME_FORMAT),
    "Recorded": pl.col("recorded_at").dt.strftime(TIME_FORMAT),
    "Status": STATUS_TEXT.fill_null("Imported"),
    "Verdict": pl.col("verdict"),
    "Finding": pl.col("finding"),
    "Decision": pl.col("decision"),
    "Label": LABEL,
    "Excluded": _DOUBTFUL,
}


def _text_frame(names: Sequence[str], rows: Iterable[Iterable[str | None]]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, zip(*rows, strict=True), strict=True)), dict.fromkeys(names, pl.String))


def _limits(each: Characteristic | None) -> object:
    return each and (each.lower, each.upper)


@cache
def _zone_text(zone: tzinfo) -> str:
    return f"UTC{datetime.now(zone).isoformat()[-6:]}"


def _columns(cells: pl.Series, height: int) -> list[pl.Series]:
    return [cells.slice(start, height) for start in range(0, len(cells), height)]


def _entered(plan: Plan, inspections: Sequence[Inspection]) -> pl.Series:
    """Return the readings as they were entered, column after column."""
    by_unit: list[str | None] = []
    for each in inspections:
        by_unit += map(each.entry.readings.get, plan.names)
    places = np.arange(len(by_unit)).reshape(len(inspections), -1).T
    texts = pl.Series(by_unit, dtype=pl.String).gather(places.ravel())
    odd = ~texts.str.contains(_PLAIN).fill_null(True).to_numpy().reshape(places.shape)
    odd[list(plan.formulas)] = True
    normalised = [reading_text(plan, inspections[row], column) or None for column, row in np.argwhere(odd).tolist()]
    return texts.scatter(np.flatnonzero(odd), pl.Series(normalised, dtype=pl.String))


def _shortest(values: Floats) -> pl.Series:
    """Return the values column after column, each with the fewest digits that give the same number back."""
    return pl.Series(np.where(np.isfinite(values), values, np.nan).T.ravel(), nan_to_null=True).cast(pl.String)


def _named(plan: Plan, inspections: Sequence[Inspection], *kinds: Kind) -> Bools:
    named = np.zeros((len(inspections), len(plan.names)), bool)
    for row, each in enumerate(inspections):
        if each.reasons:
            named[row, [plan.column(name) for name in blamed(each, *kinds)]] = True
    return named
