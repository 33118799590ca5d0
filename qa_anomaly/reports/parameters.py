"""What a model is made of: its formula, transforms and fitted figures."""

import math
from collections.abc import Iterator

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.reports.document import Block, Cell, Column, Heading, Paragraph, Table
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.correlation import correlations, strongest_pairs
from qa_anomaly.stats.densities import Density, Unskewed
from qa_anomaly.stats.gaussian import Average, Independent, Multivariate
from qa_anomaly.stats.neighbours import Neighbours

_MOST_PAIRS, _WEAK = 8, 0.3


def parameter_blocks(model: Model, plan: Plan) -> Iterator[Block]:
    mean, sd, powers = _fitted(model.density)
    limits = model.value_limits
    rows = []
    for place, each in enumerate(plan[one.name] for one in model.inputs):
        steps = [each.transform, f"Yeo-Johnson, λ = {powers[place]:g}" if powers[place] != 1 else ""]
        spread = float(model.sample[:, place].std())
        voids = (_rounded(spread, void.lower, void.upper) for void in limits.voids if void.column == place)
        lower, upper = _rounded(spread, limits.lower[place], limits.upper[place])
        rows.append(
            [
                Cell(each.title, note=f"= {each.formula}" if each.formula else ""),
                Cell(", then ".join(filter(None, steps)) or "None"),
                *map(Cell, _rounded(sd[place], mean[place], sd[place])),
                Cell(f"{lower} … {upper}", note="; ".join(f"not {start} … {end}" for start, end in voids)),
            ]
        )
    yield Heading(
        "Transforms and parameters",
        "Mean and standard deviation are after the plan's transform, and before any Yeo-Johnson power. "
        "A reading outside the usual range is flagged whatever epsilon is.",
    )
    yield Paragraph(_formula(model.density))
    numbers = [Column(each, numeric=True) for each in ("Mean", "Std. dev.", "Usual range")]
    yield Table([Column("Characteristic", 2), Column("Transform", 1.5), *numbers], rows)
    matrix, names = correlations(model.sample), [each.name for each in model.inputs]
    if pairs := [pair for pair in strongest_pairs(matrix, _MOST_PAIRS) if abs(matrix[pair]) >= _WEAK]:
        yield Heading("Strongest correlations", f"Of the {len(model.sample):,} baseline units kept with the model.")
        yield Table(
            [Column("Characteristic", 1), Column("With", 1), Column("r", numeric=True)],
            [[names[first], names[second], f"{matrix[first, second]:.3f}"] for first, second in pairs],
        )


def _fitted(density: Density) -> tuple[Floats, Floats, Floats]:
    """By input: mean, standard deviation and Yeo-Johnson power."""
    if isinstance(density, Unskewed | Neighbours):
        return density.unskewing.mean, density.unskewing.scale, density.unskewing.power
    if isinstance(density, Multivariate):
        return density.mean, np.linalg.norm(np.linalg.inv(density.whitener), axis=0), np.ones(density.width)
    return density.mean, np.sqrt(density.variance), np.ones(density.width)


def _formula(density: Density) -> str:
    match density:
        case Independent():
            return "p(x) is the product of one Gaussian density N(x; μ, σ²) for each characteristic."
        case Average():
            return "p(x) is the mean of one Gaussian density N(x; μ, σ²) for each characteristic."
        case Unskewed():
            return f"{_formula(density.gaussian)} Here x is the standardised and unskewed readings."
        case Multivariate():
            shrunk = f" Its correlations are shrunk by {density.shrinkage:.2%}." if density.shrinkage else ""
            return (
                "ln p(x) = ln p(μ) − ½ (x − μ)′ Σ⁻¹ (x − μ), where Σ is the baseline's covariance and "
                f"ln p(μ) = {density.log_peak:.4f}.{shrunk}"
            )
        case Neighbours():
            lowered = " It is lower still near known defects." if density.likeness else ""
            return (
                f"ln p(x) = −d · ln r, where d = {density.width} and r is the whitened distance from the unit to its "
                f"nearest neighbours among {len(density.reference):,} good units. It is not normalised.{lowered}"
            )


def _rounded(spread: float, *values: float) -> list[str]:
    """To the place of the spread's third digit."""
    places = max(2 - math.floor(math.log10(spread)), 0) if spread else 99
    return [f"{each:.{places}f}" if places < 10 and abs(each) < 1e10 else f"{each:.7g}" for each in values]
