"""A connection that gives up on a server which has gone silent. TCP notices a cut cable, but not a frozen server."""

import time
from collections.abc import Generator
from typing import Any

import psycopg

GREETING_PATIENCE = 5  # seconds, to connect or to hear that a connection is still alive


class ServerConnection(psycopg.Connection[Any]):
    patience: float = GREETING_PATIENCE  # seconds of silence

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._timed(gen), *arguments, **options)

    def _timed(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes `steps` when the socket is ready, and several times a second when it is not."""
        heard = time.monotonic()
        try:
            waiting_for = next(steps)
            while True:
                if ready := (yield waiting_for):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.patience:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"no answer for {self.patience:g} s")
                waiting_for = steps.send(ready)
        except StopIteration as end:
            return end.value
