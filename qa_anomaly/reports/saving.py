"""Writes a file so that a failure leaves any earlier one whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qa_anomaly.errors import ExportError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `target` once that has gone well."""
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".writing-") as folder:
            yield Path(folder) / target.name
            (Path(folder) / target.name).replace(target)
    except OSError as error:
        raise ExportError(
            f"Cannot write {target}: {error.strerror}. Close it in other programs, or choose another folder."
        ) from error
