"""How the process behaved while it was good: the limits that control charts and process changes go by."""

from dataclasses import dataclass, field

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.stats.control_charts import ControlLimits
from qa_anomaly.stats.hotelling import TSquared


@dataclass(frozen=True)
class CharacteristicLimits:
    """The control limits of one characteristic."""

    limits: ControlLimits
    steady: ControlLimits  # the same without gross outliers, one of which would hide any drift


@dataclass(frozen=True, eq=False)
class ProcessLimits:
    """The limits that an approval froze. They are keyed by `Plan.meanings`, so a redefined column has none."""

    by_meaning: dict[str, CharacteristicLimits]
    t_squared: TSquared | None
    t_squared_inputs: tuple[str, ...]
    last_imported: int  # the newest units that were known, by id
    last_inspection: int
    grouping_tags: tuple[str, ...] = ()  # those of the model
    by_group: dict[str, dict[str, CharacteristicLimits]] = field(default_factory=dict)  # by name, then by meaning

    def of(self, plan: Plan, group: str = "") -> list[CharacteristicLimits | None]:
        """Return each column's limits in a group, or in all units where the group has none of its own."""
        own = next((each for name, each in self.by_group.items() if name_key(name) == name_key(group)), {})
        return [own.get(meaning) or self.by_meaning.get(meaning) for meaning in plan.meanings]
