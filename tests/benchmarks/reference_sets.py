"""The labelled sets under QA_ANOMALY_REFERENCE_DATA/detection, and their seeded split."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Split:
    """Good units go 60/20/20, and defects half to validation and half to test."""

    baseline: np.ndarray
    validation_good: np.ndarray
    validation_defects: np.ndarray
    test_good: np.ndarray
    test_defects: np.ndarray

    def validation(self, most_defects=None):
        defects = self.validation_defects[:most_defects]
        return labelled(self.validation_good, defects)

    def test(self):
        return labelled(self.test_good, self.test_defects)


def labelled(good, defects):
    return np.vstack([good, defects]), np.repeat([False, True], [len(good), len(defects)])


def split(values, defective, seed):
    random = np.random.default_rng(seed)
    good, defects = random.permutation(values[~defective]), random.permutation(values[defective])
    baseline, validation, test = np.split(good, [int(0.6 * len(good)), int(0.8 * len(good))])
    return Split(baseline, validation, defects[: len(defects) // 2], test, defects[len(defects) // 2 :])


def reference_sets():
    """Yield the name, readings and labels of each set."""
    paths = sorted(Path(os.environ.get("QA_ANOMALY_REFERENCE_DATA", ""), "detection").glob("*.npz"))
    if not paths:
        sys.exit("Set QA_ANOMALY_REFERENCE_DATA to the folder that holds detection/*.npz (arrays X and y).")
    for path in paths:
        with np.load(path) as arrays:
            yield path.stem, arrays["X"].astype(float), arrays["y"].astype(bool)
