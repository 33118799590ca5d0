"""Words what the verdict panel shows: a verdict, a question, or what the Station is waiting for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from qa_anomaly.core.entry_errors import SuspectEntry
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.language import tr
from qa_anomaly.core.replaced_readings import EntryErrorKind
from qa_anomaly.core.typed import TypedUnit
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.core.wording import note_text, similar_lines, verdict_lines
from qa_anomaly.gui.pages.station.controller import (
    PlanChanged,
    Question,
    SeenBefore,
    StationController,
    SuspectReadings,
)
from qa_anomaly.gui.pages.station.journal import TagMode
from qa_anomaly.gui.pages.station.tags import StationTags
from qa_anomaly.gui.theme import VERDICT_SYMBOLS

Answer = tuple[str, Callable[[], object]]


@dataclass(frozen=True)
class Notice:
    tone: Verdict | str  # a verdict, "question", "failure" or "quiet"
    headline: str
    serial: str = ""
    lines: tuple[str, ...] = ()
    advice: str = ""
    answers: tuple[Answer, ...] = ()
    warnings: tuple[str, ...] = ()  # stand out from the lines


def verdict_word(verdict: Verdict) -> str:
    words = {Verdict.OK: tr("OK"), Verdict.INSPECT: tr("INSPECT"), Verdict.NOT_JUDGED: tr("NOT JUDGED")}
    return f"{VERDICT_SYMBOLS[verdict]} {words[verdict]}"


def tag_title(name: str) -> str:
    """Translate the name of a standard tag. Tags are stored under their English names."""
    return {"Lot": tr("Lot"), "Machine": tr("Machine"), "Cavity": tr("Cavity"), "Gauge": tr("Gauge")}.get(name, name)


def mode_title(mode: TagMode) -> str:
    return {TagMode.ASK: tr("Ask each time"), TagMode.CYCLE: tr("Cycle"), TagMode.KEEP: tr("Keep")}[mode]


def notice_for(controller: StationController, read_only: str) -> Notice:
    work = controller.work
    if question := controller.question:
        return _question_notice(controller, *question)
    if current := controller.verdicts.current:
        return _superseded(current) if controller.verdicts.says_keep_back else _verdict(current, controller.tags)
    if read_only:
        return Notice("failure", "⚠ " + tr("Cannot record here"), lines=(read_only,), advice=tr("Call the engineer."))
    if work.form.is_begun:
        lacking = [name for name, text in work.form.readings.items() if name in work.form.questioned and not text]
        lines = (tr("Measure {names} again.", names=", ".join(lacking)),) if lacking else ()
        advice = tr("The verdict comes after the last reading.")
        return Notice("quiet", tr("Measuring"), work.form.serial, lines, advice)
    if work.waiting:
        return Notice("quiet", tr("Saving…"), work.waiting[0].serial, advice=tr("There is no verdict yet."))
    if serials := [each.serial for each in controller.discarded.doubtful]:
        line = tr("This unit was cleared with a reading that fails. Enter it again, or it is put on hold.")
        return Notice("failure", "⚠ " + tr("KEEP BACK"), ", ".join(serials), (line,))
    if work.form.counted:
        return Notice("quiet", tr("Ready"), work.form.serial, advice=tr("Take the first reading."))
    return Notice("quiet", tr("Ready"), advice=tr("Scan or type a serial, then take the readings."))


def _verdict(inspection: Inspection, tags: StationTags) -> Notice:
    advice = {
        Verdict.OK: tr("Pass the unit on and begin the next."),
        Verdict.INSPECT: tr("Tag the unit and set it aside for the engineer."),
        Verdict.NOT_JUDGED: tr("Keep the unit back and call the engineer."),
    }
    notes, is_ok = list(map(note_text, inspection.notes)), inspection.verdict is Verdict.OK
    lines = [line for line in verdict_lines(inspection) if line not in notes]
    warnings = tuple(f"⚠ {each}" for each in notes)
    own = {tags.find(name): value for name, value in inspection.entry.tags.items()}
    if not notes and (group := [f"{tag_title(name)} {own[name]}" for name in tags.grouping if name in own]):
        lines.append(tr("Group: {group}.", group=", ".join(group)))
    if not is_ok:  # the reasons come first
        lines, warnings = [*lines, *warnings], ()
    lines += similar_lines(inspection)
    if source := inspection.entry.source:
        lines.append(tr("From the file {name}.", name=source))
    verdict = inspection.verdict
    return Notice(verdict, verdict_word(verdict), inspection.serial, tuple(lines), advice[verdict], warnings=warnings)


def _superseded(inspection: Inspection) -> Notice:
    line = tr("This attempt passed at {time}, but the unit was stopped later.", time=f"{inspection.time:%H:%M}")
    advice = tr("Keep the unit back and call the engineer.")
    return Notice("failure", "⚠ " + tr("KEEP BACK"), inspection.serial, (line,), advice)


def _question_notice(controller: StationController, unit: TypedUnit, question: Question) -> Notice:
    behind = len(controller.work.waiting) - 1
    advice = tr("Units waiting behind this one: {count}.", count=behind) if behind > 0 else ""
    answers: list[Answer]
    match question:
        case SeenBefore(attempts):
            headline, lines = tr("Seen before"), _history(attempts)
            answers = [
                (tr("Correction"), partial(controller.answer_repeat, unit, attempts[-1], "correction")),
                (tr("Re-measurement"), partial(controller.answer_repeat, unit, attempts[-1], "re-measurement")),
                (tr("Rework"), partial(controller.answer_repeat, unit, attempts[-1], "rework")),
                (tr("Wrong scan"), partial(controller.scan_again, unit)),
            ]
        case SuspectReadings(suspects):
            headline, lines = tr("Check the reading"), [_suspect_text(unit, suspect) for suspect in suspects]
            lines.append(tr("Is it the reading or the part? Choose first, then measure."))
            answers = [
                (tr("Measure again"), partial(controller.question_readings, question.names, again=True)),
                (tr("Record it as typed"), partial(controller.question_readings, question.names, again=False)),
            ]
        case PlanChanged(names):
            headline = tr("The plan changed")
            lines = [tr("This unit now needs a reading of {names}.", names=", ".join(names))]
            answers = [(tr("Measure now"), controller.take_back), (tr("Record incomplete"), controller.go_on)]
        case error:
            typed = ", ".join(f"{name} = {text}" for name, text in unit.readings.items() if text)
            lines = [tr("This unit has no verdict. Keep it back. Its readings are kept."), str(error), typed]
            answers = [(tr("Try again"), controller.go_on), (tr("Back to the form"), controller.take_back)]
            return Notice("failure", "⚠ " + tr("NOT SAVED"), unit.serial, tuple(lines), advice, tuple(answers))
    return Notice("question", headline, unit.serial, tuple(lines), advice, tuple(answers))


def _history(attempts: list[Inspection]) -> list[str]:
    last = attempts[-1]
    lines = [
        tr(
            "Attempts so far: {count}. The last was {verdict}, at {time}, by {operator}.",
            count=len(attempts),
            verdict=verdict_word(last.verdict).partition(" ")[2],
            time=f"{last.time:%Y-%m-%d %H:%M}",
            operator=last.operator,
        )
    ]
    if last.verdict is Verdict.INSPECT:
        lines.append(tr("Measuring again does not lift a hold."))
    return [*lines, tr("Why is it entered again?")]


def _suspect_text(unit: TypedUnit, suspect: SuspectEntry) -> str:
    """Describe the suspected entry error. The text never gives the value that would pass."""
    reading, *other = (f"{name} = {unit.readings[name].strip()}" for name in suspect.names)
    match suspect.cause:
        case EntryErrorKind.DECIMAL_MARK:
            return tr("{reading} is far from usual. Did the decimal mark slip?", reading=reading)
        case EntryErrorKind.DECIMALS:
            return tr("{reading} has more decimals than usual. Did the decimal mark slip?", reading=reading)
        case EntryErrorKind.SIGN:
            return tr("{reading} is far from usual. Is the sign right?", reading=reading)
        case EntryErrorKind.INCHES:
            return tr("{reading} is far from usual. Were inches and millimetres mixed up?", reading=reading)
        case EntryErrorKind.DIGITS:
            return tr("{reading} is far from usual. Were two digits swapped?", reading=reading)
    return tr("{reading} and {other} are far from usual. Were the fields swapped?", reading=reading, other=other[0])
