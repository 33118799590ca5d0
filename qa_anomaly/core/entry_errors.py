"""Finds extreme readings that one entry error would explain, such as a misplaced decimal mark."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import parse_reading
from qa_anomaly.core.replaced_readings import EntryErrorKind, intended_readings, tolerance_range
from qa_anomaly.errors import ReadingError
from qa_anomaly.stats.arrays import Bools, Floats

_EXTREME_MARGIN = 0.5  # of the usual range; a reading this far beyond it is extreme (about six sigma if Gaussian)
_AMPLE_UNITS = 200  # with fewer, the margin is widened
_SLACK = 0.1  # of the usual range; a corrected reading may lie this far beyond it
_MOST_EXTREME = 6  # more extreme readings than this are not put down to entry errors
_MOST_TRIALS, _MOST_DECIMALS = 64, 30
_CREDIBLE_RANGES = 10  # a real part can be this many usual ranges off, and a misplaced decimal mark can hide it


@dataclass(frozen=True)
class SuspectEntry:
    """A suspected entry error. It leaves out the corrected number, so that none can be offered to the operator."""

    cause: EntryErrorKind
    names: tuple[str, ...]  # the readings to take again: two for swapped fields, else one


_Correction = tuple[SuspectEntry, dict[int, float]]
_Ranges = tuple[Floats, Floats, Floats]  # least, centre and greatest by column


def find_entry_errors(
    plan: Plan, model: Model | None, entry: Entry, recent: Sequence[Entry] = ()
) -> tuple[SuspectEntry, ...]:
    """Return the likely entry errors, or none if the part is the likelier cause. `recent` shows today's decimals."""
    model = None if model is None or model.changed_in(plan) else model
    values = values_of(plan, [entry])[0]
    model = model and model.for_unit(entry.tags, values[model.columns_in(plan)])
    ranges = _usual_ranges(plan, model)
    return _explaining_errors(plan, model, entry, values, ranges) or _extra_decimals(
        plan, model, entry, values, ranges, recent
    )


def _explaining_errors(
    plan: Plan, model: Model | None, entry: Entry, values: Floats, ranges: _Ranges
) -> tuple[SuspectEntry, ...]:
    """Return the entry errors whose correction would make an extreme unit pass."""
    least, centre, greatest = ranges
    few = max(_AMPLE_UNITS / len(model.sample), 1) if model else 1  # few units span less of what is usual
    is_extreme = _is_far_outside(values, least, centre, greatest, _EXTREME_MARGIN * few**0.4)
    extreme = [column for column in np.flatnonzero(is_extreme) if column not in plan.formulas]
    if not 0 < len(extreme) <= _MOST_EXTREME:
        return ()
    slack = _SLACK * (greatest - least)
    usual = least - slack, greatest + slack
    corrections = [list(_corrections(plan, entry, values, int(column), *usual)) for column in extreme]
    combinations = list(islice(product(*corrections), _MOST_TRIALS))
    trials = np.tile(values, (len(combinations), 1))
    for trial, combination in zip(trials, combinations, strict=True):
        for _, corrected in combination:
            trial[list(corrected)] = list(corrected.values())
    plan.derive(trials)
    for passing in np.flatnonzero(_passes(plan, model, trials)):
        return tuple(dict.fromkeys(suspect for suspect, _ in combinations[passing]))
    return ()


def _extra_decimals(
    plan: Plan, model: Model | None, entry: Entry, values: Floats, ranges: _Ranges, recent: Sequence[Entry]
) -> tuple[SuspectEntry, ...]:
    """Find a reading with one decimal too many. Near zero, that is the only sign of a misplaced decimal mark."""
    least, _, greatest = ranges
    reach = _CREDIBLE_RANGES * (greatest - least)
    good = dict(zip(model.columns_in(plan), model.sample.T, strict=True)) if model else {}
    suspects = []
    for column in np.flatnonzero((least - reach <= 10 * values) & (10 * values <= greatest + reach)).tolist():
        each = plan.characteristics[column]
        if (column in good or each.resolution) and (decimals := _decimals(entry, each)):
            known = np.append(good.get(column, []), float(each.resolution or 0)) * 10.0 ** (decimals - 1)
            if np.allclose(known, known.round(), 1e-12, 1e-9) and all(
                _decimals(one, each) < decimals for one in recent
            ):
                suspects.append(SuspectEntry(EntryErrorKind.DECIMALS, (each.name,)))
    return tuple(suspects) if len(suspects) == 1 else ()  # several come from a finer gauge


def _decimals(entry: Entry, characteristic: Characteristic) -> int:
    with suppress(ReadingError):
        reading = parse_reading(entry.readings.get(characteristic.name, ""), characteristic.uom)
        return min(max(-int(reading.normalize().as_tuple().exponent), 0), _MOST_DECIMALS)
    return 0


def _passes(plan: Plan, model: Model | None, units: Floats) -> Bools:
    """Return an (n,) mask of the units whose readings so far pass the tolerances and the model."""
    lower, upper = plan.limits
    failed = np.asarray(((units < lower) | (units > upper)).any(axis=1))
    if model and len(units):
        inputs = units[:, model.columns_in(plan)]
        complete = np.isfinite(inputs).all()
        failed |= model.flags(inputs) if complete else model.value_limits.outside(inputs).any(axis=1)
    return ~failed


def _usual_ranges(plan: Plan, model: Model | None) -> _Ranges:
    """Return each column's range among good units, or else its tolerance, or else NaN."""
    least, greatest = np.array([tolerance_range(each) for each in plan.characteristics]).T
    centre = (least + greatest) / 2
    if model:
        columns = model.columns_in(plan)
        least[columns], greatest[columns] = model.sample.min(axis=0), model.sample.max(axis=0)
        centre[columns] = model.sample.mean(axis=0)
    return least, centre, greatest


def _is_far_outside(values: Floats, least: Floats, centre: Floats, greatest: Floats, share: float) -> Bools:
    margin = share * (greatest - least)
    with np.errstate(all="ignore"):  # a quantity that is never negative ends near 0, so its margin is a ratio there
        floor = np.where(least > 0, least * (least / greatest) ** share, least - margin)
    return (values < floor) | (values > greatest + np.maximum(margin, 2 * share * (greatest - centre)))  # a long tail


def _corrections(
    plan: Plan, entry: Entry, values: Floats, column: int, least: Floats, greatest: Floats
) -> Iterator[_Correction]:
    """Yield each entry error that could have turned a usual reading into this one, with its correction."""
    each, value = plan.characteristics[column], values[column]
    swappable = (least[column] <= values) & (values <= greatest[column]) & (least <= value) & (value <= greatest)
    for other in np.flatnonzero(swappable).tolist():
        if other not in plan.formulas:
            names = tuple(plan.names[i] for i in sorted((column, other)))
            yield SuspectEntry(EntryErrorKind.FIELDS, names), {column: values[other], other: value}
    for cause, intended in intended_readings(parse_reading(entry.readings[each.name], each.uom), each.uom):
        if least[column] <= intended <= greatest[column]:
            yield SuspectEntry(cause, (each.name,)), {column: intended}
