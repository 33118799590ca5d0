"""Prepares parsed files for judging: all that a file holds against a unit counts, and the plan must know the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from qa_anomaly.core.measurements import Measurements, Remark
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.merging import check_uoms, contradicts
from qa_anomaly.errors import InputError, OptionError
from qa_anomaly.importers.files import settled
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.importers.profiles import Mismatch

_ENDINGS = {"result": "an overall result", "end_row": "the row that ends its data"}


@dataclass(frozen=True, eq=False)
class ToJudge:
    files: list[Measurements]
    remarks: list[Remark]  # on how they were read
    kind: object  # the same for all files with the same header
    ending: str  # how a complete file of this kind ends, where the options or the profile say
    ends_in: str  # what this one ends in: "result", "end_row" or nothing
    a_line_a_unit: bool  # else later lines can say more about a unit
    unfinished: Mismatch | None  # where it lacks the end that its profile requires


def to_judge(parsed_files: Sequence[ParsedFile], plan: Plan) -> ToJudge:
    files, remarks, unfinished = [], [], None
    for parsed, file in zip(parsed_files, settled(parsed_files), strict=True):
        file = _with_planned_attributes(file, plan)
        said = [*file.problems, *(each for each in file.notes if each.code != "profile"), *_differences(file, plan)]
        remarks += [Remark(code, f"{file.source}: {text}") for code, text in said]
        outside = pl.Series(file.outside_own_limits(plan))
        files.append(replace(file, doubtful=outside if file.doubtful is None else file.doubtful | outside))
        if (ending := _ending(parsed)) in _ENDINGS and not parsed.table.ending:
            profile = f"the import profile '{parsed.profile.name}'" if parsed.profile else "its options"
            unfinished = Mismatch(
                f"{file.source} is not complete by {profile}: it does not end with {_ENDINGS[ending]}."
            )
    if not any(files):
        raise InputError(f"{files[0].source} has no units to judge. Check that it is the right file.")
    last = parsed_files[-1]
    by_line = last.table.layout == "wide" and last.table.separator is not None
    return ToJudge(
        files, remarks, repr(last.proposal.signature.key), _ending(last), last.table.ending, by_line, unfinished
    )


def _ending(parsed: ParsedFile) -> str:
    return parsed.options.ending or (parsed.profile and parsed.profile.found.ending) or ""


def _with_planned_attributes(file: Measurements, plan: Plan) -> Measurements:
    """Leave out the attributes that the plan lacks. A unit that fails one is labelled defective all the same."""
    kept = [i for i, each in enumerate(file.characteristics) if not each.attribute or plan.find(each.name) is not None]
    if len(kept) == len(file.characteristics) or not kept:
        return file
    characteristics = tuple(file.characteristics[place] for place in kept)
    return replace(file, characteristics=characteristics, values=file.values[:, kept], texts=file.texts[:, kept])


def _differences(file: Measurements, plan: Plan) -> list[Remark]:
    """Remark on each tolerance that differs from the plan's. Raises where this plan cannot judge the units."""
    check_uoms(plan, file.characteristics, file.source)
    remarks = []
    for each in file.characteristics:
        if plan.find(each.name) is None:
            cause = f"{file.source} has readings of {each.name}, which the plan does not have"
            raise OptionError(f"{cause}. Add it to the plan, or leave it out.", "ignore_columns")
        if contradicts(plan[each.name], each):
            text = f"{each.name} is held to the plan's tolerance, and to the file's {each.tolerance_text} as well."
            remarks.append(Remark(f"tolerance of {each.name}", text))
    return remarks
