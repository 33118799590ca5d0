"""How much a unit resembles the known defects, by kernel logistic regression."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats, all_finite, require, sample_of, squared_distances

FEWEST_DEFECTS = 3
_LANDMARKS, _MOST_UNITS = 100, 1500  # of each class
_PENALTY = 1e-4
_ORDINARY = 0.97  # the share of good units at which radius and likeness are set level
_LEAST_SLOPE, _GREATEST_SLOPE = 0.05, 1.0


@dataclass(frozen=True, eq=False)
class DefectClassifier:
    """A second opinion beside a unit's log radius. The worse counts, so being unlike every defect earns nothing."""

    landmarks: Floats
    weights: Floats
    slope: float
    offset: float

    def __post_init__(self) -> None:
        shape = (self.weights.size, self.landmarks.size // max(self.weights.size, 1))
        sound = all_finite(shape, self.landmarks) and all_finite(shape[:1], self.weights)
        require(sound and math.isfinite(self.slope + self.offset), "known defects")

    def __call__(self, standard: Floats, log_radius: Floats) -> Floats:
        log_odds = _kernel(standard, self.landmarks) @ self.weights
        return np.maximum(log_radius, self.slope * (log_radius + log_odds) + self.offset)


def fit_defect_classifier(good: Floats, defects: Floats, probes: Floats, log_radius: Floats) -> DefectClassifier:
    """All units are standardised; `log_radius` is of the good `probes`. The two classes weigh the same."""
    classes = [sample_of(each, _MOST_UNITS) for each in (good, defects)]
    landmarks = np.vstack([sample_of(each, _LANDMARKS) for each in classes])
    variances, axes = np.linalg.eigh(_kernel(landmarks, landmarks))
    basis = axes[:, variances > 1e-5] / np.sqrt(variances[variances > 1e-5])  # Nystroem's approximation
    features = _kernel(np.vstack(classes), landmarks) @ basis
    sizes = [len(each) for each in classes]
    coefficients = _logistic(features, np.repeat([0.0, 1.0], sizes), np.repeat(0.5 / np.array(sizes), sizes))
    weights = basis @ coefficients
    opinion = log_radius + _kernel(probes, landmarks) @ weights
    # With tails alike, each gets about half of the false alarms at any rate, and new kinds of defect keep theirs.
    slope = min(max(_tail(log_radius) / (_tail(opinion) + 1e-9), _LEAST_SLOPE), _GREATEST_SLOPE)
    offset = np.quantile(log_radius, _ORDINARY) - slope * np.quantile(opinion, _ORDINARY)
    return DefectClassifier(landmarks, weights, slope, float(offset))


def _tail(scores: Floats) -> float:
    """The mean excess of the highest tenth."""
    start = np.quantile(scores, 0.9)
    return float(np.mean(scores[scores >= start] - start))


def _kernel(standard: Floats, landmarks: Floats) -> Floats:
    """Its length is the usual distance between two good units."""
    return np.asarray(np.exp(-np.sqrt(squared_distances(standard, landmarks) / (2 * landmarks.shape[1]) + 1e-8)))


def _logistic(features: Floats, labels: Floats, weights: Floats) -> Floats:
    """Ridge logistic regression by Newton's method. The intercept is fitted, barely penalised, and dropped."""
    design = np.column_stack([features, np.full(len(features), 10.0)])
    coefficients = np.zeros(design.shape[1])
    for _ in range(8):
        chance = 0.5 + 0.5 * np.tanh(design @ coefficients / 2)
        scaled = design * np.sqrt(weights * chance * (1 - chance))[:, None]
        slope = design.T @ (weights * (chance - labels)) + _PENALTY * coefficients
        coefficients -= np.linalg.solve(scaled.T @ scaled + _PENALTY * np.eye(len(slope)), slope)
    return coefficients[:-1]
