"""Sets a stored draft's epsilon anew. Only validation units are looked at, so test figures steer nothing."""

from dataclasses import replace

import polars as pl

from qa_anomaly.core.learning.thresholds import Validation, with_threshold
from qa_anomaly.core.learning.training import Draft
from qa_anomaly.core.model import Model
from qa_anomaly.core.settings import FitSettings


class Tuning(Validation):
    def __init__(self, draft: Draft) -> None:
        units = draft.scores.filter(role="validation")
        self.draft, self.ids = draft, units["id"].to_numpy()
        share = float(draft.scores.select(pl.col("defective").sum() / pl.col("id").n_unique()).item())
        unusual = units["unusual_value"].to_numpy().astype(bool)
        super().__init__(units["log_density"].to_numpy(), unusual, units["defective"].to_numpy(), share)

    def model_by(self, settings: FitSettings) -> Model:
        """Return the draft's model with the epsilon that `settings` ask for; see `FitSettings.with_rule`."""
        return with_threshold(self.draft.model, settings, self)

    def draft_with(self, model: Model, settings: FitSettings) -> Draft:
        return replace(self.draft, record=replace(self.draft.record, settings=settings)).with_model(model)
