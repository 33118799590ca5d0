"""What a characteristic's distribution looks like, and the transform that would make it Gaussian."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from typing import Literal

import numpy as np

from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.normality import FEWEST_FOR_A_TEST, anderson_darling, standardised
from qa_anomaly.stats.outliers.univariate import Bulk, thinned
from qa_anomaly.stats.transforms import Transform, parse_transform

Look = Literal["few", "constant", "coarse", "two groups", "gaussian", "skewed", "heavy tails", "uneven"]
SIGNIFICANCE = 0.05
FEWEST_STEPS = 10  # that a gauge needs across six sigma, and across the tolerance
FEWEST_FOR_A_SUGGESTION = 20
_MIN_SKEWNESS = 0.25  # less is not called skewed
_HEAVY_KURTOSIS = 3.5  # a Gaussian has 3
_MAX_VALLEY_HEIGHT = 0.65  # as a share of the lower of the peaks beside it
_MIN_VALLEY_DEPTH = 4  # standard errors; many valleys are looked at, so 3 would find groups in flat readings
_NEGLIGIBLE_A2 = 0.002  # per reading, as from a skewness of 0.25; with enough units the test rejects anything


@dataclass(frozen=True)
class Shape:
    look: Look
    skewness: float = 0.0
    centres: tuple[float, ...] = ()  # of two groups


def shape_of(bulk: Bulk, transform: Transform | None = None) -> Shape:
    """Classify a distribution, ignoring its outliers and the rounding of a gauge that is fine enough."""
    read, even = thinned(bulk.kept), bulk.evened(transform)
    if len(even) < FEWEST_FOR_A_TEST:
        return Shape("few")
    if read[0] == read[-1] or even[0] == even[-1]:
        return Shape("constant")
    z = standardised(even)
    skewness = float(np.mean(z * z * z))
    if FEWEST_STEPS * bulk.step > 6 * read.std():
        return Shape("coarse", skewness)
    a2, p = anderson_darling(even)
    p_as_read = anderson_darling(transform(read) if transform else read)[1]
    if p >= SIGNIFICANCE or p_as_read >= SIGNIFICANCE or a2 < _NEGLIGIBLE_A2 * len(even):
        return Shape("gaussian", skewness)
    if cut := _clean_split(z) or _valley(even):
        return Shape("two groups", skewness, tuple(float(np.median(group)) for group in np.split(even, [cut])))
    lower, median, upper = even[[len(even) // 20, len(even) // 2, -1 - len(even) // 20]]
    quantile_skew = (upper + lower - 2 * median) * np.sign(
        skewness
    )  # unlike the skewness, not swayed by one far reading
    if abs(skewness) > _MIN_SKEWNESS and quantile_skew > (0.04 + 1 / math.sqrt(len(even))) * (upper - lower):
        return Shape("skewed", skewness)
    return Shape("heavy tails" if np.mean((z * z) ** 2) > _HEAVY_KURTOSIS else "uneven", skewness)


def _clean_split(z: Floats) -> int:
    """Return the rank that separates two tight groups, or 0. This needs fewer readings than `_valley`."""
    n = len(z)
    lower = np.arange(1, n)
    cut = 1 + int(np.argmax(np.cumsum(z)[:-1] ** 2 / (lower * (n - lower))))  # most variance between the groups
    if min(cut, n - cut) < 5:
        return 0
    spread = max(z[:cut].std(ddof=1), z[cut:].std(ddof=1))
    flat = math.sqrt(12)  # how many spreads apart the halves of evenly spread readings are
    return cut if z[cut:].mean() - z[:cut].mean() > (flat + 7 / math.sqrt(n)) * spread else 0


def _valley(ordered: Floats) -> int:
    """Return the rank at a significant valley in the histogram, or 0. Several bin widths are tried."""
    n = len(ordered)
    edges = np.linspace(ordered[n // 100], ordered[-1 - n // 100], 61)
    ranks = np.searchsorted(ordered, edges)
    ranks[-1] = np.searchsorted(ordered, edges[-1], "right")
    for width in (3, 6, 12, 18):
        counts, cuts = ranks[width:] - ranks[:-width], (ranks[width:] + ranks[:-width]) // 2
        peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        depth = (peak - counts) / np.sqrt(peak + counts + 1)  # in standard errors
        depth[(counts > _MAX_VALLEY_HEIGHT * peak) | (np.minimum(cuts, n - cuts) < max(5, 0.02 * n))] = 0
        if depth.max() > _MIN_VALLEY_DEPTH:
            return int(cuts[depth.argmax()])
    return 0


def suggested_transform(bulk: Bulk) -> str:
    """Return the simplest transform that does about as well as the best, or "" if none is needed or helps."""
    if len(bulk.kept) < FEWEST_FOR_A_SUGGESTION or shape_of(bulk).look not in ("skewed", "heavy tails", "uneven"):
        return ""
    misfits = {text: anderson_darling(bulk.evened(parse_transform(text)))[0] for text in _candidates(bulk)}
    as_good = max(1.2 * min(misfits.values(), default=0), 0.75)  # 0.75 has a p-value of 0.05
    enough = min(as_good, anderson_darling(bulk.evened())[0] / 2)
    return next((text for text, a2 in misfits.items() if a2 <= enough), "")


def _candidates(bulk: Bulk) -> Iterator[str]:
    """Yield transforms, the simplest first. Each is defined well beyond the readings, to allow for new units."""
    least, median, greatest = bulk.kept[[0, len(bulk.kept) // 2, -1]].tolist()
    if least > 2 * bulk.step:
        yield from ("log", "1/x")
    if least >= 0:
        yield from ("sqrt", "x^(1/3)", "x^2", "x^3")
    for share in (6, 3, 1.5, 0.8, 0.4, 0.2, 0.1):
        if share * len(bulk.kept) >= 10:
            if floor := _rounded_down(least, max(share * (median - least), bulk.step)):
                yield f"log(x {'+' if floor < 0 else '-'} {abs(floor):f})"
            if ceiling := _rounded_down(-greatest, max(share * (greatest - median), bulk.step)):
                yield f"log({-ceiling:f} - x)"


def _rounded_down(value: float, margin: float) -> Decimal | None:
    """Return a round number at least `margin` below the value."""
    if not 1e-20 < margin < 1e20 or abs(value) > 1e12 * margin:
        return None
    return Decimal(value - margin).quantize(Decimal(f"1e{math.floor(math.log10(margin / 2))}"), ROUND_FLOOR)
