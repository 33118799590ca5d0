"""Takes the measurements in a group's process, and passes them to the parent process."""

import json
import time
import traceback
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

FIGURES = "figures.jsonl"


class TooLong(Exception):
    """Work was stopped after this many seconds."""


def note(name, figure):
    """Record seconds or bytes, or a text that says why there is no figure."""
    with Path(FIGURES).open("a") as file:
        print(json.dumps([name, figure]), file=file)


@contextmanager
def attempt(*names):
    """Record a failure in place of these figures, and let the group continue."""
    try:
        yield
    except TooLong as stopped:
        note(names[0], f"over {stopped.args[0]:g} s")
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        for name in names:
            note(name, f"failed: {type(error).__name__}: {error}")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleaved(rounds, timers):
    """Each timer returns seconds. They take turns, so that a slow spell of the machine hits them alike."""
    taken = defaultdict(list)
    for _ in range(rounds):
        for name, timer in timers.items():
            taken[name].append(timer())
    for name, times in taken.items():
        note(name, median(times))


def memory(kind="VmHWM"):
    """Return this process's memory in bytes: its peak by default, or its current size for "VmRSS"."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(kind))
