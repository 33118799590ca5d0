"""Errors that a user can act on. Each message is one line that names the cause and the remedy."""

from collections.abc import Callable


class QaError(Exception):
    """Shown to the user as it is, without a traceback."""


class InputError(QaError, ValueError):
    """Something typed, passed or read from a file cannot be used."""


class OptionError(InputError):
    """An option would put it right. `options` are codes, such as `header_row`, which each interface words itself."""

    def __init__(self, text: str, *options: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(text)
        self.text, self.options, self.choices = text, options, choices

    def __str__(self) -> str:
        return worded(self, "the option {}".format)


def worded(error: QaError, name_of: Callable[[str], str]) -> str:
    """Return the error's message, with each option that it recommends named by `name_of`."""
    if not isinstance(error, OptionError):
        return str(error)
    first, *others = map(name_of, error.options)
    choices = f" ({', '.join(error.choices)})" if error.choices else ""
    return f"{error.text} Use {' or '.join([first + choices, *others])}."


class ReadingError(InputError):
    """Text that is no reading."""


class FitError(InputError):
    """The units cannot give a model."""


class StorageError(QaError):
    """The project cannot be opened, read or written."""


class DamagedError(StorageError):
    """What is stored is not what was written."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what

    def __str__(self) -> str:
        return f"The project is damaged: {self.what}. Restore a backup."


class LostRecordsError(StorageError):
    """The project has lost records, and gives no verdict until an engineer has accepted that."""


class ReadOnlyError(StorageError):
    """Another computer has the project file open."""


class LoginError(StorageError):
    """The server wants a password, or another one."""


class UnreachableError(StorageError):
    """The server does not answer."""


class UnconfirmedError(UnreachableError):
    """The server was lost during a commit, which may or may not have happened."""


class ConflictError(QaError):
    """Someone else changed the same thing first."""


class PassphraseError(QaError):
    """The action needs the engineer's passphrase."""


class ExportError(QaError):
    """A report or a picture cannot be written."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
