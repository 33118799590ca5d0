"""A histogram with its fitted curve."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats, spread_sample
from qa_anomaly.stats.transforms import Transform


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats
    counts: Floats
    curve_x: Floats
    curve_y: Floats  # the fitted Gaussian, in units a bin; empty where nothing varies


def histogram(column: Floats, transform: Transform | None = None) -> Histogram:
    """Bins in the readings' own uom. The curve is the Gaussian of the transformed readings, carried back."""
    values = column[np.isfinite(column)]
    if not values.size:
        return Histogram(np.zeros(1), np.zeros(0), np.zeros(0), np.zeros(0))
    edges = _edges(values)
    counts = np.histogram(values, len(edges) - 1, (edges[0], edges[-1]))[0].astype(float)
    shaped = transform(values) if transform else values
    shaped = shaped[np.isfinite(shaped)]
    if not shaped.size or shaped.min() == shaped.max():
        return Histogram(edges, counts, np.zeros(0), np.zeros(0))
    margin = 0.15 * (edges[-1] - edges[0])
    x = np.linspace(edges[0] - margin, edges[-1] + margin, 200)
    z = ((transform(x) if transform else x) - shaped.mean()) / shaped.std()
    density = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi) * np.abs(np.gradient(z, x))
    return Histogram(edges, counts, x, np.nan_to_num(density) * len(shaped) * (edges[1] - edges[0]))


def _edges(values: Floats) -> Floats:
    """Bins a whole number of gauge steps wide, or a coarse gauge would draw a comb."""
    least, greatest = values.min(), values.max()
    steps = np.diff(np.unique(values[spread_sample(len(values), 5000)]))
    step = steps.min() if steps.size else (greatest - least or abs(least) / 100 or 1.0)
    wanted = (greatest - least) / np.clip(np.sqrt(len(values)), 6, 50)
    width = max(round(wanted / step), 1) * step
    edges: Floats = least - step / 2 + width * np.arange(int((greatest - least + step / 2) / width) + 2)
    return edges
