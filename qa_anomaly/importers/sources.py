"""Finds and opens the files to read, and the companion files that describe them."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from qa_anomaly.importers import bounds
from qa_anomaly.importers.context import NoMeasurements
from qa_anomaly.importers.options import Pasted, Source, Unreadable

_VALUE_SUFFIXES = (".dfx", ".dfb")
_CALYPSO_COMPANION = re.compile(r"(?i)_(?:hdr|fet)(?=\.txt$)")


def files_in(sources: Sequence[Source], suffixes: Sequence[str]) -> list[Path | Pasted]:
    """List each file once, with folders opened up and a companion replaced by the files that it belongs to."""
    found: dict[object, Path | Pasted] = {}
    for source in sources:
        if isinstance(source, Pasted):
            found[source] = source
            continue
        path = Path(source)
        with _errors_reported(path):
            paths = _in_folder(path, suffixes) if path.is_dir() else [path]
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


def _in_folder(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    paths = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() in suffixes and not hidden and path.is_file():
            paths.append(path)
            bounds.refuse_past(bounds.MOST_FILES, len(paths), "files", folder.name)
    if not paths:
        raise NoMeasurements(f"The folder {folder} holds no CSV, text, Excel or AQDEF file. Choose another.")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).lower()))


def beside(path: Path, *suffixes: str) -> list[Path]:
    names = (path.with_suffix(spelling) for suffix in suffixes for spelling in (suffix, suffix.upper()))
    return [each for each in names if each.is_file()][:1]


def _owners(companion: Path) -> list[Path]:
    if companion.suffix.lower() == ".dfd":
        return beside(companion, *_VALUE_SUFFIXES)
    return beside(companion.with_name(_CALYPSO_COMPANION.sub("_chr", companion.name)), ".txt")


def description_of(values: Path) -> Path:
    """Return the .dfd of the same name, or else the last one before it in a folder of numbered files."""
    earlier = (each for each in values.parent.iterdir() if each.suffix.lower() == ".dfd" and each.stem < values.stem)
    numbered = values.stem.isdigit()
    if not (found := beside(values, ".dfd") or sorted(each for each in earlier if numbered and each.stem.isdigit())):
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
def open_source(source: Path | Pasted) -> Iterator[BinaryIO]:
    if isinstance(source, Pasted):
        yield io.BytesIO(source.text.encode("utf-8-sig", "replace"))
        return
    with _errors_reported(source), source.open("rb") as stream:
        bounds.refuse_past(bounds.MOST_BYTES, source.stat().st_size, "bytes", source.name)
        yield stream if stream.seekable() else io.BytesIO(stream.read())


def is_companion(path: str | Path) -> bool:
    """Say whether the file holds no units of its own, and is only read along with another."""
    path = Path(path)
    return bool(_CALYPSO_COMPANION.search(path.name)) or path.suffix.lower() == ".dfd"
