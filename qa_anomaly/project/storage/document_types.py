"""The layout of each stored document, apart from the live class that it becomes.

A field has the name of the live attribute, and `name=` gives its stored name where that differs. So code can be
renamed freely. A change to a stored name or type, even an added field, makes a new format. A field that a format
added has a default, which older documents get.
"""

# mypy: disable-error-code="valid-type"
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin

import numpy as np
from msgspec import Struct, defstruct, field, structs

from qa_anomaly.core.changes import ChangeState, ProcessChange, Shift
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.groups import Groups
from qa_anomaly.core.model import EpsilonSource, Input, Model
from qa_anomaly.core.model_versions import Backtest, FitRecord, SetAside
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.settings import EpsilonBy, FitSettings
from qa_anomaly.core.trends.process import CharacteristicLimits, ProcessLimits
from qa_anomaly.core.unit_ids import Origin, is_inspection, numbers_of, unit_ids
from qa_anomaly.core.verdict import Figure, Kind, Note, Reason, Similar
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.stats.arrays import Floats, Ints
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.control_charts import ControlLimits
from qa_anomaly.stats.counts import Counts
from qa_anomaly.stats.detectors.defect_classifier import DefectClassifier
from qa_anomaly.stats.detectors.independent import Average, Independent
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.detectors.multivariate import Multivariate
from qa_anomaly.stats.detectors.neighbours import Neighbours
from qa_anomaly.stats.detectors.unskewed import Unskewed
from qa_anomaly.stats.false_alarms import HotellingLimit, QuantileLimit
from qa_anomaly.stats.hotelling import TSquared
from qa_anomaly.stats.transforms import Preprocessor, Transform
from qa_anomaly.stats.value_limits import ModeGap, ValueLimits
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler

_DOCUMENT_TYPES: dict[type, type[Struct]] = {}
_LIVE_TYPES: dict[type, type] = {}
_UNIT_FIELDS = ("unit_id", "put_back")
_StoredUnit = tuple[Origin, int] | int  # format 1 gave one signed number


def to_document(value: Any) -> Any:
    if stored := _DOCUMENT_TYPES.get(type(value)):
        fields = ((name, getattr(value, name)) for name in stored.__struct_fields__)
        return stored(
            **{name: _stored_units(each) if name in _UNIT_FIELDS else to_document(each) for name, each in fields}
        )
    return _within(value, to_document)


def from_document(value: Any) -> Any:
    if live := _LIVE_TYPES.get(type(value)):
        fields = structs.asdict(value).items()
        return live(
            **{name: _live_units(each) if name in _UNIT_FIELDS else from_document(each) for name, each in fields}
        )
    return _within(value, from_document)


def document_type(kind: Any) -> Any:
    """Return the stored type of a live one, also inside a tuple, a list or a dict."""
    if (container := get_origin(kind)) in (tuple, list, dict):
        return container[tuple(map(document_type, get_args(kind)))]
    return _DOCUMENT_TYPES.get(kind, kind)


def signed_unit_ids(signed: Ints) -> Ints:
    """Return the ids of units as format 1 gave them: an inspection as minus its number."""
    return np.where(signed < 0, unit_ids(Origin.INSPECTION, -signed), unit_ids(Origin.IMPORT, signed))


def _within(value: Any, convert: Callable[[Any], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(convert, value))
    return {key: convert(each) for key, each in value.items()} if type(value) is dict else value


def _stored_units(ids: Any) -> Any:
    if isinstance(ids, tuple | list):
        return list(map(_stored_units, ids))
    return Origin.INSPECTION if is_inspection(ids) else Origin.IMPORT, numbers_of(ids)


def _live_units(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_live_units, stored))
    return int(unit_ids(*stored) if isinstance(stored, tuple) else signed_unit_ids(np.array(stored)))


def _document(live: type, tag: str | None = None, /, **fields: Any) -> Any:
    """Declare how a live class is stored. Each field is a type, or a type and a default. `tag` tells a union apart."""
    layout: Any = [(name, *each) if isinstance(each, tuple) else (name, each) for name, each in fields.items()]
    stored = _DOCUMENT_TYPES[live] = defstruct(live.__name__, layout, tag=tag, kw_only=True)
    _LIVE_TYPES[stored] = live
    return stored


_Characteristic = _document(
    Characteristic,
    name=str,
    uom=str,
    nominal=Decimal | None,
    lower=Decimal | None,
    upper=Decimal | None,
    resolution=Decimal | None,
    transform=str,
    formula=str,
    in_model=bool,
    record_only=bool,
    former_names=tuple[str, ...],
    natural_lower=(bool, False),
    natural_upper=(bool, False),
    attribute=(bool, False),
)
_document(Plan, part=str, revision=str, characteristics=tuple[_Characteristic, ...], version=int)
_Figure = _document(Figure, reading=str, uom=str, lower=str, upper=str)
_Similar = _document(Similar, good=tuple[str, ...], defects=tuple[str, ...])
_document(
    Reason, kind=Kind, characteristics=tuple[str, ...], figures=tuple[_Figure, ...], cause=str, similar=_Similar | None
)
_document(Note, kind=Literal["missing_group", "new_group"], subject=str)

