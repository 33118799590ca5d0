"""The language of what an operator reads.

It belongs to a thread, and only the window's thread ever has one. So whatever is stored, exported or printed by a
command is in English on every computer.
"""

import threading
from collections.abc import Mapping

_spoken = threading.local()


def speak(translations: Mapping[str, str]) -> None:
    """Sets this thread's language, as English sentences and what to say for each."""
    _spoken.translations = translations


def tr(sentence: str, /, **values: object) -> str:
    """`sentence` is a literal with {named} places, which is also its key in resources/translations."""
    translations: Mapping[str, str] = getattr(_spoken, "translations", {})
    return translations.get(sentence, sentence).format_map(values)
