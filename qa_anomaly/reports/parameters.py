"""Describes a model's formula, transforms and fitted parameters."""

import math
from collections.abc import Iterator

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.reports.document import Block, Cell, Column, Heading, Paragraph, Table
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.correlation import correlations, strongest_pairs

_MOST_PAIRS, _WEAK = 8, 0.3


def parameter_blocks(model: Model, plan: Plan) -> Iterator[Block]:
    mean, sd, powers = model.detector.marginals()
    limits = model.value_limits
    rows = []
    for place, each in enumerate(plan[one.name] for one in model.inputs):
        steps = [each.transform, f"Yeo-Johnson, λ = {powers[place]:g}" if powers[place] != 1 else ""]
        spread = float(model.sample[:, place].std())
        mode_gaps = (_rounded(spread, gap.lower, gap.upper) for gap in limits.mode_gaps if gap.column == place)
        lower, upper = _rounded(spread, limits.lower[place], limits.upper[place])
        rows.append(
            [
                Cell(each.title, note=f"= {each.formula}" if each.formula else ""),
                Cell(", then ".join(filter(None, steps)) or "None"),
                *map(Cell, _rounded(sd[place], mean[place], sd[place])),
                Cell(f"{lower} … {upper}", note="; ".join(f"not {start} … {end}" for start, end in mode_gaps)),
            ]
        )
    yield Heading(
        "Transforms and parameters",
        "Mean and standard deviation are after the plan's transform, and before any Yeo-Johnson power. "
        "A reading outside the usual range is flagged whatever epsilon is.",
    )
    yield Paragraph(model.detector.formula)
    numbers = [Column(each, numeric=True) for each in ("Mean", "Std. dev.", "Usual range")]
    yield Table([Column("Characteristic", 2), Column("Transform", 1.5), *numbers], rows)
    if groups := model.groups:
        yield Heading(
            "Groups",
            "Each group's figures are those above, moved by its offsets and scaled to its own scatter.",
        )
        yield Table(
            [Column("Group", 1), Column("Good units", numeric=True), Column("Largest offsets", 3)],
            [
                [name, f"{count:,}", _offsets_text(model, offsets, groups.scale)]
                for name, count, offsets in zip(groups.names, groups.counts, groups.offsets, strict=True)
            ],
        )
    matrix, names = correlations(model.sample), [each.name for each in model.inputs]
    if pairs := [pair for pair in strongest_pairs(matrix, _MOST_PAIRS) if abs(matrix[pair]) >= _WEAK]:
        yield Heading("Strongest correlations", f"Of the {len(model.sample):,} baseline units kept with the model.")
        yield Table(
            [Column("Characteristic", 1), Column("With", 1), Column("r", numeric=True)],
            [[names[first], names[second], f"{matrix[first, second]:.3f}"] for first, second in pairs],
        )


def _offsets_text(model: Model, offsets: Floats, scale: Floats) -> str:
    largest = [place for place in np.argsort(-np.abs(offsets) / scale)[:_MOST_PAIRS] if offsets[place]]
    texts = (f"{model.inputs[i].name} {offsets[i]:+.3g} {model.inputs[i].uom}".rstrip() for i in largest)
    return "; ".join(texts) or "None"


def _rounded(spread: float, *values: float) -> list[str]:
    """Format the values with as many decimals as three significant digits of `spread` need."""
    places = max(2 - math.floor(math.log10(spread)), 0) if spread else 99
    return [f"{each:.{places}f}" if places < 10 and abs(each) < 1e10 else f"{each:.7g}" for each in values]
