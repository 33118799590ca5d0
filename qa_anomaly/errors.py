"""Errors that a user can act on. Each message is one line that names the cause and the remedy."""


class QaError(Exception):
    """Shown to the user as it is, without a traceback."""


class InputError(QaError, ValueError):
    """Something typed, passed or read from a file cannot be used."""


class ReadingError(InputError):
    """Text that is no reading."""


class FitError(InputError):
    """The units cannot give a model."""


class StorageError(QaError):
    """The project cannot be opened, read or written."""


class ConflictError(QaError):
    """Someone else changed the same thing first."""


class PassphraseError(QaError):
    """The action needs the engineer's passphrase."""


class ExportError(QaError):
    """A report or a picture cannot be written."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
