"""Pearson correlations of columns that have gaps."""

import numpy as np

from qa_anomaly.stats.arrays import Floats, blocks

_FEWEST_PAIRS = 5


def correlations(values: Floats) -> Floats:
    """Return the (d, d) pairwise correlations of (n, d) units, with NaN for too few pairs or a constant column."""
    pairs, sums, squares, products = np.zeros((4, values.shape[1], values.shape[1]))
    with np.errstate(all="ignore"):
        least = np.fmin.reduce(values, initial=np.inf)  # shifted and scaled, or large readings lose their spread
        span = np.fmax.reduce(values, initial=-np.inf) - least
        for block in blocks(len(values), 8192):
            present = np.isfinite(values[block])
            weights, scaled = present.astype(float), np.where(present, (values[block] - least) / span, 0)
            pairs += weights.T @ weights
            sums += scaled.T @ weights
            squares += (scaled * scaled).T @ weights
            products += scaled.T @ scaled
        mean = sums / pairs  # [i, j]: of column i, over the units that have j
        variance = squares / pairs - mean**2
        variance[~(variance > 1e-12) | (pairs < _FEWEST_PAIRS)] = np.nan
        return np.asarray(np.clip((products / pairs - mean * mean.T) / np.sqrt(variance * variance.T), -1, 1))


def strongest_pairs(matrix: Floats, most: int) -> list[tuple[int, int]]:
    first, second = np.nonzero(np.triu(np.isfinite(matrix), 1))
    order = np.argsort(-np.abs(matrix[first, second]))[:most]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))
