"""Why a model flags units: the readings to blame, what would have been usual, and the most similar known units."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from qa_anomaly.core.model import Assessment, Model
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.verdict import Figure, Kind, Reason, Similar
from qa_anomaly.stats.arrays import Bools, Floats

_MOST_VALUES = 10  # `unusual_value` reasons a unit; the last one names all the rest
_MOST_SIMILAR = 3
_DEFECT_DISTANCE_RATIO = 0.8  # below 1, since an extreme unit is about equally far from defects and good units


def model_reasons(
    model: Model, readings: Floats, assessed: Assessment, names: Sequence[str], reading: Callable[[int, int], str]
) -> list[list[Reason]]:
    """Return the reasons for each of (n, d) flagged units. `reading` gives a reading's text by row and column."""
    limits, scaler, scores = model.value_limits, model.mixture.scaler, assessed.log_density
    units = assessed.aligned(readings)  # the usual ranges are shifted back, into the readings of the unit's own group
    least, greatest = (scaler.inverse(np.full(len(names), end)).tolist() for end in (-np.inf, np.inf))
    with np.errstate(all="ignore"):
        blame = model.mixture.blame(units)
        unusable = ~np.isfinite(model.preprocessor(units))
        excess = np.maximum(limits.lower - units, units - limits.upper) / (limits.upper - limits.lower)
    outlying = _columns_by_row(assessed.unusual, -excess)
    undefined = _columns_by_row(unusable & np.isfinite(units), 0 * excess)
    complete, below_epsilon = np.array([~unusable.any(axis=1), ~(scores >= model.log_epsilon)]).tolist()

    def explain(row: int, blamed: list[int], lower: list[float], upper: list[float]) -> list[Reason]:
        def figure(column: int, alone: bool) -> Figure:
            place = blamed.index(column) if column in blamed and not alone else None
            usual = np.array((least[column], greatest[column]) if place is None else (lower[place], upper[place]))
            return Figure(
                reading(row, column),
                model.inputs[column].uom,
                *range_text(*(usual * assessed.scale[row, column] + assessed.shift[row, column]).tolist()),
            )

        reasons = []
        for column in outlying[row][:_MOST_VALUES]:
            cause = "between" if excess[row, column] <= 0 else ""
            # Beside a gap or another outlying reading, "given the other readings" means nothing.
            alone = len(outlying[row]) > 1 or not complete[row] or blamed[0] != column
            reasons.append(Reason(Kind.UNUSUAL_VALUE, (names[column],), (figure(column, alone),), cause))
        if rest := outlying[row][_MOST_VALUES:]:
            reasons.append(Reason(Kind.UNUSUAL_VALUE, tuple(names[column] for column in rest)))
        if undefined[row]:
            reasons.append(Reason(Kind.INCOMPLETE, tuple(names[each] for each in undefined[row]), cause="undefined"))
        if complete[row] and below_epsilon[row]:
            blamed = [column for column in blamed if column >= 0]
            if len(outlying[row]) > 1 or set(blamed) <= set(outlying[row]):
                named = tuple(names[column] for column in outlying[row][:_MOST_VALUES])
                reasons.append(Reason(Kind.UNUSUAL_PATTERN, named, cause="follows"))
            else:
                figures = tuple(figure(column, alone=False) for column in blamed)
                reasons.append(Reason(Kind.UNUSUAL_PATTERN, tuple(names[column] for column in blamed), figures))
        return reasons

    rows = zip(blame.columns.tolist(), blame.lower.tolist(), blame.upper.tolist(), strict=True)
    return [explain(row, *each) for row, each in enumerate(rows)]


def _columns_by_row(chosen: Bools, order: Floats) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in range(len(chosen))]
    cells = np.argwhere(chosen)
    for row, column in cells[np.argsort(order[chosen], kind="stable")].tolist():
        found[row].append(column)
    return found


def most_similar(model: Model, units: Floats) -> list[Similar | None]:
    """Return each complete unit's nearest good units, and the known defects that are about as near."""
    if not model.sample_serials:
        return [None] * len(units)
    with np.errstate(all="ignore"):
        standard = model.mixture.standard(units)
    found = []
    for search, serials in zip(model.searches, (model.sample_serials, model.defect_serials), strict=True):
        rows, distances = search.ranked(standard, min(_MOST_SIMILAR, len(serials)))
        found.append((np.array(serials, dtype=object)[rows].tolist(), distances))
    (good, good_distances), (defects, distances) = found
    near = (
        (distances <= _DEFECT_DISTANCE_RATIO * good_distances[:, :1] + np.sqrt(units.shape[1]) / 4).sum(axis=1).tolist()
    )
    complete = np.asarray(np.isfinite(units).all(axis=1)).tolist()
    return [
        Similar(tuple(good[row]), tuple(defects[row][: near[row]])) if complete[row] else None
        for row in range(len(units))
    ]


def range_text(lower: float, upper: float) -> tuple[str, str]:
    """Round a range inward to two digits of its width, so that a reading outside it never seems to be inside."""
    if upper - lower <= 1e-10 * abs(upper):
        return (decimal_text(Decimal(f"{upper + 0.0:.10g}")),) * 2
    digits = 1 - math.floor(math.log10(upper - lower))
    digits = digits if abs(upper) >= 1e12 else max(digits, 0)
    scale = 10.0**digits
    first, last = math.ceil(lower * scale - 1e-6), math.floor(upper * scale + 1e-6)
    return decimal_text(Decimal(first).scaleb(-digits)), decimal_text(Decimal(last).scaleb(-digits))
