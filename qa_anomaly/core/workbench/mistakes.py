"""The validation units that a draft gets wrong."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats

MOST_LISTED = 200  # of each kind


@dataclass(frozen=True, eq=False)
class Mistake:
    kind: Literal["Missed defect", "False alarm"]
    unit_id: int
    name: str
    log_density: float
    readings: Floats  # by model input
    group: str


def mistakes(tuning: Tuning, model: Model, units: Units) -> list[Mistake]:
    """Return the missed defects and then the false alarms, each with the worst first."""
    columns = usable_columns(model, units.plan)
    wrong = np.flatnonzero((tuning.effective < model.log_epsilon) != tuning.defective)
    wrong = wrong[np.argsort(tuning.scores[wrong], kind="stable")]
    missed = tuning.defective[wrong]
    listed = np.concatenate([wrong[missed][::-1][:MOST_LISTED], wrong[~missed][:MOST_LISTED]])
    rows = units.rows_of(tuning.ids[listed])
    listed, rows = listed[rows >= 0], rows[rows >= 0]  # an import may have been withdrawn since
    labels = labels_of(units, model.grouping_tags, rows)
    return [
        Mistake(
            "Missed defect" if tuning.defective[place] else "False alarm",
            int(tuning.ids[place]),
            name,
            float(tuning.scores[place]),
            units.values[row, columns],
            labels.names[code],
        )
        for place, row, name, code in zip(listed, rows, units.names(rows), labels.codes, strict=True)
    ]


def usable_columns(model: Model, plan: Plan) -> list[int]:
    """Return the plan's column for each model input, or raise if any has changed since the fit."""
    if changed := model.changed_in(plan):
        raise InputError(f"{', '.join(changed)} changed in the plan after this model was fitted. Fit again.")
    return model.columns_in(plan)
