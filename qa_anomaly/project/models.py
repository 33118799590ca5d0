"""Storing drafts, and putting one in force."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from qa_anomaly.core.language import listed
from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import Approval, FitRecord, ModelVersion
from qa_anomaly.errors import DamagedError, InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.model_scores import read_scores, stored_scores
from qa_anomaly.project.storage.rows import append, newest_id
from qa_anomaly.project.storage.schema import approvals, models
from qa_anomaly.project.suspension import withdrawn_basis

if TYPE_CHECKING:
    from qa_anomaly.core.learning.training import Draft


@dataclass(frozen=True)
class ModelSummary:
    """A stored version without its model, which can be large."""

    version: int
    record: FitRecord
    fitted_by: str
    fitted_at: datetime
    approvals: tuple[Approval, ...]  # the oldest first; there are several if the model was put in force again
    in_force: bool

    HEADERS = ("Model", "State", "Method", "Caught", "Fitted", "Approved", "Why")

    def cells(self) -> list[str]:
        """Return the table row that goes under `HEADERS`, with a line for each approval."""
        counts = self.record.validation
        return [
            str(self.version),
            "In force" if self.in_force else "Earlier" if self.approvals else "Draft",
            self.record.settings.method,
            f"{counts.tp:,} of {counts.defects:,}" if counts else "–",
            f"{self.fitted_at:%Y-%m-%d}",
            "\n".join(f"{each.approved_at:%Y-%m-%d %H:%M} {each.approved_by}" for each in self.approvals),
            "\n".join(each.reason for each in self.approvals),
        ]


class Models:
    def __init__(self, context: Context, audit: Audit, access: Access, plans: Plans) -> None:
        self._context, self._audit, self._access, self._plans = context, audit, access, plans
        self._versions: dict[int, ModelVersion] = {}

    def save(self, draft: "Draft") -> int:
        """Store a draft, and return its version."""
        record, model = documents.dump(draft.record), documents.dump(draft.model)
        scores = stored_scores(draft.scores)
        with self._context.database.write() as connection:
            checksum = documents.checksum(record, model)
            stamp = self._context.stamp()
            version = append(connection, models, record=record, model=model, scores=scores, checksum=checksum, **stamp)
            self._audit.record(connection, "fit", f"Model {version}", after=draft.model.method)
        return version

    def approve(self, version: int, reason: str = "", control_limits: object = None) -> None:
        """Put a version in force, whether it is new or an earlier one."""
        with self._context.database.write() as connection:
            self._access.require(connection, "Approving a model")
            if changed := self.read(connection, version).model.changed_in(self._plans.read(connection)):
                raise InputError(
                    f"{', '.join(changed)} changed in the plan after model {version} was fitted. Fit again."
                )
            if sources := withdrawn_basis(connection, version):
                raise InputError(f"Model {version} was fitted on {listed(sources, 3)}, withdrawn since. Fit again.")
            before = self.read_in_force(connection)
            limits, stamp = documents.dump(control_limits), self._context.stamp()
            append(connection, approvals, model_version=version, reason=reason, control_limits=limits, **stamp)
            was = f"model {before.version}" if before else "none"
            self._audit.record(
                connection, "approval", "Model in force", was, f"model {version}" + (f": {reason}" if reason else "")
            )

    def draft(self, version: int) -> "Draft":
        """Return a stored version with its scores."""
        from qa_anomaly.core.learning.training import Draft

        with self._context.database.read() as connection:
            stored = self.read(connection, version)
            scores = read_scores(connection, version)
        return Draft(stored.model, stored.record, scores)

    def approvals(self) -> list[Approval]:
        """Return every approval, the oldest first."""
        columns = approvals.c["id", "model_version", "author", "time", "reason"]
        with self._context.database.read() as connection:
            rows = connection.execute(select(*columns).order_by(approvals.c.id)).all()
        return [Approval(id, version, by, datetime.fromisoformat(at), reason) for id, version, by, at, reason in rows]

    def versions(self) -> list[ModelSummary]:
        """Return a summary of every version, the newest first."""
        approved = self.approvals()
        query = select(*models.c["version", "record", "author", "time"]).order_by(models.c.version.desc())
        with self._context.database.read() as connection:
            rows = connection.execute(query).all()
        return [
            ModelSummary(
                row.version,
                documents.load(FitRecord, row.record),
                row.author,
                datetime.fromisoformat(row.time),
                tuple(each for each in approved if each.model_version == row.version),
                in_force=bool(approved) and approved[-1].model_version == row.version,
            )
            for row in rows
        ]

    def read_in_force(self, connection: Connection) -> ModelVersion | None:
        version = connection.scalar(select(approvals.c.model_version).order_by(approvals.c.id.desc()).limit(1))
        return None if version is None else self.read(connection, version)

    def read(self, connection: Connection, version: int) -> ModelVersion:
        if version not in self._versions:
            columns = models.c["record", "model", "checksum", "author", "time"]
            row = connection.execute(select(*columns).where(models.c.version == version)).first()
            if row is None:
                newest = newest_id(connection, models)
                raise InputError(
                    f"There is no model {version}. The newest is {newest}." if newest else "There is no model. Fit one."
                )
            if documents.checksum(row.record, row.model) != row.checksum:
                raise DamagedError(f"model {version} fails its checksum")
            model, record = documents.load(Model, row.model), documents.load(FitRecord, row.record)
            self._versions[version] = ModelVersion(version, model, record, row.author, datetime.fromisoformat(row.time))
        return self._versions[version]
