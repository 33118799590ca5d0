"""The newest record ids, which show whether a project has changed."""

from typing import NamedTuple


class Watermark(NamedTuple):
    """The newest id of each kind of record when someone looked, or 0."""

    inspection: int = 0
    disposition: int = 0
    intervention: int = 0
    mark: int = 0
    lesson: int = 0
