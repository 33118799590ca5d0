"""The engineer's work on a model, before it is approved. Where `version` is left out, the newest is meant."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from qa_anomaly.core.learning.backtest import backtested, train_and_backtest
from qa_anomaly.core.learning.training import Draft
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.settings import EPSILON_FIELDS, FitSettings
from qa_anomaly.core.units import NAME, Units, key_of
from qa_anomaly.core.workbench.advice import Advice, advise
from qa_anomaly.core.workbench.blind_spots import BlindSpot, blind_spots
from qa_anomaly.core.workbench.comparison import MethodResult, compare_methods
from qa_anomaly.core.workbench.mistakes import Mistake, mistakes, usable_columns
from qa_anomaly.core.workbench.rehearsal import Rehearsal, RehearsalOutcome
from qa_anomaly.core.workbench.suggestions import Suggestion, suggest
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.errors import InputError
from qa_anomaly.project.marks import Mark, Marking
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.stats.arrays import Ints


class Workbench:
    def __init__(self, project: ProjectRecords) -> None:
        self._project = project

    def fit(self, settings: FitSettings, progress: Progress = quietly) -> tuple[int, Draft]:
        draft = train_and_backtest(self._units(progress), settings, _rest(progress))
        return self._project.models.save(draft), draft

    def draft(self, version: int | None = None) -> Draft:
        return self._project.models.draft(self._project.state().newest_model if version is None else version)

    def tune(self, version: int | None = None, **choice: Any) -> tuple[int, Draft]:
        """Store the same fit with another epsilon as a new version. `choice` holds fields of `FitSettings`."""
        if unknown := set(choice) - set(EPSILON_FIELDS):
            raise InputError(f"{', '.join(sorted(unknown))} does not set epsilon. Fit again to change anything else.")
        fitted = self.draft(version)
        tuning, settings = Tuning(fitted), fitted.record.settings.with_rule(**choice)
        draft = backtested(tuning.draft_with(tuning.model_by(settings), settings), self._project.units())
        return self._project.models.save(draft), draft

    def compare(self, settings: FitSettings | None = None, progress: Progress = quietly) -> list[MethodResult]:
        """Fit every method with these settings, and store nothing."""
        return compare_methods(self._units(progress), settings or FitSettings(), _rest(progress))

    def mistakes(self, version: int | None = None, progress: Progress = quietly) -> list[Mistake]:
        draft = self.draft(version)
        return mistakes(Tuning(draft), draft.model, self._units(progress))

    def suggestions(self, version: int | None = None, progress: Progress = quietly) -> list[Suggestion]:
        """Suggest formulas. To accept one, call `project.plans.put(suggestion.characteristic)` and fit again."""
        draft = self.draft(version)
        return suggest(Tuning(draft), draft.record.settings, self._units(progress), _rest(progress))

    def rehearse(self, version: int | None = None, progress: Progress = quietly) -> dict[str, RehearsalOutcome]:
        """Compare this version with the model in force on past units. The keys are `RehearsalOutcome.key`."""
        draft, in_force = self.draft(version), self._project.state().model
        rehearsal = Rehearsal(draft, in_force, self._units(progress), _rest(progress))
        return {group.key: group for group in rehearsal.groups(draft.model.log_epsilon)}

    def blind_spots(self, version: int | None = None, progress: Progress = quietly) -> list[BlindSpot]:
        model, plan = self.draft(version).model, self._project.plans.current()
        usable_columns(model, plan)
        return blind_spots(model, plan, progress)

    def advice(self, version: int | None = None, progress: Progress = quietly) -> Advice:
        return advise(self.draft(version), self._units(progress))

    def mark(self, serials: Sequence[str], mark: Mark, reason: str = "") -> list[Marking]:
        """Label or exclude every attempt at these serials. Pass the result to `project.marks.apply` to undo that."""
        units = self._project.units()
        return self._project.marks.add(_ids_of(serials, units), mark, reason, units)

    def ids_of(self, serials: Sequence[str]) -> tuple[int, ...]:
        """Return the ids of these serials' units, for `FitSettings.put_back`."""
        return tuple(_ids_of(serials, self._project.units()).tolist())

    def _units(self, progress: Progress) -> Units:
        return self._project.units(progress=part_of(progress, 0, 0.2))


def _rest(progress: Progress) -> Progress:
    return part_of(progress, 0.2, 1)


def _ids_of(serials: Sequence[str], units: Units) -> Ints:
    """Return the ids for serials. A unit without a serial goes by its name in lists, such as "Unit 12"."""
    wanted = {name_key(serial): serial for serial in ([serials] if isinstance(serials, str) else serials)}
    found = units.facts.select("id", key=key_of(NAME)).filter(pl.col("key").is_in(list(wanted)))
    if missing := wanted.keys() - set(found["key"]):
        raise InputError(f"No unit has the serial '{wanted[min(missing)]}'. Check the serial.")
    return np.asarray(found["id"].to_numpy())
