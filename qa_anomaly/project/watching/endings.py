"""What the end of a result file says about whether its writer has finished."""

import re
from dataclasses import replace
from pathlib import Path

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.judging import accepted, judge, values_of
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import WORKBOOKS, ReadOptions
from qa_anomaly.project.records import ProjectRecords

LINE_ENDS = (b"\n", b"\r", b"\n\0", b"\r\0")
_BUFFER = 512  # a writer that has not flushed leaves a multiple of this many bytes


def is_closed(content: bytes) -> bool:
    """Say whether the format marks its end: a workbook, Parquet and QIF do, and Calypso writes END."""
    return content.startswith(WORKBOOKS) or content[-64:].rstrip().endswith((b"\nEND", b"PAR1", b"QIFDocument>"))


def may_be_cut_off(project: ProjectRecords, path: Path, options: ReadOptions, content: bytes, last: Entry) -> bool:
    """Say whether a last line with every reading, but no line break after the whole wait, may be unfinished."""
    if not len(content) % _BUFFER:
        return True
    if not _passes(project, last):  # whatever else was to come, it is held
        return False
    *_, previous, line = [b"", *content.replace(b"\0", b"").splitlines()]
    if _is_shorter(line, previous):
        return True
    if re.search(rb'(?:[A-Za-z"]|[eE][+-]\d\d+)$', line):  # a word or a whole exponent takes no more digits
        return False
    try:
        return not _passes(project, project.history.entries_from(path, replace(options, appended="999"))[-1])
    except InputError:
        return True


def _is_shorter(line: bytes, previous: bytes) -> bool:
    """Say whether the line lacks a cell or the exponent that the one before it has."""
    mark = next((each for each in (b"\x0f", b"\t", b";", b",") if each in previous), b"\n")
    exponents = [bool(re.search(rb"\d[eE][+-]\d\d+$", each)) for each in (line, previous)]
    return not re.match(rb"K\d{4}", line) and (line.count(mark) < previous.count(mark) or exponents == [False, True])


def _passes(project: ProjectRecords, entry: Entry) -> bool:
    with project.database.read() as connection:
        plan, in_force = project.plans.read(connection), project.models.read_in_force(connection)
    entries = [accepted(plan, entry)]
    (judgement,) = judge(plan, in_force.model if in_force else None, entries, values_of(plan, entries), {})
    return judgement.verdict is not Verdict.INSPECT
