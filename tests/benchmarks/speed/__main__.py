"""Times QA Anomaly against its targets and its peers, and prints Markdown. docs/benchmarks.md has the methods."""

import argparse
import compileall
import json
import os
import platform
import subprocess
import sys
import time
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import qa_anomaly
from tests.benchmarks.speed import tables
from tests.benchmarks.speed.cases import MILLIONS, SIZES, TENTHS, USUAL, Case
from tests.benchmarks.speed.measuring import FIGURES

_FILES = ("small", "medium", "wide", "history")
# Each group's function, the cases that the targets need, and all of its cases.
GROUPS = {
    "fit": ("library.fit", ("medium", "history"), ("medium", "history")),
    "flags": ("library.flags", ("medium",), ("medium",)),
    "station": ("window.station", MILLIONS, USUAL),
    "launch": ("commands.launch", ("small",), ("small",)),
    "open": ("window.opening", MILLIONS, USUAL),
    "import": ("commands.importing", ("history",), (*_FILES, "history-tenth")),
    "inspect": ("commands.inspect", MILLIONS, USUAL + TENTHS),
    "inspect-file": ("commands.inspect_file", MILLIONS, USUAL),
    "units": ("window.units", MILLIONS, USUAL),
    "plots": ("window.plots", MILLIONS, USUAL),
    "import-dialog": ("window.import_dialog", _FILES, _FILES),
    "jobs": ("window.jobs", USUAL, USUAL),
    "analyses": ("window.analyses", (), USUAL),
    "cli": ("commands.cli", (), USUAL + TENTHS),
    "api": ("library.api", (), USUAL),
    "flat": ("window.flat", (), ("small",)),
}
_WITHOUT_PROJECT = ("fit", "flags", "launch")
_PROCESSES = {"open": 3}  # only the first opening in a process loads the libraries


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--cases", nargs="+", choices=SIZES, default=SIZES, metavar="CASE", help=", ".join(SIZES))
    parser.add_argument("--targets", action="store_true", help="only what the table of targets needs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the generated projects here, and reuse them")
    parser.add_argument("--scale", type=float, default=1, help="shrinks every count above 10,000; try 0.01")
    parser.add_argument("--patience", type=float, default=15, help="seconds for verify, back up and export all")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=1, help="repeat everything, and show medians")
    options = parser.parse_args()
    if options.child:
        module, function = options.child[0].split(".")
        case = Case(options.child[1], options.scale, options.patience, options.keep)
        return getattr(import_module(f"{__package__}.{module}"), function)(case)
    compileall.compile_dir(Path(qa_anomaly.__file__).parent, quiet=1)  # as an install does
    with TemporaryDirectory() as temporary:
        keep = (options.keep or Path(temporary)).resolve()
        keep.mkdir(parents=True, exist_ok=True)
        cases = {name: Case(name, options.scale, options.patience, keep) for name in SIZES}
        return _measure(options, cases)


def _measure(options, cases):
    found, start, loads = defaultdict(list), time.perf_counter(), []
    for group in list(options.only) * options.rounds:  # a group's rounds lie apart, so that a slow spell hits only one
        function, needed, every = GROUPS[group]
        for case in (cases[name] for name in (needed if options.targets else every) if name in options.cases):
            if group not in _WITHOUT_PROJECT and not case.folder.exists():
                _in_process("generate", "data.generate", case, found)
            for _ in range(_PROCESSES.get(group, 1)):
                _in_process(group, function, case, found)
            loads.append(os.getloadavg()[0])
    figures = {key: _one_of(taken, median) for key, taken in found.items()}
    failures = [
        f"{cases[case].title}, {name}: {text}"
        for (case, name), taken in found.items()
        for text in taken
        if str(text).startswith("failed")
    ]
    print(
        f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores, "
        f"Qt on {os.environ.get('QT_QPA_PLATFORM', 'the display')}; scale {options.scale:g}; rounds {options.rounds}; "
        f"{(time.perf_counter() - start) / 60:.1f} minutes at a median load of {median(loads or [0]):.1f}.\n"
    )
    tables.print_all(figures, cases)
    print(*(f"- {' '.join(each.split())}" for each in failures), sep="\n")
    return int(bool(failures))


def _one_of(taken, choose):
    """Return the first failure text, or else the figure that `choose` picks."""
    return next((each for each in taken if isinstance(each, str)), None) or choose(taken)


def _in_process(group, function, case, found):
    """Run a group in its own process, folder and home, so that its files cannot affect another group."""
    start = time.perf_counter()
    with TemporaryDirectory(dir=case.keep) as folder:
        settings = [f"--{name}={getattr(case, name)}" for name in ("scale", "patience", "keep")]
        command = [sys.executable, "-m", __package__, "--child", function, case.name, *settings]
        variables = {"QA_ANOMALY_HOME": f"{folder}/home", "PYTHONPATH": str(Path(__file__).resolve().parents[3])}
        variables["QT_LOGGING_RULES"] = "default.warning=false"  # the offscreen platform warns of every dialog
        if os.environ.get("QT_QPA_PLATFORM") == "offscreen":  # whose own screen is so small that less would be drawn
            Path(folder, "screen.json").write_text(json.dumps({"screens": [{"width": 1366, "height": 768}]}))
            variables["QT_QPA_PLATFORM"] = f"offscreen:configfile={folder}/screen.json"
        (written := Path(folder, FIGURES)).touch()
        if code := subprocess.call(command, cwd=folder, env=os.environ | variables, stdout=sys.stderr):
            found[case.name, f"group {group}"].append(f"failed: exit code {code}")
        noted = defaultdict(list)
        for name, figure in map(json.loads, written.read_text().splitlines()):
            noted[name].append(figure)
        for name, taken in noted.items():
            found[case.name, name].append(_one_of(taken, max if name.startswith("stall") else median))
    print(f"{group}, {case.title}: {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
