"""Chooses the units that the next fit learns from, and lists those that Auto set aside or an engineer excluded."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import cast

import numpy as np
import polars as pl
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QSpinBox

from qa_anomaly.core.filters import UnitFilter, day_end, day_start
from qa_anomaly.core.language import counted
from qa_anomaly.core.populations import good_units
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.pages.model.tab import ModelTab
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, choice, column, day_edit, label, panel, row, show_text
from qa_anomaly.stats.arrays import Bools, Ints

_MOST_LISTED = 1000


@dataclass(frozen=True, eq=False)
class _BaselineChoices:
    units: Units
    good: Bools
    span: tuple[datetime | None, datetime | None]
    tags: dict[str, list[str]]  # the newest values of each
    exclusions: list[tuple[str, Ints]]  # a reason, and the ids of the units excluded for it


def _baseline_choices(units: Units) -> _BaselineChoices:
    tags = {name: units.newest_values(name, _MOST_LISTED) for name in units.tags.columns}
    excluded = units.facts.select("id", "excluded").drop_nulls().group_by("excluded", maintain_order=True)
    span = units.facts.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    exclusions = [(reason, group["id"].to_numpy()) for (reason,), group in excluded]
    return _BaselineChoices(units, good_units(units), (span[0], span[1]), tags, exclusions)


class BaselineTab(ModelTab):
    needs_fit = False

    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._choices: _BaselineChoices | None = None
        self._filling = False
        self.by_date = QCheckBox("Only units measured in these days")
        self.days = [day_edit(name, self._choose) for name in ("First day", "Last day")]
        self.tag, self.values = choice("Tag", chosen=self._list_values), QListWidget()
        self.values.setAccessibleName("Values to learn from; with none ticked, all")
        self.values.itemChanged.connect(self._choose)
        self.learn = QCheckBox("Let Auto learn from the known defects")
        self.learn.setToolTip("It catches more like them, and a little less of new kinds")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.seed.setAccessibleName("Seed of the split")
        self.seed.setToolTip("Another number gives another random split into baseline, validation and test")
        for signal in (self.by_date.toggled, self.learn.toggled, self.seed.valueChanged):
            signal.connect(self._choose)
        self._matching = label(role="muted", wrap=True)
        left = panel(
            column(
                label("Learn from", "heading"),
                self.by_date,
                row(self.days[0], label("to"), self.days[1], None),
                row(label("Only the ticked values of"), self.tag, None),
                self.values,
                self._matching,
                self.learn,
                row(label("Seed of the split"), self.seed, None),
            )
        )
        left.setFixedWidth(300)
        self.aside = TextTable("Units that Auto set aside", TextRows(("Serial", "Why")), stretch=[1])
        self.excluded = TextTable("Excluded units", TextRows(("Reason", "Units"), numeric=[1]))
        for table in (self.aside, self.excluded):
            table.setSelectionMode(TextTable.SelectionMode.ExtendedSelection)
            table.selectionModel().selectionChanged.connect(self._enable)
        self._put_back, self._include = button("Put back", self._put_units_back), button("Include", self._include_units)
        self._put_back.setToolTip("Keeps the chosen units in the baseline, and fits again")
        self._forget = button("", lambda: self._fit_with(()), "link")
        aside = row(label("Set aside by Auto", "heading"), None, self._forget, self._put_back)
        right = column(aside, self.aside, row(label("Excluded by hand", "heading"), None, self._include), self.excluded)
        self.set_content(row(left, right, spacing=18))

    def show_units(self, units: Units) -> None:
        self.work(lambda _: _baseline_choices(units), self._fill)

    def release_units(self) -> None:
        self._choices = None

    def _fill(self, choices: _BaselineChoices) -> None:
        self._choices, self._filling = choices, True
        wanted = self.drafts.wanted
        chosen = wanted.baseline or UnitFilter()
        self.by_date.setChecked(bool(chosen.since or chosen.before))
        self.by_date.setEnabled(choices.span[0] is not None or self.by_date.isChecked())
        last = chosen.before - timedelta(microseconds=1) if chosen.before else choices.span[1]
        for day, moment in zip(self.days, (chosen.since or choices.span[0], last), strict=True):
            day.setDate(QDate(moment.year, moment.month, moment.day) if moment else QDate.currentDate())
        tag = chosen.tags[0][0] if chosen.tags else self.tag.currentText()
        self.tag.clear()
        self.tag.addItems(list(choices.tags) or ["(no tags)"])
        self.tag.setCurrentText(tag)
        self.tag.setEnabled(bool(choices.tags))
        self.learn.setChecked(wanted.learn_from_defects)
        self.seed.setValue(min(wanted.seed, self.seed.maximum()))
        aside = self.drafts.current.stored.record.set_aside[:_MOST_LISTED] if self.drafts.current else ()
        self.aside.fill([(each.name, each.why) for each in aside])
        self.excluded.fill([(reason, f"{len(ids):,}") for reason, ids in choices.exclusions])
        show_text(self._forget, f"Undo: {counted(len(wanted.put_back), 'unit')} put back" if wanted.put_back else "")
        self._list_values()
        self._count()

    def _list_values(self) -> None:
        self._filling, tag = True, self.tag.currentText()
        chosen = self.drafts.wanted.baseline or UnitFilter()
        ticked = {name_key(value) for name, value in chosen.tags if name_key(name) == name_key(tag)}
        self.values.clear()
        for value in self._choices.tags.get(tag, []) if self._choices else []:
            item = QListWidgetItem(value, self.values)
            item.setCheckState(Qt.CheckState.Checked if name_key(value) in ticked else Qt.CheckState.Unchecked)
        self._filling = False
        self._enable()

    def _choose(self) -> None:
        if self._filling:
            return
        tag, before = self.tag.currentText(), self.drafts.wanted.baseline or UnitFilter()
        items = (self.values.item(place) for place in range(self.values.count()))
        ticked = [(tag, item.text()) for item in items if item.checkState() == Qt.CheckState.Checked]
        tags = (*(each for each in before.tags if name_key(each[0]) != name_key(tag)), *ticked)
        first, last = (cast(date, day.date().toPython()) for day in self.days)
        days = (day_start(first), day_end(last)) if self.by_date.isChecked() else (None, None)
        chosen = UnitFilter(since=days[0], before=days[1], tags=tags)
        baseline = None if chosen == UnitFilter() else chosen
        self.drafts.want(baseline=baseline, learn_from_defects=self.learn.isChecked(), seed=self.seed.value())
        self._enable()
        self._count()

    def _count(self) -> None:
        if not (choices := self._choices):
            return
        chosen = self.drafts.wanted.baseline or UnitFilter()
        tags = "".join(f" {name}: {value}." for name, value in chosen.tags if name != self.tag.currentText())

        def show(count: int) -> None:
            self._matching.setText(f"{count:,} of {np.count_nonzero(choices.good):,} good units are chosen.{tags}")

        self.session.runner.run(
            Lane.QUICK, lambda _: int(np.sum(choices.good & chosen.matches(choices.units))), show, name="baseline"
        )

    def _enable(self) -> None:
        for day in self.days:
            day.setEnabled(self.by_date.isChecked())
        self._put_back.setEnabled(bool(self.aside.chosen_rows()))
        self._include.setEnabled(bool(self.excluded.chosen_rows()))

    def _put_units_back(self) -> None:
        aside = self.current.stored.record.set_aside
        self._fit_with((*self.drafts.wanted.put_back, *(aside[each].unit_id for each in self.aside.chosen_rows())))

    def _fit_with(self, put_back: tuple[int, ...]) -> None:
        self.drafts.want(put_back=put_back)
        self.drafts.fit()

    def _include_units(self) -> None:
        if choices := self._choices:
            ids = np.concatenate([choices.exclusions[each][1] for each in self.excluded.chosen_rows()])
            self.session.store(lambda project: project.marks.add(ids, "included", units=choices.units))
