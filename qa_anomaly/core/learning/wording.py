"""Tells the engineer what a fit chose, and what to know about it."""

from collections.abc import Sequence

import numpy as np

from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.learning.baseline import Baseline
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.densities import Density, Method, Unskewed
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.gaussian import Multivariate
from qa_anomaly.stats.neighbours import Neighbours
from qa_anomaly.stats.strays import Strays

_MOST_NAMES = 4
_NAMED = {
    "independent": "One Gaussian for each characteristic, multiplied together; correlations are not checked.",
    "multivariate": "One Gaussian with the full covariance of the characteristics.",
    "average": "The mean of one Gaussian density for each characteristic; correlations are not checked.",
    "neighbours": "Each unit is compared with its nearest good units.",
}


def summary_of(
    method: Method, density: Density, baseline: Baseline, names: Sequence[str], defects: int, strays: list[Strays]
) -> str:
    if method != "auto":
        return _NAMED[method]
    if isinstance(density, Neighbours):
        worst = np.abs(baseline.departures).max(axis=0)
        odd = [names[column] for column in np.argsort(-worst).tolist() if worst[column] > 4]
        why = f"(see the shape of {listed(odd, _MOST_NAMES)})" if odd else "(they form groups or follow a curve)"
        choice = f"compares each unit with its nearest good units, because they are not one bell-shaped cloud {why}"
    elif len(baseline.values) < 2 * len(names) + 10:
        choice = "chose one Gaussian, because there are too few good units to show any other shape"
    elif isinstance(density, Unskewed):
        skewed = listed(np.compress(density.unskewing.power != 1, names).tolist(), _MOST_NAMES)
        choice = f"chose one Gaussian, because the good units form one bell-shaped cloud after unskewing {skewed}"
    else:
        choice = "chose one Gaussian, because the good units form one bell-shaped cloud"
    count = sum(len(each.rows) for each in strays)
    also = [f"learnt from {defects:,} known defects"] if defects else []
    if count:
        also.append(f"set {counted(count, 'stray unit')} aside")
    return f"Auto {choice}. It {' and '.join(also)}." if also else f"Auto {choice}."


def notes_on(
    settings: FitSettings,
    density: Density,
    limit: FalseAlarmLimit,
    baseline: Baseline,
    characteristics: Sequence[Characteristic],
    strays: list[Strays],
    left_out: int,
) -> tuple[str, ...]:
    notes, whole = [], baseline.moments
    if short := limit.units_short(settings.false_alarm_rate):
        more = f"about {short:,} more in the baseline" if whole.count < 20_000 else "a higher rate"
        notes.append(
            f"The false-alarm rate is an estimate: {whole.count:,} good units are too few to promise "
            f"{100 * settings.false_alarm_rate:.3g}%. That needs {more}."
        )
    if isinstance(density, Multivariate) and density.shrinkage and settings.method != "auto":
        notes.append("The covariance was singular (too few units, or a redundant column) and was shrunk.")
    constant = [i for i in np.flatnonzero(whole.least == whole.greatest).tolist() if not characteristics[i].resolution]
    if constant:
        guesses = listed([f"{characteristics[i].name} ({baseline.steps[i]:.3g})" for i in constant], _MOST_NAMES)
        notes.append(f"These never varied, so their gauge step was guessed: {guesses}. Give their resolution.")
    set_aside = sum(len(each.rows) for each in strays)
    if copies := left_out - set_aside:
        notes.append(f"Left out of the fit as exact copies of other units: {copies:,}. Was a file given twice?")
    if (share := set_aside / whole.count) > settings.false_alarm_rate:
        notes.append(
            f"Units like those set aside will be flagged. If they are good, that adds about {share:.1%} of false "
            "alarms: put them back."
        )
    return tuple(notes)


def why_set_aside(strays: Strays, name: str, reading: str) -> str:
    match strays.cause:
        case "reading":
            return f"{name} = {reading} is far from all other units."
        case "pattern":
            return f"{name} = {reading} does not fit its other readings at all."
        case "group":
            return f"One of {len(strays.rows):,} alike that lie apart from the rest, mainly in {name} ({reading})."
