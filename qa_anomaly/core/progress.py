"""The callback through which long work reports its progress and is cancelled."""

from collections.abc import Callable

# Called with the share done (0 to 1) and what is being done. It cancels the work by raising `Cancelled`.
Progress = Callable[[float, str], None]


def quietly(share: float, doing: str) -> None:
    """Ignore a progress report."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback for one step, which maps its progress onto the range from `start` to `end`."""
    return lambda share, doing: progress(start + share * (end - start), doing)
