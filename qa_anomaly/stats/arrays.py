"""Array types, and the blocks in which long arrays are worked."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Bools = npt.NDArray[np.bool_]
Ints = npt.NDArray[np.int64]


def blocks(rows: int, size: int = 2048) -> Iterator[slice]:
    """Slices small enough to stay in the processor's cache and to let other threads run."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def spread_sample(rows: int, most: int) -> slice:
    """At most `most` rows at even steps, without a copy."""
    return slice(0, rows, max(1, -(-rows // most)))
