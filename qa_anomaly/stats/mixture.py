"""Fits the Gaussian mixture that explains a flag."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Floats, folds_of, sample_of, squared_distances, squared_lengths
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.shrinkage import held_out_shrinkage, shrunk, whitener_of
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler, fit_scaler, standardising

_MOST_UNITS = 3000
_LEAST_GAIN = 0.02  # the log-likelihood per unit that further components must add


def single_component(readings: Baseline, whitener: Floats | None) -> GaussianMixture:
    """Return one Gaussian of the readings as they are. With no (d, d) `whitener` they are independent."""
    whole = readings.moments
    scale = np.sqrt(np.maximum(whole.variance, readings.steps**2 / 12))
    scaler = standardising(whole.mean, scale, whole.least, whole.greatest)
    if whitener is None:
        return independent_component(scaler)
    whitener = whitener * scale[:, None]
    return GaussianMixture(scaler, np.zeros((1, len(scale))), (whitener @ whitener.T)[None], np.zeros(1))


def sample_scaler(readings: Baseline) -> YeoJohnsonScaler:
    return fit_scaler(sample_of(readings.values, _MOST_UNITS), readings.steps)


def fit_mixture(readings: Baseline, several: bool) -> GaussianMixture:
    """Fit one component or, with `several`, as many as make held-out units likeliest."""
    scaler, steps = sample_scaler(readings), readings.steps
    standard = scaler(sample_of(readings.values, _MOST_UNITS))
    count, width = standard.shape
    floor = np.square(steps / scaler.scale) / 12 + 1e-6
    shrinkage = held_out_shrinkage(standard) if count < 10 * width else 0.0
    held = folds_of(count, 4) == 0
    sizes = [size for size in (2, 4, 8, 16) if several and 2 * size * (width + 10) <= count and size * width <= 800]
    best, likeliest = 1, -math.inf
    for size in [1, *sizes] if sizes else []:
        logs = _component_log_densities(standard[held], *_fit_em(standard[~held], size, floor, shrinkage))
        if (likelihood := float(np.logaddexp.reduce(logs).mean())) > likeliest + _LEAST_GAIN:
            best, likeliest = size, likelihood
        elif size > 2 * best:
            break
    means, whiteners, log_weights = _fit_em(standard, best, floor, shrinkage)
    return GaussianMixture(scaler, means, whiteners @ whiteners.transpose(0, 2, 1), log_weights)


def independent_component(scaler: YeoJohnsonScaler) -> GaussianMixture:
    ones = np.ones((1, scaler.mean.size))
    return GaussianMixture(scaler, 0 * ones, ones, np.zeros(1))


def _fit_em(units: Floats, size: int, floor: Floats, shrinkage: float) -> tuple[Floats, Floats, Floats]:
    """Return means, whiteners and log weights by EM from k-means. Each covariance is shrunk toward the pooled one."""
    count, width = units.shape
    means = units[np.random.default_rng(0).choice(count, 3 * size if size > 1 else 1, replace=False)]
    means = _farthest_first(means, size)
    for _ in range(8 if size > 1 else 1):
        shares = np.eye(size)[squared_distances(units, means).argmin(axis=1)].T + 1e-9
        means = shares @ units / shares.sum(axis=1, keepdims=True)
    for _ in range(8 if size > 1 else 1):
        sizes = shares.sum(axis=1)
        means = shares @ units / sizes[:, None]
        scatters = np.array([(units - m).T * share @ (units - m) for m, share in zip(means, shares, strict=True)])
        pooled = scatters.sum(axis=0) / count
        scales = np.sqrt(np.outer(*[pooled.diagonal() + floor] * 2))
        pooled = shrunk((pooled + np.diag(floor)) / scales, count, shrinkage) * scales
        regularised = (scatters + width * pooled) / (sizes + width)[:, None, None] if size > 1 else pooled[None]
        whiteners = np.array([whitener_of(each + np.diag(floor) * (size > 1)) for each in regularised])
        log_weights = np.log(sizes / count) + np.log(whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)
        logs = _component_log_densities(units, means, whiteners, log_weights)
        shares = np.exp(np.maximum(logs - logs.max(axis=0), -20))
        shares /= shares.sum(axis=0)
    return means, whiteners, log_weights


def _farthest_first(candidates: Floats, size: int) -> Floats:
    distances, chosen = squared_distances(candidates, candidates), [0]
    while len(chosen) < size:
        chosen.append(int(distances[chosen].min(axis=0).argmax()))
    return candidates[chosen]


def _component_log_densities(units: Floats, means: Floats, whiteners: Floats, log_weights: Floats) -> Floats:
    return log_weights[:, None] - 0.5 * squared_lengths((units - means[:, None]) @ whiteners)
