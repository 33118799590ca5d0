"""Fault runs: writers killed at random, and a server that crashes under its stations."""

import multiprocessing
import random
import socket
import time
from collections import Counter
from dataclasses import dataclass, replace
from unittest import mock

from qa_anomaly import Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import UnreachableError
from tests.servers import run_sql

_BATCH = 40


@dataclass(frozen=True)
class Outcome:
    shown: int  # verdicts that a writer was given
    stored: int
    faults: int  # kills or restarts
    faults_felt: int  # kills that left a journal to roll back, or entries that met a lost server
    problems: list[str]
    seconds: float


def _processes():
    """Children of a fork server start in milliseconds, and share no lock with this process."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "qa_anomaly.project.project", "sqlalchemy.dialects.sqlite", "psycopg"])
    return context


def _note(log, inspections):
    log.write("".join(f"{each.serial}\t{each.verdict}\n" for each in inspections).encode())


def _write_until_killed(path, name, usual, log_path, started):
    chance = random.Random(name)
    with Project.open(path) as project, log_path.open("ab", buffering=0) as log:
        for step in range(10**9):
            readings = {**usual, "Heat": chance.choice([usual["Heat"]] * 3 + ["700"])}
            _note(log, [project.inspect(f"{name}.{step}", readings)])
            started.set()
            roll = chance.random()
            if roll < 0.2:
                entries = [Entry(f"batch {name}.{step}/{n}", usual) for n in range(_BATCH)]
                _note(log, project.inspections.record(entries))
            elif roll < 0.4:
                project.holds.dispose([f"{name}.{step}"], "good", "concession", "Agreed")
            elif roll < 0.5 and name.endswith("a"):
                project.plans.save(replace(project.plans.current(), revision=f"{name}.{step}"))


def kill_writers(path, usual, kills):
    """Two processes write the example at `path`, and both are killed at a random moment, again and again."""
    context, chance, journals, start = _processes(), random.Random(0), 0, time.perf_counter()
    problems = []
    for number in range(kills // 2):
        writers = []
        for name in (f"{number}a", f"{number}b"):
            started = context.Event()
            arguments = (path, name, usual, path.with_name(f"{name}.shown"), started)
            writers.append((context.Process(target=_write_until_killed, args=arguments), started))
            writers[-1][0].start()
        while not any(started.wait(0.005) or not writer.is_alive() for writer, started in writers):
            pass
        # The one that got going is killed first: it never pauses, so the other may wait long for its first turn.
        for writer, started in sorted(writers, key=lambda each: not each[1].is_set()):
            if not started.wait(60):
                problems.append("A writer never got going.")
            time.sleep(chance.uniform(0, 0.1))
            if not writer.is_alive():
                problems.append(f"A writer ended by itself with {writer.exitcode}.")
            writer.kill()
            writer.join()
        journals += path.with_name(f"{path.name}-journal").exists()
    outcome = _outcome(path, path.parent, kills, journals, time.perf_counter() - start)
    batches = Counter(serial.rpartition("/")[0] for (serial,) in run_sql(path, "SELECT serial FROM inspections"))
    problems += [f"{name} is half recorded." for name, count in batches.items() if name and count != _BATCH]
    for table, action in (("dispositions", "action = 'disposition'"), ("plans", "subject = 'Part'")):
        first = "WHERE version > 1" if table == "plans" else ""  # the import made the first plan
        counts = f"SELECT (SELECT count(*) FROM {table} {first}), count(*) FROM audit_log WHERE {action}"
        ((made, logged),) = run_sql(path, counts)
        problems += [f"{made} {table} have {logged} entries in the audit log."] * (made != logged)
    return replace(outcome, problems=outcome.problems + problems)


def _station(url, name, units, usual, folder, ready, entered, retries):
    with Project.open(url) as project, (folder / f"{name}.shown").open("ab", buffering=0) as log:
        ready.wait(120)
        for number in range(units):
            entry = Entry(f"{name}.{number}", {**usual, "Heat": "700"} if number % 50 == 7 else usual)
            for attempt in range(10**9):
                try:
                    _note(log, project.inspections.record([entry]))
                    break
                except UnreachableError:
                    with retries.get_lock():
                        retries.value += attempt == 0
                    time.sleep(0.1)
            with entered.get_lock():
                entered.value += 1


def restart_server(cluster, url, usual, folder, stations, units, restarts):
    """Each station is a process that enters its share one by one, and retries with the same key."""
    context = _processes()
    ready, entered, retries = context.Barrier(stations + 1), context.Value("i"), context.Value("i")
    shared = (units // stations, usual, folder, ready, entered, retries)
    running = [context.Process(target=_station, args=(url, f"S{n}", *shared), daemon=True) for n in range(stations)]
    for each in running:
        each.start()
    ready.wait(120)
    start = time.perf_counter()
    for number in range(1, restarts + 1):
        while entered.value < units * number / (restarts + 1) and any(each.is_alive() for each in running):
            time.sleep(0.005)
        cluster.stop()
        cluster.start()
    for each in running:
        each.join()
    outcome = _outcome(url, folder, restarts, retries.value, time.perf_counter() - start)
    failed = [f"A station ended with {each.exitcode}." for each in running if each.exitcode]
    return replace(outcome, problems=outcome.problems + failed)


def _outcome(location, folder, faults, felt, seconds):
    lines = [line for log in folder.glob("*.shown") for line in log.read_text().split("\n")[:-1]]
    with Project.open(location) as project:
        problems = list(project.verify().problems)
    rows = run_sql(location, "SELECT serial, verdict FROM inspections WHERE serial NOT LIKE 'E-%'")
    stored = dict(rows)
    problems += [f"{serial} is doubled." for serial, count in Counter(row[0] for row in rows).items() if count > 1]
    shown = dict(line.split("\t") for line in lines)
    problems += [f"{serial} is lost." for serial, verdict in shown.items() if stored.get(serial) != verdict]
    return Outcome(len(shown), len(rows), faults, felt, problems, seconds)


def leave_lock(computer, path):
    """Leaves the lock of a program that ended without closing the project."""
    with mock.patch.object(socket, "gethostname", lambda: computer), Project.open(path) as project:
        lock = project.database.lock.path
        left = lock.read_bytes()
    lock.write_bytes(left)
