"""Fills missing readings, so that a baseline in which hardly any unit is complete can still be learnt from."""

import numpy as np

from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, blocks, folds_of, sample_of
from qa_anomaly.stats.detectors.multivariate import Multivariate, fit_multivariate
from qa_anomaly.stats.moments import moments
from qa_anomaly.stats.shrinkage import held_out_shrinkage

_ROUNDS, _FOLDS = 3, 3


class Imputer:
    """Draws each missing reading from a Gaussian given the unit's others, and rounds it to the nearest one seen.

    A draw keeps the spread and the correlations, where a mean would shrink them and raise false alarms. For the same
    reason a baseline unit is filled from a Gaussian of the other units.
    """

    def __init__(self, baseline: Floats) -> None:
        """Fit to an (n, d) baseline with missing readings, by stochastic EM."""
        sample = sample_of(baseline, max(5000, 20 * baseline.shape[1]))
        self._seen = [np.unique(column[np.isfinite(column)]) for column in sample.T]
        if not all(map(len, self._seen)):
            raise FitError("A characteristic has readings only in units that lack most others. Leave it out.")
        self._random = np.random.default_rng(0)
        filled = np.where(np.isfinite(sample), sample, [np.median(seen) for seen in self._seen])
        low, high = np.quantile(filled, [0.03, 0.97], axis=0)
        for _ in range(_ROUNDS):
            clipped = np.clip(filled, 2 * low - high, 2 * high - low)  # so that a typo cannot inflate the variance
            self._gaussians = _gaussians_without_each_fold(clipped)
            filled = self(sample)

    def __call__(self, units: Floats) -> Floats:
        gaps, filled, fold_of = ~np.isfinite(units), units.copy(), folds_of(len(units), _FOLDS)
        for fold, gaussian in enumerate(self._gaussians):
            self._draw(filled, gaps & (fold_of == fold)[:, None], gaussian)
        for column, seen in enumerate(self._seen):
            drawn = filled[gaps[:, column], column]
            filled[gaps[:, column], column] = seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, drawn)]
        return filled

    def _draw(self, units: Floats, gaps: Bools, gaussian: Multivariate) -> None:
        """Fill the gaps in place. Units with the same number of gaps are solved together."""
        counts, mean, whitener = gaps.sum(axis=1), gaussian.mean, gaussian.whitener
        precision = whitener @ whitener.T
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), max(1_000_000 // (count**2 + len(mean)), 1)):
                rows = alike[block]
                columns = np.nonzero(gaps[rows])[1].reshape(len(rows), count)
                white = np.where(gaps[rows], 0, units[rows] - mean) @ whitener
                pull = np.take_along_axis((self._random.normal(size=white.shape) - white) @ whitener.T, columns, 1)
                drawn = np.linalg.solve(precision[columns[:, :, None], columns[:, None]], pull[..., None])[..., 0]
                units[rows[:, None], columns] = mean[columns] + drawn


def _gaussians_without_each_fold(units: Floats) -> list[Multivariate]:
    count, width = units.shape
    spread, fold_of = units.std(axis=0), folds_of(count, _FOLDS)
    shrinkage = held_out_shrinkage(units / np.where(spread > 0, spread, 1)) if count < 20 * width else 0.0
    parts = (moments(units[fold_of != fold], np.full(width, np.nan)) for fold in range(_FOLDS))
    return [fit_multivariate(part, shrinkage) for part in parts]
