"""verify, copy, backup, unlock and roles, and how errors end on the command line."""

import json
import os
import subprocess
import sys

from qa_anomaly import Project
from qa_anomaly.project.home import log_error, log_path
from tests.faults import leave_lock


def flip_a_reading(path):
    stored = path.read_bytes()
    assert stored.count(b'"626.4"') >= 1
    path.write_bytes(stored.replace(b'"626.4"', b'"616.4"'))


def test_verify_exits_0_or_lists_the_problems_and_exits_2(command, example_path):
    code, out, _ = command("verify", example_path)
    assert (code, "intact" in out) == (0, True)
    flip_a_reading(example_path)
    code, out, err = command("verify", example_path, "--json")
    assert (code, err.count("\n")) == (2, 1)
    assert json.loads(out)["problems"] == ["Inspection 2 (serial E-102002) fails its checksum."]


def test_a_plant_is_set_up_with_copy_and_roles(command, example_path, server_url, usual_engine, monkeypatch):
    assert command("copy", example_path, server_url)[0] == 0
    assert "already" in command("copy", example_path, server_url)[2]
    login = f"line-of-{server_url.rpartition('/')[2]}"
    assert "QA_ANOMALY_NEW_PASSWORD" in command("roles", server_url, "--station", login)[2]
    monkeypatch.setenv("QA_ANOMALY_NEW_PASSWORD", "s3cret")
    assert f"_station: {login}" in command("roles", server_url, "--station", login)[1]
    url = server_url.replace("postgres@", f"{login}:s3cret@")
    readings = [f"{name}={value}" for name, value in usual_engine.items()]
    assert command("inspect", url, "--serial", "A", *readings)[0] == 0
    code, _, err = command("plan", url, "Heat", "--upper", "900")
    assert (code, "may not" in err) == (2, True)
    assert "s3cret" not in str([command("verify", url, url), command("backup", url), command("backup", url, "--list")])
    assert not [each for each in log_path().parent.rglob("*") if each.is_file() and b"s3cret" in each.read_bytes()]
    assert "on a server" in command("roles", example_path)[2]


def test_a_backup_is_found_and_restored_after_the_project_is_gone(command, example_path):
    made = command("backup", example_path)[1].strip()
    example_path.unlink()
    assert made in command("backup", example_path, "--list")[1]
    assert command("copy", made, example_path)[0] == 0


def test_unlock_takes_the_file_from_another_computer(command, example_path):
    leave_lock("LINE-1", example_path)
    code, _, err = command("plan", example_path, "Heat", "--upper", "650")
    assert (code, "LINE-1" in err) == (2, True)
    assert "cleared" in command("unlock", example_path)[1]
    assert command("plan", example_path, "Heat", "--upper", "650")[0] == 0


def test_a_command_that_fails_leaves_no_new_empty_project(command, new_location):
    assert command("plan", new_location, "Bore", "--lower", "2", "--upper", "1")[0] == 2
    assert not Project.exists(new_location)
    assert command("plan", new_location, "Bore", "--upper", "1")[0] == 0
    assert command("plan", new_location, "Bore", "--lower", "2")[0] == 2
    assert Project.exists(new_location)


def test_an_unexpected_error_is_one_line_and_a_log_entry(command, example_path, monkeypatch):
    def broken(*_):
        raise KeyError("postgresql://anna:" + "s3" + "cret@plant/pump")

    monkeypatch.setattr(Project, "verify", broken)
    code, out, err = command("verify", example_path)
    assert (code, out, err.count("\n"), str(log_path()) in err) == (2, "", 1, True)
    logged = log_path().read_text("utf-8")
    assert "Traceback" in logged and "anna@plant" in logged and "s3cret" not in logged


def test_the_log_rotates():
    for _ in range(12):
        log_error(ValueError("x" * 400_000))
    sizes = [each.stat().st_size for each in log_path().parent.glob("errors.log*")]
    assert len(sizes) == 4 and max(sizes) < 2**20


def test_ctrl_c_and_a_closed_pipe_never_exit_as_a_verdict_would(command, example_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Project, "verify", interrupted)
    assert command("verify", example_path) == (2, "", "Error: Cancelled.\n")
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [sys.executable, "-m", "qa_anomaly", "backup", "--list", example_path]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
