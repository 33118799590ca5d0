"""The records of an open project. The larger use cases, which `Project` adds, are built on these."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import ModelVersion
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.continuity import Continuity
from qa_anomaly.project.history import History
from qa_anomaly.project.holds import Holds
from qa_anomaly.project.inspections import Inspections
from qa_anomaly.project.lessons import Lessons
from qa_anomaly.project.marks import Marks
from qa_anomaly.project.models import Models
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.suspension import suspension_of

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units


@dataclass(frozen=True)
class State:
    """What is in force, and how many records there are. It is quick to read, so that stations can poll it."""

    plan: Plan
    in_force: ModelVersion | None  # with what it has learnt from cleared units
    newest_model: int  # 0 for none
    inspection_count: int
    change_count: int  # of everything but inspections
    read_only: str = ""  # why, where another computer has the file
    lost_records: str = ""  # why no verdict is given, where records are gone
    withdrawn: tuple[str, ...] = ()  # the withdrawn files that the model in force was fitted on

    @property
    def model(self) -> Model | None:
        """The model in force, if there is one."""
        return self.in_force.model if self.in_force else None

    @property
    def suspended_by(self) -> tuple[str, ...]:
        """The withdrawn files and changed characteristics that keep the model in force from judging."""
        return (*self.withdrawn, *self.in_force.model.changed_in(self.plan)) if self.in_force else ()


class ProjectRecords:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.context = context = Context(database)
        self.audit = Audit(context)
        self.access = Access(context, self.audit)
        self.continuity = Continuity(context, self.audit, self.access)
        self.plans = Plans(context, self.audit, self.access)
        self.history = History(context, self.audit, self.plans, self.access)
        self.marks = Marks(context, self.audit, self.access, self.plans)
        self.models = Models(context, self.audit, self.access, self.plans)
        self.lessons = Lessons(context, self.plans, self.models)
        self.inspections = Inspections(context, self.plans, self.lessons, self.continuity)
        self.holds = Holds(context, self.audit, self.access, self.plans)

    @property
    def operator(self) -> str:
        """The name that goes on new records. It starts as the login name."""
        return self.context.operator

    @operator.setter
    def operator(self, name: str) -> None:
        if not name.strip() or not name.isprintable():
            raise InputError("The operator needs a name.")
        self.context.operator = name.strip()

    def state(self) -> State:
        with self.database.read() as connection:
            lost, now = self.continuity.check(connection), self.database.latest_ids(connection)
            suspension = suspension_of(connection, now.model_version)
            plan = self.plans.read(connection, now.plan_version)
            in_force = self.lessons.model(connection, now.model_version, now.last_lesson) if now.model_version else None
        troubles = self.database.held_elsewhere(), lost, suspension.sources if suspension else ()
        return State(plan, in_force, now.newest_model, now.inspections, now.changes, *troubles)

    def units(self, previous: "Units | None" = None, progress: Progress = quietly) -> "Units":
        """Return the imported and inspected units as columns. Pass the `previous` result to read only what is new."""
        from qa_anomaly.project.unit_loading import load_units

        return load_units(self.database, self.plans, previous, progress)
