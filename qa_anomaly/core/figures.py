"""A model's counts in words that claim no more than was seen."""

from qa_anomaly.stats.counts import Counts, exact_interval


def share_text(hits: int, trials: int) -> str:
    """Such as "3 of 3 (29% to 100%)": the count, with its exact 95% interval."""
    lower, upper = exact_interval(hits, trials)
    digits = 1 if upper < 0.1 else 0
    return f"{hits:,} of {trials:,} ({lower:.{digits}%} to {upper:.{digits}%})"


def counts_lines(counts: Counts) -> list[str]:
    return [
        f"Defects caught: {share_text(counts.tp, counts.tp + counts.fn)}",
        f"False alarms: {share_text(counts.fp, counts.fp + counts.tn)}",
        f"Precision {counts.precision:.3f}, recall {counts.recall:.3f}, F1 {counts.f1:.3f}",
    ]
