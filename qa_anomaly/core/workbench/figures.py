"""Formats a model's counts, rates and densities."""

import math
from collections.abc import Sequence

from qa_anomaly.core.language import counted
from qa_anomaly.core.model_versions import Backtest
from qa_anomaly.stats.counts import Counts, exact_interval

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
BACKTEST_METHOD = (
    "A model with the same settings was fitted on the earlier units, and judged the later ones in their order. "
    "After every ten units, the good ones that it had held were cleared, as an engineer would clear them."
)


def share_text(hits: int, trials: int) -> str:
    """Format a count with its exact 95% interval, such as "3 of 3 (29% to 100%)"."""
    return f"{hits:,} of {trials:,} ({interval_text(hits, trials)})"


def interval_text(hits: int, trials: int) -> str:
    lower, upper = exact_interval(hits, trials)
    digits = 2 if upper < 0.01 else 1 if upper < 0.1 or lower > 0.9 else 0
    return f"{lower:.{digits}%} to {upper:.{digits}%}"


def counts_lines(counts: Counts) -> list[str]:
    return [
        f"Defects caught: {share_text(counts.tp, counts.defects)}",
        f"False alarms: {share_text(counts.fp, counts.good)}",
        f"Precision {counts.precision:.3f}, recall {counts.recall:.3f}, F1 {counts.f1:.3f}",
    ]


def per_thousand(rate: float) -> str:
    """Format a rate as a count in 1,000, such as "2.7" or "280"."""
    count = 1000 * rate
    return f"{count:,.0f}" if count >= 9.95 else f"{count:.2g}" if count >= 0.001 else "under 0.001"


def density_text(log_density: float, digits: int = 3) -> str:
    """Format a density from its log, with a power of ten if it is very small or large."""
    return density_texts([log_density], digits)[0]


def density_texts(log_densities: Sequence[float], digits: int = 6) -> list[str]:
    """Format several densities from their logs, all in the same notation."""
    if all(-6.91 < each < 11.5 for each in log_densities):
        return [f"{float(f'{math.exp(each):.{digits}g}'):g}" for each in log_densities]
    return [_with_power_of_ten(each, digits) for each in log_densities]


def _with_power_of_ten(log_density: float, digits: int) -> str:
    exponent, fraction = divmod(log_density / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.{digits - 1}e}".split("e")
    return f"{float(mantissa):g}×10{str(int(exponent) + int(carry)).translate(_SUPERSCRIPTS)}".removeprefix("1×")


def number_text(value: float, style: str) -> str:
    """Format a number with a real minus sign, or as a dash if it is missing."""
    return format(value, style).replace("-", "−") if math.isfinite(value) else "–"


def round_step(least: float) -> float:
    """Return the smallest step of the form 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= least)


def backtest_text(backtest: Backtest) -> str:
    counts = backtest.counts
    caught = f", and caught {counts.tp:,} of {counted(counts.defects, 'known defect')}" if counts.defects else ""
    rate = f" ({per_thousand(counts.fp / counts.good)} in 1,000)" if counts.fp else ""
    return (
        f"Fitted on {backtest.fitted_on:,} earlier units, this would have held {counts.fp:,} of the {counts.good:,} "
        f"later good units{rate}{caught}."
    )
