import pytest

from qa_anomaly import Characteristic, Project
from qa_anomaly.errors import PassphraseError, StorageError


def test_it_guards_plan_approval_and_release_but_not_inspection(example, usual_engine):
    example.access.set_passphrase("sésame")
    example.access.lock()
    guarded = (
        lambda: example.plans.put(Characteristic("Mass", record_only=True)),
        lambda: example.approve(1),
        lambda: example.holds.dispose(["E-102002"], "good", "release"),
        lambda: example.access.check("Leaving"),
        lambda: example.access.set_passphrase(""),
    )
    for action in guarded:
        with pytest.raises(PassphraseError):
            action()
    assert example.inspect("E-1", usual_engine).verdict == "OK"
    example.access.unlock("se\u0301same")
    for action in guarded:
        action()
    assert not example.access.is_protected()


def test_it_is_stored_as_a_hash(example_path):
    with Project.open(example_path) as project:
        project.access.set_passphrase("sesame")
    assert b"sesame" not in example_path.read_bytes()


def test_changing_it_elsewhere_ends_an_unlock_even_for_the_same_words(project):
    project.access.set_passphrase("sesame")
    with Project.open(project.database.location) as elsewhere:
        elsewhere.access.unlock("sesame")
        elsewhere.access.set_passphrase("sesame")
    with pytest.raises(PassphraseError):
        project.access.check("Leaving")


def test_it_is_still_checked_while_the_project_is_out_of_reach(project, monkeypatch):
    def lost():
        raise StorageError("The server is lost.")

    project.access.set_passphrase("sesame")
    project.access.lock()
    monkeypatch.setattr(project.database, "read", lost)
    with pytest.raises(PassphraseError):
        project.access.check("Leaving")
    project.access.unlock("sesame")
    project.access.check("Leaving")
