"""What a draft would say of past units, beside what the model in force says. No verdict is changed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.learning.training import Draft
from qa_anomaly.core.model import Model
from qa_anomaly.core.populations import known_defects
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.mistakes import usable_columns
from qa_anomaly.stats.arrays import Floats, Ints, blocks


@dataclass(frozen=True, eq=False)
class RehearsalOutcome:
    key: str
    title: str
    rows: Ints  # of the units, the most unusual first
    log_density: Floats  # of each
    units: Units

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> Ints:
        return self.units.ids[self.rows]

    def names(self, most: int | None = None) -> list[str]:
        return self.units.names(self.rows[:most])


class Rehearsal:
    """Scores every unit once, so that any epsilon can then be tried at once. Both sides use today's tolerances."""

    def __init__(self, draft: Draft, in_force: Model | None, units: Units, progress: Progress = quietly) -> None:
        self.units = units
        self._log_density, effective = _scores(draft.model, units, part_of(progress, 0, 0.5))
        # These take the scores that the draft's figures count, from fits that had not seen them.
        held_out = draft.scores.filter(pl.col("log_density").is_not_null())
        rows = units.rows_of(held_out["id"].to_numpy())
        held_out, rows = held_out.filter(rows >= 0), rows[rows >= 0]
        self._log_density[rows] = held_out["log_density"].to_numpy()
        effective[rows] = np.where(held_out["unusual_value"].to_numpy(), -np.inf, self._log_density[rows])
        self._by_model = effective
        failed = units.out_of_tolerance() | ~np.isfinite(units.values).all(axis=1)
        self._effective = np.where(failed, -np.inf, effective)
        self._before = failed
        if in_force and not in_force.changed_in(units.plan):
            self._before = failed | (_scores(in_force, units, part_of(progress, 0.5, 1))[1] < in_force.log_epsilon)
        self._defects = known_defects(units)
        # Nobody has had a second look at these: never held, no finding, not failed in the file that they came from.
        unsuspected = pl.col("was_held").ne_missing(True) & pl.col("finding").is_null()
        self._released = units.where(unsuspected & pl.col("defective").ne_missing(True)) & ~failed

    def groups(self, log_epsilon: float) -> list[RehearsalOutcome]:
        before, after, defects = self._before, self._effective < log_epsilon, self._defects
        by_model, groups = self._by_model < log_epsilon, []
        for key, title, members in (
            ("newly_flagged", "Units that would now be INSPECT", after & ~before),
            ("newly_passed", "Units that would no longer be INSPECT", before & ~after),
            ("newly_caught", "Known defects newly caught", defects & after & ~before),
            ("newly_missed", "Known defects newly missed", defects & before & ~after),
            ("still_missed", "Known defects missed by both", defects & ~before & ~after),
            ("tolerance_only", "Known defects that only a tolerance catches", defects & after & ~by_model),
            ("another_look", "Released units that deserve another look", self._released & after),
        ):
            rows = np.flatnonzero(members)
            rows = rows[np.argsort(self._log_density[rows])]
            groups.append(RehearsalOutcome(key, title, rows, self._log_density[rows], self.units))
        return groups


def _scores(model: Model, units: Units, progress: Progress) -> tuple[Floats, Floats]:
    """Return the (n,) log densities, and a copy with -inf for each unit that is flagged whatever epsilon is."""
    columns = usable_columns(model, units.plan)
    scores, unusual = np.empty(len(units)), np.empty(len(units), bool)
    labels = labels_of(units, model.grouping_tags)
    for block in blocks(len(units), 8192):
        progress(block.start / len(units), "Rehearsing")
        values = units.values[block, columns]
        scores[block], unusual[block] = model.scores(values, labels[block])
    return scores, np.where(unusual, -np.inf, scores)
