"""Prints verdicts as text or JSON."""

from collections.abc import Sequence

from qa_anomaly.cli.common import json_lines, print_bytes
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.core.wording import note_text, reason_text, verdict_lines


class Printout:
    """Collects verdicts as text until the progress bar is gone. Text takes far less memory than the inspections."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._all_ok = as_json, True
        self._parts: list[str | bytes] = []

    def add(self, inspections: Sequence[Inspection]) -> None:
        self._all_ok &= all(each.verdict is Verdict.OK for each in inspections)
        if self._as_json:
            self._parts.append(json_lines(map(plain_verdict, inspections)))
        else:
            lines = ("\n  ".join([f"{each.serial}: {each.verdict}", *verdict_lines(each)]) for each in inspections)
            self._parts.append("".join(f"{line}\n" for line in lines))

    def show(self) -> int:
        """Print the verdicts and return the exit code, which is 0 only if every unit is OK."""
        for part in self._parts:
            if isinstance(part, bytes):
                print_bytes(part)
            else:
                print(part, end="")
        return int(not self._all_ok)


def print_verdicts(inspections: Sequence[Inspection], as_json: bool) -> int:
    """Print the verdicts and return the exit code."""
    printout = Printout(as_json)
    printout.add(inspections)
    return printout.show()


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
        "notes": list(map(note_text, inspection.notes)),
    }
