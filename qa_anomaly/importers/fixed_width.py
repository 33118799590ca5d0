"""Recognises the printed reports of measuring machines, in which only a number's place says what it is."""

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.heads import head_rows
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Unreadable
from qa_anomaly.importers.tables import Grid


def is_fixed_width_report(grid: Grid) -> bool:
    """Say whether a line heads nominals and actuals, and the lines below it, split at spaces, make no table."""
    rows, by_spaces = head_rows(grid), grid.separator == " "
    lines = [(" ".join(filter(None, row)) if by_spaces else row[0] or "").split() for row in rows]
    for place, line in enumerate(lines):
        has_nominal = any(words.spec_of(each) is words.Spec.NOMINAL for each in line)
        if line[2:] and has_nominal and any(each in words.VALUE for each in line):
            counts = {sum(map(is_number, each)) for each in lines[place + 1 :]}
            return max(counts, default=0) >= 3 and (not by_spaces or len(counts) > 1)
    return False


def fixed_width_refusal(context: ReadContext) -> Unreadable:
    cause = "is a measuring machine's fixed-width report, which cannot be read safely"
    return Unreadable(f"{context.source} {cause}. Export the results as CSV, Excel, AQDEF or QIF instead.")
