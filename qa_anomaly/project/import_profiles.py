"""The project's import profiles, which all its stations read files by."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from sqlalchemy import Connection

from qa_anomaly.core.language import listed
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ReadOptions
from qa_anomaly.importers.profiles import Profile
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.storage.import_profiles import read_profiles, write_profiles

_CHANGING = "Changing how files are read"  # needs the passphrase, as the stations read theirs the same way
_LONGEST_NAME = 100
Confirmed = Sequence[tuple[Profile, Profile | None]]  # each proposal, with the stored profile that it was read by


class Profiles:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._database, self._audit, self._access = context.database, audit, access

    def all(self) -> list[Profile]:
        """Return the profiles, the newest first."""
        with self._database.read() as connection:
            return read_profiles(connection)

    def __getitem__(self, name: str) -> Profile:
        return _named(self.all(), name)

    def rename(self, name: str, new_name: str) -> None:
        if not 0 < len(new_name := new_name.strip()) <= _LONGEST_NAME or not new_name.isprintable():
            raise InputError(f"A profile needs a name of 1 to {_LONGEST_NAME} printable characters.")
        with self._database.write() as connection:
            before = _named(profiles := read_profiles(connection), name)
            if any(name_key(each.name) == name_key(new_name) for each in profiles if each is not before):
                raise InputError(f"There is a profile '{new_name}' already. Choose another name.")
            self._replace(connection, before, replace(before, name=new_name))

    def edit(self, name: str, options: ReadOptions) -> None:
        """Change what the options say, and keep the rest of the profile."""
        with self._database.write() as connection:
            before = _named(read_profiles(connection), name)
            known = {
                name_key(each) for each in (*before.options.roles, *before.signature.header, *before.signature.side)
            }
            if unknown := [column for column in options.named if name_key(column) not in known]:
                raise InputError(f"The profile '{before.name}' has no column '{unknown[0]}'. Check its spelling.")
            if options.header_row is not None or options.layout not in (None, before.options.layout):
                raise InputError("Another header or layout makes another kind of file. Confirm it on such a file.")
            self._replace(connection, before, replace(before, chosen=options.over(before.chosen).lasting()))

    def delete(self, name: str) -> None:
        with self._database.write() as connection:
            self._replace(connection, _named(read_profiles(connection), name), None)

    def confirm(self, confirmed: Confirmed) -> list[str]:
        """Store proposals as profiles, without importing their files, and return the profiles' names."""
        with self._database.write() as connection:
            return self.store(connection, confirmed)

    def authorise(self, connection: Connection, confirmed: Confirmed) -> None:
        """Ask for the passphrase where a person's choices change. What was only found in a file needs none."""
        profiles = read_profiles(connection)
        for proposal, followed in confirmed:
            before = _replaced_by(proposal, followed, profiles)
            if proposal.chosen != (before.chosen if before else ReadOptions()):
                self._access.require(connection, _CHANGING)

    def store(self, connection: Connection, confirmed: Confirmed) -> list[str]:
        """Store the proposals inside a transaction. Each takes the place of the profile for its kind of file."""
        self.authorise(connection, confirmed)
        stored = read_profiles(connection)
        profiles, names, changes = list(stored), [], dict[str, tuple[Profile | None, Profile]]()
        for proposal, followed in confirmed:
            before = _replaced_by(proposal, followed, profiles)
            after = replace(proposal, name=before.name if before else _free_name(proposal.name, profiles))
            if (
                before and followed and not after.found.ending
            ):  # one complete file shows how they end, and another unsays nothing
                after = replace(after, found=replace(after.found, ending=before.found.ending))
            profiles = [after, *(each for each in profiles if each is not before)] if after != before else profiles
            changes[after.name] = changes.get(after.name, (before,))[0], after
            names.append(after.name)
        changed = [(name, *_differences(*pair)) for name, pair in changes.items() if pair[0] != pair[1]]
        if changed:
            write_profiles(connection, profiles)
            self._audit.record_many(connection, "import profile", changed)
        return list(dict.fromkeys(names))

    def _replace(self, connection: Connection, before: Profile, after: Profile | None) -> None:
        if after != before:
            self._access.require(connection, _CHANGING)
            kept = (after if each.name == before.name else each for each in read_profiles(connection))
            write_profiles(connection, [each for each in kept if each])
            self._audit.record(connection, "import profile", before.name, *_differences(before, after))


def _named(profiles: Sequence[Profile], name: str) -> Profile:
    if found := next((each for each in profiles if name_key(each.name) == name_key(name)), None):
        return found
    there = listed([each.name for each in profiles], 20) or "none yet"
    raise InputError(f"There is no import profile '{name}'. The project has: {there}.")


def _replaced_by(proposal: Profile, followed: Profile | None, profiles: Sequence[Profile]) -> Profile | None:
    same = (
        each
        for each in profiles
        if (followed and each.name == followed.name) or each.signature.key == proposal.signature.key
    )
    return next(same, None)


def _free_name(name: str, profiles: Sequence[Profile]) -> str:
    name, taken = " ".join(name[: _LONGEST_NAME - 10].split()) or "Profile", {name_key(each.name) for each in profiles}
    return next(
        each for number in count(1) if name_key(each := f"{name} ({number})" if number > 1 else name) not in taken
    )


def _differences(before: Profile | None, after: Profile | None) -> tuple[str, str]:
    """Describe both for the audit log, without what they have in common."""
    old, new = ([("Name", each.name), *each.lines()] if each else [] for each in (before, after))
    said = (
        "; ".join(f"{title}: {text}" for title, text in one if (title, text) not in other)
        for one, other in ((old, new), (new, old))
    )
    return next(said), next(said) or ("changed" if after else "deleted")
