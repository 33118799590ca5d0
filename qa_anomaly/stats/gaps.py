"""Fills missing readings, so that a baseline in which hardly any unit is complete can still be learnt from."""

import numpy as np

from qa_anomaly.stats.arrays import Floats, blocks, sample_of
from qa_anomaly.stats.gaussian import Multivariate, fit_multivariate
from qa_anomaly.stats.moments import moments

_ROUNDS = 5


class GapFiller:
    """Draws a gap from the Gaussian given the unit's other readings, and moves it to the nearest reading seen.

    A draw keeps the spread and the correlations, where a mean would shrink them and raise false alarms.
    """

    def __init__(self, baseline: Floats) -> None:
        """Learns by stochastic EM. Every column of `baseline` needs some readings."""
        sample = sample_of(baseline, max(5000, 10 * baseline.shape[1]))
        self._seen = [np.unique(column[np.isfinite(column)]) for column in sample.T]
        self._random = np.random.default_rng(0)
        filled = np.where(np.isfinite(sample), sample, [np.median(seen) for seen in self._seen])
        for _ in range(_ROUNDS):
            self._gaussian = _steady_gaussian(filled)
            filled = self(sample)

    def __call__(self, units: Floats) -> Floats:
        gaps = ~np.isfinite(units)
        counts, mean = gaps.sum(axis=1), self._gaussian.mean
        whitener = self._gaussian.whitener
        precision, filled = whitener @ whitener.T, units.copy()
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), max(1_000_000 // (count**2 + len(mean)), 1)):
                rows = alike[block]
                columns = np.nonzero(gaps[rows])[1].reshape(len(rows), count)
                white = np.where(gaps[rows], 0, units[rows] - mean) @ whitener
                pull = np.take_along_axis((self._random.normal(size=white.shape) - white) @ whitener.T, columns, 1)
                drawn = np.linalg.solve(precision[columns[:, :, None], columns[:, None]], pull[..., None])[..., 0]
                filled[rows[:, None], columns] = mean[columns] + drawn
        for column, seen in enumerate(self._seen):
            drawn = filled[gaps[:, column], column]
            filled[gaps[:, column], column] = seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, drawn)]
        return filled


def _steady_gaussian(units: Floats) -> Multivariate:
    """Readings are held to a wide range first, or one typo would scatter every draw of its column."""
    low, high = np.quantile(units, [0.03, 0.97], axis=0)
    held = np.clip(units, 2 * low - high, 2 * high - low)
    return fit_multivariate(moments(held, np.full(units.shape[1], np.nan)))
