"""Finds small tight groups of units that lie clear of a Gaussian-tailed rest."""

import math

import numpy as np

from qa_anomaly.stats.arrays import Floats, median_and_sigma, sample_of, squared_lengths

OUTLIER_SIGMAS = 4.25  # the least distance of an outlier; 1 Gaussian reading in 100,000 lies beyond it on one side
_MIN_EVIDENCE = 12  # a cluster's least log-likelihood ratio; chance alone gives up to 8
_MIN_GAP = 2.5  # between a cluster and the rest, as a multiple of the spacing within the tail of the rest
_MAX_TAIL_SIGMAS = 3.75  # where the other units reach farther than this, their tail is not Gaussian
_STARTS = 40  # the farthest units, from which a group is looked for


def max_cluster_size(count: int) -> int:
    """Return the largest size of an outlier cluster among `count` units. A larger one is part of the process."""
    return max(count // 100, min(count * 3 // 100, 8), 1)


def outlier_clusters(white: Floats, half_steps: Floats) -> list[tuple[Floats, float]]:
    """Find outlier clusters in (n, d) whitened units. Return a (d,) direction and a threshold along it for each.

    `half_steps` holds half a gauge step of each column, whitened, and is the floor for every spread.
    """
    taken = np.zeros(len(white), bool)
    starts = np.argsort(-squared_lengths(white))[:_STARTS]
    totals, sizes, some = white[starts], np.ones(len(starts)), sample_of(white, 500)
    projections = np.empty((len(starts), len(white)))
    for _ in range(3):  # each start turns toward the units that lie far out in its direction
        lengths = np.sqrt(squared_lengths(totals) + 1e-300)
        directions = totals / lengths[:, None]
        median, sigma = median_and_sigma(directions @ some.T)
        sigma = np.maximum(sigma, np.abs(directions @ half_steps.T).max(axis=1) + 1e-9)
        cuts = median + np.maximum((lengths / np.maximum(sizes, 1) - median) / 2 + 0.75 * sigma, 3.5 * sigma)
        members = np.matmul(directions, white.T, out=projections) > cuts[:, None]
        far_out = np.flatnonzero(members.any(axis=0))
        totals, sizes = members[:, far_out] @ white[far_out], members[:, far_out].sum(axis=1)
    clusters = []
    for start in np.argsort(-sizes, kind="stable"):
        group = members[start]
        if 3 <= sizes[start] <= 1.25 * max_cluster_size(len(white)) and not (group & taken).any():
            # In many dimensions every unit is far out in its own direction, so each is placed by the others'.
            others = totals[start] - white[group]
            held_out = np.sum(others * white[group], axis=1) / np.sqrt(squared_lengths(others))
            if _is_cluster(*((each - median[start]) / sigma[start] for each in (held_out, projections[start, ~group]))):
                taken |= group
                clusters.append((directions[start], float(cuts[start])))
    if not clusters:
        return []
    radii = np.sqrt(squared_lengths(white))
    far = max(math.sqrt(white.shape[1]) + 3, 0.5 * float(np.median(radii[taken])))
    elsewhere = np.count_nonzero(radii[~taken] > far)
    # Where units lie far out in many directions, that is how the process is.
    return clusters if 4 * elsewhere <= np.count_nonzero(taken) <= 1.5 * max_cluster_size(len(white)) else []


def _is_cluster(group: Floats, rest: Floats) -> bool:
    """Return whether a projected group is tight and clear of a Gaussian-tailed rest, unlike the end of a tail."""
    size, middle = len(group), float(np.median(group))
    evidence = size * (middle**2 / 2 - math.log(len(rest) / size) - 1)
    if middle <= OUTLIER_SIGMAS or evidence <= _MIN_EVIDENCE:
        return False
    rest = np.sort(rest)[::-1]
    gap, tail_spacing = middle - rest[size], rest[size] - rest[min(4 * size + 3, len(rest) // 2)]
    tight = np.quantile(group, 0.75) - middle < gap / 2
    return bool(tight and gap > _MIN_GAP * tail_spacing and rest[size // 2] < _MAX_TAIL_SIGMAS)
