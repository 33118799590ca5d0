"""The verdict rule. A unit is OK only when every check positively passes on finite numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Context, Decimal
from itertools import chain

import numpy as np
from msgspec import structs

from qa_anomaly.core.explanations import model_reasons, most_similar
from qa_anomaly.core.groups import GroupLabels, Groups
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import decimal_text, name_key, parse_reading, values_in
from qa_anomaly.core.replaced_readings import readings_against
from qa_anomaly.core.verdict import Figure, Judgement, Kind, Note, Reason, Verdict
from qa_anomaly.errors import InputError, ReadingError
from qa_anomaly.stats.arrays import Floats

RULE_VERSION = 2  # stored with each inspection. Raise it when the same records would give another verdict
LONGEST_TEXT = 200
_SHOWN = Context(prec=12)  # the digits of a derived value, at most
_SEVERITY = {kind: place for place, kind in enumerate(Kind)}


def accepted(plan: Plan, entry: Entry) -> Entry:
    """Return the entry with the plan's own names. Bad typed readings are refused, but a file's are kept on record."""
    if not plan.measured:
        raise InputError("The plan has no characteristics yet. Add them, or import a file, before inspecting.")
    serial = entry.serial.strip()
    if not serial or not serial.isprintable() or len(serial) > LONGEST_TEXT:
        raise InputError(f"A unit needs a serial of 1 to {LONGEST_TEXT} printable characters.")
    readings = entry.readings
    if readings.keys() != plan.measured_names:
        readings = {}
        for name, text in entry.readings.items():
            characteristic = plan[name]
            if characteristic.formula:
                raise InputError(f"{characteristic.name} is derived by a formula. Give its readings instead.")
            if characteristic.name in readings:
                raise InputError(f"{characteristic.name} is given twice. Give one reading.")
            readings[characteristic.name] = text
    if not entry.source:
        for name, text in readings.items():
            try:
                if text.strip():
                    plan[name].parse(text)
            except ReadingError as error:
                raise ReadingError(f"{name}: {error}") from None
    unchanged = serial == entry.serial and readings is entry.readings
    return entry if unchanged else replace(entry, serial=serial, readings=readings)


def values_of(plan: Plan, entries: Sequence[Entry]) -> Floats:
    """Return the (n, d) readings in the plan's order, with derived columns, and NaN where there is none."""
    values = np.empty((len(entries), len(plan.characteristics)))
    columns = [column for column, each in enumerate(plan.characteristics) if not each.formula]
    names, uoms = [plan.names[i] for i in columns], [plan.characteristics[i].uom for i in columns]
    numbers = chain.from_iterable(values_in([each.readings.get(name, "") for name in names], uoms) for each in entries)
    values[:, columns] = np.fromiter(numbers, float).reshape(len(entries), len(names))
    for column, each in enumerate(plan.characteristics):
        if each.attribute:
            texts = (entry.readings.get(each.name, "").strip() for entry in entries)
            values[:, column] = [float(each.parse(text)) if text else math.nan for text in texts]
    plan.derive(values)
    return values


def judge(
    plan: Plan,
    model: Model | None,
    entries: Sequence[Entry],
    values: Floats,
    holds: Mapping[str, Reason],
    is_withdrawn: bool = False,
) -> list[Judgement]:
    """Judge accepted entries in order. `holds` has the `open_hold` reason of each held serial, by its `name_key`.

    `is_withdrawn` says that data which the model was fitted on has been withdrawn, which suspends it.
    """
    reasons: list[list[Reason]] = [[] for _ in entries]
    _check_tolerances(plan, entries, values, reasons)
    _check_replaced_readings(plan, entries, reasons)
    _check_completeness(plan, entries, values, reasons)
    unchecked = [Reason(Kind.NOT_CHECKED, cause="withdrawn")] if is_withdrawn else _unchecked(plan, model)
    scores = np.full(len(entries), -np.inf)
    notes: list[tuple[Note, ...]] = [()] * len(entries)
    if model and not is_withdrawn and not model.changed_in(plan):
        labels = [model.label_of(each.tags) for each in entries] if model.groups else None
        scores = _check_model(plan, model, entries, values, GroupLabels.of(labels, len(entries)), reasons)
        if model.groups and labels:
            notes = [_group_notes(model.groups, *each) for each in zip(entries, labels, strict=True)]
    held = dict(holds)
    judgements = []
    for entry, found, score, noted in zip(entries, reasons, scores.tolist(), notes, strict=True):
        serial = name_key(entry.serial)
        if serial in held:
            found.append(held[serial])
        if entry.failed_at_source:
            found.append(Reason(Kind.FAILED_AT_SOURCE))
        if found:
            held.setdefault(serial, Reason(Kind.OPEN_HOLD))
            found.sort(key=lambda reason: _SEVERITY[reason.kind])
        is_complete = not (unchecked or (found and any(reason.kind is Kind.INCOMPLETE for reason in found)))
        verdict = Verdict.INSPECT if found else Verdict.NOT_JUDGED if unchecked else Verdict.OK
        judgements.append(
            Judgement(verdict, tuple(found or unchecked), score if score > -math.inf else None, is_complete, noted)
        )
    return judgements


def exact_value(plan: Plan, entry: Entry, column: int) -> Decimal:
    """Return a reading, or the result of a formula, as an exact decimal, or NaN where there is none."""
    known: dict[int, Decimal] = {}

    def exact(column: int) -> Decimal:
        if column not in known:
            each, formula = plan.characteristics[column], plan.formulas.get(column)
            known[column] = (
                formula.on_decimals({name: exact(plan.column(name)) for name in formula.names})
                if formula
                else parse_reading(entry.readings.get(each.name, ""), each.uom)
            )
        return known[column]

    try:
        return exact(column)
    except (ArithmeticError, ReadingError):
        return Decimal("NaN")


