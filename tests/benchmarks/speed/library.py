"""The Python API, by itself and against its peers."""

import json
import time
from functools import partial
from itertools import count, cycle

import numpy as np

import qa_anomaly as qa
from tests.benchmarks.speed.cases import LOT
from tests.benchmarks.speed.data import parts
from tests.benchmarks.speed.measuring import TooLong, attempt, interleaved, note, seconds


def fit(case):
    from scipy.stats import multivariate_normal
    from sklearn.covariance import EmpiricalCovariance
    from sklearn.metrics import precision_recall_curve

    good, values, defective = _arrays(case)

    def best_cut(oddness):
        precision, recall, cuts = precision_recall_curve(defective, oddness)
        return cuts[np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])]

    works = {
        "qa.fit": lambda: qa.fit(good, (values, defective), method="multivariate"),
        "scikit-learn": lambda: best_cut(EmpiricalCovariance().fit(good).mahalanobis(values)),
        "SciPy": lambda: best_cut(-multivariate_normal(good.mean(0), np.cov(good, rowvar=False)).logpdf(values)),
    }
    _race(7 if case.units > 100_000 else 51, works)


def flags(case):
    from pyod.models.iforest import IForest
    from pyod.models.knn import KNN

    good, values, defective = _arrays(case)
    judges = {
        "model.flags": qa.fit(good, (values, defective)).flags,
        "KNN": KNN().fit(good).predict,
        "Isolation Forest": IForest().fit(good).predict,
    }
    units = {name: cycle(values[:, None]) for name in judges}
    _race(201, {name: lambda name=name: judges[name](next(units[name])) for name in judges})


def api(case):
    """Time each call once in one program. Calls that only read the project run first."""
    path, unit, serials = case.project(), json.loads((case.folder / "unit.json").read_text()), count()
    qa.Project.create("warm-up.qaproj").close()
    if not case.inspected:
        with qa.Project.create("new.qaproj") as new:
            _time("import", lambda: new.history.import_files(case.folder / "history.csv"))
    _time("open", lambda: qa.Project.open(path).close())
    with qa.Project.open(path) as project:
        reports, lot, fitted = project.reports, qa.UnitFilter(tags=(("Lot", LOT),)), []
        steps = {
            "list units": project.units,
            "holds": project.holds.waiting,
            "stats": project.trends.capability,
            "shape": lambda: project.planning.survey().study("Diameter 1"),
            "correlations": lambda: project.planning.survey().correlations(),
            "compare methods": project.workbench.compare,
            "misses": lambda: project.workbench.mistakes(1),
            "rehearse": lambda: project.workbench.rehearse(1),
            "blind spots": lambda: project.workbench.blind_spots(1),
            **{f"lot report, {kind}": partial(reports.export, f"lot.{kind}", lot) for kind in ("pdf", "xlsx", "csv")},
            "unit record": lambda: reports.export("unit.pdf", qa.UnitFilter(serial="S-5000000")),
            "model record": lambda: reports.on_model().save("model.pdf"),
            "export all, csv": lambda: reports.export("all.csv", progress=_within(case.patience), history=True),
            "verify": lambda: _check(project.verify(_within(case.patience))),
            "back up": lambda: project.back_up(_within(case.patience)),
            "fit": lambda: fitted.append(project.fit()[0]),
            "approve": lambda: project.approve(fitted[0]),
        }
        for name, work in steps.items():
            _time(name, work)
        with attempt("api: inspect one"):
            _race(21, {"api: inspect one": lambda: project.inspect(f"N-{next(serials)}", unit)})
        _time("dispose", lambda: project.holds.dispose([project.inspect("HELD", {}).serial], "good", "release"))
        batch = case.folder / "batch.csv"
        _time("inspect a file", lambda: project.inspections.record(project.history.entries_from(batch)))


def _arrays(case):
    """Return data without missing values, which the peers reject, and a quarter as many labelled units again."""
    random = np.random.default_rng()
    values, defective = parts(case.units, case.width, random)
    return values[~defective], *parts(case.units // 4, case.width, random)


def _race(rounds, works):
    for work in works.values():
        work()
    interleaved(rounds, {name: partial(seconds, work) for name, work in works.items()})


def _time(name, work):
    with attempt(f"api: {name}"):
        note(f"api: {name}", seconds(work))


def _within(patience):
    end = time.perf_counter() + patience

    def progress(*_):
        if time.perf_counter() > end:
            raise TooLong(patience)

    return progress


def _check(verification):
    assert verification.ok, verification.summary
