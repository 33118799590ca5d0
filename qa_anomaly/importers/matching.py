"""Finds the profile that a file fits, and says where it differs from one that it does not."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from qa_anomaly.core.readings import name_key
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortlist
from qa_anomaly.importers.heads import Head, head_rows, lead
from qa_anomaly.importers.options import SEPARATORS, Mark, ReadOptions, Role
from qa_anomaly.importers.profiles import FORMAT_1, Mismatch, Profile, Signature
from qa_anomaly.importers.tables import Cells, Grid

SIDE_ROWS = 30


class _Fit(NamedTuple):
    profile: Profile
    header_row: int  # in the file; 0 for none
    share: float  # of the profile's names that the file has
    lacking: list[str]
    extra: list[str]

    @property
    def differences(self) -> str:
        said = (("it lacks {}", self.lacking), ("it also has {}", self.extra))
        return ", and ".join(text.format(shortlist(names, 5)) for text, names in said if names)


def match_grid(grid: Grid, unaided: Head, context: ReadContext) -> None:
    """Have the context follow the profile that the grid fits, with its header wherever that now stands."""
    profiles = [each for each in context.usable_profiles if each.signature.kind == "table"]
    rows = head_rows(grid) if profiles else []
    keys = [{name_key(cell) for cell in row if cell} for row in rows]
    fits = [_fit_to_grid(each, grid, rows, keys, unaided) for each in profiles]
    if not (fit := _best(fits, _format_1_shape(unaided), context)):
        return
    profile, given = fit.profile, context.options
    shift = fit.header_row - (profile.options.header_row or 0)
    if fit.header_row:
        _check_places(profile, grid, rows, fit.header_row, shift, context)
    marks = {_shifted(key, shift): mark for key, mark in profile.chosen.row_marks.items()}
    context.follow(replace(profile, chosen=replace(profile.chosen, row_marks=marks)))
    context.profile = profile
    if not given.revised:
        header_row = fit.header_row if given.header_row is None else given.header_row
        context.options = replace(context.options, header_row=header_row, layout=context.setting("layout"))
    if grid.separator != _separator_of(profile):  # saved by another program, which may write numbers otherwise
        context.earlier = replace(context.earlier, decimal=None)


def match_names(kind: str, names: Iterable[str], context: ReadContext, format_1: Iterable[str] = ()) -> None:
    """Have the context follow the profile of a format that describes itself, by the names of its columns."""
    context.signature = Signature(kind, tuple(dict.fromkeys(names)))
    own = context.signature.header
    fits = [
        _fit(each, 0, each.signature.header, own) for each in context.usable_profiles if each.signature.kind == kind
    ]
    if fit := _best(fits, shape_key(format_1 or own), context):
        context.follow(fit.profile)


def stands_in(signature: Signature, text: str) -> bool:
    """Say whether a profile's header stands in this text, so that its encoding and its separator apply."""
    names = [name for name in (*signature.header, *signature.side) if name][:20]
    return (
        bool(names)
        and 2 * sum(name in text for name in names) > len(names)
        and all(n.isascii() or n in text for n in names)
    )


def shape_key(names: Iterable[str]) -> str:
    """Return the key under which release 0.1.0 remembered the choices for a file with these names."""
    return sha256("\n".join(sorted(map(words.word, names))).encode()).hexdigest()[:16]


def format_1_choices(shape: str, context: ReadContext) -> Profile | None:
    return next((each for each in context.usable_profiles if each.signature == Signature(FORMAT_1, (shape,))), None)


def _best(fits: Sequence[_Fit], shape: str, context: ReadContext) -> _Fit | None:
    """Return the exact fit. Without one, a file that is judged still takes its roles from a profile that is near."""
    if exact := next((each for each in fits if not each.differences), None):
        return exact
    if old := format_1_choices(shape, context):
        context.follow(old)
        return None
    near = max(fits, key=lambda each: each.share, default=None)
    if context.options.profile:
        raise _mismatch(context.options.profile, near.differences if near else "it has another format", context)
    if near and near.share >= 0.5 and context.judging:
        _follow_in_part(near, context)
    return None