def _check_tolerances(plan: Plan, entries: Sequence[Entry], values: Floats, reasons: list[list[Reason]]) -> None:
    """Add reasons for readings out of tolerance. Floats find the candidates, and exact decimals decide."""
    lower, upper = plan.limits
    margin = np.zeros_like(values)
    if plan.formulas:  # a difference of large readings loses digits in floats
        margin[:, list(plan.formulas)] = 1e-9 * np.nan_to_num(np.abs(values)).max(axis=1, keepdims=True)
    for row, column in np.argwhere((values <= lower + margin) | (values >= upper - margin)).tolist():
        each, entry = plan.characteristics[column], entries[row]
        if each.attribute:
            reasons[row].append(Reason(Kind.FAILED_CHECK, (each.name,), (Figure(entry.readings[each.name].strip()),)))
            continue
        if each.upper is not None and each.name in entry.bonus:
            each = replace(each, upper=each.upper + parse_reading(entry.bonus[each.name]))
        reading = exact_value(plan, entry, column)
        if not reading.is_finite():
            reasons[row].append(Reason(Kind.INCOMPLETE, (each.name,), cause="undefined"))
        elif not each.accepts(reading):
            if each.formula and not each.accepts(short := Decimal(f"{reading:.6g}")):
                reading = short
            figure = Figure(decimal_text(reading), each.uom, decimal_text(each.lower), decimal_text(each.upper))
            reasons[row].append(Reason(Kind.OUT_OF_TOLERANCE, (each.name,), (figure,)))


def _check_replaced_readings(plan: Plan, entries: Sequence[Entry], reasons: list[list[Reason]]) -> None:
    for entry, found in zip(entries, reasons, strict=True):
        for each, text in readings_against(plan, entry.replaced, entry.readings) if entry.replaced else ():
            reading = text.strip() if each.attribute else decimal_text(each.parse(text))
            figure = Figure(reading, each.uom, decimal_text(each.lower), decimal_text(each.upper))
            kind = Kind.FAILED_CHECK if each.attribute else Kind.OUT_OF_TOLERANCE
            found.append(Reason(kind, (each.name,), (figure,), "replaced"))


def _check_completeness(plan: Plan, entries: Sequence[Entry], values: Floats, reasons: list[list[Reason]]) -> None:
    gaps = ~np.isfinite(values)
    for row in np.flatnonzero(gaps.any(axis=1)).tolist():
        texts = {plan.names[i]: entries[row].readings.get(plan.names[i], "") for i in np.flatnonzero(gaps[row])}
        measured = {name: text.strip() for name, text in texts.items() if name in plan.measured_names}
        if missing := tuple(name for name, text in measured.items() if not text):
            reasons[row].append(Reason(Kind.INCOMPLETE, missing))
        reasons[row] += [
            Reason(Kind.INCOMPLETE, (name,), (Figure(text),), "unreadable") for name, text in measured.items() if text
        ]
        if not measured:
            reasons[row].append(Reason(Kind.INCOMPLETE, tuple(texts), cause="undefined"))


def _check_model(
    plan: Plan, model: Model, entries: Sequence[Entry], values: Floats, groups: GroupLabels, reasons: list[list[Reason]]
) -> Floats:
    columns = model.columns_in(plan)
    names = [plan.names[column] for column in columns]
    units = values[:, columns]
    assessed = model.assess(units, groups)
    flagged = np.flatnonzero(assessed.flags(model.log_epsilon))

    def reading(place: int, model_input: int) -> str:
        row, column = int(flagged[place]), columns[model_input]
        if column in plan.formulas:
            digits = 2 - math.floor(math.log10(model.mixture.scaler.scale[model_input]))  # a hundredth of a sigma
            return decimal_text(_SHOWN.create_decimal(f"{units[row, model_input]:.{max(digits, 0)}f}"))
        return decimal_text(parse_reading(entries[row].readings[names[model_input]], plan.characteristics[column].uom))

    if flagged.size:
        explained = model_reasons(model, units[flagged], assessed.of(flagged), names, reading)
        for row, found in zip(flagged.tolist(), explained, strict=True):
            # The flag stands even where no explanation is found.
            reasons[row] += found or ([] if reasons[row] else [Reason(Kind.UNUSUAL_PATTERN)])
    if rejected := [row for row, found in enumerate(reasons) if found]:
        for row, similar in zip(rejected, most_similar(model, assessed.aligned(units)[rejected]), strict=True):
            reasons[row][0] = structs.replace(reasons[row][0], similar=similar)
    return assessed.log_density


def _group_notes(groups: Groups, entry: Entry, label: str) -> tuple[Note, ...]:
    if label:
        return () if groups.find(label) is not None else (Note("new_group", label),)
    given = {name_key(tag) for tag, value in entry.tags.items() if value.strip()}
    return (Note("missing_group", ", ".join(tag for tag in groups.tags if name_key(tag) not in given)),)


def _unchecked(plan: Plan, model: Model | None) -> list[Reason]:
    """Return the reasons why a unit that fails no check is still NOT JUDGED."""
    if model and (changed := model.changed_in(plan)):
        return [Reason(Kind.NOT_CHECKED, changed, cause="suspended")]
    uncovered = plan.unchecked(set(model.columns_in(plan)) if model else ())
    return [Reason(Kind.NOT_CHECKED, uncovered)] if uncovered else []
