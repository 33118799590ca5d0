"""Simulated servers whose load and traffic rise together, and units made straight from arrays."""

import numpy as np
import polars as pl

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.units import FACTS, Units

STUCK = {"load": "62", "traffic": "76"}  # high load and low traffic, each usual by itself
NAMES = ("load", "traffic", "memory")


def servers(good=1000, stuck=10, seed=0, width=3):
    """Return values and labels. The defects come last; columns after the first two have nothing to do with them."""
    random = np.random.default_rng(seed)
    load = np.concatenate([random.normal(50, 9, good), random.normal(61, 2, stuck)])
    traffic = np.concatenate([2 * load[:good] * random.normal(1, 0.03, good), random.normal(77, 3, stuck)])
    values = np.column_stack([load, traffic, random.normal(30, 2, (good + stuck, max(width - 2, 0)))])
    return values[:, :width].round(2), np.arange(good + stuck) >= good


def names_for(width):
    return [*NAMES, *(f"sensor {i}" for i in range(len(NAMES), width))][:width]


def write_servers(path, values, defective):
    rows = np.arange(len(values))
    frame = pl.DataFrame(
        {
            "Serial": [f"S{i:04}" for i in rows],
            "Time": [f"2026-03-{1 + i % 10:02} 08:00:00" for i in rows],
            "Lot": [f"L{i % 4}" for i in rows],
            **dict(zip(names_for(values.shape[1]), values.T, strict=True)),
            "Result": np.where(defective, "NOK", "OK"),
        }
    )
    frame.write_csv(path)
    return path


def units_of(values, defective, characteristics=None):
    plan = Plan(characteristics=tuple(characteristics or map(Characteristic, names_for(values.shape[1]))))
    known = pl.DataFrame(
        {
            "id": np.arange(1, len(values) + 1),
            "number": np.arange(1, len(values) + 1),
            "defective": defective,
            "held": False,
        }
    )
    return Units(
        plan,
        pl.concat(
            [pl.DataFrame(schema=FACTS), known.with_columns(origin=pl.lit("import", FACTS["origin"]))], how="diagonal"
        ),
        pl.DataFrame(),
        values,
    )
