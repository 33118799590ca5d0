"""A watched folder: each unit of the result files that are dropped there is judged and recorded once."""

from qa_anomaly.project.watching.folder import FolderWatch, Problem, result_files

__all__ = ["FolderWatch", "Problem", "result_files"]
