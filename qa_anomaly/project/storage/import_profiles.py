"""Import profiles as stored documents in the `settings` table."""

from collections.abc import Sequence

from msgspec import Struct, convert, structs
from sqlalchemy import Connection

from qa_anomaly.importers.options import Mark, ReadOptions, Role
from qa_anomaly.importers.profiles import FORMAT_1, Profile, Signature
from qa_anomaly.project.storage.settings import read_setting, write_setting

_PROFILES, _FORMAT_1_CHOICES = "import profiles", "import choices"


class _Options(Struct, omit_defaults=True):
    roles: dict[str, Role] = {}
    row_marks: dict[str, Mark] = {}
    column_marks: dict[str, Mark] = {}
    missing: tuple[str, ...] = ()
    defective_value: str | None = None
    good_value: str | None = None
    sheet: str | None = None
    part: str | None = None
    layout: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    clock: str | None = None
    minus_sign: str | None = None
    separator: str | None = None
    encoding: str | None = None
    ending: str | None = None
    skip_tolerances: bool = False


class _Format1Choices(_Options):
    """Release 0.1.0 stored these under a hash of the header, with further fields that it never set."""

    guessed: dict[str, Role] = {}


class _Signature(Struct):
    kind: str
    header: tuple[str, ...]
    side: tuple[str, ...]


class _Profile(Struct):
    name: str
    signature: _Signature
    chosen: _Options
    found: _Options
    sheets: tuple[str, ...]
    limits_from: tuple[str, ...]


def read_profiles(connection: Connection) -> list[Profile]:
    """Return the profiles, the newest first. Until one is stored, they are the choices that format 1 remembered."""
    if (stored := read_setting(connection, _PROFILES, list[_Profile])) is not None:
        return list(map(_profile, stored))
    old = read_setting(connection, _FORMAT_1_CHOICES, dict[str, _Format1Choices]) or {}
    return [
        Profile(
            f"Earlier choices {number}", Signature(FORMAT_1, (shape,)), _options(each), ReadOptions(roles=each.guessed)
        )
        for number, (shape, each) in enumerate(old.items(), 1)
    ]


def write_profiles(connection: Connection, profiles: Sequence[Profile]) -> None:
    write_setting(connection, _PROFILES, convert(profiles, list[_Profile], from_attributes=True))


def _profile(stored: _Profile) -> Profile:
    signature, chosen, found = (
        Signature(*structs.astuple(stored.signature)),
        _options(stored.chosen),
        _options(stored.found),
    )
    return Profile(stored.name, signature, chosen, found, stored.sheets, stored.limits_from)


def _options(stored: _Options) -> ReadOptions:
    return ReadOptions(**{name: getattr(stored, name) for name in _Options.__struct_fields__})
