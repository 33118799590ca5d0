"""One small table, laid out as plants lay it out."""

import pytest

from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Ambiguous

HEADER, ROWS = "Serial,Bore,Depth\n", "S01,10.02,5.5\nS02,9.98,5.7\nS03,10.01,5.6\n"
VALUES = [[10.02, 5.5], [9.98, 5.7], [10.01, 5.6]]
LONG = "S01,Bore,10.02\nS01,Depth,5.5\nS02,Bore,9.98\nS02,Depth,5.7\nS03,Bore,10.01\nS03,Depth,5.6\n"

SAME = {
    "titles": f"Final test\nLine 3,March,\nPrinted:,2026-03-01\nCount:,3\n\n{HEADER}{ROWS}",
    "a wide title": f"Plant,North,Hall,B\n\n{HEADER}{ROWS}",
    "comments": f"# made by gauge 7, rev 2\n{HEADER}" + ROWS.replace("S02", "# tool change\nS02"),
    "empty rows and rules": f"\n\n{HEADER},,\n---,---,---\n" + ROWS.replace("S02", "  \nS02") + ",,\n",
    "a repeated header": HEADER + ROWS.replace("S02", f"{HEADER.upper()}S02"),
    "statistics": f"{HEADER}{ROWS}\nMin,9.98,5.5\nMax,10.02,5.7\nMean,10.0,5.6\nStd. dev.,0.02,0.1\nCpk,1.3,1.4\n",
    "statistics on top": f"{HEADER}Min,9.98,5.5\nMax,10.02,5.7\nAverage,10.0,5.6\n{ROWS}",
    "a footer": f"{HEADER}{ROWS}\nParts tested:,3\nChecked by Ann Lee\nEND\n",
    "an offset": "".join(f",,{line},\n" for line in (HEADER + ROWS).splitlines()),
    "a group row": f",Housing,\n{HEADER}{ROWS}",
    "a declared separator": "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
    "semicolons and commas": (HEADER + ROWS).replace(",", ";").replace(".", ","),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "bars": (HEADER + ROWS).replace(",", " | "),
    "spaces": (HEADER + ROWS).replace(",", " ").replace("\n", "  \n"),
    "aligned": "  " + (HEADER + ROWS).replace(",", "    ").replace(".", ","),
    "quotes after spaces": 'Serial, "Bore", "Depth"\n"S01", "10,02", 5.5\nS02, 9.98, 5.7\nS03 ,10.01 ,5.6',
    "old line ends": (HEADER + ROWS).replace("\n", "\r"),
    "transposed": "Characteristic,S01,S02,S03\nBore,10.02,9.98,10.01\nDepth,5.5,5.7,5.6\n",
    "transposed, by serial": "Serial,S01,S02,S03\nBore,10.02,9.98,10.01\nDepth,5.5,5.7,5.6\n",
    "transposed, no corner": ",S01,S02,S03\nBore,10.02,9.98,10.01\nDepth,5.5,5.7,5.6\n",
    "transposed, sums": "Feature,S01,S02,S03,Min,Max,Mean\nBore,10.02,9.98,10.01,9,11,10\nDepth,5.5,5.7,5.6,5,6,5\n",
    "long": f"Serial,Characteristic,Value\n{LONG}",
    "long, by other names": f"SN,Check,Reading\n{LONG}",
    "long, by characteristic": "Serial,Feature,Actual\n" + "".join(sorted(LONG.splitlines(True), key=lambda x: x[4])),
    "long, serial once": "Part,Parameter,Value\n" + "".join(x[3 * ("Depth" in x) :] for x in LONG.splitlines(True)),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_layout_gives_the_same_units(read, text):
    found = read(text)
    assert (found.names, found.serials, found.values) == (["Bore", "Depth"], ["S01", "S02", "S03"], VALUES)
    assert found.limits == [(None, None)] * 2
    assert not found.problems


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_the_encoding_is_found(read, encoding):
    found = read(f"Serial,Größe [µm],Wärme [°C]\n{ROWS * 4}".encode(encoding))
    assert (found.names, found.uoms) == (["Größe", "Wärme"], ["µm", "°C"])


def test_another_encoding_can_be_named(read):
    assert read(f"Serial,Średnica,Głębokość\n{ROWS}".encode("cp1250"), encoding="cp1250").names[0] == "Średnica"
    with pytest.raises(InputError, match="option encoding"):
        read(HEADER + ROWS, encoding="no such")


LIMITS = {
    "rows": f"{HEADER}USL,10.1,6\nLSL,9.9,\nUnit,mm,mm\n{ROWS}",
    "rows above": f"Upper Limit,10.1,6\nLower Limit,9.9,\nUnits,mm,mm\n{HEADER}{ROWS}",
    "rows below": f"{HEADER},[mm],[mm]\n{ROWS}OSG,10.1,6\nUSG,9.9,-\n",
    "min and max": f"{HEADER},mm,mm\nMin,9.9,\nMax,10.1,6\n{ROWS}",
    "offsets": f"{HEADER}Nominal,10mm,5.5mm\n+Tol,0.1,0.5\n-Tol,0.1,\n{ROWS}",
    "tolerances": f"{HEADER}UoM,mm,mm\nNominal,10,5.5\nUpper tolerance,0.1,0.5\nLower tolerance,-0.1,\n{ROWS}",
    "tolerances as limits": f"{HEADER}UoM,mm,mm\nNominal,10,5.5\nUpper tol,10.1,6\nLower tol,9.9,\n{ROWS}",
    "one cell": f"{HEADER}Spec,10 ±0.1 mm,max 6 mm\n{ROWS}",
    "other prefixes": f"Serial,Bore [mm],Depth (mm)\nLSL,9900 µm,\nUSL,1.01cm,6\n{ROWS}",
    "header": f"Serial,Bore [mm] (9.9-10.1),Depth (<6 mm)\n{ROWS}",
    "header, drawn": f"Serial,Bore 10 +/-0.1 mm,Depth in mm [USL=6]\n{ROWS}",
    "columns": "Serial,Bore [mm],Bore_min,Bore_max,Depth,Depth USL,Depth unit\n"
    + "".join(f"S0{n},{bore},9.9,10.1,{depth},6,mm\n" for n, (bore, depth) in enumerate(VALUES, 1)),
    "bare columns": "Serial,Bore [mm],LSL,USL,Depth [mm],LSL,USL\n"
    + "".join(f"S0{n},{bore},9.9,10.1,{depth},,6\n" for n, (bore, depth) in enumerate(VALUES, 1)),
    "serial last": "Bore [mm],Depth [mm],Serial\n9.9,,LSL\n10.1,6,USL\n10.02,5.5,S01\n9.98,5.7,S02\n10.01,5.6,S03\n",
    "transposed": "Name,Unit,Min,Max,S01,S02,S03\nBore,mm,9.9,10.1,10.02,9.98,10.01\nDepth,mm,,6,5.5,5.7,5.6\n",
    "transposed, numbered": "Dimension,Spec,1,2,3\nBore,10±0.1 mm,10.02,9.98,10.01\nDepth,≤6 mm,5.5,5.7,5.6\n",
    "long": "Serial,Test,Result,Unit,Low Limit,High Limit\n"
    + "".join(f"{x},mm,{'9.9,10.1' if 'Bore' in x else ',6'}\n" for x in LONG.splitlines()),
}


@pytest.mark.parametrize("text", LIMITS.values(), ids=LIMITS)
def test_tolerances_and_uoms_are_found_wherever_they_stand(read, text):
    found = read(text)
    assert (found.names, found.values, found.problems) == (["Bore", "Depth"], VALUES, [])
    assert (found.limits, found.uoms) == ([(9.9, 10.1), (None, 6)], ["mm", "mm"])


def test_a_nominal_and_an_offset_add_up_in_decimals(read):
    assert str(read("Bore (10.1 +0.2/-0)\n10.3\n").whole.characteristics[0].upper) == "10.3"


@pytest.mark.parametrize(("reading", "uom", "upper"), [("3.1e-6", "A", 4e-6), ("3.1", "uA", 4)])
def test_the_readings_show_whether_a_limit_is_in_their_uom(read, reading, uom, upper):
    found = read(f"No,Leak\nLimitU,4.000uA\n1,{reading}\n")
    assert (found.uoms, found.limits) == ([uom], [(None, upper)])


def test_a_cell_may_end_in_the_uom_that_only_the_limits_name(read):
    found = read("No,Drop\nUSL,0.9V\n1,0.71\n2,720 mV\n3,0.73\n")
    assert (found.values, found.problems) == ([[0.71], [0.72], [0.73]], [])


def test_uoms_are_not_taken_for_missing_marks_or_brackets_for_uoms(read):
    found = read("Torque [Nm],Leak [nA],CO(GT),x[0],Gap (left) []\n1.5,2.5,3.5,4.5,5.5\n")
    assert found.names == ["Torque", "Leak", "CO(GT)", "x[0]", "Gap (left)"]
    assert found.uoms == ["Nm", "nA", "", "", ""]


def test_a_header_of_two_rows_is_joined_where_names_repeat(read):
    assert read("Serial,Bore,,Pin,\n,X,Y,X,Y\nS1,1.1,1.2,1.3,1.4\n").names == ["Bore X", "Bore Y", "Pin X", "Pin Y"]


def test_inch_marks_and_late_quotes_do_not_shift_cells(read):
    rows = "".join(f"S{n},{n}.5,fine\n" for n in range(150))
    found = read(f'Serial,Pipe 1/2",Note\n{rows}S150,7.5,"dent, 2"" long\nsee photo"\nS151,8.5,3" off\n')
    assert (found.names, found.values[-2:]) == (['Pipe 1/2"'], [[7.5], [8.5]])
    assert found.tags["Note"][-2:] == ['dent, 2" long\nsee photo', '3" off']


def test_one_column_with_decimal_commas_stays_one(read):
    assert read("Bore\n10,02\n9,98\n10\n").values == [[10.02], [9.98], [10]]


def test_a_table_without_a_header_keeps_its_first_row(read):
    found = read("1.5 2.5\n? 2.6\n1.7 2.7")
    assert (found.names, found.values) == (["column 1", "column 2"], [[1.5, 2.5], [None, 2.6], [1.7, 2.7]])
    assert read(ROWS).serials == ["S01", "S02", "S03"]


@pytest.mark.parametrize("row", ["S09,,", "S09", "S09,OVER,OVER", "S09,abc,def", "spare,n/a,n/a", "X-9,,"])
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_unit_without_readings_is_kept(read, row, place):
    lines = ROWS.splitlines()
    lines.insert(place, row)
    found = read(HEADER + "\n".join(lines))
    assert (found.names, len(found.values), found.values[place]) == (["Bore", "Depth"], 4, [None, None])


def test_an_operator_called_max_is_no_statistic(read):
    assert len(read("Operator,Bore\nMax,10.1\nAnn,10.2\nMax,10.3\n").values) == 3
    assert len(read("Side,Bore\nUpper,10.1\nLower,10.2\nUpper,10.3\nLower,10.4\n").values) == 4


def test_a_serial_that_is_also_the_name_of_a_statistic_is_kept(read):
    assert read("unit,Bore\nM,10.1\nN,10.2\nO,10.3\n").serials == ["M", "N", "O"]


def test_columns_that_are_only_numbered_have_a_header(read):
    assert read("0,1,2\n1.5,2.5,3.5\n1.6,2.6,3.6\n").names == ["0", "1", "2"]
    assert len(read("0,1,2\n1,1,3\n").values) == 2


def test_limit_rows_show_that_a_table_is_not_transposed(read):
    found = read("Parameter,HBIN,Idd\nTests#,,100\nHighL,,5\nPID-1,1,3.5\nPID-2,7,5.5\n")
    assert (found.serials, found.limits, found.defective) == (["PID-1", "PID-2"], [(None, 5)], [False, True])


def test_rows_that_are_left_out_are_named(read):
    assert "5 (Mean)" in read(f"{HEADER}{ROWS}Mean,10,5.6\n").notes


def test_a_row_with_a_cell_too_many_gives_no_readings(read):
    found = read(f"{HEADER}{ROWS}S04,10,02,5.5\n")
    assert (found.names, found.values[3]) == (["Bore", "Depth"], [None, None])
    assert found.problems[0].startswith("Row 5, column Serial: 'S04' is in a row whose cells do not line up")


def test_a_long_table_starts_a_unit_when_a_characteristic_repeats(read):
    found = read("Serial,Feature,Value,Status\nA,x,1.5,OK\nB,x,2.5,OK\nA,y,3.5,NOK\nA,x,4.5,OK\nB,y,5.5,OK\n")
    assert (found.serials, found.values) == (["A", "B", "A"], [[1.5, 3.5], [2.5, 5.5], [4.5, None]])
    assert found.defective == [True, False, False]


def test_a_long_table_converts_a_prefix_and_refuses_another_uom(read):
    found = read("SN,Test,Value,Unit\nA,x,1.5,mm\nA,y,1,V\nB,x,1600,um\nB,y,1,V\nC,x,0.06,in\nC,y,1,V\n")
    assert [row[0] for row in found.values] == [1.5, 1.6, None]
    assert found.problems == ["Row 6, column x: '0.06 in' is not in mm, and counts as missing."]


def test_a_report_of_one_part_takes_its_serial_from_above(read):
    found = read(
        "Serial No:,P-17\nDate:,2026-03-01\nLot:,L4\n\nFeature,Axis,Nominal,+Tol,-Tol,Meas,Dev,OutTol\n"
        "CIR1,X,5,0.1,0.1,5.02,0.02,0\nCIR1,D,8,0.2,0,8.25,0.25,0.05\n"
    )
    assert (found.serials, found.names, found.values) == (["P-17"], ["CIR1 X", "CIR1 D"], [[5.02, 8.25]])
    assert (found.limits, found.tags, found.times[0].day) == ([(4.9, 5.1), (8, 8.2)], {"Lot": ["L4"]}, 1)


def test_several_part_types_are_asked_about(read):
    text = "Serial,Part type,Bore\n1,A,10.1\n2,B,20.1\n3,A,10.2\n4,B,20.2\n"
    with pytest.raises(Ambiguous, match=r"option part \(A, B, all\)"):
        read(text)
    assert read(text, part="b").values == [[20.1], [20.2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Dear Ann,\nthe parts came late.\n", "no measurements"),
        ("Serial,Result\nS1,OK\nS2,NOK\n", "no column holds measured numbers"),
        (HEADER, "no rows of numbers"),
        (bytes(range(256)) * 9, "no measurements"),
        (f"{HEADER}{ROWS}Serial,Depth,Bore\nS04,5.5,10.0\n", "row 5: a header with other columns"),
        (f"{HEADER}USL,11,6\n{ROWS}{HEADER}USL,12,6\nS04,10,5.5\n", "row 7: this USL row differs"),
        (f"{HEADER}LSL,11,\nUSL,9,\n{ROWS}", "lower limit 11 is above"),
        (HEADER + ROWS.replace(".", ","), "do not have as many cells"),
        (f'{HEADER}"S00,1.5,2.5\n{ROWS}S04",1.5,2.5\n', "row 2: a quote"),
        ("Feature,S1,S2\nBore,10,02,9.98\nDepth,5.5,5.7\n", "row 2: its cells do not line up"),
        (f"S00,10.0,5.5\n\n{HEADER}{ROWS}", "row 1 looks like a unit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
