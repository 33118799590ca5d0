"""Import profiles: stored on import, shared, edited, and followed strictly."""

import json

import pytest

from qa_anomaly import Project, ReadOptions
from qa_anomaly.errors import InputError, PassphraseError
from qa_anomaly.importers.options import Pasted

HEADER = "Kus;Průměr;Stav\n"
FIRST = Pasted(f"{HEADER}Horní;8,05;\nDolní;7,95;\nK1;8,01;ano\nK2;8,2;ne\nKonec;;\n", "stand.csv")
CHOICES = ReadOptions(
    label_column="Stav", defective_value="ne", row_marks={"Horní": "upper", "Dolní": "lower", "Konec": "end"}
)


@pytest.fixture
def confirmed(project):
    project.history.import_files(FIRST, options=CHOICES)
    return project


def judged(project, source, **options):
    found = []
    project.file_to_inspect(source, ReadOptions(**options)).record(found.extend)
    return [(each.serial, each.verdict) for each in found]


def test_an_import_stores_a_profile_that_every_station_follows(confirmed):
    (profile,) = confirmed.history.profiles.all()
    assert (
        dict(profile.lines()).items() >= {"Layout": "A unit a row", "Serial": "Kus", "Separator": "Semicolon"}.items()
    )
    assert [each.subject for each in confirmed.audit.changes("import profile")] == ["stand"]
    later = Pasted(f"A new title\n\n{HEADER}K3;8,0;ano\nK4;8,0;ne\nK5;8,0;možná\nKonec\n")
    with Project.open(confirmed.database.location) as station:
        assert judged(station, later) == [("K3", "OK"), ("K4", "INSPECT"), ("K5", "INSPECT")]


def test_a_profile_reads_the_same_file_as_a_spreadsheet_saves_it(confirmed):
    assert judged(confirmed, Pasted("Kus,Průměr,Stav\nK3,8.010,ano\nKonec,,\n")) == [("K3", "OK")]


def test_a_code_page_is_kept_in_the_profile(project, tmp_path):
    for number in (1, 2):
        (tmp_path / f"{number}.csv").write_bytes(f"Serial;Średnica (max 9)\nŁ{number};8,01\n".encode("cp1250"))
    project.history.import_files(tmp_path / "1.csv", options=ReadOptions(encoding="cp1250"))
    assert judged(project, tmp_path / "2.csv") == [("Ł2", "OK")]
    assert judged(project, Pasted("Serial;Średnica (max 9)\nŁ3;8,01\n")) == [("Ł3", "OK")]


@pytest.mark.parametrize(
    ("text", "options", "difference"),
    [
        ("Kus;Průměr;Výsledek\nK3;8,0;ne\nKonec\n", {}, "'stand': it lacks Stav, and it also has Výsledek"),
        ("Kus;Průměr\nK3;8,0\nKonec\n", {"profile": "stand"}, "'stand': it lacks Stav"),
        (f"{HEADER}K3;8,0;ano\n", {}, "does not end with the row that ends its data"),
        (f"{HEADER}K3;8,0;ano\nKonec\nK4;8,3;ne\n", {}, "row 4: it looks like a unit"),
        (FIRST.text, {"profile": "other"}, "no import profile 'other'. The project has: stand"),
    ],
)
def test_a_file_that_does_not_fit_is_not_judged(confirmed, text, options, difference):
    with pytest.raises(InputError, match=difference):
        judged(confirmed, Pasted(text), **options)
    assert confirmed.state().inspection_count == 0


def test_a_column_that_is_marked_by_its_number_may_not_move(project):
    options = ReadOptions(layout="transposed", header_row=1, column_marks={"#2": "lower", "#3": "upper"})
    project.history.import_files(Pasted("Rozměr;A;B;1\nPrůměr;7;9;8,1\n"), options=options)
    with pytest.raises(InputError, match="its column A has moved"):
        judged(project, Pasted("Rozměr;B;A;2\nPrůměr;9;7;8,1\n"))


def test_a_tag_in_the_profile_cannot_hide_a_failure(project):
    project.history.import_files(Pasted("Serial,Bore (max 2),Check\nA1,1.5,first\nA2,1.6,first\n"))
    assert judged(project, Pasted("Serial,Bore (max 2),Check\nA3,1.5,FAIL\n")) == [("A3", "INSPECT")]


def test_importing_the_same_kind_again_changes_no_profile_and_needs_no_passphrase(confirmed):
    confirmed.access.set_passphrase("torque")
    confirmed.access.lock()
    confirmed.history.import_files(Pasted(FIRST.text.replace("K1", "K7")))
    assert len(confirmed.audit.changes("import profile")) == 1
    profiles = confirmed.history.profiles
    for change in (lambda: profiles.rename("stand", "x"), lambda: profiles.delete("stand")):
        with pytest.raises(PassphraseError):
            change()


def test_the_command_stores_lists_edits_renames_and_deletes(command, tmp_path):
    target, file = tmp_path / "part.qaproj", tmp_path / "stand.csv"
    file.write_text(FIRST.text, "utf-8")
    command("plan", target, "Průměr", "--tolerance", "8 +-0.05")
    assert "--row (Horní=readings, Horní=ignore" in command("profiles", target, "--file", file)[2]
    marks = ["--row", "Horní=upper", "--row", "#3=lower", "--row", "Konec=end", "--tag-column", "Stav"]
    assert command("profiles", target, "CMM", "--file", file, *marks)[0] == 0
    assert (
        command("profiles", target, "cmm", "--ending", "wait", "--ignore-column", "Stav", "--rename", "CMM 2")[0] == 0
    )
    (shown,) = json.loads(command("profiles", target, "--json")[1])["profiles"]
    assert (shown["name"], shown["ending"], shown["roles"]["Stav"]) == ("CMM 2", "wait", "ignore")
    assert "has no column 'Stva'" in command("profiles", target, "CMM 2", "--tag-column", "Stva")[2]
    assert "There is no import profile." in command("profiles", target, "CMM 2", "--delete")[1]


def test_a_table_with_a_reading_a_row_is_pointed_out_once(project):
    def export(*units):
        rows = (
            f"{unit};Диаметр;8;0,05;0,05;{value};{word}\n{unit};Длина;30;0,2;0,2;30,1;годен\n"
            for unit, value, word in units
        )
        return Pasted("Протокол\nДеталь;Размер;Номинал;Верх;Низ;Факт;Итог\nпояснение;;1;2;3;4;\n" + "".join(rows))

    marks = {"Размер": "name", "Номинал": "nominal", "Верх": "plus", "Низ": "minus", "Факт": "readings"}
    roles = {"serial_column": "Деталь", "label_column": "Итог", "good_value": "годен"}
    options = ReadOptions(layout="long", header_row=2, column_marks=marks, row_marks={"#4": "start"}, **roles)
    project.history.import_files(export(("Д1", "8,01", "годен"), ("Д2", "8,02", "годен")), options=options)
    later = export(("Д3", "8,01", "годен"), ("Д4", "8,06", "годен"), ("Д5", "8,0", "брак"))
    assert judged(project, later) == [("Д3", "OK"), ("Д4", "INSPECT"), ("Д5", "INSPECT")]
    with pytest.raises(InputError, match="row 3: it looks like a unit"):
        judged(project, Pasted(later.text.replace("пояснение;;1;2;3;4;\n", "")))
