"""Keeps users' text from steering the terminal: a control character is printed as its escape, such as \\x1b."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# All but the tab and the line feed, and also the characters that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CONTROL_IN_JSON = re.compile(rb"\xc2([\x80-\x9f])")  # JSON has escaped the others that a terminal obeys


class _EscapingStream:
    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        return self.unescaped.write(escaped(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unescaped, name)


def escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def escaped_json(data: bytes) -> bytes:
    return _CONTROL_IN_JSON.sub(lambda found: b"\\u%04x" % found[1][0], data) if b"\xc2" in data else data


@contextmanager
def escaping_output() -> Iterator[None]:
    """Escape all text that is printed meanwhile, so that no command has to remember to."""
    output, errors = (each and cast(TextIO, _EscapingStream(each)) for each in (sys.stdout, sys.stderr))
    with redirect_stdout(output), redirect_stderr(errors):
        yield


def unescaped_stderr() -> TextIO:
    """Return standard error for a progress bar, which moves the cursor."""
    return cast(TextIO, getattr(sys.stderr, "unescaped", sys.stderr))
