"""Finds the units of new files that the project already has from other files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row, select

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import key_of
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.chunks import decode_chunk
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.schema import chunks
from qa_anomaly.stats.arrays import Bools, Floats

_RUN = 10  # units without a serial or a time are the same ones only where so many agree in a row
_VARIED = 6  # of those must differ from each other, as a coarse gauge gives equal runs by chance
_BATCH_UNITS = 20_000  # read in one transaction


def repeated_units(
    database: Database, files: Sequence[Measurements], earlier: Sequence[Row[Any]], plan: Plan
) -> list[Bools]:
    """Return for each file an (n,) mask of the units that an earlier import, or an earlier one of these files, has.

    Two units are the same if they agree in serial, time, label and every reading that the new file has.
    """

    def identities(names: Sequence[str]) -> list[str]:
        return [name_key(name) if plan.find(name) is None else plan[name].identity for name in names]

    stored = {row.id: identities(documents.load(list[str], row.characteristics)) for row in earlier if row.unit_count}
    own = [identities([each.name for each in file.characteristics]) for file in files]
    by_columns, repeated = defaultdict[tuple[str, ...], list[int]](list), [np.zeros(len(file), bool) for file in files]
    for place, names in enumerate(own):
        by_columns[tuple(sorted(names))].append(place)
    for columns, places in by_columns.items():
        sources = {import_id: names for import_id, names in stored.items() if set(columns) <= set(names)}
        if not sources and not places[1:]:
            continue
        parts = [
            _hashes(facts, values[:, [sources[import_id].index(name) for name in columns]], -1)
            for import_id, facts, values in _stored_units(database, sources)
        ]
        parts += [_hashes(files[at].facts, files[at].values[:, np.argsort(own[at])], at) for at in places]
        for place, mask in zip(places, _seen_before(pl.concat(parts), [len(files[at]) for at in places]), strict=True):
            repeated[place] = mask
    return repeated


def _stored_units(database: Database, names: dict[int, list[str]]) -> Iterator[tuple[int, pl.DataFrame, Floats]]:
    first = 1
    while names:
        with database.read() as connection:
            first = (
                connection.scalar(
                    select(chunks.c.first_unit)
                    .where(chunks.c.first_unit >= first)
                    .order_by(chunks.c.first_unit)
                    .limit(1)
                )
                or 0
            )
            batch = select(chunks).where(chunks.c.first_unit.between(first, first + _BATCH_UNITS - 1))
            rows = connection.execute(batch.order_by(chunks.c.first_unit)).all()
        if not first:
            return
        yield from (
            (row.import_id, *decode_chunk(row, len(names[row.import_id]))) for row in rows if row.import_id in names
        )
        first += _BATCH_UNITS


def _hashes(facts: pl.DataFrame, values: Floats, file: int) -> pl.DataFrame:
    """Return a hash of each unit, and whether its serial or its time tells it from all others."""
    bits = np.nan_to_num(values + 0.0, nan=np.inf).view(np.uint64)  # one pattern for zero, and one for missing
    weights = np.random.default_rng(0).integers(2**62, size=values.shape[1], dtype=np.uint64) * 2 + 1
    readings = pl.Series("readings", ((bits ^ (bits >> np.uint64(32))) * weights).sum(axis=1))
    is_dated = pl.col("time").dt.time() != pl.time(0)  # a day alone tells too little
    return facts.with_columns(readings).select(
        hash=pl.struct(key_of(pl.col("serial")), "time", pl.col("defective").fill_null(False), "readings").hash(),
        named=(~pl.col("serial").str.contains(r"^\d{1,3}$")).fill_null(False) | is_dated.fill_null(False),
        file=pl.lit(file, pl.Int32),
    )


def _seen_before(units: pl.DataFrame, sizes: Sequence[int]) -> list[Bools]:
    """Split off the masks of the last files, which have these numbers of units."""

    def in_earlier_file(key: pl.Expr) -> pl.Expr:
        return pl.col("file").first().over(key) != pl.col("file")

    seen = units.select(in_earlier_file(pl.col("hash"))).to_series().to_numpy()
    found = seen & units["named"].to_numpy()
    if (seen & ~found).any():
        window = [pl.col("hash").shift(-step) for step in range(_RUN)]
        whole = (pl.col("file").shift(1 - _RUN) == pl.col("file")) & (pl.concat_list(window).list.n_unique() >= _VARIED)
        runs = units.with_columns(run=pl.concat_list(window).hash(), whole=whole.fill_null(False))
        starts = runs.select(in_earlier_file(pl.col("run")) & pl.col("whole")).to_series().to_numpy()
        found |= np.convolve(starts, np.ones(_RUN, int))[: len(starts)] > 0
    return np.split(found[len(found) - sum(sizes) :], np.cumsum(sizes)[:-1])
