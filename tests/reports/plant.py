"""Simulated projects to report on."""

import numpy as np

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.populations import good_units

LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle cx="20" cy="20" r="18"/></svg>'


def engines(project, count, lot="L-7", seed=0):
    """Inspects that many engines like those of the example's history, every 25th of them faulty."""
    units = project.units()
    good = units.values[good_units(units) & ~units.is_inspection]
    readings = good[np.random.default_rng(seed).integers(len(good), size=count)]
    for place, row in enumerate(range(3, count, 25)):
        readings[row, [0, 1, 0, 2][place % 4]] += [16, 1.6, -45, 0.45][place % 4]
    digits = (1, 2, 2, 2, 1, 2, 1)
    return project.inspections.record(
        [
            Entry(
                f"{lot}-{number:04}",
                {
                    name: f"{value:.{places}f}"
                    for name, value, places in zip(units.plan.names, row, digits, strict=True)
                },
                {"Lot": lot, "Stand": "AB"[number % 2]},
            )
            for number, row in enumerate(readings, 1)
        ]
    )


def bores(project, names, count, serial="S{:04}", seed=0):
    """Plans characteristics of 10 ± 0.05 mm, and inspects units against those tolerances."""
    project.plans.put(*(Characteristic(name, "mm", 10, "9.950", "10.050") for name in names))
    values = np.random.default_rng(seed).normal(10, 0.015, (count, len(names)))
    return project.inspections.record(
        [
            Entry(serial.format(number), {n: f"{v:.3f}" for n, v in zip(names, row, strict=True)}, {"Lot": "A"})
            for number, row in enumerate(values, 1)
        ]
    )
