"""Simulated parts with gaps, tags and labels, and the projects that hold them."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np

from tests.benchmarks.speed.cases import LOT, LOT_SIZE

_BATCH = 100_000


def parts(count, width, random):
    """Return readings from three latent factors, and which units are defective: one in 200, and at least ten."""
    loadings = np.random.default_rng(width).normal(size=(3, width))
    noise = random.normal(size=(count, 3)) @ loadings + random.normal(size=(count, width))
    rows = random.choice(count, min(max(count // 200, 10), count // 10), replace=False)
    noise[rows, random.integers(width, size=len(rows))] += random.choice([-8, 8], len(rows))
    return (_nominals(width) + 0.005 * noise).round(4), np.isin(np.arange(count), rows)


def typed(count, width, seed):
    """Return new units as they would be typed."""
    values, _ = parts(count, width, np.random.default_rng(seed))
    return [dict(zip(_names(width), map("{:.4f}".format, unit), strict=True)) for unit in values]


def generate(case):
    from qa_anomaly import Project

    random, width = np.random.default_rng(), case.width
    made = Path("made")
    made.mkdir()
    history = min(case.units, 10_000) if case.inspected else case.units
    _write(made / "history.csv", 0, history, width, random, history=True)
    batch = case.scaled(_BATCH) if case.name in ("history", "inspections") else min(case.units, 10_000)
    _write(made / "batch.csv", 5_000_000, batch, width, random)
    (made / "unit.json").write_text(json.dumps(typed(1, width, 1)[0]))
    with Project.create(made / "project.qaproj") as project:
        project.history.import_files(made / "history.csv")
        project.approve(project.fit()[0])
        for first in range(0, case.units * case.inspected, _BATCH):
            _write(Path("entries.csv"), history + first, min(_BATCH, case.units - first), width, random)
            project.inspections.record(project.history.entries_from(Path("entries.csv")))
        _write(Path("entries.csv"), 4_000_000, LOT_SIZE, width, random, lot=LOT)
        project.inspections.record(project.history.entries_from(Path("entries.csv")))
    shutil.move(made, case.folder)


def _nominals(width):
    return np.geomspace(8, 250, width).round()


def _names(width):
    return [f"Diameter {number + 1}" for number in range(width)]


def _write(path, first, count, width, random, history=False, lot=None):
    """One unit in 200 lacks a reading. History has tolerances above its units, and labels."""
    import polars as pl

    values, defective = parts(count, width, random)
    gaps = random.choice(count, count // 200, replace=False)
    values[gaps, random.integers(width, size=len(gaps))] = np.nan
    number = pl.int_range(first, first + count)
    frame = pl.select(
        Serial=pl.format("S-{}", number + 1_000_000),
        Time=pl.lit(datetime(2024, 1, 1)) + pl.duration(seconds=15 * number),
        Lot=pl.lit(lot) if lot else pl.format("L-{}", number // 2000),
        Stand=pl.format("Stand {}", number % 3),
    ).hstack(pl.DataFrame(values, [f"{name} [mm]" for name in _names(width)], orient="row").fill_nan(None))
    if history:
        frame = frame.with_columns(Result=pl.Series(defective).replace_strict({True: "NOK", False: "OK"}))
    with path.open("wb") as file:
        file.write(",".join(frame.columns).encode() + b"\n")
        for name, side in (("LSL", -0.08), ("USL", 0.08)) if history else ():
            file.write(f"{name},,,,{','.join(f'{each + side:.2f}' for each in _nominals(width))},\n".encode())
        frame.write_csv(file, include_header=False, datetime_format="%Y-%m-%d %H:%M:%S", float_precision=4)
