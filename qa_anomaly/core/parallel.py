"""Runs long numpy work on several cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def in_parallel(*jobs: Callable[[], T]) -> list[T]:
    """Run each job in a thread of its own. That is quicker only for jobs that spend their time in numpy or polars."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda job: job(), jobs))
