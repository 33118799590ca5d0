"""What is kept on this computer rather than in a project: its folder, and the log of unexpected errors."""

import logging.handlers
import os
import platform
import traceback
from contextlib import closing, suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path

from platformdirs import user_data_path

from qa_anomaly.project.storage.locations import without_passwords


def data_folder() -> Path:
    """Return the folder for preferences, logs, backups and half-typed units. QA_ANOMALY_HOME overrides it."""
    folder = Path(os.environ.get("QA_ANOMALY_HOME") or user_data_path("qa-anomaly", appauthor=False))
    with suppress(OSError):  # a full disk must not keep the window from opening
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def version() -> str:
    return next((each.version for each in metadata.distributions(name="qa-anomaly")), "from source")


def log_path() -> Path:
    return data_folder() / "errors.log"


def log_error(error: BaseException) -> str:
    """Append an error to the log, and return the entry so that the user can pass it on."""
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    heading = f"{time} QA Anomaly {version()}, Python {platform.python_version()}, {platform.platform()}\n"
    entry = heading + without_passwords("".join(traceback.format_exception(error)))
    with suppress(OSError):  # the error is still shown
        log = logging.handlers.RotatingFileHandler(
            log_path(), maxBytes=2**20, backupCount=3, encoding="utf-8", errors="backslashreplace"
        )
        with closing(log):
            log.emit(logging.makeLogRecord({"msg": entry}))
    return entry
