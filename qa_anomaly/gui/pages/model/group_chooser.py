"""Chooses the tags whose groups the next fit judges each unit within."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from qa_anomaly.gui.pages.model.controller import DraftController


class GroupChooser(QPushButton):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__()
        self._drafts = drafts
        self.setAccessibleName("Groups")
        self.setToolTip("Each unit is judged among its own kind, such as its cavity or its machine")
        self.setMaximumWidth(220)
        self.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._fill)
        drafts.changed.connect(self._show)

    @property
    def _tags(self) -> tuple[str, ...]:
        """The tags that are asked for, or else those that Auto chose for the draft on the screen."""
        wanted, current = self._drafts.wanted.group_by, self._drafts.current
        if wanted is None and current and current.settings.group_by is None:
            return current.model.grouping_tags
        return wanted or ()

    def _show(self) -> None:
        units, named = self._drafts.session.units, " and ".join(self._tags).replace("&", "&&")
        is_auto = self._drafts.wanted.group_by is None
        self.setText(f"By {named}" if named else "Auto groups" if is_auto else "No groups")
        self.setVisible(bool(units and units.tags.columns))

    def _fill(self) -> None:
        def add(text: str, is_checked: bool, tags: Sequence[str] | None) -> None:
            action = menu.addAction(text.replace("&", "&&"), partial(self._drafts.want, group_by=tags))
            action.setCheckable(True)
            action.setChecked(is_checked)

        menu, wanted, units = self.menu(), self._drafts.wanted.group_by, self._drafts.session.units
        menu.clear()
        add("Let Auto choose", wanted is None, None)
        add("No groups", wanted == (), ())
        menu.addSeparator()
        for tag in units.tags.columns if units else ():
            toggled = [each for each in self._tags if each != tag] if tag in self._tags else [*self._tags, tag]
            add(f"By {tag}", tag in self._tags, toggled)
