"""Steadies a covariance that rests on few units, without losing its plain correlations."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Floats, folds_of

LEAST_SHRINKAGE = 1e-4
_SHRINKAGES = np.array([LEAST_SHRINKAGE, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])


def whitener_of(covariance: Floats) -> Floats:
    """The inverse Cholesky factor."""
    return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(covariance)).T, dtype=float)


def shrunk(covariance: Floats, count: int, share: float) -> Floats:
    """Mixes in that share of `plain_correlations`, so the variances should be near 1."""
    return (1 - share) * covariance + share * plain_correlations(covariance, count) if share else covariance


def plain_correlations(covariance: Floats, count: int) -> Floats:
    """The correlation matrix of the strongest pairs that are beyond chance, linked as a forest (Chow and Liu, 1968).

    Shrinking toward the identity instead would lose a few tight pairs among many loose columns.
    """
    width, scale = len(covariance), np.sqrt(covariance.diagonal() + 1e-300)
    correlation = np.clip(covariance / np.outer(scale, scale), -0.999, 0.999)
    chance = math.tanh(math.sqrt((4 * math.log(width) + 4) / max(count - 3, 1)))
    correlation[np.abs(correlation) < chance] = 0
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
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero, 2010) of a matrix whose diagonal averages 1."""
    mean_square = float(np.mean(np.square(correlation)))
    excess = (count + 1) * (mean_square - 1 / len(correlation))
    return 1.0 if excess <= 0 else min((mean_square + 1) / excess, 1.0)


def held_out_shrinkage(standard: Floats) -> float:
    """The share for `shrunk` under which each fifth of these standardised units is likeliest, given the others."""
    varied = standard[:, np.ptp(standard, axis=0) > 0]
    if not varied.size:
        return 1.0
    costs = np.zeros(len(_SHRINKAGES))
    fold_of = folds_of(len(varied), 5)
    for fold in range(5 if varied.size < 100_000 else 1):
        kept, left = varied[fold_of != fold], varied[fold_of == fold]
        centre = kept.mean(axis=0)
        covariance = (kept - centre).T @ (kept - centre) / len(kept)
        whitener = whitener_of(plain_correlations(covariance, len(kept)))
        variances, axes = np.linalg.eigh(whitener.T @ covariance @ whitener)
        mixed = np.outer(1 - _SHRINKAGES, np.maximum(variances, 0)) + _SHRINKAGES[:, None]
        squares = np.square((left - centre) @ (whitener @ axes)).sum(axis=0)
        costs += (squares / mixed + len(left) * np.log(mixed)).sum(axis=1)
    return float(_SHRINKAGES[np.argmin(costs)])
