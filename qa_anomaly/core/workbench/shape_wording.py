"""What the shape of a distribution means for the engineer, in plain words."""

import math
from dataclasses import dataclass

from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.workbench.figures import number_text
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.histogram import Histogram
from qa_anomaly.stats.normality import FEWEST_FOR_A_TEST, ProbabilityPoints
from qa_anomaly.stats.outliers.univariate import Bulk
from qa_anomaly.stats.shape import FEWEST_STEPS, SIGNIFICANCE, Shape

_WORDS = {
    "few": ("Too few readings", f"Too few readings to tell their shape: that takes at least {FEWEST_FOR_A_TEST}."),
    "constant": ("Never varies", "The reading never varies. Check that the gauge is fine enough, and not stuck."),
    "coarse": (
        "Coarse gauge",
        "The gauge is too coarse: with steps of {step}, fewer than ten span the process, so its shape cannot be seen.",
    ),
    "two groups": (
        "Two groups",
        "Two separate groups, near {centres}. Look for two machines, cavities or lots: no transform joins them.",
    ),
    "gaussian": ("Gaussian", "Looks Gaussian."),
    "skewed": ("Skewed", "Not Gaussian: skewed, with a long tail of {side} readings."),
    "heavy tails": ("Heavy tails", "Not Gaussian: far readings are more common than the curve allows."),
    "uneven": ("Not Gaussian", "Not Gaussian: flatter or more uneven than the curve, as from drift, wear or sorting."),
}


def caption(shape: Shape, count: int, outliers: int, transformed: bool) -> str:
    words = _WORDS[shape.look][0] if count else "No readings"
    if transformed and shape.look not in ("few", "constant", "coarse"):
        words += " after transform"
    return f"{words}, {counted(outliers, 'outlier')}" if outliers else words


def statement(each: Characteristic, bulk: Bulk, shape: Shape, p: float) -> str:
    """Describe the shape, the gauge step and the outliers. `p` is the Anderson-Darling p-value."""

    def reading(value: float, scale: float = 0) -> str:
        return f"{_rounded(value, scale)} {each.uom}".strip()

    apart = shape.centres[-1] - shape.centres[0] if shape.centres else 0
    centres = " and ".join(reading(centre, apart) for centre in shape.centres)
    side = "high" if shape.skewness > 0 else "low"
    sentences = [_WORDS[shape.look][1].format(step=reading(bulk.step), centres=centres, side=side)]
    if shape.look == "gaussian" and p < SIGNIFICANCE:
        cause = "the gauge's steps or a slight departure" if bulk.step else "a slight departure"
        sentences = [f"Close to Gaussian. The test notices only {cause}."]
    step = float(each.resolution or bulk.step)
    if (
        each.lower is not None
        and each.upper is not None
        and FEWEST_STEPS * step > 1.001 * float(each.upper - each.lower)
    ):
        sentences.append(f"A gauge step of {reading(step)} is too coarse for the tolerance: over a tenth of it.")
    if outliers := len(bulk.ordered) - len(bulk.kept):
        farthest = reading(max(bulk.ordered[[0, -1]], key=lambda value: abs(value - bulk.kept[len(bulk.kept) // 2])))
        sentences.append(
            f"One outlier, {farthest}, is left out here."
            if outliers == 1
            else f"{outliers:,} outliers, as far out as {farthest}, are left out here."
        )
    return " ".join(sentences)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A characteristic's distribution. The count, mean, sd and Anderson-Darling figures leave out the outliers."""

    count: int
    outliers: int
    mean: float
    sd: float
    a2: float
    p: float
    shape: Shape
    statement: str
    histogram: Histogram
    points: ProbabilityPoints
    defects: Floats


def figures_text(each: Distribution) -> str:
    figures = [f"n = {each.count:,}"]
    if each.count > 1:
        figures += [f"mean {_rounded(each.mean, each.sd / 10)}", f"sd {each.sd:.3g}"]
    if not math.isnan(each.p):
        p = "< 0.001" if each.p < 0.001 else f"= {math.floor(each.p * 1000) / 1000:.3f}"  # 0.0496 is not 0.050
        figures += [
            f"skewness {number_text(each.shape.skewness, 'z.2f')}",
            f"Anderson-Darling A² = {each.a2:,.2f}, p {p}",
        ]
    return " · ".join(figures)


def _rounded(value: float, scale: float) -> str:
    """Format to the second digit of `scale`, or to seven digits if that is 0."""
    if not scale or not 1e-9 < scale < 1e9:
        return f"{value:.7g}"
    return f"{value:z.{max(1 - math.floor(math.log10(scale)), 0)}f}"
