"""Finds the few units that do not belong in a baseline: typos, and small groups of unlabelled defects.

Units like those set aside will be flagged later, so the end of a long tail must not be mistaken for outliers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qa_anomaly.stats.arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    blocks,
    median_and_sigma,
    sample_of,
    squared_distances,
    squared_lengths,
    stratified_rows,
)
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.detectors.multivariate import Multivariate, fit_multivariate
from qa_anomaly.stats.false_alarms import tail_reach
from qa_anomaly.stats.mixture import fit_mixture
from qa_anomaly.stats.moment_tests import has_gaussian_tails, shape_scores
from qa_anomaly.stats.moments import moments
from qa_anomaly.stats.outliers.clusters import OUTLIER_SIGMAS, max_cluster_size, outlier_clusters
from qa_anomaly.stats.yeo_johnson import fit_scaler

_FEWEST_UNITS, _FEWEST_TO_TEST_NORMALITY = 12, 80
_SAMPLE, _MOST_GROUPED = 5000, 1500
_MIN_SIGMAS = 6  # a unit is never an outlier by the gap rule unless it lies at least this far out
_FALSE_OUTLIER_RATE = 0.001  # the share of good units that may be lost to mistaken outliers


@dataclass(frozen=True, eq=False)
class Outliers:
    """Units that are set aside for one cause."""

    cause: Literal["reading", "pattern", "group"]
    rows: Ints
    column: int  # in which they differ most


def find_outliers(values: Matrix, least: Floats, greatest: Floats, steps: Floats, keep: Bools) -> list[Outliers]:
    """Find outliers among (n, d) units: at most 3% of them or three, whichever is more, and none marked in `keep`."""
    if len(values) < _FEWEST_UNITS:
        return []
    found: list[Outliers] = []
    free, room = np.ones(len(values), bool), min(max(len(values) * 3 // 100, 3), len(values) // 10)

    def take(outliers: Outliers) -> None:
        nonlocal room
        rows = outliers.rows[free[outliers.rows] & ~keep[outliers.rows]]
        if 0 < len(rows) <= room:
            found.append(Outliers(outliers.cause, rows, outliers.column))
            free[rows] = False
            room -= len(rows)

    median, spread = median_and_sigma(sample_of(values, 1000).T.copy())
    if len(values) < _FEWEST_TO_TEST_NORMALITY:
        for outliers in _outliers_in_many_columns(np.abs(values[:] - median) / np.maximum(spread, steps)):
            take(outliers)
    for outliers in _univariate_outliers(values, median, spread, np.maximum(greatest - median, median - least), steps):
        take(outliers)
    if len(values) >= 2 * len(steps) + 20:
        for outliers in _multivariate_outliers(values, free.copy(), steps):
            if spread[outliers.column]:  # a column that mostly sits on one value has been judged by its readings
                take(outliers)
    return found


def _univariate_outliers(
    values: Matrix, median: Floats, spread: Floats, farthest: Floats, steps: Floats
) -> list[Outliers]:
    """Find the outliers of each column, starting with the column that has the most extreme reading."""
    sigma = np.maximum(spread, steps / 2)
    reach = farthest / sigma
    found = []
    suspects = np.count_nonzero(reach > _critical_radius(len(values) * len(steps), 1) - 0.5)
    for column in np.argsort(-reach)[:suspects].tolist():
        readings = values[:, column]
        distances = np.maximum(np.abs(readings - median[column]), steps[column])
        rows = _beyond_a_gap(distances, _MIN_SIGMAS * sigma[column], len(steps), steps[column])
        if not rows.size and spread[column]:
            rows = _beyond_a_gaussian(readings[:, None], distances > OUTLIER_SIGMAS * sigma[column], len(steps))
        # A quantity that mostly sits at its least value, such as a count or a wait, is scattered when it is not.
        if not spread[column] and rows.size:
            scattered = len(rows) > 3 and distances[rows].max() > 2 * distances[rows].min()
            if scattered or not median[column]:
                continue
        found.append(Outliers("reading", rows, column))
    return found


def _outliers_in_many_columns(sigmas: Floats) -> list[Outliers]:
    """Find units that are extreme in many columns. In a short history, one extreme reading could be a long tail."""
    extreme = (sigmas > np.maximum(2 * np.sort(sigmas, axis=0)[-2], _MIN_SIGMAS)).sum(axis=1)
    rows = np.flatnonzero(extreme >= max(sigmas.shape[1] / 3, 5))
    return [Outliers("reading", np.array([row]), int(sigmas[row].argmax())) for row in rows]


def _beyond_a_gap(distances: Floats, nearest: float, tries: int, step: float = 0) -> Ints:
    """Return the rows beyond `nearest` that are twice as far out as the rest, and too far for a power-law tail."""
    count = len(distances)
    most, tail = max_cluster_size(count), min(max(count // 10, 8), 30)
    rows = np.argpartition(-distances, most + tail)[: most + tail + 1]
    rows = rows[np.argsort(-distances[rows])]
    logs = np.log(distances[rows] + 1e-300)
    chance = min(_FALSE_OUTLIER_RATE * count / tries, 0.05)
    for size in np.flatnonzero(-np.diff(logs[: most + 1]) >= math.log(2))[::-1] + 1:
        spacings = -np.diff(logs[size - 1 : size + tail + 1]) * np.arange(size, size + tail + 1)  # iid if Pareto
        tail_scale = max(spacings[1:].sum(), tail * math.log1p(step / (distances[rows[size]] + 1e-300)))  # for ties
        if distances[rows[size - 1]] > nearest and spacings[0] > tail_scale * tail_reach(tail, chance / size**2):
            return np.sort(rows[:size])
    return rows[:0]


def _beyond_a_gaussian(values: Floats, suspects: Bools, tries: int) -> Ints:
    """Return the few `suspects` that are too far out, if the other units are clearly Gaussian."""
    rows = np.flatnonzero(suspects)
    count, width = values.shape
    if count < _FEWEST_TO_TEST_NORMALITY or not 0 < len(rows) <= max_cluster_size(count):
        return rows[:0]
    others = np.flatnonzero(~suspects)
    rest = values[others[stratified_rows(len(others), _SAMPLE)]]
    gaussian = fit_multivariate(moments(rest, np.full(width, np.nan)))
    bell_shaped = np.abs(shape_scores(rest)).max() <= math.sqrt(2 * math.log(width) + 6)
    if not bell_shaped or not has_gaussian_tails(gaussian.whitened(rest)):
        return rows[:0]
    allowance = math.sqrt((count + 12) / (count - width))  # for the error of the fit
    beyond = np.sqrt(squared_lengths(gaussian.whitened(values[rows]))) > allowance * _critical_radius(
        count * tries, width
    )
    return rows if beyond.mean() > 0.5 else rows[beyond]  # of one kind of defect, some lie nearer


def _critical_radius(count: int, width: int) -> float:
    """Return the Mahalanobis radius that the farthest of `count` Gaussian units exceeds with a probability of 1%."""
    from scipy.special import chdtri

    return math.sqrt(chdtri(width, 0.01 / max(count, 1)))


def _multivariate_outliers(values: Matrix, free: Bools, steps: Floats) -> Iterator[Outliers]:
    """Search a sample, first as read and then unskewed. A cluster's members are then taken from all units."""
    rows = np.flatnonzero(free)
    rows = rows[stratified_rows(len(rows), _SAMPLE)]
    sample = values[rows]
    for unskew in (False, True):
        scaler = fit_scaler(sample, steps, unskew)
        if unskew and not scaler.is_nonlinear:
            return
        standard = scaler(sample)
        half_steps = steps / scaler.scale / 2
        baseline = moments(standard, 2 * half_steps)
        baseline = baseline.with_variance(baseline.variance + np.square(half_steps) / 3)
        gaussian = fit_multivariate(baseline)
        white = gaussian.whitened(standard)
        groups = outlier_clusters(white, gaussian.whitener * half_steps[:, None])
        if not unskew:
            radii = np.sqrt(squared_lengths(white))
            lone = _beyond_a_gap(radii, _MIN_SIGMAS, 1)
            if not lone.size and not groups:
                lone = _beyond_a_gaussian(standard, radii > _critical_radius(len(rows) // 20, len(steps)), 1)
            if not lone.size and not groups:
                yield from _outliers_within_components(sample, rows, steps)
            for row in lone:
                yield Outliers("pattern", rows[[row]], _main_column(gaussian, white[row]))
        for direction, cut in groups:
            weights = gaussian.whitener @ direction
            projections = np.concatenate([scaler(values[block]) @ weights for block in blocks(len(values))])
            members = np.flatnonzero(projections > cut + gaussian.mean @ weights)
            yield Outliers("group", members, _main_column(gaussian, direction))
        if groups or np.abs(shape_scores(standard[:1000])[0]).max() < 3:
            return


def _outliers_within_components(units: Floats, rows: Ints, steps: Floats) -> Iterator[Outliers]:
    """Find units that are far from their own mixture component, which the spread between components would hide."""
    if not _FEWEST_TO_TEST_NORMALITY <= len(units) <= _MOST_GROUPED or np.abs(shape_scores(units)).max() < 3:
        return
    mixture = fit_mixture(Baseline(units, moments(units, steps), steps, steps), several=True)
    if len(mixture.means) == 1:
        return
    shares = np.eye(len(mixture.means))[squared_distances(mixture.standard(units), mixture.means).argmin(axis=1)]
    offsets = units - shares @ (shares.T @ units / np.maximum(shares.sum(axis=0), 1)[:, None])
    gaussian = fit_multivariate(moments(offsets, steps))
    white = gaussian.whitened(offsets)
    for row in _beyond_a_gaussian(
        offsets, squared_lengths(white) > _critical_radius(len(units) // 20, len(steps)) ** 2, 1
    ):
        yield Outliers("pattern", rows[[row]], _main_column(gaussian, white[row]))


def _main_column(gaussian: Multivariate, white: Floats) -> int:
    """Return the column that is farthest from its expected value, given the other columns."""
    return int(np.argmax(np.square(gaussian.whitener @ white) / squared_lengths(gaussian.whitener)))
