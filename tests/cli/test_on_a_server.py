"""A plant set up as docs/sharing.md says, where every command does what it does on a file."""

import re
import shlex

from qa_anomaly.project.example import HISTORY
from tests.servers import run_sql

FOR_A_STATION = """
inspect --serial A Heat=700 Vibration=2.3
inspect --file today.csv --json
watch results --once
holds
attempts E-102002
units --tag Stand=A --sort Heat --descending --limit 5
stats --json
report unit.csv --serial E-102002
"""
FOR_AN_ENGINEER = """
plan Heat --resolution 0.1
dispose E-102002 --finding good --decision release
dispose E-102002 --finding defective --decision rework --note Leak --amend
dispositions
mark excluded E-100007 --reason Loose
import today.csv
imports
withdraw 2 --reason Twice
fit --method multivariate --json
rehearse
approve 2 --reason Checked
models
report-style --company Works
audit --search DISPOSITION
verify
"""


def test_every_command_gives_the_same_on_a_server(command, cluster, example_path, own_keyring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heading, *rows = [line for line in HISTORY.read_text("utf-8").splitlines() if line][:12]
    (tmp_path / "results").mkdir()
    for name, prefix in (("today.csv", "T-"), ("results/cmm.csv", "W-")):
        (tmp_path / name).write_text("\n".join([heading, *rows, ""]).replace("E-", prefix), "utf-8")
    run_sql(cluster.url("postgres"), "CREATE ROLE quality LOGIN CREATEROLE PASSWORD 'pw'")
    run_sql(cluster.url("postgres"), "CREATE DATABASE engines OWNER quality")
    for variable in ("PGPASSWORD", "QA_ANOMALY_NEW_PASSWORD"):
        monkeypatch.setenv(variable, "pw")
    owner = cluster.url("engines", "quality")
    assert command("copy", example_path, owner)[0] == 0
    assert command("roles", owner, "--station", "line1", "--engineer", "anna")[1].split() == [
        *("engines_station:", "line1", "engines_engineer:", "anna")
    ]

    def outcome(name, target, arguments):
        code, out, err = command(name, target, *arguments)
        assert code < 2, err
        return code, re.sub(r"\d\d:\d\d(:\d\d)?| +", " ", out)

    for login, lines in (("line1", FOR_A_STATION), ("anna", FOR_AN_ENGINEER)):
        for name, *arguments in map(shlex.split, lines.strip().splitlines()):
            assert outcome(name, cluster.url("engines", login), arguments) == outcome(name, example_path, arguments)
