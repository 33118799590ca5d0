"""Ranks the defects of each labelled reference set by Auto and by PyOD's detectors, on the same splits.

    python tests/benchmarks/detection.py [--seeds N]

It needs the `benchmark` extra. The peers run with their defaults on standardised readings. "Caught" is the share of
test defects beyond the 99th percentile of the good test units. "New kind" is the same share for good test units with
one characteristic moved by 4 standard deviations. The exit status is 1 if Auto misses a target.
"""

import argparse
import sys
import warnings
from collections import defaultdict

import numpy as np
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.ocsvm import OCSVM
from reference_sets import reference_sets, split
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import StandardScaler

import qa_anomaly as qa

PLAIN, TAUGHT = "Auto, no labels", "Auto, at most 10 labelled defects"
FIGURES = "ROC AUC", "Average precision", "Caught at 1%", "New kind caught at 1%"
TARGETS = (PLAIN, 1, 0.71), (TAUGHT, 1, 0.74), (TAUGHT, 2, 0.45)


def ours(method="auto", labels=0):
    def fit(parts):
        model = qa.fit(parts.baseline, parts.validation(labels) if labels else None, method)
        return lambda values: -model.log_density(values)

    return fit


def peer(make):
    def fit(parts):
        scaler = StandardScaler().fit(parts.baseline)
        detector = make().fit(scaler.transform(parts.baseline))
        return lambda values: detector.decision_function(scaler.transform(values))

    return fit


DETECTORS = {
    "PyOD ECOD": peer(ECOD),
    "PyOD Isolation Forest": peer(lambda: IForest(random_state=0)),
    "PyOD OCSVM": peer(OCSVM),
    "PyOD LOF": peer(LOF),
    "PyOD KNN": peer(KNN),
    "`independent`": ours("independent"),
    "`multivariate`": ours("multivariate"),
    PLAIN: ours(),
    TAUGHT: ours(labels=10),
}


def new_kind(parts, seed):
    random, units, sigma = np.random.default_rng(seed), parts.test_good[:200].copy(), parts.baseline.std(axis=0)
    columns = random.choice(np.flatnonzero(np.ptp(parts.baseline, axis=0)), len(units))
    units[np.arange(len(units)), columns] += random.choice([-4, 4], len(units)) * sigma[columns]
    return units


def figures(score, parts, seed):
    values, defective = parts.test()
    scores = score(values)
    limit = np.quantile(scores[~defective], 0.99)
    ranking = roc_auc_score(defective, scores), average_precision_score(defective, scores)
    return *ranking, np.mean(scores[defective] > limit), np.mean(score(new_kind(parts, seed)) > limit)


def table(headers, rows):
    print("", *(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows)), sep="\n")


def main(seeds):
    results, names = defaultdict(list), []
    for name, values, defective in reference_sets():
        print(name, file=sys.stderr)
        names.append(name)
        splits = [split(values, defective, seed) for seed in range(seeds)]
        for title, fit in DETECTORS.items():
            results[title].append(np.mean([figures(fit(each), each, i) for i, each in enumerate(splits)], axis=0))
    by_set = ([name, *(f"{each[i][1]:.3f}" for each in results.values())] for i, name in enumerate(names))
    table(["Average precision", *results], by_set)
    means = {title: np.mean(each, axis=0) for title, each in results.items()}
    table(["Detector", *FIGURES], ([title, *(f"{x:.3f}" for x in each)] for title, each in means.items()))
    missed = [f"{title}: {FIGURES[i]} is below {least}" for title, i, least in TARGETS if means[title][i] < least]
    return "\n".join(missed) or None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    warnings.filterwarnings("ignore", module="pyod")  # ECOD takes the skewness of constant columns
    sys.exit(main(parser.parse_args().seeds))
