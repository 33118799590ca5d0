"""Tells the engineer what a fit chose, and what to know about it."""

from collections.abc import Sequence

import numpy as np

from qa_anomaly.core.groups import Groups
from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.detectors.protocol import DetectorFit
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.outliers.baseline import Outliers

_MOST_NAMES = 4


def summary_of(
    fit: DetectorFit, names: Sequence[str], defects: int, outliers: list[Outliers], groups: Groups | None
) -> str:
    summary = fit.summary.format(names=listed([names[column] for column in fit.named], _MOST_NAMES))
    also = [f"learnt from {defects:,} known defects"] if fit.uses_defects else []
    if count := sum(len(each.rows) for each in outliers):
        also.append(f"set {counted(count, 'outlier')} aside")
    if groups:
        by = f" by {' and '.join(groups.tags)}" if groups.tags else ""
        summary = f"There are {len(groups.names)} groups{by}, and each unit is judged within its own. {summary}"
    return f"{summary} It {' and '.join(also)}." if also else summary


def notes_on(
    settings: FitSettings,
    limit: FalseAlarmLimit,
    baseline: Baseline,
    characteristics: Sequence[Characteristic],
    outliers: list[Outliers],
    left_out: int,
) -> tuple[str, ...]:
    notes, whole = [], baseline.moments
    if short := limit.units_short(settings.false_alarm_rate):
        more = f"about {short:,} more in the baseline" if whole.count < 20_000 else "a higher rate"
        notes.append(
            f"The false-alarm rate is an estimate: {whole.count:,} good units are too few to promise "
            f"{100 * settings.false_alarm_rate:.3g}%. That needs {more}."
        )
    constant = [i for i in np.flatnonzero(whole.least == whole.greatest).tolist() if not characteristics[i].resolution]
    if constant:
        guesses = listed([f"{characteristics[i].name} ({baseline.steps[i]:.3g})" for i in constant], _MOST_NAMES)
        notes.append(f"These never varied, so their gauge step was guessed: {guesses}. Give their resolution.")
    if baseline.wanders:
        notes.append(
            "The process wanders, so false alarms come in runs, and the expected rate counts each run once. Clear the "
            "good units that are held: the model then accepts the rest of their run."
        )
    set_aside = sum(len(each.rows) for each in outliers)
    if copies := left_out - set_aside:
        notes.append(f"Left out of the fit as exact copies of other units: {copies:,}. Was a file given twice?")
    if (share := set_aside / whole.count) > settings.false_alarm_rate:
        notes.append(
            f"Units like those set aside will be flagged. If they are good, that adds about {share:.1%} of false "
            "alarms: put them back."
        )
    return tuple(notes)


def why_set_aside(outliers: Outliers, name: str, reading: str) -> str:
    match outliers.cause:
        case "reading":
            return f"{name} = {reading} is far from all other units."
        case "pattern":
            return f"{name} = {reading} does not fit its other readings at all."
        case "group":
            return f"One of {len(outliers.rows):,} alike that lie apart from the rest, mainly in {name} ({reading})."
