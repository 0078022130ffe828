"""The candidates' ranks under the other matchers, fetched on request as that is recorded."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from facetool.gui.tasks import Tasks
from facetool.search.rank_changes import RankChanges
from facetool.search.results import SearchResult
from facetool.workspace.api import Workspace


class Movement(QObject):
    """The `changes` in the ranks of the search on show, or the `problem` in fetching them."""

    changed = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._workspace, self._lane = workspace, tasks.lane()
        self.changes: RankChanges | None = None
        self.problem: str | None = None

    @property
    def is_working(self) -> bool:
        return self._lane.is_busy

    def fetch(self, result: SearchResult) -> None:
        """Rank a search's candidates under every matcher, unless that is done or under way."""
        if not (self.changes or self.is_working):
            work = partial(self._workspace.rank_changes, result)
            self._lane.start("Ranking", work, self._show, partial(self._show, None), self._show)
            self._show()

    def forget(self) -> None:
        """Drop the ranks of a search that is no longer on show."""
        self._lane.abandon()
        self.changes = self.problem = None

    def _show(self, changes: RankChanges | None = None, problem: str | None = None) -> None:
        self.changes, self.problem = changes, problem
        self.changed.emit()
