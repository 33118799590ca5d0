"""Chooses epsilon from labelled scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import numpy.typing as npt

from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Bools, Floats, as_numbers, is_finite
from qa_anomaly.stats.counts import Counts


@dataclass(frozen=True)
class Cut(Counts):
    """An epsilon, with the outcome of flagging every unit below it."""

    log_epsilon: float
    epsilon: float


def tune_epsilon(
    log_density: npt.ArrayLike,
    defective: npt.ArrayLike,
    objective: Literal["f1", "errors"] = "f1",
    candidates: npt.ArrayLike | None = None,
) -> Cut:
    """Return the cut of (n,) scores with the best F1 (ties: the lowest) or the fewest errors (ties: the highest).

    `candidates` are densities to try. By default every cut is tried, each midway between two scores.
    """
    scores = as_numbers(log_density, "The scores must be numbers")
    labels = as_labels(defective, scores.size)
    if objective not in ("f1", "errors"):
        raise InputError(f"Unknown objective '{objective}'. Use 'f1' or 'errors'.")
    if scores.ndim != 1 or not labels.any():
        raise InputError("Tuning epsilon needs one score a unit, and at least one defective unit.")
    if not is_finite(scores):  # a unit that cannot be scored is always flagged
        scores = np.where(np.isfinite(scores), scores, -np.inf)
    ordered, defects = np.sort(scores), np.sort(scores[labels])
    epsilons = None if candidates is None else _as_candidates(candidates)
    with np.errstate(divide="ignore"):
        cuts = cuts_beside(defects, ordered) if epsilons is None else np.log(epsilons)
    flagged, caught = ordered.searchsorted(cuts), defects.searchsorted(cuts)
    if objective == "f1":
        best = int((caught / (flagged + len(defects))).argmax())
    else:
        best = len(cuts) - 1 - int(np.argmin((flagged - 2 * caught)[::-1]))
    tp, fp = int(caught[best]), int(flagged[best] - caught[best])
    with np.errstate(over="ignore"):
        epsilon = np.exp(cuts[best]) if epsilons is None else epsilons[best]
    return Cut(tp, fp, len(defects) - tp, len(scores) - len(defects) - fp, float(cuts[best]), float(epsilon))


def as_labels(defective: npt.ArrayLike, count: int) -> Bools:
    labels = np.asarray(defective)
    if labels.shape != (count,):
        raise InputError(f"There are {count} units but {labels.size} labels. Give one label a unit.")
    if labels.dtype != bool and not ((labels == 0) | (labels == 1)).all():
        raise InputError("Labels must be True or 1 for a defective unit, and False or 0 for a good one.")
    return labels.astype(bool, copy=False)


def _as_candidates(candidates: npt.ArrayLike) -> Floats:
    epsilons = np.sort(as_numbers(candidates, "The candidates must be numbers"), axis=None)
    if not epsilons.size or not (epsilons >= 0).all():
        raise InputError("Candidates are densities, not their logs: give at least one, and none below 0.")
    return epsilons


def cuts_beside(defects: Floats, ordered: Floats) -> Floats:
    """Return the cut below all units and the cut just above each defect, since no other cut can be best."""
    finite = ordered[np.isfinite(ordered)] if ordered[0] == -np.inf else ordered
    if not finite.size:
        return np.zeros(1)
    padded = np.concatenate([[finite[0] - 2], finite, [finite[-1] + 2]])
    above = np.concatenate([[0], finite.searchsorted(defects, side="right")])
    lower, upper = padded[above], padded[above + 1]
    middle = lower / 2 + upper / 2
    return np.asarray(np.where(middle > lower, middle, upper))  # two neighbouring floats have no middle
