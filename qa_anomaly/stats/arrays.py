"""Array types, the blocks in which long arrays are worked, and the check of a stored array."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import numpy.typing as npt

from qa_anomaly.errors import FitError, InputError

Floats = npt.NDArray[np.float64]
Bools = npt.NDArray[np.bool_]
Ints = npt.NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows and columns of a matrix, copied only as far as they are read: a long history is never held twice."""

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


Matrix = Floats | Selection  # a unit a row


def as_numbers(values: npt.ArrayLike, demand: str) -> Floats:
    """A masked number is a missing one."""
    try:
        numbers = np.asanyarray(values)
        if numbers.dtype.kind == "c":
            raise TypeError("they are complex")
        numbers = numbers.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{demand}: {error}") from error
    return numbers if type(numbers) is np.ndarray else np.asarray(np.ma.filled(numbers, np.nan))


def blocks(rows: int, size: int = 2048) -> Iterator[slice]:
    """Slices small enough to stay in the processor's cache and to let other threads run."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def scoring_blocks(units: Floats) -> Iterator[slice]:
    """Longer ones for few columns: threads that score side by side wait for each other after every step."""
    return blocks(len(units), max(160_000 // units.shape[1], 2048))


@lru_cache(maxsize=32)
def spread_sample(rows: int, most: int) -> slice | Ints:
    """At most `most` ascending rows, always the same ones: one by chance from each of `most` equal stretches.

    Even steps would pick a single cavity from units that come from four in turn.
    """
    if rows <= most:
        return slice(0, rows)
    edges = np.arange(most + 1) * rows // most
    chosen = edges[:-1] + (np.random.default_rng(0).random(most) * np.diff(edges)).astype(np.int64)
    chosen.flags.writeable = False
    return chosen


def sample_of(units: Matrix, most: int) -> Floats:
    """The units of `spread_sample`."""
    return units[spread_sample(len(units), most)]


def folds_of(rows: int, folds: int) -> Ints:
    """Each row's fold: by chance, but always the same."""
    return np.random.default_rng(0).permutation(rows) % folds


def squared_lengths(rows: Floats) -> Floats:
    """Along the last axis."""
    lengths: Floats = np.einsum("...i,...i->...", rows, rows)
    return lengths


def medians(rows: Floats) -> Floats:
    """Along the last axis. Sorting finite numbers is several times as quick as `np.median`."""
    ordered, count = np.sort(rows), rows.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def median_and_sigma(rows: Floats) -> tuple[Floats, Floats]:
    """Along the last axis; sigma from the median absolute deviation."""
    median = medians(rows)
    return median, 1.4826 * medians(np.abs(rows - median[..., None]))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """(len(rows), len(others)), for centred and scaled readings."""
    return np.maximum(squared_lengths(rows)[:, None] + squared_lengths(others) - 2 * rows @ others.T, 0)


def require(sound: object, what: str) -> None:
    """Each part of a model checks itself when it is made, so a damaged one cannot load and give OK."""
    if not sound:
        raise FitError(f"The model is unusable: there are impossible numbers in its {what}.")


def all_finite(shape: tuple[int, ...], *arrays: Floats) -> bool:
    return all(each.shape == shape for each in arrays) and is_finite(np.array(arrays) if arrays[1:] else arrays[0])


def present(readings: Floats) -> Floats:
    """Without the missing ones, and not copied where there are none."""
    return readings if is_finite(readings) else readings[np.isfinite(readings)]


def is_finite(values: Floats) -> bool:
    """A sum of squares is the quickest way through them, but can overflow."""
    flat = values.ravel(order="K")
    return math.isfinite(np.vdot(flat, flat)) or bool(np.isfinite(flat).all())
