"""Generated tables come back as they went in, and damaged ones raise only the project's own errors."""

import csv
import io
import math
from contextlib import suppress
from decimal import Decimal
from xml.sax.saxutils import quoteattr

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.plans.edits import edited
from qa_anomaly.core.readings import value_of
from qa_anomaly.errors import QaError

with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
NAMES = ["Bore", "Größe", 'Pipe 1/2"', "Gap; left", "Run-out, face", "Oil pressure", "x1"]


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True))
    number = st.decimals(-99999, 99999, places=draw(st.sampled_from([1, 2, 4])))
    first = draw(st.lists(number, min_size=len(names), max_size=len(names)))
    row = st.lists(st.one_of(number, number, st.none()), min_size=len(names), max_size=len(names))
    rows = [first, *draw(st.lists(row, min_size=1, max_size=6))]
    return names, [f"{n:04}" for n in range(7, 7 + len(rows))], rows


def laid_out(table, layout):
    names, serials, rows = table
    if layout == "long":
        readings = [[s, n, v] for s, row in zip(serials, rows, strict=True) for n, v in zip(names, row, strict=True)]
        return [["Serial", "Characteristic", "Value"], *readings]
    if layout == "transposed":
        return [["Characteristic", *serials], *map(list, zip(names, *rows, strict=True))]
    return [["Serial", *names], *([serial, *row] for serial, row in zip(serials, rows, strict=True))]


@st.composite
def text_files(draw, table):
    rows = laid_out(table, draw(st.sampled_from(["wide", "transposed", "long"])))
    mark, text = draw(st.sampled_from(".,")), io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(
        [*draw(st.sampled_from([[], [["Final test"], []]]))]
        + [[str(cell).replace(".", mark) if isinstance(cell, Decimal) else cell for cell in row] for row in rows]
    )
    return text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


@st.composite
def workbooks(draw, table):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(laid_out(table, draw(st.sampled_from(["wide", "transposed", "long"])))):
            sheet.write_row(place, 0, row)
    return content.getvalue()


def aqdef(table):
    names, serials, rows = table
    lines = [f"K0100 {len(names)}", *(f"K2002/{index} {name}" for index, name in enumerate(names, 1))]
    for serial, row in zip(serials, rows, strict=True):
        lines += ["\x0f".join("0\x14255" if value is None else f"{value}\x140" for value in row), f"K0014/0 {serial}"]
    return st.just("\r\n".join(lines).encode())


FILES = tables().flatmap(
    lambda table: st.tuples(st.just(table), st.one_of(text_files(table), workbooks(table), aqdef(table)))
)


@with_fixtures
@given(FILES)
def test_a_table_comes_back_as_it_was_written(read, file):
    (names, serials, rows), content = file
    found = read(content)
    assert (found.names, found.serials, found.problems) == (names, serials, [])
    assert found.values == [[None if value is None else float(value) for value in row] for row in rows]


DAMAGE = st.one_of(
    st.binary(max_size=3), st.sampled_from([b'"', b"\n", b",", b";", b"\x0f", b"e999", b"LSL", b"\nK0001/9 "])
)


@with_fixtures
@given(FILES, st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 9, 9999]), DAMAGE), min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_with_the_projects_own_error(read, file, damages):
    content = file[1]
    for share, length, insertion in damages:
        at = int(share * len(content))
        content = content[:at] + insertion + content[at + length :]
    with suppress(QaError):
        check_texts(read(content).whole)


@with_fixtures
@given(
    st.lists(st.text("0123456789.,-+eE mµ(')_٣１", max_size=8), min_size=1, max_size=12),
    st.sampled_from(["point", "comma"]),
)
def test_the_texts_read_as_the_values_whatever_is_in_the_cells(read, cells, decimal):
    text = "Serial;Bore [mm]\nS0;1\n" + "".join(f"S{n};{cell}\n" for n, cell in enumerate(cells, 1))
    found = read(text, decimal=decimal, separator="semicolon").whole
    assert len(found) == len(cells) + 1
    check_texts(found)


def check_texts(measurements):
    for entry, values in zip(measurements.entries(), measurements.values.tolist(), strict=True):
        for each, value in zip(measurements.characteristics, values, strict=True):
            judged = value_of(entry.readings[each.name], each.uom)
            assert judged == value or (math.isnan(judged) and math.isnan(value))


@st.composite
def toleranced(draw):
    """Draw a table whose characteristics each have a nominal and two allowances, in thousandths."""
    names = draw(
        st.lists(st.sampled_from(["Bore", "Länge", "Gap", "位置", "Slot"]), min_size=2, max_size=4, unique=True)
    )
    plan = [[draw(st.integers(*span)) for span in ((1000, 99000), (1, 500), (1, 500))] for _ in names]
    rows = [[nominal + draw(st.integers(-600, 600)) for nominal, *_ in plan] for _ in range(draw(st.integers(1, 4)))]
    return names, *([[Decimal(each) / 1000 for each in line] for line in lines] for lines in (plan, rows))


def sheet_of(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 1, row)
    return content.getvalue()


def inspection_sheet(names, plan, rows):
    lines = ([name, n, plus, -minus, *own] for name, (n, plus, minus), *own in zip(names, plan, *rows, strict=True))
    return sheet_of([["Report"], [None, "Nominal", "+Tol", "-Tol", *range(1, len(rows) + 1)], *lines])


