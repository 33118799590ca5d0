"""How a model's scores are stored: as Parquet, with each unit given by its origin and number."""

from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection, select

from qa_anomaly.core.unit_ids import Origin, is_inspection, numbers_of, unit_ids
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.document_types import signed_unit_ids
from qa_anomaly.project.storage.schema import models

if TYPE_CHECKING:
    import polars as pl


def stored_scores(scores: "pl.DataFrame") -> bytes:
    ids = scores["id"].to_numpy()
    return documents.dump_frame(
        scores.drop("id").with_columns(is_inspection=is_inspection(ids), number=numbers_of(ids))
    )


def read_scores(connection: Connection, version: int) -> "pl.DataFrame":
    parquet = connection.execute(select(models.c.scores).where(models.c.version == version)).scalar_one()
    scores = documents.load_frame(parquet)
    if "id" in scores.columns:  # format 1
        return scores.with_columns(id=signed_unit_ids(scores["id"].to_numpy()))
    ids = np.where(
        scores["is_inspection"], *(unit_ids(origin, scores["number"]) for origin in (Origin.INSPECTION, Origin.IMPORT))
    )
    return scores.drop("is_inspection", "number").with_columns(id=ids)
