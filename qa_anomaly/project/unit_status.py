"""Fills in what labels, exclusions, holds and dispositions say about each of many units.

`core.status` decides for every serial that an engineer has acted on. The others need only their verdicts.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row, select

from qa_anomaly.core.status import Attempt, Status, UnitHistory
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.core.units import FACTS, Units, hashes_of, key_of
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.document_types import signed_unit_ids
from qa_anomaly.project.storage.rows import checked_rows
from qa_anomaly.project.storage.schema import marks
from qa_anomaly.project.storage.unit_histories import read_decisions
from qa_anomaly.stats.arrays import Bools, Ints

_LABELS = {"good": False, "defective": True}
_FLAGGED = pl.col("verdict") == Verdict.INSPECT
_DECIDED = pl.Schema({name: FACTS[name] for name in ("status", "was_held", "held", "finding", "decision", "defective")})


def with_verdict_status(facts: pl.DataFrame) -> pl.DataFrame:
    """Fill the status of units as if each had one attempt, and no engineer had acted on it."""
    return facts.with_columns(
        status=_status(_FLAGGED, pl.col("verdict")),
        was_held=_FLAGGED,
        held=_FLAGGED.fill_null(False),
        defective="source_label",
    )


def with_status(database: Database, units: Units, serial_keys: Sequence[str] | None = None) -> pl.DataFrame:
    """Return the facts as they stood at `units.seen`. `serial_keys` says that the units have only these serials."""
    seen = units.seen
    with database.read() as connection:
        marked = checked_rows(connection, marks, select(marks).where(marks.c.id <= seen.mark).order_by(marks.c.id))
        decided, intervened = read_decisions(connection, serial_keys)
    facts = with_verdict_status(units.facts.select("verdict", "source_label").rechunk()).to_dict()
    facts |= {
        name: pl.repeat(None, len(units), dtype=FACTS[name], eager=True)
        for name in ("finding", "decision", "is_marked", "excluded")
    }
    included = _apply_marks(facts, units, marked)

    hashes, keys = units.serial_hashes, [*decided.keys() | intervened.keys()]
    acted_on = pl.Series(hashes).is_in(pl.Series(hashes_of(pl.Series(keys, dtype=pl.String))).implode()).to_numpy()
    chosen = acted_on.copy()
    chosen[units.repeated] = True
    rows = np.flatnonzero(chosen & units.is_inspection)
    attempts = units.facts.select("number", "verdict", "is_complete", "is_correction", "serial")[rows]
    attempts = attempts.with_columns(row=rows, hash=hashes[rows], acted_on=acted_on[rows])

    flagged = _FLAGGED.any().over("hash")
    for column in attempts.select(status=_status(flagged, pl.col("verdict").last().over("hash")), was_held=flagged):
        facts[column.name].scatter(rows, column)

    by_serial = (
        attempts.filter("acted_on")
        .group_by(key_of(pl.col("serial")).alias("key"))
        .agg(pl.exclude("serial", "hash", "acted_on"))
    )
    places, found = list[int](), list[tuple[object, ...]]()
    for key, *columns, own_rows in by_serial.iter_rows():
        history = UnitHistory(
            list(map(Attempt, *columns)),
            [each for each in decided[key] if each.id <= seen.disposition],
            [each for each in intervened[key] if each.id <= seen.intervention],
        )
        places += own_rows
        found += _decided_facts(history)
    decisions = (
        pl.DataFrame(found, _DECIDED, orient="row").with_columns(row=pl.Series(places, dtype=pl.Int64)).sort("row")
    )
    for name in _DECIDED.names()[:-1]:
        facts[name].scatter(decisions["row"], decisions[name])
    labelled = decisions.drop_nulls("defective")
    facts["defective"].scatter(labelled["row"], labelled["defective"])
    facts["is_marked"].scatter(labelled["row"], None)

    # Readings that the operator took back count for nothing, unless the engineer says otherwise.
    corrected = attempts.filter(pl.col("is_correction").shift(-1).over("hash"))["row"]
    unclaimed = facts["defective"][corrected].is_null() & facts["excluded"][corrected].is_null()
    facts["excluded"].scatter(
        corrected.filter(unclaimed & ~pl.Series(included[corrected])), "Corrected by a later entry"
    )

    # A column that stays blank goes on sharing its memory with the other blank ones.
    status = pl.DataFrame(
        {
            name: each
            for name, each in facts.items()
            if name not in ("verdict", "source_label") and (each.count() or units.facts[name].count())
        }
    )
    # Piece by piece, because polars copies a whole frame whose columns are cut at different rows.
    ends = [0, *accumulate(units.facts["id"].chunk_lengths())]
    return pl.concat([units.facts[start:end].with_columns(status[start:end]) for start, end in pairwise(ends)])


def marked_ids(mark: Row[Any]) -> Ints:
    numbers = np.frombuffer(mark.unit_ids, "<i8")
    return signed_unit_ids(numbers) if mark.origin is None else unit_ids(Origin(mark.origin), numbers)


def _status(flagged: pl.Expr, last_verdict: pl.Expr) -> pl.Expr:
    cases = {
        Status.ON_HOLD: flagged,
        Status.OK: last_verdict == Verdict.OK,
        Status.NOT_JUDGED: last_verdict.is_not_null(),
    }
    return pl.coalesce(pl.when(case).then(pl.lit(each.value, FACTS["status"])) for each, case in cases.items())


def _apply_marks(facts: dict[str, pl.Series], units: Units, marked: Sequence[Row[Any]]) -> Bools:
    """Fill labels and exclusions from the newest marks. Return the units that they include or exclude."""
    label, use = np.full((2, len(units) + 1), -1, np.int32)  # the spare place takes the units that were withdrawn
    for place, mark in enumerate(marked):
        rows = units.rows_of(marked_ids(mark))
        (use if mark.mark in ("excluded", "included") else label)[rows] = -1 if mark.mark == "unmarked" else place
    rows = np.flatnonzero(label[:-1] >= 0)
    facts["defective"].scatter(
        rows, pl.Series([_LABELS.get(each.mark) for each in marked], dtype=pl.Boolean)[label[rows]]
    )
    facts["is_marked"].scatter(rows, True)
    rows = np.flatnonzero(use[:-1] >= 0)
    reasons = pl.Series([each.reason if each.mark == "excluded" else None for each in marked], dtype=pl.String)
    facts["excluded"].scatter(rows, reasons[use[rows]])
    return np.asarray(use[:-1] >= 0)


def _decided_facts(history: UnitHistory[Attempt]) -> Iterator[tuple[object, ...]]:
    """Yield the columns of `_DECIDED` for each attempt."""
    status, was_held, labels = history.status, history.was_held, history.finding_labels()
    for each in history.attempts:
        decided = history.covering(each.id)
        waits = (each.verdict == Verdict.INSPECT and not decided) or (
            each is history.attempts[-1] and not history.held_by
        )
        words = (decided.finding.value, decided.decision.value) if decided else (None, None)
        yield status.value, was_held, status is Status.ON_HOLD and waits, *words, labels.get(each.id)
