"""The public Python API. It imports no Qt."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qa_anomaly.core.filters import UnitFilter as UnitFilter
    from qa_anomaly.core.learning.arrays import fit as fit
    from qa_anomaly.core.model import Model as Model
    from qa_anomaly.core.plan import Characteristic as Characteristic
    from qa_anomaly.core.settings import FitSettings as FitSettings
    from qa_anomaly.errors import QaError as QaError
    from qa_anomaly.importers.options import ReadOptions as ReadOptions
    from qa_anomaly.project.project import Project as Project
    from qa_anomaly.reports.style import ReportStyle as ReportStyle
    from qa_anomaly.stats.epsilon import tune_epsilon as tune_epsilon

# Loaded on first use, so that a command pays only for the libraries that it needs.
_MODULES = {
    "Characteristic": "core.plan",
    "FitSettings": "core.settings",
    "Model": "core.model",
    "Project": "project.project",
    "QaError": "errors",
    "ReadOptions": "importers.options",
    "ReportStyle": "reports.style",
    "UnitFilter": "core.filters",
    "fit": "core.learning.arrays",
    "tune_epsilon": "stats.epsilon",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
