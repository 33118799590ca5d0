"""Reads a file of measurements."""

from hashlib import sha256
from pathlib import Path

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import InputError
from qa_anomaly.importers.delimited import delimited_grid
from qa_anomaly.importers.options import ReadOptions
from qa_anomaly.importers.wide import wide_table


def read_file(path: str | Path, options: ReadOptions | None = None, progress: Progress = quietly) -> Measurements:
    path = Path(path)
    progress(0, f"Reading {path.name}")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    grid = delimited_grid(content, path.name)
    progress(0.6, f"Reading {path.name}")
    return wide_table(grid, path.name, sha256(content).hexdigest(), options or ReadOptions())
