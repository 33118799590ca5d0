"""Takes a unit from the entry form to the database.

Keys always go to the unit in the form. A submitted unit waits its turn, and a question about it holds up those
behind it but never the typing. So no key is lost, and none can be taken for an answer.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from qa_anomaly.core.codes import Code
from qa_anomaly.core.entry_errors import SuspectEntry, find_entry_errors
from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.typed import TypedUnit, next_serial
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.errors import QaError, StorageError
from qa_anomaly.gui.pages.station.discarded import DiscardedEntries
from qa_anomaly.gui.pages.station.journal import Journal, TagMode
from qa_anomaly.gui.pages.station.tags import StationTags, default_mode
from qa_anomaly.gui.pages.station.verdict_queue import StoppedUnits, VerdictQueue
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.project.project import Project
from qa_anomaly.project.records import State

_PATIENCE_MS = 60_000  # for a cleared unit to be entered again


@dataclass(frozen=True)
class SeenBefore:
    attempts: list[Inspection]


@dataclass(frozen=True)
class SuspectReadings:
    suspects: list[SuspectEntry]

    @property
    def names(self) -> list[str]:
        return [name for suspect in self.suspects for name in suspect.names]


@dataclass(frozen=True)
class PlanChanged:
    names: list[str]  # of the readings that the unit now lacks


Question = SeenBefore | SuspectReadings | PlanChanged | QaError


class StationController(QObject):
    changed = Signal()
    form_replaced = Signal()
    attention_needed = Signal()
    record_missing = Signal(str)  # the serial of a unit in the red bar

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.journal = Journal(session.project.database.location, self)
        self.work, self.verdicts = self.journal.work, VerdictQueue(self.journal.work.unacknowledged)
        self.tags = StationTags(self.work)
        self.discarded = DiscardedEntries(self.work.discarded)
        self._patience = QTimer(self, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._stop_waiting_for_discarded)
        self._patience.start()
        self.cleared: TypedUnit | None = None  # can be brought back until the next unit is begun
        self._blocked_by: Question | None = None  # about the first waiting unit
        self._earlier: tuple[str, list[Inspection]] = ("", [])  # the serial in the form, and its attempts
        self.is_saving = False
        if self.is_busy and self.work.operator:
            session.operator = self.work.operator
        self.work.operator = session.operator
        session.units_changed.connect(self._choose_tag_modes)
        session.inspected.connect(self._inspected)
        session.reachable_changed.connect(self._retry)
        session.state_settled.connect(self._check_for_stopped_units)
        session.store(lambda project: project.inspections.latest(self.verdicts.recent.maxlen or 0), self._list, _ignore)

    @property
    def is_busy(self) -> bool:
        return self.work.form.is_begun or bool(self.work.waiting or self.work.interrupted)

    @property
    def question(self) -> tuple[TypedUnit, Question] | None:
        if self._blocked_by:
            return self.work.waiting[0], self._blocked_by
        form, (serial, attempts) = self.work.form, self._earlier
        if attempts and serial == form.serial and form.is_begun and not form.repeat:
            return form, SeenBefore(attempts)
        return None

    def resume(self) -> None:
        """Continue with the unfinished units from the journal."""
        self.look_up()
        self._advance()

    def enter_reading(self, name: str) -> None:
        self.work.form.note_entered(name, self.work.form.readings.get(name, ""))
        self.journal.save_soon()
        self.look_up()

    def type(self, name: str | None, text: str) -> None:
        self._edit(lambda form: form.type(name, text))

    def type_tag(self, name: str, text: str) -> None:
        self._edit(lambda form: form.type_tag(name, text))

    def _edit(self, change: Callable[[TypedUnit], None]) -> None:
        form, was_begun = self.work.form, self.work.form.is_begun
        change(form)
        if form.is_begun and not was_begun:
            self.cleared = None
            self.verdicts.move_on()
        self._changed()

    def take_code(self, scanned: str, code: Code) -> None:
        self.work.form.take_code(scanned, code)
        self._put_in_form(self.work.form)

    def look_up(self) -> None:
        """Look up the form's serial early, so that a wrong scan is noticed before the unit is measured."""
        form, serial = self.work.form, self.work.form.serial

        def found(attempts: list[Inspection]) -> None:
            if self.work.form is not form or form.serial != serial:
                return
            if recorded := [
                each for each in attempts if each.entry.key == form.key
            ]:  # it was stored just before a crash
                self.work.last_serial = serial
                self._take_form()
                self._post(recorded[0], typed_here=True)
                self._advance()
            elif attempts:
                self._earlier = serial, attempts
                self._ask()

        if serial.strip() and form.is_begun and serial != self._earlier[0]:
            self._earlier = serial, []
            self._session.store(lambda project: project.inspections.attempts(serial), found, _ignore)

    def submit(self) -> None:
        work, unit = self.work, self.work.form
        is_behind = work.interrupted and (work.waiting or work.interrupted.is_begun)
        if not (unit.repeat or is_behind):
            work.last_serial = unit.serial
        unit.note_readings()
        unit.must_be_recorded = False
        self.discarded.continue_in(unit, self._session.state.plan)
        self._queue_discarded()
        self.tags.attach(unit)
        if work.interrupted:
            work.waiting.insert(0, unit)
        else:
            unit.operator = self._session.operator
            work.waiting.append(unit)
        self._take_form()
        self._advance()

    def clear(self) -> None:
        """Empty the form, or restore what was just cleared. A unit with a questioned reading cannot be cleared."""
        form = self.work.form
        if self.cleared and not form.is_begun:
            self.verdicts.move_on()
            self.discarded.remove(self.cleared)
            self._put_in_form(self.cleared)
            self.cleared = None
        elif form.is_begun and not form.questioned:
            self.cleared = form
            form.follow(self._session.state.plan)
            self.discarded.add(form, self._session.state.plan)
            self._patience.start()
            self._take_form()
        self._advance()

    def answer_repeat(self, unit: TypedUnit, earlier: Inspection, why: str) -> None:
        unit.repeat = why
        self.tags.carry_over(unit, earlier.entry.tags)
        self.go_on()

    def scan_again(self, unit: TypedUnit) -> None:
        """Clear a wrongly scanned serial, and keep the readings."""
        unit.type(None, "")
        if unit is self.work.form:
            self._put_in_form(unit)
        else:
            self.take_back()

    def question_readings(self, names: Iterable[str], again: bool) -> None:
        unit = self.work.waiting[0]
        for name in names:
            unit.questioned.add(name)
            if again:
                unit.readings[name] = ""
        self.take_back() if again else self.go_on()

    def take_back(self) -> None:
        """Move the first waiting unit back into the form. The unit that was in the form returns after it."""
        unit = self.work.waiting.pop(0)
        unit.maybe_recorded = isinstance(self._blocked_by, QaError)
        self.work.interrupted, self._blocked_by = self.work.form, None
        self._put_in_form(unit)

    def go_on(self) -> None:
        self._blocked_by = None
        self._advance()

    def count_serials(self, counting: bool) -> None:
        self.work.counting = counting
        if not (self.work.form.is_begun or self.work.interrupted):
            self._take_form()

    def set_tag(self, name: str, value: str) -> None:
        if name in self.tags.grouping:
            self.type_tag(name, value)
        else:
            self.work.tags[name] = value

    def set_tags(self, tags: dict[str, str], modes: dict[str, TagMode]) -> None:
        self.work.tags, self.work.tag_modes = tags, self.work.tag_modes | modes
        self._changed()

    def dismiss_unseen(self) -> None:
        self.verdicts.unseen.clear()
        self._changed()

    def review(self, inspection_id: int) -> None:
        serials = self.verdicts.passed_serials

        def read(project: Project) -> tuple[Inspection | None, StoppedUnits]:
            stored = list(project.inspections.by_id([inspection_id]))
            return next(iter(stored), None), _stopped_units(project, [*(each.serial for each in stored), *serials])

        def found(outcome: tuple[Inspection | None, StoppedUnits]) -> None:
            inspection, stopped = outcome
            self.verdicts.note_stopped(stopped)
            if not inspection or self.verdicts.unseen.get(inspection_id, inspection.serial) != inspection.serial:
                self.record_missing.emit(self.verdicts.unseen.get(inspection_id, ""))  # an older backup was restored
            elif not self.question and not (self.is_busy and inspection.verdict is Verdict.OK):
                self.verdicts.review(inspection)
            self._changed()

        self._session.store(read, found)

    def _queue_discarded(self) -> None:
        """Submit the cleared units that a reading counts against, unless the form holds the same serial again."""
        form = self.work.form
        for unit in self.discarded.take_doubtful(form.serial if form.is_begun else "", self._session.state.plan):
            unit.tags = {name: value for name, value in self.tags.of(unit).items() if value.strip()}
            unit.operator = unit.operator or self._session.operator
            self.work.waiting.append(unit)
            self.cleared = None if unit is self.cleared else self.cleared

    def _stop_waiting_for_discarded(self) -> None:
        if self.discarded.doubtful:
            self._queue_discarded()
            self._advance()

    def follow_model(self) -> None:
        self.tags.follow(self._session.state.model)
        if self.tags.without_mode:
            self._session.need_units()
            self._choose_tag_modes()

    def _choose_tag_modes(self) -> None:
        """Give each new grouping tag the mode that its history suggests. Until then, it is asked for."""
        units, names = self._session.units, self.tags.without_mode

        def chosen(modes: dict[str, TagMode]) -> None:
            self.work.tag_modes = modes | self.work.tag_modes
            self._changed()

        if units is not None and names:
            self._session.runner.run(
                Lane.QUICK, lambda _: {name: default_mode(units, name) for name in names}, chosen, name="tag modes"
            )

    def _check_for_stopped_units(self) -> None:
        """Check whether an engineer or another station has stopped a unit whose OK is still on the screen."""
        project, serials = self._session.project, self.verdicts.passed_serials

        def found(stopped: StoppedUnits) -> None:
            said_so = self.verdicts.says_keep_back
            self.verdicts.note_stopped(stopped)
            if self.verdicts.says_keep_back and not said_so:
                self.attention_needed.emit()
            self.changed.emit()

        def failed(_: QaError) -> None:
            if not self._session.unreachable:  # otherwise the check is repeated when the project is back
                self._session.settle_soon()

        if serials:
            self._session.runner.run(
                Lane.QUICK, lambda _: _stopped_units(project, serials), found, failed, name="stopped units"
            )

    def _take_form(self) -> None:
        """Fill the form with the interrupted unit, or with a new one."""
        serial = next_serial(self.work.last_serial) if self.work.counting else ""
        unit, self.work.interrupted = self.work.interrupted, None
        self._put_in_form(unit if unit and unit.is_begun else TypedUnit(serial, counted=bool(serial)))

    def _put_in_form(self, unit: TypedUnit) -> None:
        unit.follow(self._session.state.plan)
        self.work.form, self._earlier = unit, ("", [])
        self.form_replaced.emit()
        self.look_up()
        self._changed()

    def _advance(self) -> None:
        if self.work.waiting and not (self.is_saving or self._blocked_by or self.work.interrupted):
            unit, state = self.work.waiting[0], self._session.state
            if lacking := unit.follow(state.plan):
                self._outcome(PlanChanged(lacking))
                return
            self.is_saving = True
            recent = [each.entry for each in self.verdicts.recent]
            attempt = partial(_attempt, deepcopy(unit), state, recent)
            self._session.store(attempt, self._outcome, self._outcome)
        self._changed()

    def _outcome(self, outcome: Inspection | Question | None) -> None:
        self.is_saving = False
        if isinstance(outcome, Inspection):
            self._session.inspected.emit(outcome)
        elif outcome:
            self._blocked_by = outcome
            self._ask()
        self._advance()

    def _retry(self) -> None:
        """Submit the unit again once the project is reachable. Its key prevents a duplicate record."""
        if isinstance(self._blocked_by, StorageError) and not self._session.unreachable:
            self.go_on()

    def _ask(self) -> None:
        if self.question:
            self.verdicts.withdraw()
            self.attention_needed.emit()
            self._changed()

    def _inspected(self, inspection: Inspection) -> None:
        waiting = self.work.waiting
        if typed_here := bool(waiting) and waiting[0].key == inspection.entry.key:
            waiting.pop(0)
        self._post(inspection, typed_here)
        if self.question:
            self.verdicts.withdraw()
        if inspection.verdict is not Verdict.OK:
            self.attention_needed.emit()
        self._changed()

    def _post(self, inspection: Inspection, typed_here: bool) -> None:
        self.verdicts.post(inspection, typed_here, self.is_busy)
        self._session.settle_soon()  # it may have been stored, and its unit stopped, some time ago

    def _list(self, latest: list[Inspection]) -> None:
        listed = {each.id for each in self.verdicts.recent}
        self.verdicts.recent.extend([each for each in latest if each.id not in listed][: len(latest) - len(listed)])
        self._session.settle_soon()
        self._changed()

    def _changed(self) -> None:
        self.work.unacknowledged = self.verdicts.unacknowledged
        self.journal.save_soon()
        self.changed.emit()


