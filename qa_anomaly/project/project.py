"""The `Project` class, through which the window, the commands and users' programs reach a project."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.importers.options import ReadOptions, Source
from qa_anomaly.project import backups
from qa_anomaly.project.changes import Changes
from qa_anomaly.project.copying import copy_database
from qa_anomaly.project.planning import Planning
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage.database import start_project
from qa_anomaly.project.storage.engines import engine_for
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.locations import URL_FORM
from qa_anomaly.project.storage.schema import FORMAT_VERSION
from qa_anomaly.project.trends import Trends

if TYPE_CHECKING:
    from qa_anomaly.core.learning.training import Draft
    from qa_anomaly.core.units import Units
    from qa_anomaly.project.inspected_files import FileToInspect
    from qa_anomaly.project.reporting import Reports
    from qa_anomaly.project.roles import Roles
    from qa_anomaly.project.verification import Verification
    from qa_anomaly.project.workbench import Workbench

_QUICK_TO_BACK_UP = 2**26  # bytes; a few tenths of a second


class Project(ProjectRecords):
    """An open project. It is thread-safe, and imports the modules that need polars only when they are first used."""

    @classmethod
    def open(cls, target: str | Path, progress: Progress = quietly) -> Self:
        """Open a file or a postgresql:// URL. A project of an older format is backed up and upgraded first."""
        database = engine_for(target).open(target)
        if database.format_version < FORMAT_VERSION:
            from qa_anomaly.project.migrations import upgraded

            database = upgraded(database, progress)
        return cls(database)

    @classmethod
    def create(cls, target: str | Path) -> Self:
        """Create an empty project. An existing file or project is never replaced."""
        return cls(engine_for(target).create(target, start_project))

    @staticmethod
    def exists(target: str | Path) -> bool:
        with closing(engine_for(target)(target)) as database:
            return database.exists()

    def close(self) -> None:
        """Close the project, after a backup if one is due. A large file takes seconds, so for that it is once a day."""
        with closing(self.database) as database, suppress(QaError, OSError):
            if database.written:
                self.continuity.problem()  # so that this computer remembers its last changes
            if isinstance(database, FileDatabase) and database.written:
                is_small = Path(database.location).stat().st_size < _QUICK_TO_BACK_UP
                if is_small or backups.is_a_day_at_risk(database):
                    self.back_up_if_due()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def inspect(
        self, serial: str, readings: Mapping[str, object], tags: Mapping[str, str] | None = None, key: str | None = None
    ) -> Inspection:
        """Judge one unit, and return once it is committed. A retry with the same `key` is recorded only once."""
        typed = {name: "" if reading is None else str(reading) for name, reading in readings.items()}
        tags = {tag.strip(): str(value) for tag, value in (tags or {}).items()}
        if len(set(map(name_key, tags)) - {""}) < len(tags):
            raise InputError(f"Each tag needs a name of its own, which is not so among: {', '.join(map(repr, tags))}.")
        entry = Entry(str(serial), typed, tags)
        return self.inspections.record([replace(entry, key=key) if key else entry])[0]

    def file_to_inspect(
        self,
        path: Source,
        options: ReadOptions | None = None,
        tags: Mapping[str, str] | None = None,
        progress: Progress = quietly,
    ) -> "FileToInspect":
        """Read a file or a folder. Call `record` on the result to judge its units."""
        from qa_anomaly.project.inspected_files import FileToInspect

        return FileToInspect(self, path, options, tags or {}, progress)

    def fit(self, settings: FitSettings | None = None, progress: Progress = quietly) -> tuple[int, "Draft"]:
        """Fit and store a draft. Return its version, for `approve`, and the draft."""
        return self.workbench.fit(settings or FitSettings(), progress)

    def approve(
        self, version: int, reason: str = "", units: "Units | None" = None, progress: Progress = quietly
    ) -> None:
        """Put a model in force. Pass an earlier result of `units()` to save loading them again."""
        self.access.check("Approving a model")  # before the work, as well as with the write
        with self.database.read() as connection:
            stored = self.models.read(connection, version)
        self.models.approve(
            version, reason, self.changes.carried_over(self.trends.limits_today(units, stored, progress))
        )

    def verify(self, progress: Progress = quietly) -> "Verification":
        """Check all that is stored, and judge every inspection again with its own plan and model."""
        from qa_anomaly.project.verification import verify

        return verify(self.database, progress)

    def copy_to(self, target: str | Path, progress: Progress = quietly) -> "Verification":
        """Copy the whole project to a new file or an empty database, and verify the copy."""
        from qa_anomaly.project.verification import verify

        copy_database(self.database, target, part_of(progress, 0, 0.3))
        with Project.open(target) as copy:
            return verify(copy.database, part_of(progress, 0.3, 1), against_seen=False)

    def back_up(self, progress: Progress = quietly) -> backups.Backup:
        """Make one of the rotating backups now."""
        return backups.back_up(self.database, progress)

    def back_up_if_due(self, progress: Progress = quietly) -> backups.Backup | None:
        """Back up a changed file, at most once an hour. Call it regularly if you keep a project open."""
        return self.back_up(progress) if backups.is_due(self.database) else None

    def clear_lock(self) -> None:
        """Take over the file's lock from another computer, such as one that crashed."""
        if isinstance(self.database, FileDatabase):
            self.database.clear_lock()

    @cached_property
    def roles(self) -> "Roles":
        if isinstance(self.database, FileDatabase):
            raise InputError(f"Only a project on a server has roles. Name it as {URL_FORM}.")
        from qa_anomaly.project.roles import Roles

        return Roles(self.database, self.audit)

    @cached_property
    def workbench(self) -> "Workbench":
        from qa_anomaly.project.workbench import Workbench

        return Workbench(self)

    @cached_property
    def planning(self) -> Planning:

        return Planning(self)

    @cached_property
    def reports(self) -> "Reports":
        from qa_anomaly.project.reporting import Reports

        return Reports(self)

    @cached_property
    def trends(self) -> Trends:

        return Trends(self)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self, self.trends)
