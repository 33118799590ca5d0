"""The simulated engine example, as a project that is ready for its first shift."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from qa_anomaly.assets import RESOURCES
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import StorageError
from qa_anomaly.importers.files import read_file
from qa_anomaly.project.project import Project
from qa_anomaly.project.storage.database import SUFFIX

HISTORY = RESOURCES / "example" / "engines.csv"
_NAMES = ("Heat", "Vibration", "Oil pressure", "Fuel flow", "Power", "Exhaust CO", "Blow-by")
_NEW_ENGINES = {
    "E-102001": ("613.1", "2.28", "4.19", "18.44", "74.3", "0.41", "21.3"),
    "E-102002": ("626.4", "2.31", "4.08", "17.92", "72.4", "0.39", "21.9"),  # hot for its fuel flow, all in tolerance
}


def build_example(folder: Path, progress: Progress = quietly) -> tuple[Path, list[Inspection]]:
    """Create a new project in `folder`, beside any earlier one, and inspect two engines."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot use the folder {folder}: {error.strerror}. Choose another.") from error
    paths = (folder / (f"engines-{number}{SUFFIX}" if number > 1 else f"engines{SUFFIX}") for number in count(1))
    path = next(each for each in paths if not each.exists())
    with Project.create(path) as project:
        project.history.add(read_file(HISTORY))
        project.plans.save(replace(project.plans.current(), part="Engine E20 (simulated)", revision="C"))
        version, _ = project.fit(progress=progress)
        project.approve(version, "Example")
        return path, [
            project.inspect(serial, dict(zip(_NAMES, readings, strict=True)), {"Lot": "L-2621", "Stand": "A"})
            for serial, readings in _NEW_ENGINES.items()
        ]
