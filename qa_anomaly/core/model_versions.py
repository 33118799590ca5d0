"""What is stored about a model: how it was fitted, and who put it in force."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.unit_ids import numbers_of
from qa_anomaly.stats.counts import Counts


@dataclass(frozen=True)
class SetAside:
    """A unit that Auto kept out of the baseline."""

    unit_id: int
    serial: str
    why: str

    @property
    def name(self) -> str:
        return self.serial or f"Unit {numbers_of(np.array(self.unit_id))}"


@dataclass(frozen=True)
class Backtest:
    """What a model with the same settings, fitted on the earlier units, would have made of the later ones."""

    fitted_on: int  # good units
    counts: Counts


@dataclass(frozen=True)
class FitRecord:
    settings: FitSettings
    plan_version: int
    baseline_count: int
    validation: Counts | None = None
    test: Counts | None = None
    set_aside: tuple[SetAside, ...] = ()
    backtest: Backtest | None = None
    last_lesson: int = 0  # the fit knew the units that were cleared up to here; later ones teach it


@dataclass(frozen=True, eq=False)
class ModelVersion:
    version: int
    model: Model
    record: FitRecord
    fitted_by: str
    fitted_at: datetime


@dataclass(frozen=True)
class Approval:
    id: int
    model_version: int
    approved_by: str
    approved_at: datetime
    reason: str
