"""The sizes that are measured. Light to import: a command's peak memory counts from that of its parent."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

LOT, LOT_SIZE = "L-TODAY", 200  # inspected in every project, so that there are holds and something to report on
SIZES = {
    "small": (300, 5, "history"),
    "medium": (10_000, 20, "history"),
    "wide": (2000, 500, "history"),
    "history": (1_000_000, 20, "history"),
    "inspections": (1_000_000, 20, "inspections"),
    "history-tenth": (100_000, 20, "history"),
    "inspections-tenth": (100_000, 20, "inspections"),
}
MILLIONS = ("history", "inspections")
USUAL = ("small", "medium", "wide", *MILLIONS)
TENTHS = tuple(f"{name}-tenth" for name in MILLIONS)


@dataclass(frozen=True)
class Case:
    name: str
    scale: float
    patience: float  # seconds, for the steps that may take minutes
    keep: Path

    def scaled(self, count):
        return count if count <= 10_000 else max(round(count * self.scale), 300)

    @property
    def units(self):
        return self.scaled(SIZES[self.name][0])

    @property
    def width(self):
        return SIZES[self.name][1]

    @property
    def inspected(self):
        return SIZES[self.name][2] == "inspections"

    @property
    def title(self):
        return f"{self.units:,} x {self.width}" + f" {SIZES[self.name][2]}" * self.name.startswith(MILLIONS)

    @property
    def folder(self):
        """Holds history.csv, batch.csv, unit.json and project.qaproj, which nothing writes to once they are made."""
        return self.keep / f"{self.name}-{self.units}"

    def project(self):
        """Copy the project to the working folder, and flush it so that no timed commit has to."""
        path = Path(shutil.copy(self.folder / "project.qaproj", "project.qaproj")).resolve()
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return path
