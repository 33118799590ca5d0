"""Decides which verdict the panel shows. An OK is never shown beside another unit, and no other verdict is missed."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Verdict

_SEEN_AFTER = 1.0  # seconds on the panel before a verdict counts as seen
_RECENT = 12


@dataclass(frozen=True, order=True)
class StoppedUnits:
    """Holds the serials that may not ship, as of these record counts. The greater of two instances is the newer."""

    inspection_count: int = 0
    change_count: int = 0
    serial_keys: frozenset[str] = field(default=frozenset(), compare=False)


class VerdictQueue:
    def __init__(self, unseen: Mapping[int, str]) -> None:
        self.current: Inspection | None = None
        self.unseen = dict(unseen)  # the serials of units that are not OK, by inspection id, the oldest first
        self.recent: deque[Inspection] = deque(maxlen=_RECENT)  # the newest first
        self._since = 0.0
        self.stopped = StoppedUnits()

    def post(self, inspection: Inspection, typed_here: bool, busy: bool) -> None:
        """Show or queue a new verdict. `busy` means that another unit is being typed, saved or questioned."""
        if all(each.id != inspection.id for each in self.recent):
            self.recent.appendleft(inspection)
        doubtful = inspection.verdict is not Verdict.OK
        if (doubtful or not busy) if typed_here else not (busy or self._is_doubtful):
            self._show(inspection)
            self._since = monotonic() if typed_here and not busy else inf  # else nobody is waiting to read it
        elif doubtful:
            self.unseen[inspection.id] = inspection.serial

    def _show(self, inspection: Inspection) -> None:
        if self.current and self.current.id != inspection.id:
            self.withdraw()
        self.unseen.pop(inspection.id, None)
        self.current = inspection

    def withdraw(self) -> None:
        """Clear the panel. A verdict other than OK moves to the list of unseen ones."""
        if self.current and self._is_doubtful:
            self.unseen[self.current.id] = self.current.serial
        self.current = None

    def move_on(self) -> None:
        """Clear the panel because the operator has begun the next unit."""
        if monotonic() - self._since < _SEEN_AFTER:
            self.withdraw()
        self.current = None

    def review(self, inspection: Inspection) -> None:
        """Show a verdict that the operator asked for. It counts as seen at once."""
        self.unseen.pop(inspection.id, None)
        self.current, self._since = inspection, -inf

    def note_stopped(self, stopped: StoppedUnits) -> None:
        self.stopped = max(stopped, self.stopped)  # answers can arrive out of order

    def is_superseded(self, inspection: Inspection) -> bool:
        """Return whether an attempt passed, and its unit is known here to have been stopped since."""
        key, known_up_to = name_key(inspection.serial), self.stopped.inspection_count
        unchecked = (each for each in self.recent if each.id > max(inspection.id, known_up_to))
        last = next((each for each in unchecked if name_key(each.serial) == key), inspection)
        is_stopped = inspection.id <= known_up_to and key in self.stopped.serial_keys
        return inspection.verdict is Verdict.OK and (is_stopped or last.verdict is not Verdict.OK)

    def neighbour(self, step: int) -> Inspection | None:
        """Return the recent inspection `step` places older than the current one, or the newest if none is current."""
        ids = [each.id for each in self.recent]
        place = ids.index(self.current.id) + step if self.current and self.current.id in ids else 0
        return self.recent[place] if 0 <= place < len(ids) else None

    @property
    def unacknowledged(self) -> dict[int, str]:
        """The unseen units, and the one on the panel unless it is OK or the operator asked to see it."""
        if self.current and self._is_doubtful and self._since > -inf:
            return self.unseen | {self.current.id: self.current.serial}
        return dict(self.unseen)

    @property
    def passed_serials(self) -> list[str]:
        on_screen = [*self.recent, *filter(None, [self.current])]
        return [each.serial for each in on_screen if each.verdict is Verdict.OK]

    @property
    def says_keep_back(self) -> bool:
        return self.current is not None and self.is_superseded(self.current)

    @property
    def _is_doubtful(self) -> bool:
        return self.current is not None and self.current.verdict is not Verdict.OK
