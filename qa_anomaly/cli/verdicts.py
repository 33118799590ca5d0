"""How verdicts are printed."""

from collections.abc import Sequence

from qa_anomaly.cli.common import print_json
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.core.wording import reason_text, verdict_lines
from qa_anomaly.stats.arrays import blocks


def print_verdicts(inspections: Sequence[Inspection], as_json: bool) -> int:
    """Returns the exit code: 0 only when every unit is OK."""
    for block in blocks(len(inspections)):
        if as_json:
            print_json(*map(plain_verdict, inspections[block]))
        else:
            print("\n".join("\n  ".join([f"{x.serial}: {x.verdict}", *verdict_lines(x)]) for x in inspections[block]))
    return int(any(each.verdict is not Verdict.OK for each in inspections))


def plain_verdict(inspection: Inspection) -> dict[str, object]:
    return {
        "serial": inspection.serial,
        "verdict": inspection.verdict,
        "log_density": inspection.log_density,
        "model_version": inspection.model_version,
        "reasons": [
            {"kind": reason.kind, "characteristics": reason.characteristics, "text": reason_text(reason)}
            for reason in inspection.reasons
        ],
    }
