"""The plan as rows of text, which are copied to a spreadsheet and pasted from one."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.edits import BOUNDARIES, edited, named, renamed
from qa_anomaly.core.readings import decimal_text, name_key
from qa_anomaly.errors import InputError

HEADINGS = {
    "name": "Characteristic",
    "uom": "Uom",
    "nominal": "Nominal",
    "lower": "Lower",
    "upper": "Upper",
    "resolution": "Resolution",
    "formula": "Formula",
    "transform": "Transform",
    "in_model": "In model",
    "record_only": "Record only",
    "boundary": "Natural boundary",
    "attribute": "Pass/fail",
}
FIELDS = tuple(HEADINGS)
_OTHER_HEADINGS = {
    "name": "name|feature|dimension|parameter",
    "uom": "units?|unitofmeasure",
    "nominal": "nom|target|spec|specification",
    "lower": "lsl|ltl|low|min|minimum|lower(spec)?limit",
    "upper": "usl|utl|high|max|maximum|upper(spec)?limit",
    "tolerance": r"tolerance|(±|\+/?-)?tol|±|\+/?-",
    "plus": r"(\+|plus|upper)tol(erance)?|tol(erance)?\+|plus|\+",
    "minus": r"(-|minus|lower)tol(erance)?|tol(erance)?-|minus|-",
    "resolution": "gaugeresolution",
}


def field_text(characteristic: Characteristic, field: str) -> str:
    if field == "boundary":
        sides = characteristic.natural_lower, characteristic.natural_upper
        return next(text for text, each in BOUNDARIES.items() if each == sides)
    value = getattr(characteristic, field)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return decimal_text(value) if isinstance(value, Decimal) else value or ""


def as_text(rows: Iterable[Iterable[str]]) -> str:
    """Write tab-separated rows. An apostrophe keeps a spreadsheet from running text as a formula."""
    text = io.StringIO()
    guarded = ([re.sub(r"^(?=[=+@-])(?!-[0-9.e+-]+$)", "'", cell) for cell in row] for row in rows)
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(guarded)
    return text.getvalue()


def pasted(plan: Plan, text: str, row: int | None = None, fields: Sequence[str] = FIELDS) -> Plan:
    """Tab-separated rows. Their columns are `fields`, unless a row of headings says otherwise.

    Rows with names edit the characteristics of those names, or add them. Others fill the plan down from `row`.
    """
    lines = _numbered_lines(text)
    for place, (_, line) in enumerate(lines[:5]):  # there may be a title above the headings
        if headed := _headed_fields(line):
            fields, lines = headed, lines[place + 1 :]
            break
    changed: dict[str, Characteristic] = {}
    for number, line in lines:
        try:
            if any(line[len(fields) :]):
                raise InputError(f"It has {len(line)} cells, and only {len(fields)} columns take them.")
            typed = {field: cell for field, cell in zip(fields, line, strict=False) if field}
            if "name" in fields and not any(typed.values()):
                continue
            target = named(plan, typed.pop("name", "")) if "name" in fields else _at(plan, (row or 0) + number - 1)
            if target.identity in changed:
                raise InputError(f"{target.name} is there twice.")
            changed[target.identity] = edited(target, _with_tolerance(typed))
        except InputError as error:
            raise InputError(f"Nothing was pasted. Row {number}: {error}") from None
    return plan.with_characteristics(changed.values())


def typed_into(plan: Plan, row: int, field: str, text: str, remember_names: bool = True) -> Plan:
    """Edit one cell. A name in the row after the last adds a characteristic."""
    if field != "name":
        return plan.with_characteristics([edited(_at(plan, row), {field: text})])
    if plan.find(text) not in (None, row):
        raise InputError(f"The name '{text}' is, or was, another characteristic's. Choose a different one.")
    if row < len(plan.names):
        return renamed(plan, plan.names[row], text, remember_names)
    return replace(plan, characteristics=(*plan.characteristics, named(plan, text))) if text.strip() else plan


def _at(plan: Plan, row: int) -> Characteristic:
    if row >= len(plan.names):
        raise InputError("There is no characteristic in this row. Give it a name first.")
    return plan.characteristics[row]


def _numbered_lines(text: str) -> list[tuple[int, list[str]]]:
    if "\t" not in text and re.search(r"[,;]\S.*[,;]", text):
        raise InputError("The pasted cells must be separated by tabs. Open the file in a spreadsheet, and copy there.")
    try:
        lines = list(csv.reader(io.StringIO(text, newline=""), "excel-tab"))
    except csv.Error as error:
        raise InputError(f"The pasted text is no table: {error}.") from None
    return list(enumerate(([re.sub(r"^'(?=[=+@-])", "", cell.strip()) for cell in line] for line in lines), 1))


def _headed_fields(line: list[str]) -> list[str]:
    """Return each column's field, or "" to skip it. The list is empty unless the line holds headings."""
    fields = [_field_of(heading) for heading in line]
    if "name" not in fields or len(set(fields) - {""}) < min(len(line), 2):
        return []
    if twice := [field for field in fields if field and fields.count(field) > 1]:
        raise InputError(f"Two pasted columns give the {twice[0]}. Copy only one of them.")
    one_sided = len({"lower", "upper", "plus", "minus"}.intersection(fields)) == 1
    for heading, field in zip(line, fields, strict=True):  # to skip a limit would pass bad units
        if heading and not field and (one_sided or re.search(r"(?i)\b(tol|lim|nom|[lu]sl)", heading)):
            raise InputError(
                f"'{heading}' may be a limit. Head it Nominal, Lower, Upper, +Tol or -Tol, or leave it out."
            )
    return fields


def _field_of(heading: str) -> str:
    key = name_key(heading).replace("−", "-").replace(".", "")
    spellings = {field: name_key(text) for field, text in HEADINGS.items()}
    found = (field for field, pattern in (*spellings.items(), *_OTHER_HEADINGS.items()) if re.fullmatch(pattern, key))
    return next(found, "")


def _with_tolerance(typed: dict[str, str]) -> dict[str, str]:
    """Join the columns of allowances. The heading gives the sign unless the cell does."""
    plus, minus = typed.pop("plus", ""), typed.pop("minus", "")
    if plus or minus:
        signed = (cell if cell[0] in "+-−" else sign + cell for sign, cell in (("+", plus), ("-", minus)) if cell)
        typed["tolerance"] = "/".join(signed)
    return typed
