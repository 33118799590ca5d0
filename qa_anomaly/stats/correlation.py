"""Pearson correlations of columns that have gaps."""

import numpy as np

from qa_anomaly.stats.arrays import Floats

_FEWEST_PAIRS = 5


def correlations(values: Floats) -> Floats:
    """(d, d), each from the units that have both readings. NaN where those are too few or one never varies."""
    present = np.isfinite(values)
    weights = present.astype(float)
    with np.errstate(all="ignore"):
        least = np.fmin.reduce(values, initial=np.inf)  # shifted and scaled, or large readings lose their spread
        scaled = np.where(present, (values - least) / (np.fmax.reduce(values, initial=-np.inf) - least), 0)
        pairs = weights.T @ weights
        mean = scaled.T @ weights / pairs  # [i, j]: of column i, over the units that have j
        variance = (scaled * scaled).T @ weights / pairs - mean**2
        variance[~(variance > 1e-12) | (pairs < _FEWEST_PAIRS)] = np.nan
        return np.asarray(np.clip((scaled.T @ scaled / pairs - mean * mean.T) / np.sqrt(variance * variance.T), -1, 1))


def strongest_pairs(matrix: Floats, most: int) -> list[tuple[int, int]]:
    first, second = np.nonzero(np.triu(np.isfinite(matrix), 1))
    order = np.argsort(-np.abs(matrix[first, second]))[:most]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))
