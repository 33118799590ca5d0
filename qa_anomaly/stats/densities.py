"""The methods by name, and the densities that they fit."""

from typing import Literal, get_args

from qa_anomaly.stats.gaussian import Average, Independent, Multivariate, fit_multivariate
from qa_anomaly.stats.moments import Moments

Method = Literal["auto", "independent", "multivariate", "average"]
METHODS: tuple[Method, ...] = get_args(Method)

# A tagged union, so that a stored model names its density and is checked against it on load.
Density = Independent | Multivariate | Average


def fit_density(method: Method, baseline: Moments) -> Density:
    match method:
        case "independent":
            return Independent(baseline.mean, baseline.variance)
        case "average":
            return Average(baseline.mean, baseline.variance)
        case "multivariate" | "auto":
            return fit_multivariate(baseline)
