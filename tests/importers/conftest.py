import math

import pytest

from qa_anomaly.importers.files import read_file
from qa_anomaly.importers.options import ReadOptions


class Read:
    """Measurements as plain lists."""

    def __init__(self, measurements):
        self.whole = measurements
        self.names = [each.name for each in measurements.characteristics]
        self.uoms = [each.uom for each in measurements.characteristics]
        self.limits = [
            tuple(None if limit is None else float(limit) for limit in (each.lower, each.upper))
            for each in measurements.characteristics
        ]
        self.values = [[None if math.isnan(value) else value for value in row] for row in measurements.values.tolist()]
        self.serials, self.times, self.defective = (column.to_list() for column in measurements.facts)
        self.tags = measurements.tags.to_dict(as_series=False)
        self.problems = [each.text for each in measurements.problems]
        self.notes = " ".join(each.text for each in measurements.notes)


@pytest.fixture
def read(tmp_path):
    """Reads a path, or text or bytes as the content of a file."""

    def call(content, name="units.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(read_file(path, ReadOptions(**options)))

    return call
