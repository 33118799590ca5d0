"""The transforms that a plan asks for."""

from collections.abc import Sequence

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.stats.transforms import Shaping, parse_transform


def shaping_for(characteristics: Sequence[Characteristic]) -> Shaping:
    return Shaping(tuple(parse_transform(each.transform) for each in characteristics))
