"""The cleared units that teach the model in force, and the model that has learnt from them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, exists, select

from qa_anomaly.core.groups import GroupLabels
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.model_versions import ModelVersion
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.unit_ids import is_inspection, numbers_of
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.context import Context
from qa_anomaly.project.models import Models
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.inspection_rows import inspection_of
from qa_anomaly.project.storage.rows import append_many, is_intact
from qa_anomaly.project.storage.schema import inspections, lessons
from qa_anomaly.stats.arrays import blocks
from qa_anomaly.stats.cleared_units import MOST_CLEARED, ClearedUnits


class _Taught(NamedTuple):
    last_lesson: int
    lessons: dict[int, ClearedUnits]  # by inspection
    model: ModelVersion


class Lessons:
    def __init__(self, context: Context, plans: Plans, models: Models) -> None:
        self._context, self._plans, self._models = context, plans, models
        self._latest: _Taught | None = None

    def cleared(self) -> list[tuple[Inspection, ClearedUnits]]:
        """Return the cleared units that the model in force has learnt from, with their lessons, the latest first."""
        with self._context.database.read() as connection:
            now = self._context.database.latest_ids(connection)
            learnt = self._taught(connection, now.model_version, now.last_lesson).lessons if now.model_version else {}
            return [(each, learnt[each.id]) for each in self._inspections(connection, list(learnt)[::-1])]

    def model(self, connection: Connection, version: int, last_lesson: int) -> ModelVersion:
        """Return a model as it stood after a lesson. It has learnt from the units that were cleared since its fit."""
        return self._taught(connection, version, last_lesson).model

    def _taught(self, connection: Connection, version: int, last_lesson: int) -> _Taught:
        stored, latest = self._models.read(connection, version), self._latest
        if not last_lesson:
            return _Taught(last_lesson, {}, stored)
        latest = latest if latest and latest.model.version == version else _Taught(0, {}, stored)
        if latest.last_lesson != last_lesson:
            ids = _in_force(connection, stored, last_lesson)
            new = self._inspections(connection, [each for each in ids if each not in latest.lessons])
            known = latest.lessons | dict(self._lessons_of(connection, stored.model, new))
            in_force = {each: known[each] for each in ids if each in known}
            model = stored.model.taught(list(in_force.values()))
            latest = self._latest = _Taught(last_lesson, in_force, replace(stored, model=model))
        return latest

    def _lessons_of(
        self, connection: Connection, model: Model, cleared: Sequence[Inspection]
    ) -> Iterator[tuple[int, ClearedUnits]]:
        """Yield each inspection's id and what it teaches. One that lacks a reading that the model needs is left out."""
        for version, group in groupby(cleared, lambda each: each.plan_version):
            if model.changed_in(plan := self._plans.read(connection, version)):
                continue
            run = list(group)
            units = values_of(plan, [each.entry for each in run])[:, model.columns_in(plan)]
            labels = GroupLabels.of([model.label_of(each.entry.tags) for each in run], len(run))
            with np.errstate(all="ignore"):
                usable = np.flatnonzero(np.isfinite(model.preprocessor(units)).all(axis=1))
            if usable.size:
                found = model.cleared_units(units[usable], labels[usable])
                yield from ((run[row].id, found[[place]]) for place, row in enumerate(usable))

    def _inspections(self, connection: Connection, ids: Sequence[int]) -> list[Inspection]:
        found = {}
        for row in connection.execute(select(inspections).where(inspections.c.id.in_(ids))).all():
            with suppress(DamagedError):  # a damaged row teaches nothing, and must not stop the line
                found[row.id] = inspection_of(row, self._plans.lookup(connection))
        return [found[each] for each in ids if each in found]


def add_lessons(connection: Connection, attempts: Iterable[Inspection], stamp: Mapping[str, str]) -> None:
    rows = ({"serial_key": name_key(each.serial), "inspection_id": each.id} for each in attempts)
    append_many(connection, lessons, rows, **stamp)


def take_lessons_back(connection: Connection, serial_keys: Iterable[str], stamp: Mapping[str, str]) -> None:
    """Make the model forget these serials, if it has learnt from them."""
    keys = sorted(set(serial_keys))
    for block in blocks(len(keys)):
        query = select(lessons.c.serial_key, lessons.c.inspection_id).where(lessons.c.serial_key.in_(keys[block]))
        latest = {row.serial_key: row.inspection_id for row in connection.execute(query.order_by(lessons.c.id))}
        rows = ({"serial_key": key} for key, taught in latest.items() if taught)
        append_many(connection, lessons, rows, inspection_id=None, **stamp)


def _in_force(connection: Connection, stored: ModelVersion, last_lesson: int) -> list[int]:
    """Return the latest inspections that teach a model as of a lesson, the oldest first."""
    later = lessons.alias()
    replaced = exists().where(
        later.c.serial_key == lessons.c.serial_key, later.c.id > lessons.c.id, later.c.id <= last_lesson
    )
    # A fit knows the units that were cleared before it, but for those that it set aside as outliers.
    aside = np.array([each.unit_id for each in stored.record.set_aside], np.int64)
    numbers = np.sort(numbers_of(aside[is_inspection(aside)]))[-10 * MOST_CLEARED :].tolist()
    is_unknown = (lessons.c.id > stored.record.last_lesson) | lessons.c.inspection_id.in_(numbers)
    query = select(lessons).where(
        lessons.c.id <= last_lesson, is_unknown, lessons.c.inspection_id.is_not(None), ~replaced
    )
    rows = connection.execute(query.order_by(lessons.c.id.desc()).limit(MOST_CLEARED)).all()
    return [row.inspection_id for row in reversed(rows) if is_intact(lessons, row)]
