"""What dispositions, marks and corrections say about each unit today."""

from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from qa_anomaly.core.holds import Seen
from qa_anomaly.core.inspection import Finding
from qa_anomaly.core.units import rows_of
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.project.storage.database import Database, newest_id, sound_rows
from qa_anomaly.project.storage.schema import IS_CORRECTION, dispositions, inspections, marks
from qa_anomaly.stats.arrays import blocks

_COVERED = pl.Schema(
    dict.fromkeys(("attempt", "settles"), pl.Int64)
    | dict.fromkeys(("verdict", "finding", "decision", "time"), pl.String)
)
_LABELS = {"good": False, "defective": True}  # of findings and of marks
FLAGGED = pl.col("verdict").eq_missing(Verdict.INSPECT.value)


def read_seen(connection: Connection) -> Seen:
    correction = connection.scalar(select(func.max(inspections.c.id)).where(IS_CORRECTION)) or 0
    inspection, disposition, mark = (newest_id(connection, table) for table in (inspections, dispositions, marks))
    return Seen(inspection, disposition, mark, correction)


def with_status(database: Database, facts: pl.DataFrame, seen: Seen | None = None) -> pl.DataFrame:
    """Fills `finding`, `decision`, `held`, `defective` and `excluded`, as they are now or stood at `seen`."""
    if seen is None:
        with database.read() as connection:
            seen = read_seen(connection)
    ids, settled = facts["id"].to_numpy(), _settled(database, seen)
    with database.read() as connection:
        marked = sound_rows(connection, marks, select(marks).where(marks.c.id <= seen.mark).order_by(marks.c.id))
        corrected = np.isin(-ids, _corrected(connection, seen))
    # For each unit, the place of what is in force in `settled` or `marked`; -1 for nothing.
    disposition, label, use = np.full((3, len(ids) + 1), -1, np.int32)  # the spare slot takes withdrawn units
    disposition[rows_of(ids, -settled["attempt"].to_numpy())] = np.arange(len(settled))
    marked_ids = [np.frombuffer(row.unit_ids, "<i8") for row in marked]
    marked_rows = rows_of(ids, np.concatenate([ids[:0], *marked_ids]))
    for place, rows in enumerate(np.split(marked_rows, np.cumsum([len(each) for each in marked_ids], dtype=int))[:-1]):
        (use if marked[place].mark in ("excluded", "included") else label)[rows] = place

    def spread(values: pl.Series, places: NDArray[np.int32]) -> pl.Expr:
        return pl.lit(values.extend_constant(None, 1).gather(places[:-1]))

    labels = pl.Series([_LABELS.get(row.mark) for row in marked], dtype=pl.Boolean)
    reasons = pl.Series([row.reason if row.mark == "excluded" else None for row in marked], dtype=pl.String)
    marked_at = pl.Series([row.time for row in marked], dtype=pl.String)
    # The later word counts: a defect found in a unit once marked good makes it a defect.
    overruled = spread(_moments(settled["time"]), disposition) > spread(_moments(marked_at), label)
    status = facts.select("verdict", "source_label").select(
        finding=spread(settled["finding"], disposition),
        decision=spread(settled["decision"], disposition),
        held=FLAGGED & pl.Series(disposition[:-1] < 0),
        defective=pl.when(~overruled.fill_null(False) & pl.Series(label[:-1] >= 0))
        .then(spread(labels, label))
        .otherwise(pl.coalesce(spread(settled["label"], disposition), "source_label")),
        excluded=spread(reasons, use),
        mistyped=~FLAGGED & pl.Series(corrected & (use[:-1] < 0)),
    )
    # Readings that the operator took back are not learnt as good, unless the engineer says so.
    taken_back = pl.when(pl.col("mistyped") & pl.col("defective").is_null()).then(pl.lit("Corrected by a later entry"))
    status = status.with_columns(excluded=taken_back.otherwise("excluded")).drop("mistyped")
    # A column that stays blank goes on sharing its memory with the other blank ones.
    status = status.drop(each.name for each in status if not (each.count() or facts[each.name].count()))
    # Piece by piece: polars copies a whole frame whose columns are cut at different rows.
    ends = [0, *accumulate(facts["id"].chunk_lengths())]
    return pl.concat([facts[start:end].with_columns(status[start:end]) for start, end in pairwise(ends)])


def _corrected(connection: Connection, seen: Seen) -> list[int]:
    """The attempt before each correction."""
    earlier = inspections.alias()
    before = select(func.max(earlier.c.id)).where(
        earlier.c.serial_key == inspections.c.serial_key, earlier.c.id < inspections.c.id
    )
    query = select(before.scalar_subquery()).select_from(inspections)
    return list(filter(None, connection.scalars(query.where(IS_CORRECTION, inspections.c.id <= seen.correction))))


def _moments(times: pl.Series) -> pl.Series:
    return times.str.to_datetime("%+", time_zone="UTC")


def _settled(database: Database, seen: Seen) -> pl.DataFrame:
    """A row for each attempt that has a disposition: the first at or after it, as last mended."""
    earlier = (inspections.c.serial_key == dispositions.c.serial_key) & (
        inspections.c.id <= dispositions.c.inspection_id
    )
    query = select(
        inspections.c.id,
        dispositions.c.inspection_id,
        inspections.c.verdict,
        *dispositions.c["finding", "decision", "time"],
    )
    query = query.join_from(dispositions, inspections, earlier).order_by(dispositions.c.id)
    frames = [pl.DataFrame(schema=_COVERED)]
    for block in blocks(seen.disposition, 4096):
        with database.read() as connection:
            rows = connection.execute(query.where(dispositions.c.id.between(block.start + 1, block.stop))).all()
        frames.append(pl.DataFrame(list(zip(*rows, strict=True)), _COVERED, orient="col"))
    attempt, settles = pl.col("attempt"), pl.col("settles")
    settled = pl.concat(frames).filter(settles == settles.min().over(attempt)).unique("attempt", keep="last")
    # One unit gives one label, so that a mistyped attempt is not learnt as good nor a passing one as a defect.
    first_flagged = attempt.filter(FLAGGED).min().over(settles).fill_null(settles)
    defective = pl.col("finding") == Finding.DEFECTIVE.value
    labelled = attempt == pl.when(defective).then(first_flagged).otherwise(settles)
    return settled.with_columns(label=pl.when(labelled & pl.col("finding").is_in(list(_LABELS))).then(defective))
