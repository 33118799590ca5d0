"""The transforms that a plan asks for."""

from collections.abc import Sequence

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.readings import same_uom
from qa_anomaly.errors import FitError
from qa_anomaly.stats.transforms import Preprocessor, parse_transform, split_transform

_FEWEST_FOR_MIN_MAX = 3  # of two, one always becomes 0 and the other 1


def preprocessor_for(characteristics: Sequence[Characteristic]) -> Preprocessor:
    """Return the preprocessor for arrays whose columns are these characteristics."""
    group = {column: each for column, each in enumerate(characteristics) if split_transform(each.transform)[1]}
    if 0 < len(group) < _FEWEST_FOR_MIN_MAX:
        raise FitError(
            f"Min-max within each unit needs at least {_FEWEST_FOR_MIN_MAX} characteristics in the model, and is set "
            f"only for {' and '.join(each.name for each in group.values())}. Set it for more, or for none."
        )
    first = next(iter(group.values()), None)
    for each in group.values():
        if first and not same_uom(first.uom, each.uom):
            raise FitError(f"Min-max needs one unit of measure, but is set for {first.title} and {each.title}.")
    return Preprocessor(tuple(parse_transform(each.transform) for each in characteristics), tuple(group))
