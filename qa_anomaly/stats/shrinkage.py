"""Shrinks a covariance that was estimated from few units, and keeps its strong correlations."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Floats, folds_of

LEAST_SHRINKAGE = 1e-4
_SHRINKAGES = np.array([LEAST_SHRINKAGE, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])


def whitener_of(covariance: Floats) -> Floats:
    """Return the (d, d) transposed inverse of the Cholesky factor, which whitens row vectors."""
    return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(covariance)).T, dtype=float)


def shrunk(covariance: Floats, count: int, share: float) -> Floats:
    """Shrink a (d, d) covariance, whose variances should be near 1, by `share` toward `chow_liu_correlations`."""
    return (1 - share) * covariance + share * chow_liu_correlations(covariance, count) if share else covariance


def chow_liu_correlations(covariance: Floats, count: int) -> Floats:
    """Return the (d, d) correlations implied by a forest of the strongest significant pairs (Chow and Liu, 1968).

    Shrinking toward the identity instead would lose a few tight pairs among many loose columns.
    """
    width, scale = len(covariance), np.sqrt(covariance.diagonal() + 1e-300)
    correlation = np.clip(covariance / np.outer(scale, scale), -0.999, 0.999)
    threshold = math.tanh(math.sqrt((4 * math.log(width) + 4) / max(count - 3, 1)))
    correlation[np.abs(correlation) < threshold] = 0
    forest, links, parents = np.eye(width), np.zeros(width), np.zeros(width, int)
    for _ in range(width):  # Prim's algorithm; a column that is in the forest has a link of -1
        column = int(links.argmax())
        if links[column]:
            forest[column] = forest[:, column] = correlation[column, parents[column]] * forest[parents[column]]
            forest[column, column] = 1
        links[column] = -1
        stronger = (links >= 0) & (np.abs(correlation[column]) > links)
        links[stronger], parents[stronger] = np.abs(correlation[column, stronger]), column
    return forest


def oas_shrinkage(correlation: Floats, count: int) -> float:
    """Return the oracle approximating shrinkage (Chen et al., 2010) of a matrix whose diagonal averages 1."""
    mean_square = float(np.mean(np.square(correlation)))
    excess = (count + 1) * (mean_square - 1 / len(correlation))
    return 1.0 if excess <= 0 else min((mean_square + 1) / excess, 1.0)


def held_out_shrinkage(standard: Floats) -> float:
    """Return the share for `shrunk` with the best cross-validated likelihood on (n, d) standardised units."""
    varied = standard[:, np.ptp(standard, axis=0) > 0]
    if not varied.size:
        return 1.0
    costs = np.zeros(len(_SHRINKAGES))
    fold_of = folds_of(len(varied), 5)
    for fold in range(5 if varied.size < 100_000 else 1):
        kept, held_out = varied[fold_of != fold], varied[fold_of == fold]
        centre = kept.mean(axis=0)
        covariance = (kept - centre).T @ (kept - centre) / len(kept)
        whitener = whitener_of(chow_liu_correlations(covariance, len(kept)))
        variances, axes = np.linalg.eigh(whitener.T @ covariance @ whitener)
        mixed = np.outer(1 - _SHRINKAGES, np.maximum(variances, 0)) + _SHRINKAGES[:, None]
        squares = np.square((held_out - centre) @ (whitener @ axes)).sum(axis=0)
        costs += (squares / mixed + len(held_out) * np.log(mixed)).sum(axis=1)
    return float(_SHRINKAGES[np.argmin(costs)])
