"""What dispositions and marks say about each unit today."""

import numpy as np
import polars as pl
from sqlalchemy import select

from qa_anomaly.core.inspection import Finding
from qa_anomaly.core.units import FACTS
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.project.database import Database
from qa_anomaly.project.schema import dispositions, inspections, marks

_SETTLED = pl.Schema({"id": pl.Int64, "settles": pl.Int64, "finding": pl.String, "decision": pl.String})
_LABELS = {Finding.GOOD.value: False, Finding.DEFECTIVE.value: True}


def with_status(database: Database, facts: pl.DataFrame) -> pl.DataFrame:
    """Fills `finding`, `decision`, `held`, `defective` and `excluded`."""
    earlier = (inspections.c.serial_key == dispositions.c.serial_key) & (
        inspections.c.id <= dispositions.c.inspection_id
    )
    query = select(-inspections.c.id, *dispositions.c["inspection_id", "finding", "decision"])
    with database.read() as connection:
        covered = connection.execute(
            query.join_from(dispositions, inspections, earlier).order_by(dispositions.c.id)
        ).all()
        marked = connection.execute(select(marks).order_by(marks.c.id)).all()
    # An attempt belongs to the first disposition at or after it, as last corrected.
    settled = (
        pl.DataFrame([tuple(row) for row in covered], _SETTLED, orient="row")
        .filter(pl.col("settles") == pl.col("settles").min().over("id"))
        .unique("id", keep="last")
    )
    every_mark = pl.concat(
        [pl.DataFrame(schema={"id": pl.Int64, "mark": pl.String, "reason": pl.String})]
        + [
            pl.DataFrame({"id": np.frombuffer(row.unit_ids, "<i8"), "mark": row.mark, "reason": row.reason})
            for row in marked
        ]
    )
    about_use = pl.col("mark").is_in(["excluded", "included"])
    labels = every_mark.filter(~about_use).unique("id", keep="last").drop("reason")
    exclusions = every_mark.filter(about_use).unique("id", keep="last").filter(mark="excluded").drop("mark")
    joined = facts.drop("finding", "decision")
    for table in (settled, labels, exclusions):
        joined = joined.join(table, on="id", how="left", maintain_order="left")

    def label(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(_LABELS, default=None, return_dtype=pl.Boolean)

    return joined.with_columns(
        held=pl.col("verdict").eq_missing(Verdict.INSPECT.value) & pl.col("finding").is_null(),
        defective=pl.when(pl.col("mark").is_null())
        .then(pl.coalesce(label("finding"), "source_label"))
        .otherwise(label("mark")),
        excluded=pl.col("reason"),
    ).select(FACTS.names())
