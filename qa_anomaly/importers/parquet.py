"""Reads a Parquet file as a table whose header is the names of its columns."""

from typing import BinaryIO

import numpy as np
import polars as pl

from qa_anomaly.importers import bounds
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.layouts import table_of
from qa_anomaly.importers.options import Unreadable
from qa_anomaly.importers.tables import Grid, grid_of


def read_parquet(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    try:
        stream.seek(0)
        table = pl.scan_parquet(stream.read())
        types = {
            name: kind for name, kind in table.collect_schema().items() if not kind.is_nested() and kind != pl.Binary
        }
        count = table.select(pl.len()).collect().item()
        bounds.refuse_past(bounds.MOST_COLUMNS, len(types), "columns", context.source)
        bounds.refuse_past(bounds.MOST_UNITS, count, "rows", context.source)
        bounds.refuse_past(bounds.MOST_CELLS, count * len(types), "cells", context.source)
        if not types:
            raise context.no_measurements("it has no column of numbers or text")
        texts = (_as_text(pl.nth(list(table.collect_schema()).index(name)), kind) for name, kind in types.items())
        cells = table.select(text.alias(str(place)) for place, text in enumerate(texts)).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise Unreadable(f"{context.source} is a damaged Parquet file. Export it again.") from error
    bounds.refuse_long_cells(cells, context.source)
    grid = Grid(pl.concat([grid_of([list(types)], [1]).cells, cells]), np.arange(1, count + 2))
    return [interpret(table_of(grid, context, header_row=1), context)]


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.Datetime):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("Z" if kind.time_zone == "UTC" else ""))
    if kind == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    return column.cast(pl.String) if kind.is_numeric() else column.cast(pl.String).str.strip_chars().replace("", None)
