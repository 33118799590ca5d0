"""Whole processes: the command line, and the launch of the window."""

import json
import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from threading import Timer

from tests.benchmarks.speed.cases import LOT
from tests.benchmarks.speed.measuring import TooLong, attempt, interleaved, note

_LONGEST = 600  # seconds
_LEAVE_WHEN_PAINTED = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
def watched_loop(*_, loop=QApplication.exec):
    QApplication.instance().installEventFilter(watch := Watch())
    loop()
QApplication.exec = watched_loop
"""
_OURS = "from qa_anomaly.__main__ import main; main()"
_BARE = "import pyqtgraph as pg; app = QApplication([]); plot = pg.plot([1, 3, 2]); plot.resize(1366, 740); app.exec()"
_READ_CSV = "import polars, sys; polars.read_csv(sys.argv[1])"


def launch(_):
    scripts = {"launch": _OURS, "bare window": _BARE}
    timers = {name: lambda name=name: _run("-c", _LEAVE_WHEN_PAINTED + scripts[name])[0] for name in scripts}
    interleaved(7, timers)


def importing(case):
    source, numbers = case.folder / "history.csv", count()
    timers = {
        "cli: import": lambda: _command("import", "import", f"new-{next(numbers)}.qaproj", source),
        "polars.read_csv": lambda: _run("-c", _READ_CSV, source)[0],
    }
    interleaved(3, timers)


def inspect(case):
    path, serials = case.project(), count()
    readings = [f"{name}={text}" for name, text in json.loads((case.folder / "unit.json").read_text()).items()]

    def one():
        return _command("inspect one", "inspect", path, "--serial", f"N-{next(serials)}", *readings)

    interleaved(5, {"cli: inspect one": one})


def inspect_file(case):
    _time("inspect a file", "inspect", case.project(), "--file", case.folder / "batch.csv")


def cli(case):
    """Time the commands. Those that only read the project run first."""
    path = case.project()
    steps = {
        "list units": "units --sort Lot --limit 20",
        "holds": "holds",
        "stats": "stats",
        "shape": "plan --shape",
        "correlations": "plan --correlations",
        "compare methods": "compare",
        "misses": "misses",
        "rehearse": "rehearse",
        "blind spots": "blind-spots",
        **{f"lot report, {kind}": f"report lot.{kind} --lot {LOT}" for kind in ("pdf", "xlsx", "csv")},
        "unit record": "report unit.pdf --serial S-5000000",
        "model record": "report model.pdf --model 1",
        "export all, csv": "report all.csv --history",
        "verify": "verify",
        "back up": "backup",
        "fit": "fit",
        "approve": "approve 2",
    }
    for name, line in steps.items():
        command, *rest = line.split()
        patience = case.patience if name in ("export all, csv", "verify", "back up") else _LONGEST
        _time(name, command, path, *rest, patience=patience)


def _time(name, *arguments, patience=_LONGEST):
    with attempt(f"cli: {name}"):
        note(f"cli: {name}", _command(name, *arguments, patience=patience))


def _command(name, *arguments, patience=_LONGEST):
    codes = (0, 1) if arguments[0] in ("inspect", "holds") else (0,)
    taken, peak = _run("-m", "qa_anomaly", *arguments, codes=codes, patience=patience)
    note(f"memory of cli: {name}", peak)
    return taken


def _run(*arguments, codes=(0,), patience=_LONGEST):
    """Return the run time and the peak memory of a new Python process."""
    with Path("output.txt").open("wb") as output, Path("errors.txt").open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        (stop := Timer(patience, process.kill)).start()
        _, status, usage = os.wait4(process.pid, 0)
        taken, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        stop.cancel()
    if process.returncode < 0 and taken >= patience:
        raise TooLong(patience)
    said = Path("errors.txt").read_text().strip()
    if process.returncode not in codes or "Traceback" in said:
        raise RuntimeError(f"exit code {process.returncode}: {said[-200:]}")
    return taken, 1024 * usage.ru_maxrss