_Transform = _document(Transform, kind=Literal["log", "power"], constant=float, factor=float)
_Preprocessor = _document(Preprocessor, transforms=tuple[_Transform | None, ...], min_max=tuple[int, ...])
_Scaler = _document(
    YeoJohnsonScaler,
    mean=Floats,
    scale=Floats,
    power=Floats,
    least=Floats,
    greatest=Floats,
    centre=Floats,
    spread=Floats,
)
_Independent = _document(Independent, "independent", mean=Floats, variance=Floats)
_Average = _document(Average, "average", mean=Floats, variance=Floats)
_Multivariate = _document(Multivariate, "multivariate", mean=Floats, whitener=Floats, shrinkage=float)
_Unskewed = _document(Unskewed, "unskewed", scaler=(_Scaler, field(name="unskewing")), gaussian=_Multivariate)
_DefectClassifier = _document(DefectClassifier, landmarks=Floats, weights=Floats, slope=float, offset=float)
_Neighbours = _document(
    Neighbours,
    "neighbours",
    scaler=(_Scaler, field(name="unskewing")),
    whitener=Floats,
    reference=Floats,
    floor=float,
    classifier=(_DefectClassifier | None, field(name="likeness")),
)
_ModeGap = _document(ModeGap, column=int, lower=float, upper=float)
_ValueLimits = _document(ValueLimits, lower=Floats, upper=Floats, mode_gaps=(tuple[_ModeGap, ...], field(name="voids")))
_HotellingLimit = _document(HotellingLimit, "hotelling", count=int, width=int, log_peak=float)
_QuantileLimit = _document(
    QuantileLimit, "quantile", depths=Floats, heavy=bool, log_peak=float, width=int, cap=(_HotellingLimit | None, None)
)
_Mixture = _document(
    GaussianMixture, scaler=(_Scaler, field(name="unskewing")), means=Floats, precisions=Floats, log_weights=Floats
)
_Groups = _document(
    Groups,
    tags=tuple[str, ...],
    names=tuple[str, ...],
    counts=tuple[int, ...],
    offsets=Floats,
    spreads=Floats,
    centre=Floats,
    scale=Floats,
)
_Input = _document(Input, name=str, uom=str, meaning=str)
_document(
    Model,
    method=Method,
    inputs=tuple[_Input, ...],
    preprocessor=(_Preprocessor, field(name="shaping")),
    detector=(_Independent | _Multivariate | _Average | _Unskewed | _Neighbours, field(name="density")),
    value_limits=_ValueLimits,
    value_rate=float,
    false_alarms=_HotellingLimit | _QuantileLimit,
    mixture=(_Mixture, field(name="groups")),
    sample=Floats,
    log_epsilon=float,
    epsilon_basis=str,
    summary=str,
    notes=tuple[str, ...],
    sample_serials=tuple[str, ...],
    defects=Floats,
    defect_serials=tuple[str, ...],
    epsilon_source=(EpsilonSource, "other"),
    groups=(_Groups | None, field(name="tag_groups", default=None)),
    cleared=(None, None),  # these three are made from the lessons and the groups, and never stored
    offset=(float, 0.0),
    scale=(float, 1.0),
)
_UnitFilter = _document(
    UnitFilter,
    serial=str,
    search=str,
    verdicts=tuple[str, ...],
    held=bool,
    since=datetime | None,
    before=datetime | None,
    tags=tuple[tuple[str, str], ...],
    label=str,
)
_FitSettings = _document(
    FitSettings,
    method=Method,
    false_alarm_rate=float,
    epsilon=float | None,
    seed=int,
    baseline=_UnitFilter | None,
    put_back=list[_StoredUnit],
    learn_from_defects=bool,
    epsilon_by=EpsilonBy,
    workload=float | None,
    log_epsilon=float | None,
    group_by=(tuple[str, ...] | None, None),
)
_Counts = _document(Counts, tp=int, fp=int, fn=int, tn=int)
_Backtest = _document(Backtest, fitted_on=int, counts=_Counts)
_SetAside = _document(SetAside, unit_id=_StoredUnit, serial=str, why=str)
_document(
    FitRecord,
    settings=_FitSettings,
    plan_version=int,
    baseline_count=int,
    validation=_Counts | None,
    test=_Counts | None,
    set_aside=tuple[_SetAside, ...],
    backtest=(_Backtest | None, None),
    last_lesson=(int, 0),
)
_ControlLimits = _document(ControlLimits, count=int, mean=float, sd=float, sigma_within=float)
_CharacteristicLimits = _document(CharacteristicLimits, limits=_ControlLimits, steady=_ControlLimits)
_TSquared = _document(TSquared, gaussian=_Multivariate, count=int)
_document(
    ProcessLimits,
    by_meaning=(dict[str, _CharacteristicLimits], field(name="behaviours")),
    t_squared=_TSquared | None,
    t_squared_inputs=tuple[str, ...],
    last_imported=int,
    last_inspection=int,
    grouping_tags=(tuple[str, ...], ()),
    by_group=(dict[str, dict[str, _CharacteristicLimits]], {}),
)
_Shift = _document(Shift, characteristic=str, meaning=str, uom=str, amount=float, sigmas=float, levels=dict[str, float])
_document(
    ProcessChange,
    id=int | None,
    state=ChangeState,
    shifts=tuple[_Shift, ...],
    groups=tuple[str, ...],
    first_id=int,
    last_id=int,
    first_serial=str,
    since=datetime | None,
    units=int,
    held=int,
    is_lasting=bool,
    note=str,
)
_document(ReportStyle, company=str, logo=bytes, paper=Literal["A4", "Letter"], decimal_comma=bool)
