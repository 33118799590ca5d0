"""Real files against the readings in their manifest."""

import json

import pytest

from qa_anomaly.errors import InputError

OPTIONS = {
    "aqdef_three_parts.dfq": {"part": "<part_number_1>"},
    "wisconsin_cleaned_watson.csv": {"defective_value": "4"},
}
REFUSED = {"aqdef_attributive.dfq": "no measurements", "calypso_gate_hdr.txt": "matching _chr.txt"}
NOT_MEASURED = "Meas ID"  # listed among the columns, but an identifier by the manifest's own note


def test_every_file_gives_its_manifests_reading(read, reference):
    for name, right in json.loads((reference / "files" / "manifest.json").read_text("utf-8"))["files"].items():
        if name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[name]):
                read(reference / "files" / name)
        else:
            check(name, read(reference / "files" / name, **OPTIONS.get(name, {})), right)


def check(name, found, right):
    def place(header):  # the manifest gives whole headers, with their uoms and limits
        bare = header.partition(" [")[0].partition(" (lsl")[0]
        return found.names.index(bare)

    assert (name, len(found.values), found.problems) == (name, right["units"], [])
    headers = [each for each in right["measurement_columns"] if each != NOT_MEASURED]
    assert list(map(place, headers or [each["column"] for each in right["limits"]])) == list(range(len(found.names)))
    for spot in right["spot_values"]:
        if spot["column"] != NOT_MEASURED:
            assert found.values[spot["row"]][place(spot["column"])] == spot["value"], (name, spot)
    for limit in right["limits"] or ():
        if limit["column"] != NOT_MEASURED:
            at = place(limit["column"])
            assert found.limits[at] == (limit["lower"], limit["upper"]), (name, limit)
            assert (found.uoms[at] or None) == limit.get("unit", found.uoms[at] or None), (name, limit)
    assert found.serials == right.get("serials", found.serials)
    assert "id_column" not in right or all(found.serials)
    assert "time_column" not in right or all(found.times)
    counts = sorted(right.get("label_counts", {}).values())
    assert sorted(filter(None, map(found.defective.count, (True, False)))) == counts, name


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("made_de_cp1252.csv", ("Ø Bohrung", 12.133)),
        ("made_de_utf-16.csv", ("Ø Bohrung", 12.133)),
        ("made_ja_cp932.csv", ("外径 φ", 12.321)),
        ("made_zh_gbk.csv", ("外径 Φ", 10.786)),
        ("made_small_values.xlsx", ("Leak", 4.5e-9)),
    ],
)
def test_the_made_up_files_need_no_options(read, reference, name, first):
    found = read(reference / "files" / name)
    assert (found.names[0], found.values[0][0]) == first
    assert all(found.serials)


def test_the_textbook_tables_have_serials_and_tags(read, reference):
    for path in [*(reference / "spc").glob("*.csv"), *(reference / "course").glob("*.csv")]:
        header, *rows = path.read_text().splitlines()
        found = read(path, **{"label_column": "class", "defective_value": "4"} if "class" in header else {})
        facts = ("unit", "phase", "sample", "class", "defective")
        assert found.names == [name for name in header.split(",") if name not in facts]
        assert (len(found.values), all(found.serials), "phase" in found.tags) == (
            len(rows),
            "unit" in header.split(","),
            "phase" in header,
        )


def test_the_sensor_s_own_failed_checks_count_against_its_units(read, reference):
    assert all(each.failed_at_source for each in read(reference / "files" / "gocator_raw.csv").whole.entries())


MORE_REFUSED = {"mitutoyo_qv_sample2.txt": "fixed-width report", "takaya_bot.ATD": "Takaya"}


def test_every_further_file_gives_its_right_reading_or_an_allowed_refusal(read, reference):
    folder = reference / "more_files"
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8"))["files"].items():
        if name in MORE_REFUSED:
            assert expected["clear_refusal_is_right_too"]
            with pytest.raises(InputError, match=MORE_REFUSED[name]):
                read(folder / name)
        else:
            check_further(name, read(folder / name), expected["right_reading"])


def check_further(name, found, right):
    count, first = right.get("characteristic_items", right.get("characteristics")), right.get("first_values", [])
    assert (name, len(found.values), found.serials[0]) == (name, right["units"], right["first_serial"])
    assert isinstance(count, str) or len(found.names) == count, name
    assert found.values[0][: len(first)] == first, name
    for each in right["some"]:
        at = found.names.index(each["name"])
        assert found.limits[at] == (each["lower"], each["upper"]), (name, each)
        assert found.values[0][at] == each.get("value", found.values[0][at]), (name, each)
    defective = right.get("defective", right.get("status", {}).get("FAIL", 0))
    assert found.defective.count(True) == defective, name
    assert "uom" not in right or set(found.uoms) == {right["uom"] or ""}, name
