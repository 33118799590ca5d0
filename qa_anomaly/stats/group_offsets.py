"""How far each group of units, such as a cavity, lies from the others. The groups share everything else."""

import numpy as np

from qa_anomaly.stats.arrays import Floats, Ints

_WINSOR_SIGMAS = 4  # readings are clipped here, so that a typo does not move its group
_MANY = 200  # units, from which on a unit's own part in its group's mean can be ignored


def group_offsets(values: Floats, codes: Ints, steps: Floats) -> tuple[Floats, Floats]:
    """Return each group's (g, d) offset from the mean of (n, d) units, and the (g, d) weight of one unit in it.

    `codes` numbers each unit's group from 0. An offset is shrunk toward 0 as far as chance explains it (empirical
    Bayes), so that a small group leans on the others. It is a whole number of gauge steps, which keeps ties tied.
    """
    counts = np.bincount(codes)[:, None]
    medians = np.array([np.median(values[codes == code], axis=0) for code in range(len(counts))])
    residuals = values - medians[codes]
    reach = _WINSOR_SIGMAS * np.maximum(np.quantile(np.abs(residuals), 0.9, axis=0) / 1.645, steps)
    residuals = residuals.clip(-reach, reach)
    means = _means(residuals, codes)
    noise = np.square(residuals - means[codes]).sum(axis=0) / max(len(values) - len(counts), 1) / counts
    means += medians
    differences = means - (counts * means).sum(axis=0) / len(values)
    # The second term keeps one odd group among many alike from being shrunk away.
    between = np.maximum((np.square(differences) - noise).mean(axis=0), np.square(differences) - 9 * noise).clip(0)
    kept = between / np.maximum(between + noise, 1e-300)
    return np.round(kept * differences / steps) * steps, np.where(counts < _MANY, kept / counts, 0)


def variance_explained(values: Floats, codes: Ints) -> Floats:
    """Return how much of each column's variance the groups explain lastingly, with shape (d,).

    The means of each group's earlier half are tried on its later half, beside one mean for all. A difference that
    came and went explains nothing.
    """
    order = np.argsort(codes, kind="stable")
    counts, is_later = np.bincount(codes), np.empty(len(codes), bool)
    is_later[order] = np.arange(len(codes)) >= np.repeat(np.cumsum(counts) - counts // 2, counts)
    low, high = np.quantile(values, [0.01, 0.99], axis=0)
    values = values.clip(low, high)
    earlier, later = values[~is_later], values[is_later]
    pooled = np.square(later - earlier.mean(axis=0)).sum(axis=0)
    grouped = np.square(later - _means(earlier, codes[~is_later])[codes[is_later]]).sum(axis=0)
    return np.asarray(np.where(high > low, 1 - grouped / np.maximum(pooled, 1e-300), 0))


def _means(values: Floats, codes: Ints) -> Floats:
    sums = np.array([np.bincount(codes, column) for column in values.T]).T
    return np.asarray(sums / np.bincount(codes).clip(1)[:, None])
