"""Which units count: for training a model, and for describing the process. Each result has one entry a row."""

import numpy as np
import polars as pl

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.inspection import Finding
from qa_anomaly.core.status import Status
from qa_anomaly.core.units import IS_INSPECTION, MAY_SHIP, Units
from qa_anomaly.stats.arrays import Bools, Ints, stratified_rows
from qa_anomaly.stats.outliers.univariate import bulk_of

_IS_VALID = pl.col("excluded").is_null() & pl.col("finding").ne_missing(Finding.MEASUREMENT_ERROR)
IS_STOPPED = ~MAY_SHIP & (pl.col("status") != Status.NOT_JUDGED)
_SAMPLE = 2000  # units, in which outliers are told from the bulk


def good_units(units: Units) -> Bools:
    """Return the units labelled good, and the unlabelled, unflagged ones that are within tolerance.

    An attempt that passed does not count while its serial is stopped, and no label outweighs an open hold or a defect.
    """
    unflagged = pl.col("defective").is_null() & pl.col("finding").is_null() & pl.col("verdict").ne_missing("INSPECT")
    presumed = (
        units.where(unflagged & _IS_VALID) & ~units.out_of_tolerance() & ~units.of_serials(units.where(IS_STOPPED))
    )
    stopped = units.of_serials(units.where(pl.col("status").is_in([Status.ON_HOLD.value, Status.DEFECTIVE.value])))
    return presumed | (units.where(~pl.col("defective") & _IS_VALID) & ~stopped)


def valid_units(units: Units) -> Bools:
    """Return the rows that are no measurement errors, corrected entries or excluded units."""
    return units.where(_IS_VALID)


def known_defects(units: Units) -> Bools:
    """Return the units known to be defective. A faulty measurement says nothing about its unit."""
    return units.where(pl.col("defective") & _IS_VALID)


def training_units(units: Units, baseline: UnitFilter | None) -> tuple[Bools, Bools]:
    """Return the good units and the defects. A serial counts by its last defective row, or else its last good one."""
    good, defects = good_units(units), known_defects(units)
    if baseline:
        good &= baseline.matches(units)
    counted = units.one_row_per_serial(good, defects)
    return good & counted, defects & counted


def process_units(units: Units, chosen: Bools | None = None) -> Bools:
    """Return each unit's last valid reading among the chosen rows, whatever its verdict or label.

    Only measurement errors, corrected entries and excluded units are left out.
    """
    valid = valid_units(units) if chosen is None else valid_units(units) & chosen
    return valid & units.one_row_per_serial(valid)


def limit_setting_units(units: Units) -> Bools:
    """Return the units that set control limits: the good ones, and unlabelled history that is no outlier.

    Cutting the history off at the tolerance would shrink sigma.
    """
    good = good_units(units)
    unlabelled = units.where(~IS_INSPECTION & pl.col("defective").is_null() & _IS_VALID)
    if (outside := np.flatnonzero(unlabelled & ~good)).size:
        rows = np.flatnonzero(unlabelled | good)
        sample = units.values[rows[stratified_rows(len(rows), _SAMPLE)]]
        outliers = [bulk_of(each).is_outlier(units.values[outside, i]) for i, each in enumerate(sample.T)]
        good[outside[~np.any(outliers, axis=0)]] = True
    return process_units(units, good)


def in_time_order(units: Units, chosen: Bools) -> Ints:
    """Return the chosen rows. Units with no time come first, in the order of their files."""
    rows = np.flatnonzero(chosen)
    times = units.facts["time"].to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()[rows]
    return rows if (times[1:] >= times[:-1]).all() else rows[np.argsort(times, kind="stable")]


def in_production_order(units: Units, rows: Ints) -> Ints:
    """Return these rows in time order."""
    chosen = np.zeros(len(units), bool)
    chosen[rows] = True
    return in_time_order(units, chosen)


def charted_units(units: Units) -> Ints:
    """Return the rows of a control chart, in time order: every attempt that is no measurement error."""
    return in_time_order(units, units.where(pl.col("finding").ne_missing(Finding.MEASUREMENT_ERROR)))
