"""The engineer's work on a model, before it is approved."""

from typing import TYPE_CHECKING

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.training import Draft, train

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project


class Workbench:
    def __init__(self, project: "Project") -> None:
        self._project = project

    def fit(self, settings: FitSettings, progress: Progress) -> tuple[int, Draft]:
        units = self._project.units(progress=part_of(progress, 0, 0.2))
        draft = train(units, settings, part_of(progress, 0.2, 1))
        return self._project.models.save(draft), draft