def first_article_form(names, plan, rows):
    lines = ([number, f"{n} +{p}/-{m}", x] for number, ((n, p, m), x) in enumerate(zip(plan, rows[0], strict=True), 1))
    return sheet_of([["3. Serial Number", "P1"], [], ["5. Char No.", "8. Requirement", "9. Results"], *lines])


def pcdmis_sheet(names, plan, rows):
    lines = [["Seriennummer", "P1"]]
    for name, (nominal, plus, minus), value in zip(names, plan, rows[0], strict=True):
        lines += [
            [],
            [name, "Einheit", "MM"],
            ["Merkmal", "Text", "Element", "Achse", "Segment", "NW", "MW", "+TOL", "-TOL"],
        ]
        lines += [[name, "circle", None, "X", None, nominal, value, plus, minus]]
    return sheet_of(lines)


def pcdmis_text(names, plan, rows):
    header = "AX" + "".join(f"{each:>11}" for each in ("NOMINAL", "+TOL", "-TOL", "MEAS"))
    blocks = (
        f"DIM {name}= LOCATION  UNITS=MM\n{header}\nX " + "".join(f"{each:11.3f}" for each in (*own, value))
        for name, own, value in zip(names, plan, rows[0], strict=True)
    )
    return "\n\n".join(blocks).encode()


def qif(names, plan, rows):
    def tag(name, *inside, id=None):
        return f"<{name}{f' id={quoteattr(id)}' if id else ''}>{''.join(map(str, inside))}</{name}>"

    parts = []
    for i, (name, (nominal, plus, minus)) in enumerate(zip(names, plan, strict=True)):
        tolerance = tag("Tolerance", tag("MaxValue", plus), tag("MinValue", -minus), tag("DefinedAsLimit", "false"))
        parts += [
            tag("LengthCharacteristicDefinition", tolerance, id=f"d{i}"),
            tag(
                "LengthCharacteristicNominal",
                tag("CharacteristicDefinitionId", f"d{i}"),
                tag("TargetValue", nominal),
                id=f"n{i}",
            ),
            tag("LengthCharacteristicItem", tag("Name", name), tag("CharacteristicNominalId", f"n{i}"), id=f"i{i}"),
        ]
    for row in rows:
        own = (
            tag("LengthCharacteristicMeasurement", tag("CharacteristicItemId", f"i{i}"), tag("Value", x))
            for i, x in enumerate(row)
        )
        parts.append(tag("MeasurementResults", tag("MeasuredCharacteristics", tag("CharacteristicMeasurements", *own))))
    return f'<QIFDocument xmlns="http://qifstandards.org/xsd/qif3">{"".join(parts)}</QIFDocument>'.encode()


def parquet(names, plan, rows):
    headers = [f"{name} ({nominal} +{plus}/-{minus})" for name, (nominal, plus, minus) in zip(names, plan, strict=True)]
    content = io.BytesIO()
    pl.DataFrame(
        [list(map(float, row)) for row in rows], dict.fromkeys(headers, pl.Float64), orient="row"
    ).write_parquet(content)
    return content.getvalue()


OF_ONE_UNIT = (first_article_form, pcdmis_sheet, pcdmis_text)
WRITERS = pytest.mark.parametrize("write", [inspection_sheet, qif, parquet, *OF_ONE_UNIT])


@WRITERS
@with_fixtures
@given(toleranced())
def test_readings_and_limits_come_back_from_each_kind_of_report(read, write, table):
    _, plan, rows = table
    found = read(write(*table))
    assert found.limits == [(float(nominal - minus), float(nominal + plus)) for nominal, plus, minus in plan]
    assert found.values == [list(map(float, row)) for row in (rows[:1] if write in OF_ONE_UNIT else rows)]


@WRITERS
@with_fixtures
@given(toleranced(), st.floats(0, 1), st.sampled_from([0, 1, 9, 9999]), DAMAGE)
def test_a_damaged_report_is_read_or_refused_with_the_projects_own_error(read, write, table, share, length, insertion):
    content = write(*table)
    at = int(share * len(content))
    with suppress(QaError):
        check_texts(read(content[:at] + insertion + content[at + length :]).whole)


@with_fixtures
@given(
    st.decimals("0.5", 999, places=2),
    st.decimals("0.01", "0.4", places=2),
    st.decimals("0.01", "0.4", places=2),
    st.data(),
)
def test_a_tolerance_means_the_same_typed_and_in_a_file(read, nominal, plus, minus, data):
    forms = [f"{nominal} ±{plus}", f"Ø{nominal} +{plus}/-{minus}", f"{nominal} -{minus} +{plus}", f"{nominal} ±{plus}%"]
    forms += [f"{nominal} +{plus}", f"{nominal - minus} to {nominal + plus}", f"max {nominal}", f"{nominal} MIN"]
    text = data.draw(st.sampled_from(forms))
    typed = edited(Characteristic("x"), {"tolerance": text})
    (found,) = read(f"Serial;x\nSpec;{text}\nA1;{nominal}\n").whole.characteristics
    assert (found.lower, found.upper) == (typed.lower, typed.upper) != (None, None)
