"""A simulated four-cavity part. Its cavities lie 6 sigmas apart in Bore, and its Mass follows its Length."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Entry

NAMES = ("Bore", "Length", "Mass")
SIGMAS = np.array([0.002, 0.01, 0.05])


def moulded(count, seed, shift=(0, 0, 0)):
    """Returns the readings and the cavities of units in production order. `shift` is in sigmas."""
    z, cavities = np.random.default_rng(seed).normal(size=(count, 3)), np.arange(count) % 4 + 1
    z[:, 2] = 0.8 * z[:, 1] + 0.6 * z[:, 2]
    z[:, 0] += 6 * (cavities - 1)
    return ([10, 30, 50] + SIGMAS * (z + shift)).round(4), cavities


def entries(prefix, count, seed, shift=(0, 0, 0)):
    return [
        Entry(f"{prefix}{row}", dict(zip(NAMES, map(str, unit), strict=True)), {"Cavity": str(cavity)})
        for row, (unit, cavity) in enumerate(zip(*moulded(count, seed, shift), strict=True))
    ]


def import_history(project, folder, count=800):
    values, cavities = moulded(count, seed=0)
    pl.DataFrame(
        {
            "Serial": [f"H{row}" for row in range(count)],
            "Time": [f"{datetime(2026, 3, 2) + timedelta(minutes=row)}" for row in range(count)],
            "Lot": [f"L{row // 200}" for row in range(count)],
            "Shift": ["Early", "Late", "Night"] * (count // 3) + ["Early"] * (count % 3),
            "Cavity": cavities,
            **dict(zip(NAMES, values.T, strict=True)),
        }
    ).write_csv(folder / "moulding.csv")
    project.history.import_files(folder / "moulding.csv")
    project.planning.edit("Mass", lower="49", upper="51")
