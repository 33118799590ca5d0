"""How much a unit resembles the known defects, by kernel logistic regression."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats, all_finite, require, sample_of, squared_distances

FEWEST_DEFECTS = 3
_LANDMARKS, _MOST_UNITS = 100, 1500  # for each of the two classes
_PENALTY = 1e-4  # the ridge penalty
_ALIGNMENT_QUANTILE = 0.97  # of good units; the log radius and the classifier's score are made equal there
_LEAST_SLOPE, _GREATEST_SLOPE = 0.05, 1.0


@dataclass(frozen=True, eq=False)
class DefectClassifier:
    """Raises a unit's log radius where it resembles known defects. It never lowers it."""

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
    """Fit balanced classes of standardised (n, d) units. `log_radius` has the scores of the good units in `probes`."""
    classes = [sample_of(each, _MOST_UNITS) for each in (good, defects)]
    landmarks = np.vstack([sample_of(each, _LANDMARKS) for each in classes])
    variances, axes = np.linalg.eigh(_kernel(landmarks, landmarks))
    basis = axes[:, variances > 1e-5] / np.sqrt(variances[variances > 1e-5])  # Nystroem's approximation
    features = _kernel(np.vstack(classes), landmarks) @ basis
    sizes = [len(each) for each in classes]
    coefficients = _logistic(features, np.repeat([0.0, 1.0], sizes), np.repeat(0.5 / np.array(sizes), sizes))
    weights = basis @ coefficients
    combined = log_radius + _kernel(probes, landmarks) @ weights
    # With equal tails each score causes about half of the false alarms, so new kinds of defect are still caught.
    slope = min(max(_mean_excess(log_radius) / (_mean_excess(combined) + 1e-9), _LEAST_SLOPE), _GREATEST_SLOPE)
    offset = np.quantile(log_radius, _ALIGNMENT_QUANTILE) - slope * np.quantile(combined, _ALIGNMENT_QUANTILE)
    return DefectClassifier(landmarks, weights, slope, float(offset))


def _mean_excess(scores: Floats) -> float:
    """Return the mean excess of the highest tenth of the scores over their threshold."""
    start = np.quantile(scores, 0.9)
    return float(np.mean(scores[scores >= start] - start))


def _kernel(standard: Floats, landmarks: Floats) -> Floats:
    """Return the (n, m) exponential kernel. Its length scale is the typical distance between two good units."""
    return np.asarray(np.exp(-np.sqrt(squared_distances(standard, landmarks) / (2 * landmarks.shape[1]) + 1e-8)))


def _logistic(features: Floats, labels: Floats, weights: Floats) -> Floats:
    """Fit ridge logistic regression by Newton's method. The intercept is barely penalised, and is not returned."""
    design = np.column_stack([features, np.full(len(features), 10.0)])
    coefficients = np.zeros(design.shape[1])
    for _ in range(8):
        probability = 0.5 + 0.5 * np.tanh(design @ coefficients / 2)
        scaled = design * np.sqrt(weights * probability * (1 - probability))[:, None]
        slope = design.T @ (weights * (probability - labels)) + _PENALTY * coefficients
        coefficients -= np.linalg.solve(scaled.T @ scaled + _PENALTY * np.eye(len(slope)), slope)
    return coefficients[:-1]
