"""Reads files, folders and pasted tables of measurements, whatever their format."""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from qa_anomaly.core.measurements import Measurements, combined
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.importers import bounds
from qa_anomaly.importers.aqdef import aqdef_table, is_aqdef
from qa_anomaly.importers.calypso import calypso_table, is_calypso
from qa_anomaly.importers.delimited import delimited_grid, text_blocks
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.job import Job, NoMeasurements
from qa_anomaly.importers.layouts import a_unit_a_row, shape_key, table_of
from qa_anomaly.importers.options import SUFFIXES, WORKBOOKS, Pasted, ReadOptions, Source, Unreadable
from qa_anomaly.importers.tables import SourceTable
from qa_anomaly.importers.workbooks import read_workbook

_VALUE_SUFFIXES = (".dfx", ".dfb")
_CALYPSO_COMPANION = re.compile(r"(?i)_(?:hdr|fet)(?=\.txt$)")


def read_file(path: Source, options: ReadOptions | None = None, progress: Progress = quietly) -> Measurements:
    """One file, or a folder as one table. Raises `Ambiguous` where an option has to settle something."""
    return combined(settled(read_sources([path], options, progress)))


def settled(readings: Sequence[ParsedFile]) -> list[Measurements]:
    for reading in readings:
        if reading.questions:
            raise reading.questions[0]
    return [reading.measurements for reading in readings]


def read_sources(
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    progress: Progress = quietly,
    plan: Plan | None = None,
    remembered: Mapping[str, ReadOptions] | None = None,
) -> list[ParsedFile]:
    """A reading for each table in these files and folders. `remembered` holds earlier choices, by shape."""
    found, readings = _files(sources), []
    for place, source in enumerate(found):
        own_progress = part_of(progress, place / len(found), (place + 1) / len(found))
        job = Job(source.name, options or ReadOptions(), plan or Plan(), own_progress, remembered or {})
        job.report(0)
        readings += _read(source, job)
    return readings


def is_companion(path: str | Path) -> bool:
    """Whether the file holds no units of its own, and is only read along with another."""
    path = Path(path)
    return bool(_CALYPSO_COMPANION.search(path.name)) or path.suffix.lower() == ".dfd"


def _files(sources: Sequence[Source]) -> list[Path | Pasted]:
    """Each once: folders opened up, and a companion replaced by the files that it belongs to."""
    found: dict[object, Path | Pasted] = {}
    for source in sources:
        if isinstance(source, Pasted):
            found[source] = source
            continue
        path = Path(source)
        with _errors_reported(path):
            paths = _in_folder(path) if path.is_dir() else [path]
            for each in paths:
                owners = _owners(each) if is_companion(each) else []
                stray = path.is_dir() and _CALYPSO_COMPANION.search(each.name)
                if each.suffix.lower() == ".dfd" or len(sources) > 1 or stray:
                    found.update({one.resolve(): one for one in owners or ([] if stray else [each])})
                else:
                    found[each.resolve()] = each
    if not found:
        raise NoMeasurements("There is no file of measurements to read. Choose CSV, Excel, AQDEF or Calypso files.")
    return list(found.values())


def _in_folder(folder: Path) -> list[Path]:
    paths = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() in SUFFIXES and not hidden and path.is_file():
            paths.append(path)
            bounds.refuse_past(bounds.MOST_FILES, len(paths), "files", folder.name)
    if not paths:
        raise NoMeasurements(f"The folder {folder} holds no CSV, text, Excel or AQDEF file. Choose another.")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).lower()))


def _beside(path: Path, *suffixes: str) -> list[Path]:
    names = (path.with_suffix(spelling) for suffix in suffixes for spelling in (suffix, suffix.upper()))
    return [each for each in names if each.is_file()][:1]


def _owners(companion: Path) -> list[Path]:
    if companion.suffix.lower() == ".dfd":
        return _beside(companion, *_VALUE_SUFFIXES)
    return _beside(companion.with_name(_CALYPSO_COMPANION.sub("_chr", companion.name)), ".txt")


def _description(values: Path) -> Path:
    """The .dfd of the same name, or else the last one before it, as a folder of numbered files has them."""
    earlier = (each for each in values.parent.iterdir() if each.suffix.lower() == ".dfd" and each.stem < values.stem)
    numbered = values.stem.isdigit()
    if not (found := _beside(values, ".dfd") or sorted(each for each in earlier if numbered and each.stem.isdigit())):
        raise Unreadable(f"{values.name} holds only values. Put {values.stem}.dfd, which describes them, beside it.")
    return found[-1]


@contextmanager
def _errors_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Close the program that has it open" if isinstance(error, PermissionError) else "Check the path"
        raise Unreadable(f"Cannot read {path}: {error.strerror or error}. {remedy}.") from error


@contextmanager
def _opened(source: Path | Pasted) -> Iterator[BinaryIO]:
    if isinstance(source, Pasted):
        yield io.BytesIO(source.text.encode("utf-8-sig", "replace"))
        return
    with _errors_reported(source), source.open("rb") as stream:
        bounds.refuse_past(bounds.MOST_BYTES, source.stat().st_size, "bytes", source.name)
        yield stream if stream.seekable() else io.BytesIO(stream.read())


def _read(source: Path | Pasted, job: Job) -> list[ParsedFile]:
    with _opened(source) as stream:
        start, digest = stream.read(16), hashlib.sha256()
        if start.startswith(b"SQLite format"):
            raise job.no_measurements("it is a project or another database. Open it instead")
        stream.seek(0)
        while block := stream.read(2**24):
            job.report(0.05)
            digest.update(block)
        if start.startswith(WORKBOOKS):
            return read_workbook(stream, digest.hexdigest(), job)
        table = _text_table(source, stream, job)
    return [interpret(table, digest.hexdigest(), job)]


def _text_table(source: Path | Pasted, stream: BinaryIO, job: Job) -> SourceTable:
    blocks = text_blocks(stream, job)
    first = next(blocks, "")
    blocks = chain([first], blocks)
    has_values = isinstance(source, Path) and source.suffix.lower() in _VALUE_SUFFIXES
    if has_values or is_aqdef(first):
        described = ""
        if has_values and isinstance(source, Path) and not first.lstrip().startswith("K0100"):
            with _opened(_description(source)) as companion:
                described = "".join(
                    text_blocks(companion, job.anew(options=ReadOptions(encoding=job.options.encoding)))
                )
        table = aqdef_table(described, blocks, job)
        job.recall(shape_key(column.header for column in table.columns))
        return table
    grid = delimited_grid(blocks, job)
    if not is_calypso(grid):
        return table_of(grid, job)
    facts = None
    if isinstance(source, Path):
        for path in _beside(source.with_name(re.sub(r"(?i)_chr(?=\.txt$)", "_hdr", source.name)), ".txt"):
            with _opened(path) as companion:
                facts = delimited_grid(text_blocks(companion, job), job)
    table = calypso_table(grid, facts, job)
    job.recall(shape_key(grid.cells.to_series().head(2).drop_nulls()))
    return a_unit_a_row(table, job)
