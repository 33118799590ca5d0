"""The long fault runs, and the rate of inspections: python -m tests.benchmarks.faults [kills|restarts|rate ...]"""

import os
import sys
import tempfile
from pathlib import Path

from qa_anomaly import Project
from qa_anomaly.project.example import build_example
from tests.faults import kill_writers, restart_server
from tests.servers import running_cluster

STATIONS, UNITS = 20, 10_000


def run(name, folder):
    path, (good, *_) = build_example(folder)
    usual = dict(good.readings)
    if name == "kills":
        outcome = kill_writers(path, usual, kills=200)
        print(f"SQLite: {outcome.faults} kills; {outcome.faults_felt} of 100 rounds ended in an open transaction.")
        return outcome
    with running_cluster(durable=True) as cluster, Project.open(path) as source:
        source.copy_to(url := cluster.new_database())
        outcome = restart_server(cluster, url, usual, folder, STATIONS, UNITS, {"restarts": 5, "rate": 0}[name])
    print(f"PostgreSQL: {STATIONS} stations, {outcome.faults} crashes, {outcome.faults_felt} entries retried.")
    print(f"  {outcome.stored / outcome.seconds:,.0f} inspections a second, a commit each.")
    if outcome.stored != UNITS:
        outcome.problems.append(f"{UNITS:,} units were entered.")
    return outcome


def main():
    failed = False
    for name in sys.argv[1:] or ["kills", "restarts", "rate"]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["QA_ANOMALY_HOME"] = folder
            outcome = run(name, Path(folder))
        print(f"  {outcome.shown:,} verdicts shown, {outcome.stored:,} stored, in {outcome.seconds:.0f} s.")
        print(*outcome.problems or ["  Nothing lost, doubled or half done; verify is clean."], sep="\n", flush=True)
        failed |= bool(outcome.problems)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
