"""Defines how reports show a status or a verdict."""

from qa_anomaly.core.status import Status
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.reports.document import Cell, Tone

MEANINGS = {
    Status.ON_HOLD: "Flagged INSPECT or held by an engineer, with no decision yet. Do not use or ship.",
    Status.NOT_JUDGED: "No valid attempt has checked every characteristic. Inspect it again.",
    Status.IN_REWORK: "Sent to rework, and not inspected since. Do not use or ship.",
    Status.DEFECTIVE: "Labelled defective by an engineer, and not accepted by concession.",
    Status.SCRAPPED: "Scrapped by an engineer. Do not use or ship.",
    Status.CONCESSION: "Accepted as it is by an engineer's concession.",
    Status.RELEASED: "Examined and released by an engineer.",
    Status.OK: "The last attempt passed, and nothing stops the unit.",
}
_TONES: dict[str, Tone] = {
    **dict.fromkeys((Status.OK.text, Status.RELEASED.text), "good"),
    **dict.fromkeys((Status.ON_HOLD.text, Status.SCRAPPED.text, Status.DEFECTIVE.text, Verdict.INSPECT), "bad"),
}


def tone_of(word: str) -> Tone:
    """Return the tone of a verdict, or of a status as it is printed."""
    return _TONES.get(word, "warning")


def status_cell(status: str) -> Cell:
    return Cell(text := Status(status).text, tone_of(text))


def verdict_cell(verdict: str, status: str) -> Cell:
    """Return a verdict's cell. A passed attempt is marked as superseded once its unit may not ship."""
    if verdict == Verdict.OK and not Status(status).may_ship:
        return Cell("OK (superseded)", "muted")
    return Cell(verdict, tone_of(verdict))
