"""A model is suspended for good once an import that it was fitted on is withdrawn."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from qa_anomaly.core.language import listed
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.storage.model_scores import read_scores
from qa_anomaly.project.storage.rows import newest_id
from qa_anomaly.project.storage.schema import approvals, imports, inspections, withdrawals
from qa_anomaly.project.storage.settings import read_setting, write_setting


@dataclass(frozen=True)
class Suspension:
    sources: tuple[str, ...]  # of the withdrawn imports
    after_inspection: int


def suspension_of(connection: Connection, version: int | None) -> Suspension | None:
    return read_setting(connection, _setting(version), Suspension) if version else None


def withdrawn_basis(connection: Connection, version: int, also: Collection[int] = ()) -> tuple[str, ...]:
    """Name the withdrawn imports, and those in `also`, whose units gave a model its baseline or its epsilon."""
    if not (withdrawn := {*also, *connection.scalars(select(withdrawals.c.import_id))}):
        return ()
    from qa_anomaly.project.storage.chunks import unit_ranges

    scores = read_scores(connection, version)
    used = scores["id"].filter(scores["role"].is_in(["baseline", "validation"])).sort()
    sources = dict(connection.execute(select(imports.c.id, imports.c.source)).all())
    ranges = unit_ranges(connection, withdrawn).items()
    return tuple(sources[each] for each, ids in ranges if used.search_sorted(ids.start) < used.search_sorted(ids.stop))


def withdrawal_warning(connection: Connection, import_ids: Collection[int]) -> str:
    """Return a warning if withdrawing these imports would suspend the model in force, and otherwise ""."""
    if not (found := _to_suspend(connection, import_ids)):
        return ""
    return (
        f"This suspends model {found[0]}, which was fitted on {listed(found[1], 3)}. "
        "Units will be NOT JUDGED until you fit and approve another model."
    )


def suspend_if_withdrawn(connection: Connection, audit: Audit) -> None:
    """Store the suspension of the model in force, if it is due. Verdicts then need not read the model's scores."""
    if found := _to_suspend(connection, ()):
        version, sources = found
        write_setting(connection, _setting(version), Suspension(sources, newest_id(connection, inspections)))
        audit.record(connection, "suspension", f"Model {version}", "in force", f"withdrawn: {listed(sources, 3)}")


def _to_suspend(connection: Connection, also: Collection[int]) -> tuple[int, tuple[str, ...]] | None:
    version = connection.scalar(select(approvals.c.model_version).order_by(approvals.c.id.desc()).limit(1))
    sources = version and not suspension_of(connection, version) and withdrawn_basis(connection, version, also)
    return (version, sources) if version and sources else None


def _setting(version: int) -> str:
    return f"suspension of model {version}"
