"""The axes of plots: of numbers, of units in time order, and of a control chart's lines."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from qa_anomaly.core.workbench.figures import number_text, round_step


class Axis(pg.AxisItem):
    """All ticks have the same decimals, and a real minus sign."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=4)
        self.setStyle(maxTickLevel=1, autoReduceTextSpace=False)
        self.textHeight = QFontMetrics(self.font()).height()
        self._own_labels: list[str] = []

    def set_ticks(self, *levels: Sequence[tuple[float, str]]) -> None:
        """Those of later levels show where there is room. With none, round numbers are chosen."""
        self.setTicks(list(levels) or None)
        self._own_labels = [line for level in levels for _, text in level for line in text.splitlines()]

    def labels(self) -> Iterable[str]:
        """Some that are as wide as any will be."""
        return self._own_labels or self.tickStrings(self.range, 1, (self.range[1] - self.range[0]) / 10 or 1)

    def label_width(self) -> int:
        return max(map(QFontMetrics(self.font()).horizontalAdvance, self.labels()), default=0) + 2

    def make_room(self, label_width: int) -> None:
        """pyqtgraph would find out while it paints, and then lay the plot out and paint it again."""
        self.textWidth = label_width
        self.setWidth(None)

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        """pyqtgraph insists on a few ticks, even where a low plot has no room for their labels."""
        levels: list[tuple[float, float]] = super().tickSpacing(minVal, maxVal, size)
        least = abs(maxVal - minVal) * self.textHeight / max(size, 1)
        return [each for each in levels if each[0] >= least] or [(round_step(least or 1), 0)]

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:
        """Each level gets the finest spacing, from which its decimals follow."""
        levels = super().tickValues(minVal, maxVal, size)
        return [(levels[-1][0], values) for _, values in levels]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        decimals = max(math.ceil(-math.log10(spacing) - 1e-9), 0)
        is_plain = decimals < 9 and max(map(abs, values), default=0) < 1e9
        return [number_text(each, f"z,.{decimals}f" if is_plain else "z.6g") for each in values]

    def updateAutoSIPrefix(self) -> None:
        """Only repaints: with a prefix, mm would become mmm."""
        self.picture = None
        self.update()


class UnitAxis(Axis):
    """Units are evenly spaced, and ticks name their dates."""

    def __init__(self) -> None:
        super().__init__("bottom")
        self.label_at: Callable[[int], str] = str

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        least = max((maxVal - minVal) * 135 / max(size, 1), 1)  # pixels for a date
        return [(round_step(least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self.label_at(round(value)) for value in values]


class LineAxis(Axis):
    """Names the limit lines. Where they lie close together, the names make room for each other."""

    def __init__(self) -> None:
        super().__init__("right")
        self.setStyle(tickLength=0)
        self.names: list[tuple[float, str]] = []  # ascending, each with its level

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:
        gap = (maxVal - minVal) * QFontMetrics(self.font()).height() / max(size, 1)
        steps = gap * np.arange(len(self.names))
        places = np.maximum.accumulate(np.array([level for level, _ in self.names]) - steps)
        return [(1, (places.clip(minVal + gap / 2, maxVal + gap / 2 - gap * len(steps)) + steps).tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return list(self.labels())

    def labels(self) -> Iterable[str]:
        return [name for _, name in self.names]
