"""Replays real production streams in order: python -m tests.benchmarks.replay [--baseline-share 0.4] [--no-peers]

It fits on the good units of the first 40% of each stream, and judges the rest in blocks. After each block, the flagged
units that are really good are cleared. The streams are in the folder that QA_ANOMALY_REFERENCE_DATA names.
"""

import argparse
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors

import qa_anomaly as qa
from qa_anomaly.core.explanations import model_reasons
from qa_anomaly.core.groups import GroupLabels
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.trends.change_detection import UnitSeries, blamed_readings, find_changes
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.core.trends.study import FEWEST_FOR_LIMITS, characteristic_limits

SPIKE = 5  # within-group standard deviations of the baseline
DRAWS = 10  # spiked copies of each unit; with one, the share caught would vary by two points from seed to seed
RATE = 0.0027


@dataclass
class Stream:
    name: str
    values: np.ndarray
    defective: np.ndarray
    groups: np.ndarray
    start: int  # the first row after the baseline

    @classmethod
    def load(cls, path, baseline_share=0.4):
        with np.load(path) as file:
            values = file["X"].astype(float)
            defective = file["y"].astype(bool) if "y" in file else np.zeros(len(values), bool)
            groups = file["group"].astype(str) if "group" in file else np.full(len(values), "all")
        return cls(path.stem, values, defective, groups, int(baseline_share * len(values)))

    @property
    def good(self):
        return np.flatnonzero(~self.defective[: self.start])

    @property
    def sigma(self):
        """The standard deviation within groups; 0 for a reading that never varied."""
        units, groups = self.values[self.good], self.groups[self.good]
        residuals = np.vstack([units[groups == each] - units[groups == each].mean(axis=0) for each in set(groups)])
        return np.where(residuals.std(axis=0) > 1e-9 * np.abs(units).max(axis=0), residuals.std(axis=0), 0)

    def spiked(self, seed):
        random, copies = np.random.default_rng(seed), self.values.copy()
        columns = random.choice(np.flatnonzero(sigma := self.sigma), len(copies))
        copies[np.arange(len(copies)), columns] += SPIKE * sigma[columns] * random.choice([-1, 1], len(copies))
        return copies


class Ours:
    def __init__(self, stream):
        self.model = qa.fit(stream.values[stream.good], groups=stream.groups[stream.good])

    def judge(self, units, groups):
        """Returns the flags, and the margins to the limit."""
        found = self.model.assess(units, groups)
        return found.flags(self.model.log_epsilon), found.log_density - self.model.log_epsilon

    def learn(self, units, groups, cleared):
        self.model = self.model.with_cleared(units[cleared], groups[cleared])


class Frozen(Ours):
    def learn(self, units, groups, cleared):
        pass


class Knn:
    """The distance to the fifth nearest unit, as in PyOD, with the same latest 500 cleared units."""

    def __init__(self, stream):
        good = stream.values[stream.good]
        self.mean, self.scale = good.mean(axis=0), np.where(np.ptp(good, axis=0) > 0, good.std(axis=0), 1)
        self.good, self.cleared = (good - self.mean) / self.scale, good[:0]
        self.search = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(self.good)
        self.limit = np.quantile(self.search.kneighbors()[0][:, -1], 1 - RATE)

    def judge(self, units, groups):
        margins = self.limit - self.search.kneighbors((units - self.mean) / self.scale)[0][:, -1]
        return margins < 0, margins

    def learn(self, units, groups, cleared):
        if cleared.any():
            self.cleared = np.vstack([self.cleared, (units[cleared] - self.mean) / self.scale])[-500:]
            self.search.fit(np.vstack([self.good, self.cleared]))


class DynamicPat:
    """Dynamic part average testing (AEC-Q001): the median ± 6 robust sigmas of the last 200 units."""

    def __init__(self, stream):
        self.latest = stream.values[stream.good][-200:]

    def judge(self, units, groups):
        low, median, high = np.quantile(self.latest, [0.25, 0.5, 0.75], axis=0)
        sigma = np.where(high > low, (high - low) / 1.35, np.maximum(self.latest.std(axis=0), 1e-9))
        margins = 6 - (np.abs(units - median) / sigma).max(axis=1)
        return margins < 0, margins

    def learn(self, units, groups, cleared):
        self.latest = np.vstack([self.latest, units])[-200:]


def replay(stream, method, block=10, seed=0):
    """Returns the share of good units flagged, the share of spikes caught, and the average precision of defects."""
    judge, count = method(stream), len(stream.values)
    spiked = np.array([stream.spiked((seed, draw)) for draw in range(DRAWS)])
    flags, margins, caught = np.zeros(count, bool), np.zeros(count), []
    for first in range(stream.start, count, block):
        rows = np.arange(first, min(first + block, count))
        flags[rows], margins[rows] = judge.judge(stream.values[rows], stream.groups[rows])
        if (tried := rows[(rows % 5 == 0) & ~flags[rows] & ~stream.defective[rows]]).size:
            caught += judge.judge(np.vstack(spiked[:, tried]), np.tile(stream.groups[tried], DRAWS))[0].tolist()
        judge.learn(stream.values[rows], stream.groups[rows], flags[rows] & ~stream.defective[rows])
    defective = stream.defective[stream.start :]
    precision = average_precision_score(defective, -margins[stream.start :].clip(-1e300)) if defective.any() else np.nan
    return flags[stream.start :][~defective].mean(), np.mean(caught), precision


