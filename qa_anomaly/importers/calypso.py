"""Zeiss Calypso's result tables: `*_chr.txt` has a characteristic a row, and `*_hdr.txt` the date and the lot."""

import re
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.delimited import delimited_grid, text_blocks
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.layouts import a_unit_a_row
from qa_anomaly.importers.matching import match_names
from qa_anomaly.importers.options import Role
from qa_anomaly.importers.sources import beside, open_source
from qa_anomaly.importers.tables import Grid, SourceColumn, SourceTable
from qa_anomaly.importers.vocabulary import Spec

_COLUMNS = {
    "partnb": ("Serial", Role.SERIAL),
    "planid": ("Part type", Role.TAG),
    "id": ("Characteristic", Role.CHARACTERISTIC),
    "actual": ("Value", Role.MEASUREMENT),
    "nominal": (Spec.NOMINAL.value, Role.IGNORE),
    "lowertol": (Spec.LOWER_OFFSET.value, Role.IGNORE),
    "uppertol": (Spec.UPPER_OFFSET.value, Role.IGNORE),
    "unit": (Spec.UOM.value, Role.IGNORE),
}
_FACTS = {
    "date": ("Date", Role.TIME),
    "time": ("Time", Role.TIME),
    "lotid": ("Lot", Role.TAG),
    "cavity": ("Cavity", Role.TAG),
    "operid": ("Operator", Role.TAG),
    "dmeid": ("Gauge", Role.TAG),
}


def read_calypso(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    grid, facts = delimited_grid(text_blocks(stream, context), context), None
    name = re.sub(r"(?i)_chr(?=\.txt$)", "_hdr", context.source)
    for path in beside(context.path.with_name(name), ".txt") if context.path else ():
        with open_source(path) as companion:
            facts = delimited_grid(text_blocks(companion, context), context)
    start = grid.cells.to_series().head(2).drop_nulls()  # the first heading, and the name of the measurement plan
    match_names("Calypso", start, context)
    table = a_unit_a_row(_table(grid, facts, context), context)
    plans = {text for each in table.columns if each.header == "Part type" for text in each.sample()}
    return [interpret(replace(table, part=plans.pop() if len(plans) == 1 else ""), context)]


def _table(grid: Grid, facts: Grid | None, context: ReadContext) -> SourceTable:
    """Return a table with a reading a row. `facts` is the matching `*_hdr.txt`."""
    fields, rows = _fields(grid)
    if not {"id", "actual"} <= fields.keys():
        raise context.no_measurements("it only describes a Calypso run. Choose the matching _chr.txt file")
    columns = [
        SourceColumn(header, fields[key], rows, role=role) for key, (header, role) in _COLUMNS.items() if key in fields
    ]
    if "exceed" in fields:  # it is empty or 0 within the tolerance, which does not say that the part is good
        exceeds = fields["exceed"].str.contains("[1-9]").fill_null(False)
        cells = pl.select(pl.when(exceeds).then(pl.lit("NOK"))).to_series()
        columns.append(SourceColumn("Exceeds", cells, rows, role=Role.LABEL))
    lower, upper = (fields.get(f"nat{side}tolid", fields["id"].clear(len(rows))) == "2" for side in ("lower", "upper"))
    if lower.any() or upper.any():
        sides = (
            pl.when(lower & upper)
            .then(pl.lit("both"))
            .when(lower)
            .then(pl.lit("lower"))
            .when(upper)
            .then(pl.lit("upper"))
        )
        columns.append(SourceColumn(Spec.NATURAL.value, pl.select(sides).to_series(), rows, role=Role.IGNORE))
    if facts and "partnb" in facts.cells.row(0):
        said, _ = _fields(facts)
        for key, (header, role) in _FACTS.items():
            if key in said and said[key].count():
                by_part = dict(zip(said["partnb"].fill_null(""), said[key], strict=True))
                cells = fields["partnb"].fill_null("").replace_strict(by_part, default=None, return_dtype=pl.String)
                columns.append(replace(columns[0], header=header, cells=cells, role=role))
    return SourceTable(columns)


def _fields(grid: Grid) -> tuple[dict[str, pl.Series], np.ndarray]:
    header = grid.cells.row(0)
    keep = ~grid.cells.to_series().is_in(["END", header[0]]).fill_null(False)
    fields = dict(zip(header, grid.cells.filter(keep), strict=True))
    return fields, grid.rows[keep.to_numpy()]
