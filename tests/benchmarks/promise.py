"""Measures the false-alarm promise at the default 0.27%, and what is still caught under it.

    python tests/benchmarks/promise.py [simulated] [caught] [real] [--repeats N] [--method M]

Each figure is a mean over fresh baselines; in brackets is `multivariate`. The exit status is 1 if one misses its bound.
"""

import argparse
import sys

import numpy as np
from processes import GAUSSIAN, OTHERS, cavities
from reference_sets import labelled, reference_sets, split

import qa_anomaly as qa

NEW_UNITS, SHIFT = 2000, 5


def report(name, share, bound, at_most=True, more=""):
    kept = share <= bound if at_most else share >= bound
    outcome = "" if kept else "   MISSED"
    print(f"{name:58} {share:7.2%}   {'at most' if at_most else 'at least'} {bound:.2%}{more}{outcome}", flush=True)
    return kept


def shifted(random, units, sigma):
    """Return each unit with one characteristic moved by `SHIFT` standard deviations."""
    units, columns = units[:300].copy(), random.choice(np.flatnonzero(sigma), min(len(units), 300))
    units[np.arange(len(units)), columns] += random.choice([-SHIFT, SHIFT], len(units)) * sigma[columns]
    return units


def flagged(baseline, method, good, *others):
    """Return the false-alarm rate, then the share of each of `others` flagged by this method and by `multivariate`."""
    model, gaussian = (qa.fit(baseline, method=each) for each in (method, "multivariate"))
    return [model.flags(good).mean(), *(each.flags(units).mean() for units in others for each in (model, gaussian))]


def simulated_shares(draw, count, width, method, seed):
    random = np.random.default_rng([seed, count, width])
    values = draw(random, count + NEW_UNITS, width)
    return flagged(values[:count], method, values[count:], shifted(random, values[count:], values.std(axis=0)))


def real_shares(parts, method, seed):
    moved = shifted(np.random.default_rng(seed), parts.test_good, parts.baseline.std(axis=0))
    good = np.vstack([parts.validation_good, parts.test_good])
    return flagged(parts.baseline, method, good, moved, parts.test_defects)


def catches(shares):
    pairs = zip((f"{SHIFT} sd", "defects"), shares[1::2], shares[2::2], strict=False)
    return "".join(f"   {kind} caught {ours:.0%} ({gaussian:.0%})" for kind, ours, gaussian in pairs)


def simulated(method, repeats):
    """Small baselines differ most from each other, so they are repeated more."""
    gaussian_sizes = (8, 2), (30, 10), (30, 60), (100, 25), (1000, 10), (5000, 30)
    for processes, sizes in (
        (GAUSSIAN, gaussian_sizes),
        (OTHERS, ((40, 3), (40, 10), (200, 10), (1000, 3), (1000, 10))),
    ):
        for name, draw in processes.items():
            for count, width in sizes:
                seeds = range(repeats * min(max(200 // count, 1), 15))
                shares = np.mean([simulated_shares(draw, count, width, method, seed) for seed in seeds], axis=0)
                bound = 0.0054 if processes is GAUSSIAN or count >= 1000 else 0.015
                yield report(f"{name}: {count} x {width}", shares[0], bound, more=catches(shares))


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
        shares = [real_shares(split(values, defective, seed), method, seed) for seed in range(repeats)]
        means.append(np.mean(shares, axis=0))
        yield report(name, means[-1][0], 0.03, more=catches(means[-1]))
    shares = np.mean(means, axis=0)
    yield report("Mean of the real sets", shares[0], 0.006, more=catches(shares))


if __name__ == "__main__":
    parts = {"simulated": simulated, "caught": caught, "real": real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    results = [kept for part in given.parts for kept in parts[part](given.method, given.repeats)]
    sys.exit(not all(results))
