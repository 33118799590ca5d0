"""An import profile is the stored answer to "how is this kind of file read?". Loads no heavy library."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from qa_anomaly.core.language import listed
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import CHOICE_TEXTS, DESCRIPTIONS, LASTING, MARK_OPTIONS, ReadOptions, Role

FORMAT_1 = "format 1"  # the kind of the choices that release 0.1.0 remembered, under a hash of the header


@dataclass(frozen=True)
class Signature:
    """What tells one kind of file from another."""

    kind: str  # "table" for text and sheets, or the name of a format that describes itself, such as "AQDEF"
    header: tuple[str, ...] = ()  # the header's cells, without those of units; empty texts where there is no header
    side: tuple[str, ...] = ()  # where units run across, the texts that the first rows start with

    @cached_property
    def key(self) -> object:
        return self.kind, sorted(map(name_key, self.header)), sorted(map(name_key, self.side))


@dataclass(frozen=True)
class Profile:
    name: str
    signature: Signature
    chosen: ReadOptions = field(default_factory=ReadOptions)  # by a person
    found: ReadOptions = field(default_factory=ReadOptions)  # in the file that was confirmed
    sheets: tuple[str, ...] = ()  # of that file; its choice of a sheet holds for workbooks with the same ones
    limits_from: tuple[str, ...] = ()  # what that file gave for its tolerances, such as "nominal" and "upper"

    @property
    def options(self) -> ReadOptions:
        return self.chosen.over(self.found)

    @property
    def summary(self) -> str:
        """Say which files it is for."""
        kind, names = self.signature.kind, list(filter(None, (*self.signature.header, *self.signature.side)))
        if kind == FORMAT_1:
            return "a header that was imported with release 0.1.0"
        said = listed(names, 5) or f"{len(self.signature.header)} columns and no header"
        return said if kind == "table" else f"{kind}: {said}"

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield the title and the value of everything that the profile settles."""
        options = self.options
        for option in (each for each in DESCRIPTIONS if each in LASTING and each not in MARK_OPTIONS):
            if (value := getattr(options, option)) not in (None, ()) and value is not False:
                yield (
                    DESCRIPTIONS[option][0],
                    "; ".join(value) if isinstance(value, tuple) else _in_words(option, value),
                )
        for title, marks in (("Rows", options.row_marks), ("Columns", options.column_marks)):
            if marks:
                yield title, "; ".join(f"{key}: {mark}" for key, mark in marks.items())
        if self.limits_from and not options.skip_tolerances:
            yield "Tolerances from", ", ".join(self.limits_from)
        for role in Role:
            if names := [name for name, each in options.roles.items() if each is role]:
                yield role.capitalize(), listed(names, 12)


def _in_words(option: str, value: object) -> str:
    return "Yes" if value is True else CHOICE_TEXTS.get(option, {}).get(str(value), str(value))


class Mismatch(InputError):
    """A file differs from the profile that it is to be read by."""
