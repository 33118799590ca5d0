"""Groups, the backtest and process changes by command."""

import json

from tests.moulding import entries, import_history


def test_a_change_is_listed_and_accepted(command, project, tmp_path):
    def answer(*arguments):
        code, output, error = command(arguments[0], project.database.location, *arguments[1:], "--json")
        assert code == 0, error
        return [json.loads(line) for line in output.splitlines()]

    import_history(project, tmp_path)
    assert answer("fit", "--no-groups")[0]["groups"] == []
    assert answer("fit", "--group-by", "Shift")[0]["groups"] == ["Shift"]
    (fitted,) = answer("fit", "--approve")
    assert (fitted["groups"], fitted["backtest"]["units"]) == (["Cavity"], 320)
    assert answer("changes") == []
    project.inspections.record(entries("N", 20, seed=2, shift=(0, 0, 10)))
    (change,) = answer("changes")
    assert change.pop("text").startswith("Mass is up by 0.")
    expected = {"state": "open", "characteristics": ["Mass"], "group": None, "first_serial": "N0", "units": 20}
    assert change == {"id": change["id"], **expected}
    assert command("changes", project.database.location, "--accept")[0] == 2
    (accepted,) = answer("changes", change["id"], "--accept")
    assert (accepted["state"], len(accepted["released"]), answer("holds")) == ("accepted", 20, [])
