"""Why a model flags units: the readings to blame, what would have been usual, and the most similar known units."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.verdict import Figure, Kind, Reason, Similar
from qa_anomaly.stats.arrays import Bools, Floats

_MOST_VALUES = 10  # `unusual_value` reasons a unit; the last one names all the rest
_MOST_SIMILAR = 3
_NEARER = 0.8  # a wild reading is about as far from a defect as from a good unit, and resembles neither


def model_reasons(
    model: Model, units: Floats, scores: Floats, names: Sequence[str], reading: Callable[[int, int], str]
) -> list[list[Reason]]:
    """The reasons against each of these flagged units. `reading` gives the text of one, by row and model input."""
    limits, scaler = model.value_limits, model.mixture.scaler
    least, greatest = (scaler.inverse(np.full(len(names), end)).tolist() for end in (-np.inf, np.inf))
    with np.errstate(all="ignore"):
        blame = model.mixture.blame(units)
        unusable = ~np.isfinite(model.preprocessor(units))
        excess = np.maximum(limits.lower - units, units - limits.upper) / (limits.upper - limits.lower)
    wild = _columns_by_row(limits.outside(units), -excess)
    undefined = _columns_by_row(unusable & np.isfinite(units), 0 * excess)
    complete, patterned = np.array([~unusable.any(axis=1), ~(scores >= model.log_epsilon)]).tolist()

    def explain(row: int, blamed: list[int], lower: list[float], upper: list[float]) -> list[Reason]:
        def figure(column: int, alone: bool) -> Figure:
            place = blamed.index(column) if column in blamed and not alone else None
            usual = (least[column], greatest[column]) if place is None else (lower[place], upper[place])
            return Figure(reading(row, column), model.inputs[column].uom, *range_text(*usual))

        reasons = []
        for column in wild[row][:_MOST_VALUES]:
            cause = "between" if excess[row, column] <= 0 else ""
            # Beside a gap or another wild reading, "given the other readings" means nothing.
            alone = len(wild[row]) > 1 or not complete[row] or blamed[0] != column
            reasons.append(Reason(Kind.UNUSUAL_VALUE, (names[column],), (figure(column, alone),), cause))
        if rest := wild[row][_MOST_VALUES:]:
            reasons.append(Reason(Kind.UNUSUAL_VALUE, tuple(names[column] for column in rest)))
        if undefined[row]:
            reasons.append(Reason(Kind.INCOMPLETE, tuple(names[each] for each in undefined[row]), cause="undefined"))
        if complete[row] and patterned[row]:
            blamed = [column for column in blamed if column >= 0]
            if len(wild[row]) > 1 or set(blamed) <= set(wild[row]):
                named = tuple(names[column] for column in wild[row][:_MOST_VALUES])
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
    """For each complete unit, its nearest good units and the known defects that are about as near."""
    if not model.sample_serials:
        return [None] * len(units)
    with np.errstate(all="ignore"):
        standard = model.mixture.standard(units)
    found = []
    for search, serials in zip(model.searches, (model.sample_serials, model.defect_serials), strict=True):
        rows, distances = search.ranked(standard, min(_MOST_SIMILAR, len(serials)))
        found.append((np.array(serials, dtype=object)[rows].tolist(), distances))
    (good, good_distances), (defects, distances) = found
    near = (distances <= _NEARER * good_distances[:, :1] + np.sqrt(units.shape[1]) / 4).sum(axis=1).tolist()
    complete = np.asarray(np.isfinite(units).all(axis=1)).tolist()
    return [
        Similar(tuple(good[row]), tuple(defects[row][: near[row]])) if complete[row] else None
        for row in range(len(units))
    ]


def range_text(lower: float, upper: float) -> tuple[str, str]:
    """Two digits of its width, rounded inward, so that a reading outside the range never seems to be in it."""
    if upper - lower <= 1e-10 * abs(upper):
        return (decimal_text(Decimal(f"{upper + 0.0:.10g}")),) * 2
    digits = 1 - math.floor(math.log10(upper - lower))
    digits = digits if abs(upper) >= 1e12 else max(digits, 0)
    scale = 10.0**digits
    return _decimal(math.ceil(lower * scale - 1e-6), digits), _decimal(math.floor(upper * scale + 1e-6), digits)


@lru_cache(maxsize=20_000)
def _decimal(count: int, digits: int) -> str:
    return decimal_text(Decimal(count).scaleb(-digits))
