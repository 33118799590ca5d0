"""Where each inspected unit stands today, by all its attempts and dispositions."""

from collections.abc import Sequence
from enum import StrEnum

import polars as pl

from qa_anomaly.core.inspection import Decision, Disposition
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.reports.document import Cell, Tone


class Status(StrEnum):
    """The most urgent first."""

    HELD = "On hold"
    NOT_JUDGED = "NOT JUDGED"
    REWORK = "In rework"
    DEFECTIVE = "Defective"
    SCRAPPED = "Scrapped"
    CONCESSION = "Concession"
    RELEASED = "Released"
    OK_AFTER_HOLD = "OK after hold"
    OK = "OK"


MEANINGS = {
    Status.HELD: "Flagged INSPECT, and no engineer has decided yet. Do not use or ship.",
    Status.NOT_JUDGED: "Not every characteristic was checked at the last attempt.",
    Status.REWORK: "Sent to rework, and not inspected since. Do not use or ship.",
    Status.DEFECTIVE: "Labelled defective by an engineer, and not accepted by concession.",
    Status.SCRAPPED: "Scrapped by an engineer. Do not use or ship.",
    Status.CONCESSION: "Accepted as it is by an engineer's concession.",
    Status.RELEASED: "Flagged INSPECT, then examined and released by an engineer.",
    Status.OK_AFTER_HOLD: "An engineer settled its hold, and the last attempt passed.",
    Status.OK: "The last attempt passed, and the unit was never held.",
}
_TONES: dict[str, Tone] = {
    **dict.fromkeys((Status.OK, Status.OK_AFTER_HOLD, Status.RELEASED), "good"),
    **dict.fromkeys((Status.HELD, Status.SCRAPPED, Status.DEFECTIVE, Verdict.INSPECT), "bad"),
}


def tone_of(word: str) -> Tone:
    """Of a status or a verdict."""
    return _TONES.get(word, "warning")


def status_cell(word: str) -> Cell:
    return Cell(word, tone_of(word))


def is_overtaken(verdict: str, status: str) -> bool:
    """An attempt that passed is not called OK once its unit no longer is."""
    return verdict == Verdict.OK and tone_of(status) != "good"


def verdict_cell(verdict: str, status: str) -> Cell:
    return Cell("Passed then", "muted") if is_overtaken(verdict, status) else status_cell(verdict)


def with_standing(attempts: pl.DataFrame, dispositions: Sequence[Disposition]) -> pl.DataFrame:
    """Adds each unit's `status`, `was_held` and `first_pass` to its rows.

    `attempts` has id, key, verdict and defective of every attempt at its units, the oldest first.
    """
    decided = pl.DataFrame(
        [(-each.inspection_id, each.id, str(each.decision)) for each in dispositions],
        {"id": pl.Int64, "order": pl.Int64, "decision": pl.String},
        orient="row",
    )
    decided = decided.join(attempts.select("id", "key"), on="id")
    in_force = decided.sort(-pl.col("id"), "order").unique("key", keep="last")
    verdict = pl.col("verdict")
    units = attempts.group_by("key").agg(
        first=verdict.first(),
        last=verdict.last(),
        last_attempt=-pl.col("id").min(),
        last_flagged=pl.when(verdict == Verdict.INSPECT).then(-pl.col("id")).otherwise(0).max(),
        defective=pl.col("defective").last(),
    )
    units = units.join(in_force.select("key", "decision", settled=-pl.col("id")), on="key", how="left")
    settled, last = pl.col("settled").fill_null(0), pl.col("last")
    decision = pl.when(settled == pl.col("last_attempt")).then("decision")  # on the unit as it is now
    stopped = (pl.col("last_flagged") > 0) | (pl.col("decision").fill_null(Decision.RELEASE) != Decision.RELEASE)
    rules = {
        Status.SCRAPPED: pl.col("decision") == Decision.SCRAP,
        Status.HELD: pl.col("last_flagged") > settled,
        Status.REWORK: decision == Decision.REWORK,
        Status.NOT_JUDGED: last == Verdict.NOT_JUDGED,
        Status.CONCESSION: decision == Decision.CONCESSION,
        Status.DEFECTIVE: pl.col("defective"),
        Status.OK_AFTER_HOLD: (last == Verdict.OK) & stopped,
        Status.OK: last == Verdict.OK,
        Status.RELEASED: decision == Decision.RELEASE,
    }
    status = pl.coalesce(*(pl.when(rule).then(pl.lit(str(each))) for each, rule in rules.items()), pl.lit(Status.HELD))
    was_held = stopped | (status == Status.DEFECTIVE)
    first_pass = (pl.col("first") == Verdict.OK) & (status == Status.OK)
    standing = units.select("key", status=status, was_held=was_held, first_pass=first_pass)
    return attempts.join(standing, on="key", how="left", maintain_order="left")
