"""How long work reports, and is cancelled."""

from collections.abc import Callable

# Called with the share done (0 to 1) and what is being done. It cancels the work by raising `Cancelled`.
Progress = Callable[[float, str], None]


def quietly(share: float, doing: str) -> None:
    """The progress of work that nobody watches."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole from `start` to `end`."""
    return lambda share, doing: progress(start + share * (end - start), doing)
