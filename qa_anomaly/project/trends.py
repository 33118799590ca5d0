"""Control limits, capability and drift of a project."""

from typing import TYPE_CHECKING

from qa_anomaly.stats.control_charts import ControlLimits, control_limits

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units
    from qa_anomaly.project.project import Project


class Trends:
    def __init__(self, project: "Project") -> None:
        self._project = project

    def limits_today(self, previous: "Units | None" = None) -> dict[str, ControlLimits | None]:
        """From the good units known now; an approval freezes them."""
        units = self._project.units(previous)
        return dict(zip(units.plan.names, map(control_limits, units.values[units.good()].T), strict=True))
