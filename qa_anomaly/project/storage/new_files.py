"""A project file appears whole or not at all, and never in place of another file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from qa_anomaly.errors import StorageError

PARTIAL = ".partial"


def as_file_name(text: str) -> str:
    """Replace the characters that Windows forbids in a file name."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", text)


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """Yield a scratch file to write, then flush it to the disk and give it the target's name."""
    partial = target.with_name(f".{uuid4().hex[:12]}{PARTIAL}")
    try:
        _refuse_taken(target)
        partial.touch(exist_ok=False)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        try:
            target.hardlink_to(partial)  # unlike a rename, it fails if the name was taken meanwhile
        except OSError:  # also on a stick or a share that has no links
            _refuse_taken(target)
            partial.rename(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise StorageError(f"Cannot create {target}: {error.strerror}. Choose another name or folder.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _sync_folder(folder: Path) -> None:
    """Flush a folder, so that a new name survives a power cut. Windows and some shares refuse, which is ignored."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _refuse_taken(target: Path) -> None:
    if target.exists():
        raise StorageError(f"{target} exists already, and is never overwritten. Choose another name.")
    if (journal := target.with_name(f"{target.name}-journal")).exists():  # SQLite would replay it into the new file
        raise StorageError(f"{journal} is left from an earlier project of that name. Choose another name.")
