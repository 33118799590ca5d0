"""How far each group of units, such as a cavity, lies from the others, and how much more it scatters."""

import numpy as np

from qa_anomaly.stats.arrays import Floats, Ints

_WINSOR_SIGMAS = 4  # readings are clipped here, so that a typo does not move its group
_LEAST_LOG_RATIO = 0.2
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


def group_spreads(residuals: Floats, codes: Ints, steps: Floats) -> Floats:
    """Return each group's (g, d) scatter as a multiple of the usual one. It is exactly 1 unless it clearly differs.

    `residuals` are (n, d) units in production order, less their groups' means. The overall and the short-term scatter
    must agree, because a process that wanders makes groups seem to differ.
    """
    members = [residuals[codes == code] for code in range(codes.max() + 1)]
    overall = np.array([np.quantile(np.abs(each), 0.8, axis=0) for each in members])
    short_term = np.array([np.quantile(np.abs(np.diff(each, axis=0)), 0.8, axis=0) for each in members])
    logs = np.log(np.maximum([overall, short_term], steps))
    logs -= np.median(logs, axis=1, keepdims=True)
    agreed = np.median([*logs, np.zeros(overall.shape)], axis=0)  # the smaller of the two, if they have one sign
    is_clear = np.abs(agreed) > np.maximum(_LEAST_LOG_RATIO, 3.5 / np.sqrt(np.bincount(codes)[:, None]))
    is_fine = (overall > 3 * steps).all(axis=0)  # scaling would break the ties of a coarse gauge
    return np.where(is_clear & is_fine, np.exp(agreed), 1.0)
