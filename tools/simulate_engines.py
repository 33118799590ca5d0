"""Writes resources/example/engines.csv: 2,000 simulated engines from an end-of-line hot test."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

COUNT = 2000
# header, decimals, lower limit, nominal, upper limit
CHARACTERISTICS = [
    ("Heat [°C]", 1, "575", "612", "650"),
    ("Vibration [mm/s]", 2, "", "", "3.50"),
    ("Oil pressure [bar]", 2, "3.60", "4.20", "4.80"),
    ("Fuel flow [kg/h]", 2, "17.00", "18.40", "19.80"),
    ("Power [kW]", 1, "69.0", "74.0", "79.0"),
    ("Exhaust CO [%]", 2, "", "", "1.20"),
    ("Blow-by [L/min]", 1, "", "", "30.0"),
]
# What each kind of defect adds to the readings, and how many engines have it.
DEFECTS = {
    "lean injector": ([15, 0, 0, -0.45, -0.9, 0, 0], 6),
    "worn bearing": ([0, 0.62, -0.36, 0, 0, 0, 0], 5),
    "leaking ring": ([0, 0, 0, 0, -2.2, 0, 5.6], 5),
    "unbalanced crank": ([0, 1.55, 0, 0, 0, 0, 0], 3),
    "stuck relief valve": ([0, 0, 0.78, 0, 0, 0, 0], 2),
}


def simulate(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    fuelling, clearance, *noise = random.standard_normal((9, COUNT))
    lot_offset = np.repeat(random.standard_normal(COUNT // 100), 100)
    drift = np.linspace(-1, 1, COUNT)
    readings = np.column_stack(
        [
            612 + 6.4 * fuelling + 2.6 * noise[0],
            2.3 + 0.07 * fuelling + 0.15 * clearance + 0.09 * noise[1] + 0.04 * drift,
            4.2 - 0.03 * fuelling - 0.09 * clearance + 0.05 * noise[2] + 0.012 * lot_offset,
            18.4 + 0.27 * fuelling + 0.07 * noise[3],
            74 + 0.95 * fuelling - 0.2 * clearance + 0.35 * noise[4],
            0.4 * np.exp(0.08 * fuelling + 0.24 * noise[5]),
            21.5 + 0.3 * fuelling + 1.1 * clearance + 0.8 * noise[6],
        ]
    )
    shifts = np.array([shift for shift, engines in DEFECTS.values() for _ in range(engines)])
    defective = random.choice(COUNT, len(shifts), replace=False)
    readings[defective] += shifts * random.uniform(0.8, 1.2, (len(shifts), 1))
    return readings, np.isin(np.arange(COUNT), defective)


def main() -> None:
    random = np.random.default_rng(20)
    readings, defective = simulate(random)
    headers, decimals, lower, nominal, upper = zip(*CHARACTERISTICS, strict=True)
    target = Path(__file__).parents[1] / "resources" / "example" / "engines.csv"
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["Serial", "Time", "Lot", "Stand", *headers, "Result"])
        for name, limits in (("LSL", lower), ("Nominal", nominal), ("USL", upper)):
            writer.writerow([name, "", "", "", *limits, ""])
        for number, (values, bad) in enumerate(zip(readings, defective, strict=True)):
            lot, place = divmod(number, 100)
            day = datetime(2026, 11, 2, 6) + timedelta(days=lot + 2 * (lot // 5))
            time = day + timedelta(seconds=540 * place + int(random.integers(120)))
            texts = [f"{value:.{digits}f}" for value, digits in zip(values, decimals, strict=True)]
            writer.writerow(
                [f"E-{100001 + number}", time, f"L-{2601 + lot}", "AB"[number % 2], *texts, "NOK" if bad else "OK"]
            )


if __name__ == "__main__":
    main()
