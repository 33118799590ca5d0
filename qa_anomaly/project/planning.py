"""Edits the plan by characteristic name for programs and commands, as the Characteristics page does."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from qa_anomaly.core.language import listed
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.edits import edited, named, renamed, with_drawing
from qa_anomaly.core.plans.rows import pasted
from qa_anomaly.core.uoms import conversion
from qa_anomaly.project.records import ProjectRecords, State
from qa_anomaly.stats.transforms import is_auto

if TYPE_CHECKING:
    from qa_anomaly.core.workbench.survey import Survey


class Planning:
    """Edits of the plan. Each is stored as one new version, which is returned."""

    def __init__(self, project: ProjectRecords, warn: Callable[[str], object] = warnings.warn) -> None:
        """`warn` is called before an edit suspends the model or keeps readings apart, and stops the edit by raising."""
        self._project, self._warn = project, warn

    def edit(self, name: str, **fields: object) -> Plan:
        """Add the characteristic, or change the given fields of it."""
        return self.change(lambda plan: self.with_fields(plan, name, fields))

    def rename(self, name: str, new_name: str) -> Plan:
        return self.change(lambda plan: renamed(plan, name, new_name))

    def move(self, name: str, position: int) -> Plan:
        """Move a characteristic. Position 1 is the first."""
        return self.change(lambda plan: plan.moved(name, position - 1))

    def remove(self, *names: str) -> Plan:
        """Remove characteristics. Their readings stay stored, and reappear if the name is added again."""
        return self.change(lambda plan: plan.without(*names))

    def paste(self, rows: str) -> Plan:
        """Add or update characteristics from tab-separated rows, as copied from a spreadsheet."""
        return self.change(lambda plan: pasted(plan, rows))

    def set_part(self, part: str, revision: str | None = None) -> Plan:
        return self.change(lambda plan: with_drawing(plan, part, revision))

    def restore(self, version: int) -> Plan:
        """Undo every edit since that version."""
        return self.change(lambda _: self._project.plans.version(version))

    def change(self, edit: Callable[[Plan], Plan]) -> Plan:
        state = self._project.state()
        after = edit(state.plan)
        has_readings = bool(state.inspection_count or self._project.history.imports())
        if warning := edit_warning(state, state.plan, after, has_readings):
            self._warn(warning)
        return self._project.plans.apply(state.plan, after)

    def with_fields(self, plan: Plan, name: str, fields: dict[str, object]) -> Plan:
        """Return the edited plan without storing it. The transform "auto" becomes the one that the readings suggest."""
        if is_auto(transform := str(fields.get("transform"))):
            without = self.with_fields(plan, name, fields | {"transform": ""})
            fields = fields | {"transform": self.survey(without).resolved(name, transform)}
        return plan.with_characteristics([edited(named(plan, name), fields)])

    def survey(self, plan: Plan | None = None) -> "Survey":
        """Survey the units under the stored plan, or under an edit of it."""
        from qa_anomaly.core.workbench.survey import Survey

        return Survey(self._project.units(), plan)

    def unchecked(self) -> tuple[str, ...]:
        """Return the characteristics that keep units from being OK, because nothing checks them."""
        state = self._project.state()
        return state.plan.unchecked(modelled_columns(state, state.plan))


def modelled_columns(state: State, plan: Plan) -> set[int]:
    """Return the columns that the model in force checks under this plan, or none while it is suspended."""
    model = state.model
    return set(model.columns_in(plan)) if model and not state.withdrawn and not model.changed_in(plan) else set()


def edit_warning(state: State, before: Plan, after: Plan, has_readings: bool) -> str:
    """Return a warning if the edit would suspend the model or keep stored readings apart, and otherwise ""."""
    texts = [_suspension_warning(state, before, after)]
    for old in before.measured if has_readings else ():
        new = old if after.find(old.name) is None else after[old.name]
        if old.attribute != new.attribute:
            texts.append(
                f"Numbers and pass/fail results do not mix, so the stored readings of {old.name} are left out of every "
                "view and fit until you take this edit back."
            )
        elif not conversion(old.uom, uom := new.uom):
            texts.append(
                f"{old.uom} cannot be converted to {uom}, so the stored readings of {old.name} are left out of every "
                f"view and fit until it is in {old.uom} again. Check its limits, which stay as they are."
            )
    return " ".join(filter(None, texts))


def _suspension_warning(state: State, before: Plan, after: Plan) -> str:
    if not state.in_force or state.withdrawn or state.in_force.model.changed_in(before):
        return ""
    if not (changed := state.in_force.model.changed_in(after)):
        return ""
    return (
        f"This suspends model {state.in_force.version}, which was fitted on {_in_words(changed)}. "
        "Units will be NOT JUDGED until you approve another model or take the edit back."
    )


def coverage_note(state: State, plan: Plan) -> str:
    """Explain why no unit can be OK under this plan, or return "" if units can be."""
    if state.in_force and state.withdrawn:
        return (
            f"Model {state.in_force.version} is suspended because it was fitted on {_in_words(state.withdrawn)}, "
            "withdrawn since. Units are NOT JUDGED until you fit and approve another model."
        )
    if state.in_force and (changed := state.in_force.model.changed_in(plan)):
        return (
            f"Model {state.in_force.version} is suspended because {_in_words(changed)} changed. "
            "Units are NOT JUDGED until you approve another model or take the edit back."
        )
    if not (unchecked := plan.unchecked(modelled_columns(state, plan))):
        return ""
    remedy = "Give a tolerance, approve a model that has it, or mark it record-only."
    return f"Nothing checks {_in_words(unchecked)}, so no unit can be OK. {remedy}"


def _in_words(names: tuple[str, ...]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if 1 < len(names) <= 4 else listed(names, 3)
