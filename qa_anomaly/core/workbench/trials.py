"""Builds synthetic units for what-if questions, in which derived readings follow the ones that are varied."""

from collections.abc import Collection

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.stats.arrays import Floats


def follow_formulas(model: Model, plan: Plan, trials: Floats, varied: Collection[int]) -> None:
    """Recompute in place the derived inputs that depend on the `varied` ones and on nothing outside the model."""
    input_of = {column: place for place, column in enumerate(model.columns_in(plan))} if plan.formulas else {}
    moved = set(varied)
    for column, formula in plan.formulas.items():
        operands = {name: input_of.get(plan.column(name), -1) for name in formula.names}
        known = column in input_of and -1 not in operands.values()
        if known and input_of[column] not in varied and moved.intersection(operands.values()):
            trials[:, input_of[column]] = formula.on_columns({name: trials[:, i] for name, i in operands.items()})
            moved.add(input_of[column])


def spread_of(model: Model) -> Floats:
    """Return each input's standard deviation among good units, or a small share of its value if it is constant."""
    sigma = model.sample.std(axis=0)
    fallback = np.maximum(np.abs(model.sample[0]), 1) / 1000
    return np.asarray(np.where(np.ptp(model.sample, axis=0) > 0, sigma, fallback))
