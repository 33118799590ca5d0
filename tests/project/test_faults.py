"""Short fault runs. tests/benchmarks/faults.py has the long ones."""

from tests.faults import kill_writers, restart_server


def test_killed_writers_lose_no_verdict_and_leave_nothing_half_done(example_path, usual_engine):
    outcome = kill_writers(example_path, usual_engine, kills=12)
    assert outcome.problems == []
    assert outcome.stored >= outcome.shown >= 12


def test_stations_outlast_a_crash_of_the_server(cluster, example_url, usual_engine, tmp_path):
    outcome = restart_server(cluster, example_url, usual_engine, tmp_path, stations=3, units=240, restarts=1)
    assert outcome.problems == []
    assert outcome.stored == outcome.shown == 240
