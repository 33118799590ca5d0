"""Adding imported units, which are history to learn from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import func, select

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.readings import same_uom
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ReadOptions
from qa_anomaly.project import documents
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.database import append
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.schema import chunks, imports, withdrawals

if TYPE_CHECKING:
    from qa_anomaly.core.measurements import Measurements

ACTIVE_IMPORTS = select(imports).where(imports.c.id.not_in(select(withdrawals.c.import_id))).order_by(imports.c.id)


@dataclass(frozen=True)
class Imported:
    units: int  # 0 where the project already had this file
    new_characteristics: tuple[str, ...] = ()


class History:
    def __init__(self, context: Context, audit: Audit, plans: Plans) -> None:
        self._context, self._audit, self._plans = context, audit, plans

    def add(self, measurements: "Measurements", progress: Progress = quietly) -> Imported:
        """All or nothing. Columns match the plan by name; the others are added to it."""
        from qa_anomaly.project.chunks import encode_chunks

        with self._context.database.write() as connection:
            if connection.execute(ACTIVE_IMPORTS.where(imports.c.fingerprint == measurements.fingerprint)).first():
                return Imported(0)
            before = self._plans.read(connection)
            merged = before.with_characteristics(_merged(before, each) for each in measurements.characteristics)
            plan = self._plans.write(connection, merged)
            import_id = append(
                connection,
                imports,
                source=measurements.source,
                fingerprint=measurements.fingerprint,
                characteristics=documents.dump([plan[each.name].name for each in measurements.characteristics]),
                unit_count=len(measurements),
                **self._context.stamp(),
            )
            first_unit = connection.scalar(select(func.max(chunks.c.first_unit + chunks.c.unit_count))) or 1
            for chunk in encode_chunks(measurements, first_unit):
                progress((chunk["first_unit"] - first_unit) / len(measurements), "Storing the units")
                connection.execute(chunks.insert(), {"import_id": import_id, **chunk})
            self._audit.record(connection, "import", measurements.source, after=f"{len(measurements):,} units")
        return Imported(len(measurements), plan.names[len(before.names) :])

    def entries_from(
        self, path: str | Path, options: ReadOptions | None = None, progress: Progress = quietly
    ) -> list[Entry]:
        """A file's units, ready to be judged."""
        from qa_anomaly.importers.files import read_file

        measurements = read_file(path, options, progress)
        check_uoms(self._plans.current(), measurements.characteristics)
        return list(measurements.entries())


def check_uoms(plan: Plan, characteristics: tuple[Characteristic, ...]) -> None:
    """A file's numbers must be in the plan's uom, wherever both name one."""
    for new in characteristics:
        known = new if plan.find(new.name) is None else plan[new.name]
        if new.uom and known.uom and not same_uom(new.uom, known.uom):
            raise InputError(f"{known.name} is in {known.uom} in the plan but in {new.uom} in the file. Convert it.")


def _merged(plan: Plan, new: Characteristic) -> Characteristic:
    if plan.find(new.name) is None:
        return new
    check_uoms(plan, (new,))
    known = plan[new.name]
    if not known.has_tolerance:
        return replace(known, lower=new.lower, upper=new.upper)
    if new.has_tolerance and (new.lower, new.upper) != (known.lower, known.upper):
        raise InputError(
            f"{known.name} has the tolerance {known.tolerance_text} in the plan but {new.tolerance_text} in the file. "
            "Correct one of them."
        )
    return known
