"""Writes a file atomically, so that a failure leaves any existing file intact."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from qa_anomaly.errors import ExportError

_REMEDIES = {
    errno.ENOSPC: "Free some space, or choose another drive.",
    errno.EACCES: "If it is open in Excel or another program, close it there; else choose another name or folder.",
}


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `target` if the block succeeds."""
    path = target.parent / f".writing-{uuid4().hex[:8]}{target.suffix}"
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise ExportError(f"Cannot write {target}: it is read-only. Choose another name.")
        path.touch()
        yield path
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        path.replace(target)
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Choose another name or folder.")
        raise ExportError(f"Cannot write {target}: {error.strerror or error}. {remedy}") from error
    finally:
        with suppress(OSError):
            path.unlink()
