"""Zeiss Calypso's result tables: `*_chr.txt` has a characteristic a row, and `*_hdr.txt` the date and the lot."""

from dataclasses import replace

import numpy as np
import polars as pl

from qa_anomaly.importers.job import Job
from qa_anomaly.importers.options import Role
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


def is_calypso(grid: Grid) -> bool:
    return {"planid", "partnb"} <= set(grid.cells.row(0))


def calypso_table(grid: Grid, facts: Grid | None, job: Job) -> SourceTable:
    """A long table. `facts` is the matching `*_hdr.txt`."""
    fields, rows = _fields(grid)
    if not {"id", "actual"} <= fields.keys():
        raise job.no_measurements("it only describes a Calypso run. Choose the matching _chr.txt file")
    columns = [
        SourceColumn(header, fields[key], rows, role=role) for key, (header, role) in _COLUMNS.items() if key in fields
    ]
    if facts and is_calypso(facts):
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
