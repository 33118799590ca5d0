"""The groups of a project's units, and Auto's choice of the tags that make them."""

import math
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.groups import MOST_GROUPS, GroupLabels, group_name
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Floats, Ints, stratified_rows
from qa_anomaly.stats.group_offsets import variance_explained

_SAMPLE = 20_000  # units
_LEAST_EXPLAINED = 0.1  # of one characteristic's variance, which is a spread between groups of a third of a sigma
_LEAST_COVERED = 0.8  # of the tagged units must be in groups of a useful size
_LEAST_TAGGED = 0.4  # of the good units
_USEFUL_SIZE = 10
# Such a tag lasts even where the history is sorted by it. Any other must show that its values come back.
_EQUIPMENT = re.compile(
    r"(?<![a-z])(cav(ity|idad)?|kavit(ä|ae)t|nest|machine|maschine|máquina|mou?ld|molde|tool|werkzeug|die|slot|spindle?|"
    r"fixture|stand|station|bench|press|head|line|linie|variante?|(part|product) type)(?![a-z])|穴|模具|机台"
)


def labels_of(units: Units, tags: Sequence[str], rows: Ints | slice = slice(None)) -> GroupLabels:
    """Return the groups of these rows by some tags."""
    if not tags:
        return GroupLabels.of(None, len(units.ids[rows]))
    columns = pl.DataFrame({str(place): units.tag(tag)[rows] for place, tag in enumerate(tags)})
    distinct = columns.unique(maintain_order=True).with_row_index("code")
    codes = columns.join(distinct, on=columns.columns, how="left", nulls_equal=True, maintain_order="left")["code"]
    names = [group_name(tags, values) for values in distinct.drop("code").iter_rows()]
    return GroupLabels.from_codes(names, codes.to_numpy().astype(np.int64))


def grouping_tags(units: Units, rows: Ints, columns: list[int], settings: FitSettings) -> tuple[str, ...]:
    """Return the tags that the engineer named or, for Auto, those that split these good rows into lasting groups."""
    if settings.group_by is not None:
        UnitFilter(tags=tuple((tag, "") for tag in settings.group_by)).check_tags(units)
        return tuple(dict.fromkeys(units.tag(tag).name for tag in settings.group_by))
    if settings.method != "auto":
        return ()
    rows = rows[stratified_rows(len(rows), _SAMPLE)]
    values = units.values[rows][:, columns]
    rows, values = rows[complete := np.isfinite(values).all(axis=1)], values[complete]
    candidates = [tag for tag in units.tags.columns if _comes_back(tag, labels_of(units, [tag], rows))]
    chosen: list[str] = []
    explained = np.zeros(len(columns))
    while candidates:
        trials = [_explained(values, labels_of(units, [*chosen, tag], rows)) for tag in candidates]
        gains = [float(((each - explained) / np.maximum(1 - explained, 1e-9)).max()) for each in trials]
        best = int(np.argmax(gains))
        # The best of many columns and tags explains something by chance, and more so in a short history.
        if gains[best] < max(_LEAST_EXPLAINED, 6 * math.log(2 * len(columns) * len(candidates)) / len(rows)):
            break
        chosen.append(candidates.pop(best))
        explained = trials[best].clip(0)
    return tuple(tag for tag in units.tags.columns if tag in chosen)


def _comes_back(tag: str, labels: GroupLabels) -> bool:
    """Whether a tag's values recur, as cavities do. Lots and days follow each other, and never return."""
    labels = labels[np.array(labels.names)[labels.codes] != ""]
    count = len(np.unique(labels.codes))
    if not 1 < count <= MOST_GROUPS:
        return False
    later = labels.codes[2 * len(labels.codes) // 3 :]
    recurs = (
        np.count_nonzero(np.diff(labels.codes)) >= 2 * count
        and np.isin(later, labels.codes[: len(labels.codes) // 3]).mean() >= 0.5
    )
    return bool(recurs or (_EQUIPMENT.search(tag.casefold()) and not re.search(r"\blot|batch", tag.casefold())))


def _explained(values: Floats, labels: GroupLabels) -> Floats:
    useful = [rows for name, rows in labels.each() if name and len(rows) >= _USEFUL_SIZE]
    tagged = sum(len(rows) for name, rows in labels.each() if name)
    if not 1 < len(useful) <= MOST_GROUPS or sum(map(len, useful)) < max(
        _LEAST_COVERED * tagged, _LEAST_TAGGED * len(values)
    ):
        return np.zeros(values.shape[1])
    return variance_explained(values[np.concatenate(useful)], np.repeat(np.arange(len(useful)), list(map(len, useful))))
