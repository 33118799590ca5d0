"""The language of what an operator reads.

It belongs to a thread, and only the window's thread ever has one. So whatever is stored, exported or printed by a
command is in English on every computer.
"""

import threading
from collections.abc import Mapping, Sequence

_spoken = threading.local()


def speak(translations: Mapping[str, str]) -> None:
    """Sets this thread's language, as English sentences and what to say for each."""
    _spoken.translations = translations


def tr(sentence: str, /, **values: object) -> str:
    """`sentence` is a literal with {named} places, which is also its key in resources/translations."""
    translations: Mapping[str, str] = getattr(_spoken, "translations", {})
    return translations.get(sentence, sentence).format_map(values)


def listed(names: Sequence[str], most: int) -> str:
    """Such as "Heat, Vibration and 3 more". In English only."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def counted(count: int, noun: str) -> str:
    """Such as "1 unit" or "1,200 units". In English only."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
