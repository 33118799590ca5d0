"""The methods by name, each with the function that fits it to a baseline and (k, d) known defects."""

from collections.abc import Callable
from typing import Literal

from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.detectors.auto import fit_auto
from qa_anomaly.stats.detectors.independent import fit_average, fit_independent
from qa_anomaly.stats.detectors.multivariate import fit_multivariate_detector
from qa_anomaly.stats.detectors.neighbours import fit_neighbours_detector
from qa_anomaly.stats.detectors.protocol import DetectorFit

Method = Literal["auto", "independent", "multivariate", "average", "neighbours"]
FITTERS: dict[Method, Callable[[Baseline, Floats], DetectorFit]] = {
    "auto": fit_auto,
    "independent": fit_independent,
    "multivariate": fit_multivariate_detector,
    "average": fit_average,
    "neighbours": fit_neighbours_detector,
}
METHODS = tuple(FITTERS)
