"""Measures the typo check: `python -m tests.benchmarks.entry_errors`.

Each set is fitted on its baseline with the default settings. New good units are then entered as they are, and again
with one entry error each. Sets from QA_ANOMALY_REFERENCE_DATA are public data; the others are simulated here.
"""

import os
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np

import qa_anomaly as qa
from qa_anomaly.core.entry_errors import find_entry_errors
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.model import Input
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.importers.files import read_file
from qa_anomaly.project.example import HISTORY

PUBLIC = ("ai4i2020.csv", "piece_dimensions.csv")
UNTUNED = (
    "nist_cover_cmm.xlsx",
    "aqdef_moulding.dfq",
    "motor_test_limit_columns.tsv",
    "gocator_raw.csv",
    "cmapss_fd001_excerpt.txt",
    "tester_wafer_limit_rows.txt",
    "air_quality_semicolon.csv",
)
PUBLIC_SPC = ("philips.csv", "pistonrings.csv", "mech.csv")


def modelled(baseline):
    """Return a plan with no tolerances, so that only the model can detect an error."""
    plan = Plan(characteristics=tuple(Characteristic(f"c{column}", "mm") for column in range(baseline.shape[1])))
    inputs = tuple(Input(name, "mm", meaning) for name, meaning in zip(plan.names, plan.meanings, strict=True))
    return plan, replace(qa.fit(baseline), inputs=inputs)


def mistyped(kind, texts, random):
    """Return the readings with one entry error, or None if the error would change nothing."""
    column, other = random.choice(len(texts), 2, replace=len(texts) < 2)
    reading, changed = Decimal(texts[column]), list(texts)
    if kind == "decimal mark":
        changed[column] = f"{reading.scaleb(int(random.choice([-2, -1, 1, 2]))):f}"
    elif kind == "sign":
        changed[column] = f"{-reading:f}"
    elif kind == "inches":
        changed[column] = f"{float(reading) / 25.4:.6g}"
    elif kind == "first digits":
        characters = list(texts[column])
        digits = [place for place, each in enumerate(characters) if each.isdigit()]
        first, second = (digits * 2)[:2]
        characters[first], characters[second] = characters[second], characters[first]
        changed[column] = "".join(characters)
    else:
        changed[column], changed[other] = texts[other], texts[column]
    return changed if [float(each) for each in changed] != [float(each) for each in texts] else None


def asked_share(plan, model, units):
    asked = [
        bool(find_entry_errors(plan, model, Entry("1", dict(zip(plan.names, unit, strict=True))))) for unit in units
    ]
    return sum(asked), len(asked)


def rates(baseline, good, kinds, trials=400):
    """Count the questioned and the entered units: first the good ones, then for each kind of entry error."""
    plan, model = modelled(baseline)
    random, texts = np.random.default_rng(1), [[f"{value:.7g}" for value in unit] for unit in good]
    found = {"good": asked_share(plan, model, texts)}
    for kind in kinds:
        units = (mistyped(kind, texts[trial % len(texts)], random) for trial in range(trials))
        found[kind] = asked_share(plan, model, [unit for unit in units if unit])
    return found


def simulated(random):
    def machined(count, width):
        shared = random.normal(size=(count, 1))
        return (np.geomspace(2, 250, width) + 0.007 * (shared + random.normal(size=(count, width)))).round(3)

    for count, width in ((30, 5), (200, 2), (500, 40)):
        units = machined(count + 5000, width)
        yield f"machined, {count} x {width}", units[:count], units[count:]
    skewed = np.hstack([machined(5500, 4), random.lognormal(-3, 0.4, (5500, 2)).round(4)])
    yield "with two skewed, 500 x 6", skewed[:500], skewed[500:]


def from_files(random):
    paths = [HISTORY]
    if folder := os.environ.get("QA_ANOMALY_REFERENCE_DATA"):
        paths += [Path(folder, "files", name) for name in PUBLIC] + [Path(folder, "spc", name) for name in PUBLIC_SPC]
        paths += [Path(folder, "files", name) for name in UNTUNED]
    for path in paths:
        read = read_file(path, qa.ReadOptions(missing=("-200",)))  # the code for a gap in air_quality
        good = read.values[~read.facts["defective"].fill_null(False).to_numpy()]
        gauged = [
            each.name != "sample" and len(np.unique(column)) >= 20
            for each, column in zip(read.characteristics, good.T, strict=True)
        ]
        good = good[:, gauged]  # not counters and codes
        units = random.permutation(good[np.isfinite(good).all(axis=1)])
        half = min(len(units) // 2, 2000)
        if half >= 20:
            yield f"{path.name}, {half} x {units.shape[1]}", units[:half], units[half : half + 5000]


def main():
    kinds, random = ("decimal mark", "sign", "inches", "first digits", "fields"), np.random.default_rng(0)
    print(f"{'baseline':36}{'good asked':>14}" + "".join(f"{kind:>14}" for kind in kinds))
    for name, baseline, good in (*simulated(random), *from_files(random)):
        found = rates(baseline, good, kinds)
        caught = "".join(f"{found[kind][0] / max(found[kind][1], 1):14.1%}" for kind in kinds)
        print(f"{name:36}{'{} of {}'.format(*found['good']):>14}{caught}", flush=True)


if __name__ == "__main__":
    main()
