"""The engineer's labels and exclusions on units. A later mark undoes an earlier one."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from qa_anomaly.errors import InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.database import append
from qa_anomaly.project.schema import marks
from qa_anomaly.stats.arrays import Ints

Mark = Literal["good", "defective", "unlabelled", "excluded", "included"]


class Marks:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access

    def add(self, unit_ids: Sequence[int] | Ints, mark: Mark, reason: str = "") -> None:
        if mark == "excluded" and not reason.strip():
            raise InputError("Excluding units needs a reason. Say why they should not be learnt from.")
        ids = np.asarray(unit_ids, "<i8")
        with self._context.database.write() as connection:
            self._access.require(connection, "Labelling or excluding units")
            append(connection, marks, mark=mark, reason=reason, unit_ids=ids.tobytes(), **self._context.stamp())
            self._audit.record(connection, "mark", f"{len(ids):,} units", after=f"{mark} {reason}".strip())
