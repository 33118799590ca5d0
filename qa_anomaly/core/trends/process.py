"""How the process behaved while it was good: the limits that control charts and drift warnings go by."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from qa_anomaly.core.plan import Plan
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.control_charts import ControlLimits
from qa_anomaly.stats.drift import shifts
from qa_anomaly.stats.hotelling import TSquared

DRIFT_WINDOW = 500  # the latest units that drift is looked for in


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

    def of(self, plan: Plan) -> list[CharacteristicLimits | None]:
        return [self.by_meaning.get(meaning) for meaning in plan.meanings]


@dataclass(frozen=True)
class Drift:
    characteristic: str
    uom: str
    amount: float  # in that uom, signed
    sigmas: float
    first_serial: str
    since: datetime | None


def drifts(
    process: ProcessLimits, plan: Plan, values: Floats, serials: list[str], times: list[datetime | None]
) -> list[Drift]:
    """Of units that came after those behind `process`, in time order. A drift changes no verdict."""
    known = {column: each.steady for column, each in enumerate(process.of(plan)) if each}
    if not known:
        return []
    columns = list(known)
    mean, sd = np.array([(each.mean, each.sd) for each in known.values()]).T
    count = int(np.median([each.count for each in known.values()]))
    found = []
    for shift in shifts(values[:, columns], mean, sd, count):
        each = plan.characteristics[columns[shift.column]]
        amount = shift.sigmas * float(sd[shift.column])
        found.append(Drift(each.name, each.uom, amount, shift.sigmas, serials[shift.start], times[shift.start]))
    return found
