"""Finds small tight groups of units that lie clear of a Gaussian-tailed rest."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Floats, median_and_sigma, medians, sample_of, squared_lengths

REMOTE = 4.25  # sigmas
_STARTS = 40  # the farthest units, from which a group is looked for


def most_alike(count: int) -> int:
    """More units of one kind than this are a part of the process."""
    return max(count // 100, min(count * 3 // 100, 8), 1)


def remote_clusters(white: Floats, half_steps: Floats) -> list[tuple[Floats, float]]:
    """Directions in which a few units form a bump of their own, each with the place where the bump begins.

    `half_steps` has half a gauge step of each column, whitened: no spread is taken to be less.
    """
    taken = np.zeros(len(white), bool)
    starts = np.argsort(-squared_lengths(white))[:_STARTS]
    totals, sizes, some = white[starts], np.ones(len(starts)), sample_of(white, 500)
    places = np.empty((len(starts), len(white)))
    for _ in range(3):  # each start turns toward the units that lie far out in its direction
        lengths = np.sqrt(squared_lengths(totals) + 1e-300)
        directions = totals / lengths[:, None]
        median, sigma = median_and_sigma(directions @ some.T)
        sigma = np.maximum(sigma, np.abs(directions @ half_steps.T).max(axis=1) + 1e-9)
        cuts = median + np.maximum((lengths / np.maximum(sizes, 1) - median) / 2 + 0.75 * sigma, 3.5 * sigma)
        members = np.matmul(directions, white.T, out=places) > cuts[:, None]
        far_out = np.flatnonzero(members.any(axis=0))
        totals, sizes = members[:, far_out] @ white[far_out], members[:, far_out].sum(axis=1)
    clusters = []
    for start in np.argsort(-sizes, kind="stable"):
        group = members[start]
        if 3 <= sizes[start] <= 1.25 * most_alike(len(white)) and not (group & taken).any():
            # In many dimensions every unit is far out in its own direction, so each is placed by the others'.
            others = totals[start] - white[group]
            placed = np.sum(others * white[group], axis=1) / np.sqrt(squared_lengths(others))
            if _is_cluster(*((each - median[start]) / sigma[start] for each in (placed, places[start, ~group]))):
                taken |= group
                clusters.append((directions[start], float(cuts[start])))
    if not clusters:
        return []
    radii = np.sqrt(squared_lengths(white))
    far = max(math.sqrt(white.shape[1]) + 3, 0.5 * float(np.median(radii[taken])))
    elsewhere = np.count_nonzero(radii[~taken] > far)
    # Where units lie far out in many directions, that is how the process is.
    return clusters if 4 * elsewhere <= np.count_nonzero(taken) <= 1.5 * most_alike(len(white)) else []


def _is_cluster(group: Floats, rest: Floats) -> bool:
    """A tail thins out step by step. A bump is tight, and far from a rest that ends as a Gaussian does."""
    size, middle = len(group), float(medians(group))
    evidence = size * (middle**2 / 2 - math.log(len(rest) / size) - 1)  # a log-likelihood ratio; chance gives up to 8
    if middle <= REMOTE or evidence <= 12:
        return False
    rest = np.sort(rest)[::-1]
    gap, thinning = middle - rest[size], rest[size] - rest[min(4 * size + 3, len(rest) // 2)]
    tight = np.quantile(group, 0.75) - middle < gap / 2
    return bool(tight and gap > 2.5 * thinning and rest[size // 2] < 3.75)
