"""How a unit is named in a project: by its origin, and its number among the units of that origin.

In memory one integer, the id, stands for the pair. Ids ascend through the imported units and then the inspections.
Only this module knows how an id is made, and no id is stored.
"""

from enum import StrEnum

import numpy as np
import numpy.typing as npt

from qa_anomaly.stats.arrays import Bools, Ints

_FIRST_INSPECTION = 2**40


class Origin(StrEnum):
    IMPORT = "import"
    INSPECTION = "inspection"


def unit_ids(origin: Origin, numbers: npt.ArrayLike) -> Ints:
    return np.asarray(numbers, np.int64) + _FIRST_INSPECTION * (origin is Origin.INSPECTION)


def is_inspection(ids: Ints) -> Bools:
    return ids >= _FIRST_INSPECTION


def numbers_of(ids: Ints) -> Ints:
    return ids % _FIRST_INSPECTION


def rows_of(all_ids: Ints, ids: Ints) -> Ints:
    """Return the places of `ids` among the ascending `all_ids`, or -1 for one that is absent."""
    if not len(all_ids):
        return np.full(len(ids), -1)
    rows = np.searchsorted(all_ids, ids).clip(max=len(all_ids) - 1)
    return np.where(all_ids[rows] == ids, rows, -1)
