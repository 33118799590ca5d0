"""Process capability, with the conventions of R's qcc."""

import math
from dataclasses import dataclass

from qa_anomaly.stats.control_charts import ControlLimits

_Z95 = 1.959963984540054


@dataclass(frozen=True)
class Capability:
    """Capability indices. One is None where undefined: Cp and Pp need both limits, and all need some spread."""

    cp: float | None = None  # Cp and Cpk use sigma within; Pp and Ppk the overall sd
    cpk: float | None = None
    pp: float | None = None
    ppk: float | None = None
    pp_interval: tuple[float, float] | None = None  # 95%. None is given for Cp: the textbook one covers only 87%
    ppk_interval: tuple[float, float] | None = None
    ppm: float | None = None  # expected out of tolerance, for a Gaussian with the overall sd
    ppm_within: float | None = None


def capability(process: ControlLimits | None, lower: float, upper: float) -> Capability:
    """Compute the indices against a tolerance. Give an infinite value for a limit that does not exist."""
    from scipy.special import chdtri

    if process is None or not process.sd or (math.isinf(lower) and math.isinf(upper)):
        return Capability()
    cp, cpk, ppm_within = _indices(process.mean, process.sigma_within, lower, upper)
    pp, ppk, ppm = _indices(process.mean, process.sd, lower, upper)
    freedom = process.count - 1
    low, high = (math.sqrt(chdtri(freedom, tail) / freedom) for tail in (0.975, 0.025))
    half_width = _Z95 * math.sqrt(1 / (9 * process.count) + ppk**2 / (2 * freedom))  # Bissell, 1990
    pp_interval = None if pp is None else (pp * low, pp * high)
    return Capability(cp, cpk, pp, ppk, pp_interval, (ppk - half_width, ppk + half_width), ppm, ppm_within)


def _indices(mean: float, sigma: float, lower: float, upper: float) -> tuple[float | None, float, float]:
    z_scores = ((mean - lower) / sigma, (upper - mean) / sigma)
    potential = sum(z_scores) / 6
    ppm = 1e6 * sum(math.erfc(z / math.sqrt(2)) / 2 for z in z_scores)
    return potential if math.isfinite(potential) else None, min(z_scores) / 3, ppm
