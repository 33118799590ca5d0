"""Defines the axes for numbers, for units in time order, and for a control chart's limit lines."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from qa_anomaly.core.workbench.figures import number_text, round_step


class Axis(pg.AxisItem):
    """Labels all ticks with the same number of decimals, and with a true minus sign."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=4)
        self.setStyle(maxTickLevel=1, autoReduceTextSpace=False)
        self.textHeight = QFontMetrics(self.font()).height()

    def set_ticks(self, *levels: Sequence[tuple[float, str]]) -> None:
        """Set the ticks. Later levels appear only if there is room. With no levels, round numbers are used."""
        self.setTicks(list(levels) or None)

    def labels(self) -> Iterable[str]:
        """Return sample labels that are as wide as any that will be drawn."""
        return self.tickStrings(self.range, 1, (self.range[1] - self.range[0]) / 10 or 1)

    def label_width(self) -> int:
        return max(map(QFontMetrics(self.font()).horizontalAdvance, self.labels()), default=0) + 2

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        """Drop the tick levels whose labels would overlap. pyqtgraph keeps them even in a low plot."""
        levels: list[tuple[float, float]] = super().tickSpacing(minVal, maxVal, size)
        least = abs(maxVal - minVal) * self.textHeight / max(size, 1)
        return [each for each in levels if each[0] >= least] or [(round_step(least or 1), 0)]

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:
        """Report the finest spacing for every level, so that all labels get the same decimals."""
        levels = super().tickValues(minVal, maxVal, size)
        return [(levels[-1][0], values) for _, values in levels]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        decimals = max(math.ceil(-math.log10(spacing) - 1e-9), 0)
        is_plain = decimals < 9 and max(map(abs, values), default=0) < 1e9
        return [number_text(each, f"z,.{decimals}f" if is_plain else "z.6g") for each in values]

    def updateAutoSIPrefix(self) -> None:
        """Repaint without adding an SI prefix, which would turn mm into mmm."""
        self.picture = None
        self.update()


class UnitAxis(Axis):
    """Spaces units evenly, and labels the ticks with their dates."""

    def __init__(self) -> None:
        super().__init__("bottom")
        self.label_at: Callable[[int], str] = str

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        least = max((maxVal - minVal) * 135 / max(size, 1), 1)  # pixels for a date
        return [(round_step(least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self.label_at(round(value)) for value in values]


class LineAxis(Axis):
    """Labels the limit lines, and moves the labels apart where the lines are close together."""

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
