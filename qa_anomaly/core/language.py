"""The language of what an operator reads.

The language is set per thread, and only on the window's thread. So whatever is stored, exported or printed by a
command is in English on every computer.
"""

import threading
from collections.abc import Mapping, Sequence

_thread_state = threading.local()


def set_translations(translations: Mapping[str, str]) -> None:
    """Set this thread's language, as a mapping from English sentences to their translations."""
    _thread_state.translations = translations


def tr(sentence: str, /, **values: object) -> str:
    """Translate a sentence and fill its {named} places. It must be a literal, which is its key in the catalogues."""
    translations: Mapping[str, str] = getattr(_thread_state, "translations", {})
    return translations.get(sentence, sentence).format_map(values)


def listed(names: Sequence[str], most: int) -> str:
    """Join names in English, such as "Heat, Vibration and 3 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def counted(count: int, noun: str) -> str:
    """Return a count with its English noun, such as "1 unit" or "1,200 units"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