def plan_of(width):
    return Plan(characteristics=tuple(Characteristic(f"x{i + 1}") for i in range(width)))


def limits_of(good, groups):
    """Returns the control limits that an approval would freeze."""

    def by_meaning(units):
        return dict(zip(plan_of(units.shape[1]).meanings, map(characteristic_limits, units.T), strict=True))

    members = {name: good[groups == name] for name in set(groups) - {""}}
    by_group = {name: by_meaning(units) for name, units in members.items() if len(units) >= FEWEST_FOR_LIMITS}
    return ProcessLimits(by_meaning(good), None, (), 0, 0, ("Group",), by_group)


def series_of(values, groups, blamed=None, first_id=1):
    ids, blamed = first_id + np.arange(len(values)), np.zeros(values.shape, bool) if blamed is None else blamed
    labels = GroupLabels.of(groups, len(values))
    return UnitSeries(plan_of(values.shape[1]), ids, lambda row: (str(ids[row]), None), values, blamed, labels)


def changes_shown(stream, model, values, limits, block=10):
    """Yields each process change as it is shown. The engineer looks after every block, and accepts it at once."""
    groups, names = stream.groups[stream.start :][: len(values)], [each.name for each in model.inputs]
    good, blamed, decided = ~stream.defective[stream.start :], np.zeros(values.shape, bool), []
    for first in range(0, len(values), block):
        rows = np.arange(first, min(first + block, len(values)))
        found = model.assess(values[rows], groups[rows])
        if (flagged := np.flatnonzero(found.flags(model.log_epsilon))).size:
            reasons = model_reasons(model, values[rows[flagged]], found.of(flagged), names, lambda *_: "0")
            blamed[rows[flagged]] = blamed_readings(plan_of(len(names)), reasons)
            cleared = rows[flagged][good[rows[flagged]]]
            model = model.with_cleared(values[cleared], groups[cleared])
        recent = slice(max(first - 600, 0), rows[-1] + 1)
        for change in find_changes(
            series_of(values[recent], groups[recent], blamed[recent], recent.start + 1), limits, decided
        ):
            if change.id > first:
                decided.append(replace(change, state="accepted"))
                yield change


def change_figures(stream, runs=10, seed=0):
    """Returns the changes shown in 1,000 units, and the share of drifts that are named before they reach 6 sigmas.

    A drift goes from 0 to 10 sigmas over 1,000 units, or over all of a shorter stream, in a random characteristic.
    """
    model, later = Ours(stream).model, stream.values[stream.start :]
    limits = limits_of(stream.values[stream.good], stream.groups[stream.good])
    random, length, named = np.random.default_rng(seed), min(1000, len(later)), []
    for column in random.choice(np.flatnonzero(stream.sigma), runs):
        drifting = later[: int(0.6 * length)].copy()
        drifting[:, column] += random.choice([-10, 10]) * stream.sigma[column] * np.arange(len(drifting)) / length
        shown = changes_shown(stream, model, drifting, limits)
        named.append(any(f"x{column + 1}" in each.characteristics for each in shown))
    return 1000 * len(list(changes_shown(stream, model, later, limits))) / len(later), np.mean(named)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-share", type=float, default=0.4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-changes", action="store_true")
    options = parser.parse_args()
    folder = Path(os.environ["QA_ANOMALY_REFERENCE_DATA"], "streams")
    streams = [Stream.load(path, options.baseline_share) for path in sorted(folder.glob("*.npz"))]
    methods = {"QA Anomaly": Ours}
    if not options.no_peers:
        methods |= {"QA Anomaly, with no unit cleared": Frozen, "KNN": Knn, "Dynamic part average testing": DynamicPat}
    print("| Method | False alarms: median, worst | With slow findings | Spikes caught | Average precision |")
    print("|---|---|---|---|---|")
    by_stream = {}
    for name, method in methods.items():
        found = by_stream[name] = np.array(
            [[*replay(each, method, 10, options.seed), replay(each, method, 100)[0]] for each in streams]
        )
        alarms, spikes, precision, slow = found.T
        shares = [f"{np.median(each):.2%}, {each.max():.1%}" for each in (alarms, slow)]
        print(f"| {name} | {' | '.join(shares)} | {spikes.mean():.1%} | {np.nanmean(precision):.3f} |", flush=True)
    print("\n| Stream | False alarms | With slow findings | Spikes caught | Average precision |\n|---|---|---|---|---|")
    for stream, (alarms, spikes, precision, slow) in zip(streams, by_stream["QA Anomaly"], strict=True):
        print(f"| {stream.name} | {alarms:.2%} | {slow:.1%} | {spikes:.0%} | {precision:.2f} |".replace("nan", "–"))
    if not options.no_changes:
        print("\n| Stream | Process changes in 1,000 units | Drifts named before 6 sigmas |\n|---|---|---|")
        figures = np.array([change_figures(each, seed=options.seed) for each in streams])
        summary = np.median(figures[:, 0]), figures[:, 1].mean()
        for name, (shown, named) in zip(
            [*(each.name for each in streams), "Median, mean"], [*figures, summary], strict=True
        ):
            print(f"| {name} | {shown:.1f} | {named:.0%} |")


if __name__ == "__main__":
    main()