def _follow_in_part(near: _Fit, context: ReadContext) -> None:
    """Refuse the file where a serial or a label may have been renamed, because its evidence would be lost."""
    known = near.profile.options
    roles = {name_key(name): role for name, role in known.roles.items()}
    marks = {name_key(name) for name in known.column_marks}
    lost = [name for name in near.lacking if roles.get(name_key(name)) in (Role.SERIAL, Role.LABEL)]
    unknown = [name for name in near.extra if not words.is_heading(name) and context.plan.find(name) is None]
    if (lost and not all(map(context.role_given, unknown))) or marks & set(map(name_key, near.lacking)):
        raise _mismatch(near.profile.name, near.differences, context)
    chosen = near.profile.chosen
    by_text = [{key: mark for key, mark in each.items() if key[:1] != "#"} for each in _marks_of(chosen)]
    if by_text != _marks_of(chosen):
        raise _mismatch(near.profile.name, near.differences, context)
    context.options = context.options.over(replace(chosen, header_row=None, layout=None, sheet=None, ending=None))
    context.earlier = ReadOptions(roles=near.profile.found.roles, clock=known.clock, minus_sign=known.minus_sign)
    if unknown:
        context.note("near profile", f"It differs from the import profile '{near.profile.name}': {near.differences}.")


def _marks_of(options: ReadOptions) -> list[dict[str, Mark]]:
    return [dict(options.row_marks), dict(options.column_marks)]


def _mismatch(name: str, how: str, context: ReadContext) -> Mismatch:
    remedy = "Correct the file, or import one like it to confirm how it is read"
    return Mismatch(f"{context.source} does not fit the import profile '{name}': {how}. {remedy}.")


def _fit(profile: Profile, header_row: int, expected: Iterable[str], found: Iterable[str | None]) -> _Fit:
    theirs, ours = ({name_key(name): name for name in names if name} for names in (expected, found))
    lacking, extra = ([one[key] for key in one if key not in other] for one, other in ((theirs, ours), (ours, theirs)))
    return _Fit(profile, header_row, 1 - len(lacking) / max(len(theirs), 1), lacking, extra)


def _fit_to_grid(profile: Profile, grid: Grid, rows: Sequence[Cells], keys: list[set[str]], unaided: Head) -> _Fit:
    header, side = profile.signature.header, profile.signature.side
    if not profile.options.header_row:
        same = len(header) == grid.cells.width and not unaided.header
        return _Fit(profile, 0, 0, [] if same else [f"{len(header)} columns without a header"], [])
    wanted = {name_key(name) for name in header if name}
    usual = min(int(grid.rows.searchsorted(profile.options.header_row)), len(rows) - 1)
    place = max([usual, *range(len(rows))], key=lambda at: len(wanted & keys[at]))
    if not side:
        return _fit(profile, int(grid.rows[place]), header, rows[place])
    # The cells over units change from file to file, and a further characteristic is not another kind of file.
    leads = [lead(row) for row in rows[place + 1 :]]
    crossed = len(keys[place] & {name_key(name) for name in side if name_key(name) not in wanted and name[0].isalpha()})
    fit = _fit(profile, int(grid.rows[place]), (*header, *side), [*rows[place], *([] if crossed else leads)])
    return fit._replace(extra=[])


def _check_places(
    profile: Profile, grid: Grid, rows: Sequence[Cells], header_row: int, shift: int, context: ReadContext
) -> None:
    """Refuse a file in which a row or a column that is marked by its number may hold something else."""
    chosen, found = profile.chosen, dict(zip(grid.rows.tolist(), rows, strict=False))
    if any(key[:1] == "#" for key in chosen.column_marks):
        header = dict(zip(grid.columns, found[header_row], strict=True))
        for number, name in enumerate(profile.signature.header, 1):
            if name and name_key(header.get(number) or "") != name_key(name):
                raise _mismatch(profile.name, f"its column {name} has moved", context)
    for key, mark in chosen.row_marks.items():
        row = found.get(int(key[1:]) + shift) if key[:1] == "#" and key[1:].isdigit() else None
        if row and mark not in (Mark.START, Mark.END, Mark.READINGS) and _is_named_unit(row, found):
            raise _mismatch(profile.name, f"row {int(key[1:]) + shift} holds a unit where it should not", context)


def _is_named_unit(row: Cells, rows: dict[int, Cells]) -> bool:
    last, shape = rows[max(rows)], words.shape_of(row[0])
    return "a" in shape and "9" in shape and shape == words.shape_of(last[0])


def _shifted(key: str, shift: int) -> str:
    return f"#{int(key[1:]) + shift}" if key[:1] == "#" and key[1:].isdigit() else key


def _separator_of(profile: Profile) -> str | None:
    return SEPARATORS.get(profile.options.separator or "")


def _format_1_shape(head: Head) -> str:
    names = [name for name in head.names if name]
    side = [lead(row) for row in head.rows[head.header.stop :][:SIDE_ROWS]]
    if sum(not words.shape_of(text).count("9") for text in set(side)) > len(side) / 2 > 0.5:
        return shape_key(side)
    return shape_key(names or [f"{len(head.names)} columns"])