def _attempt(unit: TypedUnit, state: State, recent: list[Entry], project: Project) -> Inspection | Question | None:
    """Record the unit or return a question, on the storage thread. Return None if the plan is newer than `state`'s."""
    project.access.lock()  # whoever unlocked it has handed the keyboard back
    entry = unit.entry()
    if unit.code and project.inspections.attempts(unit.code):  # a file or a typist gave the whole code as its serial
        entry = replace(entry, serial=unit.code)
    attempts = project.inspections.attempts(entry.serial)
    if all(each.entry.key != entry.key for each in attempts):
        if project.plans.current().version != state.plan.version:
            return None
        if attempts and not (entry.repeat or unit.must_be_recorded):
            return SeenBefore(attempts)
        suspects = () if unit.must_be_recorded else find_entry_errors(state.plan, state.model, entry, recent)
        if unasked := [suspect for suspect in suspects if not unit.questioned.issuperset(suspect.names)]:
            return SuspectReadings(unasked)
    return project.inspections.record([entry], operator=unit.operator, plan_version=state.plan.version)[0]


def _stopped_units(project: Project, serials: list[str]) -> StoppedUnits:
    state, statuses = project.state(), project.holds.statuses(serials)
    stopped = frozenset(key for key, status in statuses.items() if not status.may_ship)
    return StoppedUnits(state.inspection_count, state.change_count, stopped)


def _ignore(_: QaError) -> None:
    """Ignore a failed look-up. A failure that matters is reported when the unit is submitted."""
