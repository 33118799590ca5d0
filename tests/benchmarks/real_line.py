"""Runs a real stream through the whole product: python -m tests.benchmarks.real_line [NAME] [--no-changes]

It imports the good units of the first 40% with their groups and times, fits and approves, inspects the rest from files
of ten units, settles each hold by its label, accepts each process change, and verifies the project.
"""

import argparse
import os
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from qa_anomaly import Project
from tests.benchmarks.replay import Ours, Stream, replay


def table_of(stream):
    rows = range(len(stream.values))
    return pl.DataFrame(
        {
            "Serial": [f"U{row}" for row in rows],
            "Time": [f"{datetime(2026, 1, 1) + timedelta(minutes=row)}" for row in rows],
            "Mould": stream.groups,
            **{f"x{column + 1}": readings for column, readings in enumerate(stream.values.T)},
        }
    )


def run(stream, folder, accepts_changes):
    table, held, changes = table_of(stream), np.zeros(len(stream.values), bool), 0
    table[stream.good].write_csv(folder / "history.csv")
    with Project.create(folder / "line.qaproj") as project:
        project.history.import_files(folder / "history.csv")
        version, draft = project.fit()
        project.approve(version)
        print(draft.model.summary, draft.record.backtest, sep="\n")
        for first in range(stream.start, len(table), 10):
            table[first : first + 10].write_csv(path := folder / f"{first}.csv")
            inspected = []
            project.file_to_inspect(path).record(inspected.extend)
            rows = first + np.flatnonzero([each.verdict != "OK" for each in inspected])
            held[rows] = True
            for is_defective, outcome in ((False, ("good", "release")), (True, ("defective", "scrap"))):
                if serials := [f"U{row}" for row in rows if stream.defective[row] == is_defective]:
                    project.holds.dispose(serials, *outcome)
            while accepts_changes and (waiting := [each for each in project.changes.all() if each.state == "open"]):
                project.changes.accept(waiting[-1].id)
                changes += 1
        good = ~stream.defective[stream.start :]
        print(f"False alarms: {held[stream.start :][good].mean():.2%}. Process changes accepted: {changes}.")
        print(project.verify().summary)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="casting_jan")
    parser.add_argument("--no-changes", action="store_true", help="Settle only the holds, as the replay does.")
    options = parser.parse_args()
    stream = Stream.load(Path(os.environ["QA_ANOMALY_REFERENCE_DATA"], "streams", f"{options.name}.npz"))
    print(f"False alarms in the replay benchmark: {replay(stream, Ours)[0]:.2%}.")
    with TemporaryDirectory() as folder:
        os.environ["QA_ANOMALY_HOME"], start = folder, time.monotonic()
        run(stream, Path(folder), not options.no_changes)
    print(f"It took {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
