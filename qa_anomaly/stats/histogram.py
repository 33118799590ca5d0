"""A histogram with its fitted curve."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.outliers.univariate import Bulk, bulk_of, thinned
from qa_anomaly.stats.transforms import Transform

_MOST_FITTED = 50_000


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats
    counts: Floats
    curve_x: Floats
    curve_y: Floats  # the fitted Gaussian, in units per bin; empty where nothing varies
    far: Floats  # readings outside the bins, because they would squeeze the rest into one bar

    @property
    def top(self) -> float:
        """A height with room for the bars and the curve, which is capped because a transform can make it soar."""
        highest = self.counts.max(initial=1)
        return float(max(highest, min(self.curve_y.max(initial=0), 1.5 * highest)))

    def span(self, *limits: float) -> tuple[float, float]:
        """Return an axis range that shows the bins and every finite limit."""
        shown = [each for each in (*(self.edges[[0, -1]] if self.counts.size else ()), *limits) if np.isfinite(each)]
        low, high = min(shown, default=0), max(shown, default=1)
        one_bar = 4 * (self.edges[-1] - self.edges[0]) if len(self.counts) == 1 else 0  # or it would fill the plot
        margin = max(0.08 * (high - low), one_bar) or abs(low) / 10 or 1
        return float(low - margin), float(high + margin)


def histogram(column: Floats, transform: Transform | None = None) -> Histogram:
    """Bin (n,) readings on their own scale. The curve is a Gaussian fitted after `transform`, and mapped back."""
    return binned(bulk_of(column), transform)


def binned(bulk: Bulk, transform: Transform | None = None) -> Histogram:
    none = np.zeros(0)
    if not bulk.near.size:
        return Histogram(np.zeros(1), none, none, none, none)
    edges = _edges(bulk)
    ranks = np.searchsorted(bulk.ordered, edges)
    counts, far = np.diff(ranks).astype(float), np.concatenate([bulk.ordered[: ranks[0]], bulk.ordered[ranks[-1] :]])
    transformed = (transform or np.asarray)(thinned(bulk.kept, _MOST_FITTED))
    transformed = transformed[np.isfinite(transformed)]
    if not transformed.size or transformed[0] == transformed[-1]:
        return Histogram(edges, counts, none, none, far)
    margin = 0.15 * (edges[-1] - edges[0])
    x, spacing = np.linspace(edges[0] - margin, edges[-1] + margin, 120, retstep=True)
    with np.errstate(all="ignore"):
        z = ((transform(x) if transform else x) - transformed.mean()) / transformed.std()
        density = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi) * np.abs(np.gradient(z, spacing))
    return Histogram(edges, counts, x, np.nan_to_num(density, posinf=0) * len(bulk.kept) * (edges[1] - edges[0]), far)


def _edges(bulk: Bulk) -> Floats:
    """Return bin edges a whole number of gauge steps apart, so that a coarse gauge leaves no empty bins."""
    least, greatest = bulk.near[[0, -1]]
    wanted = (greatest - least) / np.clip(np.sqrt(len(bulk.near)), 6, 40)
    step = max(bulk.step or wanted / 10, abs(least) * 1e-14) if wanted else (abs(least) / 1000 or 0.001)
    width = max(round(wanted / step), 1) * step
    edges: Floats = least - step / 2 + width * np.arange(int((greatest - least + step / 2) / width) + 2)
    return edges
