def test_the_passphrase_is_set_needed_changed_and_removed(command, example_path, monkeypatch):
    monkeypatch.setattr("qa_anomaly.project.access._COST", 2**4)
    edit = ("plan", example_path, "Heat", "--upper", "651")
    assert "QA_ANOMALY_NEW_PASSPHRASE" in command("passphrase", example_path)[2]
    monkeypatch.setenv("QA_ANOMALY_NEW_PASSPHRASE", "one")
    assert command("passphrase", example_path)[:2] == (0, "The passphrase is set.\n")
    for refused in (edit, ("passphrase", example_path), ("passphrase", example_path, "--remove")):
        code, _, error = command(*refused)
        assert (code, "QA_ANOMALY_PASSPHRASE" in error) == (2, True)
    monkeypatch.setenv("QA_ANOMALY_PASSPHRASE", "one")
    monkeypatch.setenv("QA_ANOMALY_NEW_PASSPHRASE", "two")
    assert command("passphrase", example_path)[0] == 0
    assert "not the engineer's passphrase" in command(*edit)[2]
    monkeypatch.setenv("QA_ANOMALY_PASSPHRASE", "two")
    assert command("passphrase", example_path, "--remove")[0] == 0
    monkeypatch.delenv("QA_ANOMALY_PASSPHRASE")
    assert command(*edit)[0] == 0
