import json

import pytest

from qa_anomaly import Project
from tests.simulated import servers, write_servers


@pytest.fixture
def path(command, tmp_path):
    command("import", tmp_path / "fleet.qaproj", write_servers(tmp_path / "servers.csv", *servers()))
    return tmp_path / "fleet.qaproj"


@pytest.fixture
def answer(command, path):
    def call(name, *arguments):
        code, output, _ = command(name, path, *arguments, "--json")
        assert code == 0
        return json.loads(output)

    return call


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_false_alarm_rate_is_printed_before_the_approval(command, path, capsys, monkeypatch, options):
    printed = []
    monkeypatch.setattr(Project, "approve", lambda *_, **__: printed.extend(capsys.readouterr()))
    command("fit", path, "--method", "multivariate", "--approve", *options)
    assert "Expect 2.7 false alarms in 1,000" in "".join(printed)


def test_a_draft_is_approved_later_and_an_earlier_model_is_gone_back_to(answer):
    first, second = answer("fit"), answer("fit", "--workload", "20/400", "--approve")
    assert (first["in_force"], second["in_force"]) == (False, True)
    assert first["validation"].keys() == {"tp", "fp", "fn", "tn", "precision", "recall", "f1"}
    assert answer("approve", 1, "--reason", "calmer", "--operator", "QA") == first | {"in_force": True}
    newest, oldest = answer("models")["models"]
    assert (newest["in_force"], oldest["approvals"][0]["reason"]) == (False, "calmer")


def test_the_baseline_is_chosen_by_days_and_tags(answer):
    chosen = answer("fit", "--method", "independent", "--from", "2026-03-01", "--to", "2026-03-05", "--tag", "Lot=L0")
    assert chosen["baseline_count"] == 0.6 * sum(i % 10 < 5 and i % 4 == 0 for i in range(1000))


def test_a_suggested_formula_catches_the_misses(answer, command, path):
    answer("fit", "--method", "independent", "--epsilon-by", "rate", "--approve")
    misses = answer("misses")
    assert misses["mistakes"][0]["pair"] == ["load", "traffic"]
    best = misses["suggestions"][0]
    assert command("plan", path, best["name"], "--formula", best["formula"])[0] == 0
    assert answer("fit", "--method", "independent", "--epsilon-by", "rate")["validation"] == best["after"]
    assert len(answer("rehearse")["newly_caught"]) == 10
    before, after = (answer("blind-spots", version)["characteristics"][0]["up"] for version in (1, 2))
    assert after < before / 3
    assert answer("compare")["methods"][1]["validation"] == best["after"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("models", "Draft"),
        ("compare", "Average precision"),
        ("misses", "Suggested formula"),
        ("rehearse", "deserve another look"),
        ("blind-spots", "Shift up"),
    ],
)
def test_each_command_also_answers_in_words(command, path, name, words):
    command("fit", path, "--method", "independent")
    code, output, _ = command(name, path)
    assert (code, words in output) == (0, True)


def test_marked_units_reach_the_next_fit(answer, command, path):
    assert command("mark", path, "defective", "S0001", "S0002")[0] == 0
    fit = answer("fit")
    assert sum(fit[part]["tp"] + fit[part]["fn"] for part in ("validation", "test")) == 12


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["approve", 3], "There is no model"),
        (["rehearse"], "There is no model"),
        (["fit", "--workload", "5"], "5/400"),
        (["fit", "--workload", "5/400", "--epsilon", "0.1"], "one way only"),
        (["fit", "--tag", "Lot"], "NAME=VALUE"),
        (["fit", "--lot", "L9"], "No good unit matches"),
        (["fit", "--tag", "Cavity=1"], "No good unit matches"),
        (["fit", "--put-back", "X"], "No unit has the serial"),
        (["mark", "excluded", "S0001"], "needs a reason"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(command, path, answer, arguments, cause):
    code, output, error = command(arguments[0], path, *arguments[1:])
    assert (code, output, error.count("\n"), cause in error) == (2, "", 1, True)
    assert answer("models")["models"] == []
