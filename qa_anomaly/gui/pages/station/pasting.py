"""Matches a unit that was copied with its headers to the fields of the form."""

from qa_anomaly.core.language import tr
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError

_SPELLINGS = ("{name}", "{name} {uom}", "{name} ({uom})", "{name} [{uom}]")  # the unit of measure must match


def named_cells(text: str, plan: Plan) -> tuple[dict[int, str], list[str]]:
    """Return the cells by field (0 is the serial) and the unmatched headers. Both are empty if there are no headers."""
    from qa_anomaly.importers.vocabulary import SERIAL

    places = {
        name_key(spelling.format(name=each.name, uom=each.uom)): place
        for spelling in reversed(_SPELLINGS)
        for place, each in enumerate(plan.measured, 1)
    }
    rows = [[cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line.strip()]
    above = list(zip(*rows, strict=True)) if len(rows) == 2 and len(rows[0]) == len(rows[1]) else []
    beside = [tuple(row) for row in rows] if all(len(row) == 2 for row in rows) else []
    pairs = max(above, beside, key=lambda pairs: sum(name_key(header) in places for header, _ in pairs))
    # Where characteristics are numbered, a first row of readings could pass for a header.
    readings = [header for header, _ in pairs if name_key(header) in places]
    serials = [header for header, _ in pairs if header in SERIAL]
    if not (readings and any(map(str.isalpha, "".join(readings + serials)))):
        return {}, []
    cells, unknown = dict[int, str](), list[str]()
    for header, cell in pairs:
        place = places.get(name_key(header), 0 if header in SERIAL else None)
        if place is None:
            unknown.append(header)
        elif cells.setdefault(place, cell) != cell:
            raise InputError(tr("The clipboard holds two values for {name}. Copy only one.", name=header))
    return cells, [header for header in unknown if header]
