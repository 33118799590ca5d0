"""Measures the false-alarm promise at the default 0.27%, and what is still caught under it.

    python tests/benchmarks/promise.py [simulated] [caught] [real] [--repeats N] [--method M]

Each figure is a mean over fresh baselines. The exit status is 1 if one misses its bound.
"""

import argparse
import sys

import numpy as np
from processes import GAUSSIAN, OTHERS, cavities
from reference_sets import labelled, reference_sets, split

import qa_anomaly as qa

NEW_UNITS = 2000


def report(name, share, bound, at_most=True):
    kept = share <= bound if at_most else share >= bound
    print(f"{name:58} {share:7.2%}   {'at most' if at_most else 'at least'} {bound:.2%}{'' if kept else '   MISSED'}")
    return kept


def false_alarms(draw, count, width, method, repeats):
    shares = []
    for seed in range(repeats):
        values = draw(np.random.default_rng([seed, count, width]), count + NEW_UNITS, width)
        shares.append(qa.fit(values[:count], method=method).flags(values[count:]).mean())
    return np.mean(shares)


def simulated(method, repeats):
    """Small baselines differ most from each other, so they are repeated more."""
    gaussian_sizes = (8, 2), (30, 10), (30, 60), (100, 25), (1000, 10), (5000, 30)
    for processes, sizes in (
        (GAUSSIAN, gaussian_sizes),
        (OTHERS, ((40, 2), (40, 10), (200, 10), (1000, 3), (1000, 10))),
    ):
        for name, draw in processes.items():
            for count, width in sizes:
                share = false_alarms(draw, count, width, method, repeats * min(max(200 // count, 1), 15))
                bound = 0.0054 if processes is GAUSSIAN or count >= 1000 else 0.015
                yield report(f"{name}: {count} x {width}", share, bound)


def caught(method, repeats):
    for name, draw in GAUSSIAN.items():
        for count in (100, 1000):
            shares = []
            for seed in range(5 * repeats):
                random = np.random.default_rng(seed)
                baseline, good, new = (draw(random, size, 25) for size in (count, 100, 500))
                new[np.arange(500), random.integers(25, size=500)] = random.choice([-6.5, 6.5], 500)
                shares.append(qa.fit(baseline, labelled(good, good[:3] + 40), method).flags(new).mean())
            yield report(f"6.5 sigma in one of 25, {name}: {count}", np.mean(shares), 0.99, at_most=False)
    for name, draw in (*GAUSSIAN.items(), ("four cavities", cavities)) if method == "auto" else ():
        for count, hidden, shift in ((2000, 10, 5.5), (2000, 15, 8), (500, 2, 6.5), (300, 5, 8), (100, 3, 8)):
            clean, spoilt = [], []
            for seed in range(repeats):
                values = draw(np.random.default_rng(seed), count + hidden + 500, 10)
                values[count:, seed % 10] += shift
                clean.append(qa.fit(values[:count]).flags(values[-500:]).mean())
                spoilt.append(qa.fit(values[:-500]).flags(values[-500:]).mean())
            title = f"{shift} sigma after {hidden} like it in {count}, {name}"
            yield report(title, np.mean(spoilt), 0.9 * np.mean(clean), at_most=False)


def real(method, repeats):
    means = []
    for name, values, defective in reference_sets():
        splits = (split(values, defective, seed) for seed in range(repeats))
        models = ((qa.fit(each.baseline, method=method), each) for each in splits)
        means.append(np.mean([m.flags(np.vstack([s.validation_good, s.test_good])).mean() for m, s in models]))
        yield report(name, means[-1], 0.03)
    yield report("Mean of the real sets", np.mean(means), 0.006)


if __name__ == "__main__":
    parts = {"simulated": simulated, "caught": caught, "real": real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    results = [kept for part in given.parts for kept in parts[part](given.method, given.repeats)]
    sys.exit(not all(results))
