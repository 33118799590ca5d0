"""Array types, sampling and chunking of long arrays, and the checks of a stored model's arrays."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from qa_anomaly.errors import FitError, InputError

Floats = npt.NDArray[np.float64]
Bools = npt.NDArray[np.bool_]
Ints = npt.NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Selection:
    """A lazy view of some rows and columns of a matrix. It copies only what is read, to save memory."""

    whole: "Matrix"
    rows: Ints
    columns: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: slice | Ints | tuple[slice | Ints, int]) -> Floats:
        if isinstance(place, tuple):
            return self.whole[self.rows[place[0]], self.columns[place[1]]]
        units = self.whole[self.rows[place]]
        return units if self.columns == list(range(units.shape[1])) else units.take(self.columns, axis=1)


Matrix = Floats | Selection  # one row for each unit


def as_numbers(values: npt.ArrayLike, demand: str) -> Floats:
    """Convert to floats, with NaN for masked values. `demand` opens the error message if that fails."""
    try:
        numbers = np.asanyarray(values)
        if numbers.dtype.kind == "c":
            raise TypeError("they are complex")
        numbers = numbers.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{demand}: {error}") from error
    return numbers if type(numbers) is np.ndarray else np.asarray(np.ma.filled(numbers, np.nan))


def blocks(rows: int, size: int = 2048) -> Iterator[slice]:
    """Split the rows into slices that fit the processor's cache and let other threads run between them."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def stratified_rows(rows: int, most: int) -> slice | Ints:
    """Return a repeatable stratified sample: one random row from each of at most `most` equal ranges, ascending.

    Even steps would pick a single cavity from units that come from four in turn.
    """
    if rows <= most:
        return slice(0, rows)
    edges = np.arange(most + 1) * rows // most
    return edges[:-1] + (np.random.default_rng(0).random(most) * np.diff(edges)).astype(np.int64)


def sample_of(units: Matrix, most: int) -> Floats:
    """Return the (at most `most`, d) units that `stratified_rows` selects."""
    return units[stratified_rows(len(units), most)]


def folds_of(rows: int, folds: int) -> Ints:
    """Return a repeatable random fold number for each row."""
    return np.random.default_rng(0).permutation(rows) % folds


def squared_lengths(rows: Floats) -> Floats:
    """Return the squared Euclidean norms along the last axis."""
    lengths: Floats = np.einsum("...i,...i->...", rows, rows)
    return lengths


def median_and_sigma(rows: Floats) -> tuple[Floats, Floats]:
    """Return the median and a robust sigma, from the median absolute deviation, along the last axis."""
    median = np.median(rows, axis=-1)
    return median, 1.4826 * np.median(np.abs(rows - median[..., None]), axis=-1)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Return the (n, m) squared distances between (n, d) and (m, d) standardised units."""
    return np.maximum(squared_lengths(rows)[:, None] + squared_lengths(others) - 2 * rows @ others.T, 0)


def require(sound: object, what: str) -> None:
    """Raise unless `sound`. Each part of a model checks itself, so that a damaged model cannot load and give OK."""
    if not sound:
        raise FitError(f"The model is unusable: there are impossible numbers in its {what}.")


def all_finite(shape: tuple[int, ...], *arrays: Floats) -> bool:
    return all(each.shape == shape and is_finite(each) for each in arrays)


def present(readings: Floats) -> Floats:
    """Return the finite readings, without a copy if all are finite."""
    return readings if is_finite(readings) else readings[np.isfinite(readings)]


def is_finite(values: Floats) -> bool:
    """Return whether all values are finite. The sum of squares is tried first because it is quicker."""
    flat = values.ravel(order="K")
    return math.isfinite(np.vdot(flat, flat)) or bool(np.isfinite(flat).all())
