"""Defines the tabs that are mostly a table: Methods, Rehearsal, Blind spots and Versions."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench import blind_spots, comparison
from qa_anomaly.core.workbench.figures import number_text
from qa_anomaly.core.workbench.rehearsal import Rehearsal, RehearsalOutcome
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.pages.model.tab import NO_FIT, ModelTab
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, column, label, row, text_row
from qa_anomaly.project.models import ModelSummary

_MOST_LISTED = 300
_LABELS = {True: "defective", False: "good", None: ""}


class MethodsTab(ModelTab):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._results: list[comparison.MethodResult] = []
        self.table = TextTable("Methods", TextRows(comparison.HEADERS, numeric=range(1, 6)))
        self.table.activated.connect(self._use)
        self._caption = label(role="muted", wrap=True)
        self.set_content(column(self.table, text_row(self._caption, button("Fit this method", self._use))))

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.drafts.current and self.drafts.current.settings.for_another_fit(),)

    def show_units(self, units: Units) -> None:
        self.work(
            partial(comparison.compare_methods, units, self.current.settings), self._list, "Fitting every method…"
        )

    def _list(self, results: list[comparison.MethodResult]) -> None:
        self._results = results
        self.table.fill([each.cells() for each in results])
        self.table.selectRow([each.method for each in results].index(self.current.model.method))
        caption = (
            "Counted on the same validation units. Average precision sums up the precision-recall curve, whatever "
            "epsilon is. A difference of one or two defects may be chance."
            if any(each.validation for each in results)
            else "No unit is labelled defective, so catches cannot be compared. Compare the methods' blind spots."
        )
        self._caption.setText("\n".join([caption, *(f"{x.method}: {x.problem}" for x in results if x.problem)]))

    def _use(self) -> None:
        if rows := self.table.chosen_rows():
            self.drafts.want(method=self._results[rows[0]].method)
            self.drafts.fit()


class RehearsalTab(ModelTab):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._rehearsal: Rehearsal | None = None
        self._groups: list[RehearsalOutcome] = []
        self._grouped_at: float | None = None  # a log epsilon
        self._heading, self._caption = label(wrap=True), label(role="muted", wrap=True)
        self.groups = TextTable("What would change", TextRows(("If this model judged the past", "Units"), [1]))
        self.groups.selectionModel().selectionChanged.connect(self._list_units)
        self.units = TextTable("Those units", TextRows(("Serial", "Measured", "Label", "log p"), [3]))
        self.units.activated.connect(self._show_one)
        self._all = button("Show in Units", self._show_all)
        tables = row(self.groups, self.units)
        self.set_content(column(self._heading, tables, text_row(self._caption, self._all)))
        drafts.epsilon_settled.connect(self._group)

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.session.state.in_force,)

    def show_units(self, units: Units) -> None:
        draft, state = self.current.stored, self.session.state
        in_force = None if state.suspended_by else state.in_force
        against = f"model {in_force.version}, which is in force" if in_force else "tolerances alone"
        self._heading.setText(f"All {len(units):,} past units, beside {against}. No recorded verdict changes.")
        self._rehearsal = self._grouped_at = None

        def job(progress: Progress) -> Rehearsal:
            return Rehearsal(draft, state.model, units, progress)

        def done(rehearsal: Rehearsal) -> None:
            self._rehearsal = rehearsal
            self._group()

        self.work(job, done, "Rehearsing…")

    def release_units(self) -> None:
        self._rehearsal, self._groups = None, []
        for table in self.groups, self.units:
            table.fill([])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._group()

    def _group(self) -> None:
        if self._rehearsal and self.isVisible() and self._grouped_at != self.current.model.log_epsilon:
            self._grouped_at = self.current.model.log_epsilon
            job = partial(self._rehearsal.groups, self._grouped_at)
            self.session.runner.run(Lane.QUICK, lambda _: job(), self._list_groups, name="rehearsal groups")

    def _list_groups(self, groups: list[RehearsalOutcome]) -> None:
        chosen, self._groups = self.groups.chosen_rows() or [0], groups
        self.groups.fill([(group.title, f"{len(group):,}") for group in groups])
        self.groups.selectRow(chosen[0])

    def _list_units(self) -> None:
        if not (chosen := self.groups.chosen_rows()):
            return
        group = self._groups[chosen[0]]
        facts = group.units.facts.select("time", "defective")[group.rows[:_MOST_LISTED]].iter_rows()
        listed = zip(group.names(_MOST_LISTED), facts, group.log_density, strict=False)
        self.units.fill(
            [
                (name, f"{time:%Y-%m-%d}" if time else "", _LABELS[defective], number_text(score, ",.1f"))
                for name, (time, defective), score in listed
            ]
        )
        self._all.setEnabled(bool(len(group)))
        cut = f" The {_MOST_LISTED} most unusual are listed." if len(group) > _MOST_LISTED else ""
        self._caption.setText(f"Units that the model learnt from look more usual than new ones will.{cut}")

    def _show_one(self) -> None:
        group = self._groups[self.groups.chosen_rows()[0]]
        self.session.page_wanted.emit("Units", int(group.ids[self.units.currentIndex().row()]))

    def _show_all(self) -> None:
        if chosen := self.groups.chosen_rows():
            self.session.page_wanted.emit("Units", self._groups[chosen[0]].ids)


class BlindSpotsTab(ModelTab):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self.table = TextTable("Blind spots", TextRows(blind_spots.HEADERS, numeric=range(1, 6)))
        heading = (
            "The smallest shift in one characteristic that the model catches 9 times in 10. Smaller ones may pass."
        )
        caption = "Seen first by: whether an average unit that is shifted this far is still within its tolerance."
        self.set_content(column(label(heading, wrap=True), self.table, label(caption, "muted", wrap=True)))

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.drafts.current and self.drafts.current.model.log_epsilon,)

    def show_units(self, units: Units) -> None:
        job = partial(blind_spots.blind_spots, self.current.model, units.plan)
        self.work(job, lambda spots: self.table.fill([each.cells() for each in spots]), "Looking for blind spots…")


class VersionsTab(ModelTab):
    needs_fit = False

    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._versions: list[ModelSummary] = []
        self.table = TextTable(
            "Model versions", TextRows(ModelSummary.HEADERS, [3]), stretch=[len(ModelSummary.HEADERS) - 1]
        )
        self.table.setWordWrap(True)
        self.table.verticalHeader().setMinimumSectionSize(30)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.activated.connect(self._open)
        caption = label("To go back, open a version and press Approve. No past verdict changes.", "muted", wrap=True)
        record = button("Model record…", lambda: self.session.action_wanted.emit("model_record"))
        self.set_content(column(self.table, text_row(caption, record, button("Open this version", self._open))))

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.session.state.change_count,)

    def show_units(self, units: Units) -> None:
        self.work(lambda _: self.session.project.models.versions(), self._list)

    def _list(self, versions: list[ModelSummary]) -> None:
        self._versions = versions
        self.table.fill([each.cells() for each in versions])
        numbers = [each.version for each in versions]
        if not versions:
            self.say(NO_FIT)
        elif self.drafts.current and self.current.version in numbers:
            self.table.selectRow(numbers.index(self.current.version))

    def _open(self) -> None:
        if rows := self.table.chosen_rows():
            self.drafts.open(self._versions[rows[0]].version)
