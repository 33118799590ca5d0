"""What every reader of files ends in: units and problems."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Measurements:
    source: str  # the file's name
    fingerprint: str  # of the content, so that the same file twice adds nothing
    characteristics: tuple[Characteristic, ...]
    facts: pl.DataFrame  # serial (text), time (on the plant's clock), defective; each may be null
    tags: pl.DataFrame  # a text column a tag
    values: Floats  # (n, d); NaN = missing
    texts: pl.DataFrame  # the same cells as text that `parse_reading` reads as `values`, or refuses where that is NaN
    problems: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def entries(self) -> Iterator[Entry]:
        """The units as attempts to be judged. One without a serial is named by its file's content and its place."""
        names = [each.name for each in self.characteristics]
        tags = self.tags.iter_rows(named=True)
        rows = zip(self.facts.iter_rows(), self.texts.fill_null("").iter_rows(), strict=True)
        for number, ((serial, time, defective), texts) in enumerate(rows, 1):
            yield Entry(
                serial=serial or f"{self.source} {self.fingerprint[:6]} #{number}",
                readings=dict(zip(names, texts, strict=True)),
                tags={tag: value for tag, value in next(tags, {}).items() if value},
                source=self.source,
                measured_at=time,
                failed_at_source=bool(defective),
            )
