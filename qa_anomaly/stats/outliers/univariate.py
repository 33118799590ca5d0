"""Separates one characteristic's sorted readings into the bulk and the outliers, and estimates the gauge step."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.transforms import Transform

_SAMPLE = 4000


@dataclass(frozen=True, eq=False)
class Bulk:
    """A characteristic's readings as three ascending arrays, each a subset of the one before."""

    ordered: Floats  # every reading
    kept: Floats  # without outliers, which lie beyond an empty stretch
    near: Floats  # without the ends of long tails too: what a histogram has room for
    step: float  # of the gauge, where readings repeat; else 0

    def is_outlier(self, readings: Floats) -> Bools:
        """Return which of any readings lie as far out as this sample's outliers do, or would."""
        if len(self.kept) < 8 or (least := self.kept[0]) == (greatest := self.kept[-1]):
            return np.zeros(len(readings), bool)
        median = self.kept[len(self.kept) // 2]
        reach = max(greatest - median, median - least)
        return np.asarray(np.abs(readings - median) >= 2 * reach)

    def evened(self, transform: Transform | None = None, most: int = _SAMPLE) -> Floats:
        """Return at most `most` kept readings, with ties spread evenly over their gauge step, then transformed."""
        sample = thinned(self.kept, most)
        _, firsts, counts = np.unique(sample, return_index=True, return_counts=True)
        places = (np.arange(len(sample)) - np.repeat(firsts, counts) + 0.5) / np.repeat(counts, counts)
        even = sample + (places - 0.5) * self.step
        if transform:
            even, read = transform(even), transform(sample)
            even = np.where(np.isnan(even), read, even)[np.isfinite(read)]
        return np.sort(even)


def bulk_of(column: Floats) -> Bulk:
    """Return the bulk of (n,) readings in any order, skipping those that are not finite."""
    ordered = np.sort(column)
    ordered = ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]
    n, step = len(ordered), _step(thinned(ordered))
    if n < 8:
        return Bulk(ordered, ordered, ordered, step)
    trim, median = max(n // 50, min(n // 10, 2), 1), ordered[n // 2]
    low, high = ordered[trim], ordered[-1 - trim]
    reach = max((high - low) * (1 + 20 / n), 3 * step if high > low else abs(median) / 100)
    first, last = np.searchsorted(ordered, low - reach), np.searchsorted(ordered, high + reach, "right")
    below, above = _outliers(median - ordered[first::-1]), _outliers(ordered[last - 1 :] - median)
    return Bulk(ordered, ordered[below : n - above], ordered[first:last], step)


def thinned(ordered: Floats, most: int = _SAMPLE) -> Floats:
    """Return at most `most` of the sorted readings, at even steps of rank."""
    if len(ordered) <= most:
        return ordered
    return ordered.take(((np.arange(most) + 0.5) * (len(ordered) / most)).astype(int))


def _outliers(distances: Floats) -> int:
    """Count the ascending distances beyond the first gap, which is where one is at least twice the one before."""
    gaps = np.flatnonzero(distances[1:] >= 2 * distances[:-1])
    return int(len(distances) - 1 - gaps[0]) if gaps.size else 0


def _step(sample: Floats) -> float:
    """Estimate the gauge step from the gaps between often repeated readings, so that one extra digit does not count."""
    gaps = np.diff(sample)
    if not gaps.size:
        return 0.0
    noise = 1e-7 * (sample[len(sample) * 9 // 10] - sample[len(sample) // 10])  # of floats, in a formula's results
    ends = np.flatnonzero(gaps > noise)
    if not 0 < len(ends) < 0.8 * len(gaps):
        return 0.0
    counts = np.diff(ends, prepend=-1, append=len(gaps))
    return float(np.quantile(gaps[ends], 0.25, weights=np.minimum(counts[:-1], counts[1:]), method="inverted_cdf"))
