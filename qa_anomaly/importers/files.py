"""Reads files, folders and pasted tables of measurements, whatever their format."""

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from qa_anomaly.core.measurements import Measurements, combined
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.importers.aqdef import read_aqdef
from qa_anomaly.importers.calypso import read_calypso
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.delimited import delimited_grid, text_blocks
from qa_anomaly.importers.fixed_width import fixed_width_refusal, is_fixed_width_report
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.layouts import table_of
from qa_anomaly.importers.options import WORKBOOKS, Pasted, ReadOptions, Source, Unreadable
from qa_anomaly.importers.parquet import read_parquet
from qa_anomaly.importers.pcdmis import pcdmis_text_table
from qa_anomaly.importers.profiles import Profile
from qa_anomaly.importers.qif import read_qif
from qa_anomaly.importers.sources import files_in, open_source
from qa_anomaly.importers.tables import RawCells
from qa_anomaly.importers.workbooks import read_workbook

_Reader = Callable[[BinaryIO, ReadContext], list[ParsedFile]]


class Format(NamedTuple):
    suffixes: str  # of the files that a folder is searched for
    signature: bytes  # a pattern for the start of the content, without its NULs and byte order mark
    read: _Reader


def _read_text(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    grid = delimited_grid(text_blocks(stream, context), context)
    if not context.options.separator and is_fixed_width_report(grid):
        raise fixed_width_refusal(context)
    return [interpret(table_of(grid, context), context)]


def _read_pcdmis_text(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    lines = (line for block in text_blocks(stream, context) for line in block.splitlines())
    return [interpret(pcdmis_text_table(lines, context), context)]


def _refuse_fixed_width(_: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    raise fixed_width_refusal(context)


def _refused(what: str, remedy: str = "Export the results as CSV, Excel or AQDEF instead") -> _Reader:
    def refuse(_: BinaryIO, context: ReadContext) -> list[ParsedFile]:
        raise Unreadable(f"{context.source} is {what}, which cannot be imported. {remedy}.")

    return refuse


# The first row whose signature matches reads a file. A row without a signature takes files by their suffix.
FORMATS = (
    Format(".xlsx .xlsm .xlsb .xls .ods", b"|".join(WORKBOOKS), read_workbook),
    Format(".parquet", b"PAR1", read_parquet),
    Format(".qif", rb"(?s)\s*<.*?QIFDocument\b", read_qif),
    Format("", b"SQLite format", _refused("a project or another database", "Open it instead")),
    Format("", rb"\x02\n[\x01\x02]?[\x03\x04]", _refused("an STDF file", "Have the tester export CSV instead")),
    Format("", rb"(?s)\s*<.*?(?:IEEE-1636|ATML|:?TestResults\b)", _refused("an ATML report", "Export CSV instead")),
    Format("", rb"\s*<(?:\?xml|!|\w+[ >])", _refused("XML or HTML, and no QIF file")),
    Format("", b"%PDF", _refused("a PDF file")),
    Format("", rb"@\s+\* (?:PASS|FAIL) \*", _refused("a Takaya flying-probe log", "Export its steps as CSV instead")),
    Format("", rb"(?ms).*^ *(?:DIM|FCF) ?\S+ ?=.*\n *AX +NOMINAL", _read_pcdmis_text),
    Format("", rb"(?s)(?>.*?\n {4,}+\S{1,8} += {3,}-?\d){3}", _refuse_fixed_width),
    Format(".dfq .dfd", rb"\s*K(?:0100|0101|100[12]|200[12])(?:/\d+)?[ \t]", read_aqdef),
    Format(".dfx .dfb", b"", read_aqdef),
    Format("", rb"(?=[^\n]*\bplanid\b)[^\n]*\bpartnb\b", read_calypso),
    Format(".csv .tsv .txt .dat", b"(?:)", _read_text),
)
SUFFIXES = [suffix for each in FORMATS for suffix in each.suffixes.split()]


def read_file(path: Source, options: ReadOptions | None = None, progress: Progress = quietly) -> Measurements:
    """Read one file, or a folder as one table. Raises `Ambiguous` where an option has to settle something."""
    return combined(settled(read_sources([path], options, progress)))


def settled(parsed_files: Sequence[ParsedFile]) -> list[Measurements]:
    for parsed in parsed_files:
        if parsed.questions:
            raise parsed.questions[0]
    return [parsed.measurements for parsed in parsed_files]


def read_sources(
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    progress: Progress = quietly,
    plan: Plan | None = None,
    profiles: Sequence[Profile] = (),
    judging: bool = False,
    show_cells: Callable[[RawCells], object] = lambda _: None,
) -> list[ParsedFile]:
    """Parse each table in these files and folders. `ReadContext` says what the arguments are for."""
    found, parsed_files = files_in(sources, SUFFIXES), []
    for place, source in enumerate(found):
        own_progress = part_of(progress, place / len(found), (place + 1) / len(found))
        context = ReadContext(source.name, options or ReadOptions(), plan or Plan(), own_progress, profiles, judging)
        context.show_cells = show_cells
        context.report(0)
        parsed_files += _read(source, context)
    return parsed_files


def _read(source: Path | Pasted, context: ReadContext) -> list[ParsedFile]:
    with open_source(source) as stream:
        start, digest = stream.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"), hashlib.sha256()
        stream.seek(0)
        while block := stream.read(2**24):
            context.report(0.05)
            digest.update(block)
        context.path, context.fingerprint = source if isinstance(source, Path) else None, digest.hexdigest()
        suffix = Path(source.name).suffix.lower()
        fits = (f for f in FORMATS if (re.match(f.signature, start) if f.signature else suffix in f.suffixes.split()))
        return next(fits).read(stream, context)
