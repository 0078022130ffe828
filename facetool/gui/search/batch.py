"""A batch of probes: the files that wait, and then one list of their searches."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label, plain_tip
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.tables import LongTable
from facetool.intake.record import Failure, Record
from facetool.matching.selection import MatcherChoice
from facetool.search.pool import PooledFace
from facetool.search.query import Query
from facetool.tags import NO_TAGS
from facetool.wording import counted
from facetool.workspace.batch import BATCH_HEADERS, Batch, BatchSearch

_MOST_ROWS = 5  # More would push the candidates off a small screen.
_MOST_SKIPPED_NAMED = 20


class BatchList(QWidget):
    """The batch's list, which is hidden while there is none. A click shows that probe's search."""

    changed = Signal()

    def __init__(self, session: Session, open_file: Callable[[Path], None]) -> None:
        """`open_file` opens a file that could not be searched, so that its face can be chosen."""
        super().__init__()
        self._session, self._open_file, self._lane = session, open_file, session.tasks.lane()
        self._records: list[Record] = []
        self._skipped: list[Failure] = []
        self._batch: Batch | None = None
        self._chosen: int | None = None
        self._is_aside = False
        """Whether the probe on show is none of the batch's, whose outcomes could pass for its."""

        self.summary = label()
        self.table = LongTable("Probes of the batch", BATCH_HEADERS, (190, 300))
        self.dismiss = button("Close the list", "Its searches stay on record", self._close)
        self.back = button(
            "Back to the batch", "Close this probe, and show the list", self._return_to_list
        )
        heading = row(grow(self.summary), self.back, self.dismiss)
        self.setLayout(column(heading, self.table, gap=4))
        self.table.selectionModel().selectionChanged.connect(self._show_selected)
        session.probe_changed.connect(self._follow_probe)
        session.result_changed.connect(self._follow_result)
        session.results_expired.connect(self._expire)
        self.hide()

    @property
    def is_working(self) -> bool:
        return self._lane.is_busy

    @property
    def is_listed(self) -> bool:
        return bool(self._records) and not self._is_aside

    @property
    def waiting(self) -> int:
        """How many files the Search button would search."""
        return 0 if self._batch or self.is_working else len(self._records)

    def open(self, paths: Sequence[Path]) -> None:
        """List the probes in place of the present one. Nothing is searched until it is asked."""

        def show(found: tuple[list[Record], list[Failure]]) -> None:
            self._records, self._skipped = found
            self._show()

        self._close()
        find = partial(self._session.workspace.probes.find, *paths)
        self._session.open_stills(lambda _: [], then=self.changed.emit)
        self._lane.start("Listing the files", lambda job: find(job=job), show, self._fail)

    def search(self) -> None:
        """Search with each file, under the tags and matcher that are set, in the open case."""

        def show(batch: Batch) -> None:
            self._batch = batch
            self._show()
            session.reload_case()
            if batch.searched and not (session.probe or session.is_working):
                self.table.selectRow(next(n for n, it in enumerate(batch.searches) if it.probe))

        session, setup = self._session, self._session.setup
        work = partial(
            session.workspace.probes.search_all,
            *self._records,
            tags=setup.tags,
            case=session.case_name,
            matcher=setup.matcher,
            top=setup.top,
        )
        self._lane.start("Searching", lambda job: work(job=job), show, self._fail)
        self._show()

    def _fail(self, problem: str) -> None:
        self._session.refuse(problem)
        self._show()

    def _close(self) -> None:
        self._lane.abandon()
        self._records, self._skipped, self._batch, self._is_aside = [], [], None, False
        self._show()

    def _return_to_list(self) -> None:
        self._is_aside = False
        self._show()
        self._session.open_stills(lambda _: [], then=self.changed.emit)

    def _expire(self) -> None:
        """Files that only wait can stay, since their case may be chosen after they are dropped."""
        if self._batch or (self.is_working and self._records):
            self._close()

    def _show(self) -> None:
        self._chosen, names = None, Counter(it.path.name for it in self._records)

        def name(path: Path) -> str:
            return path.name if names[path.name] == 1 else str(path)

        if batch := self._batch:
            rows = [(name(it.path), *it.row[1:]) for it in batch.searches]
            words = [batch.summary, batch.chance if batch.searched else ""]
        else:
            state = "Searching…" if self.is_working else "Waiting"
            rows = [(name(it.path), it.problem or state, "", "") for it in self._records]
            words = [f"A batch of {counted(len(rows), 'file')}."]
        if self._skipped:
            words.append(f"Passed over: {counted(len(self._skipped), 'other file')}.")
        if self._is_aside:
            words = [f"A batch of {counted(len(rows), 'file')} is put aside."]
        self.table.setVisible(not self._is_aside)
        self.back.setVisible(self._is_aside)
        self.summary.setText(" ".join(filter(None, words)))
        named = (f"{it.path}: {it.reason}" for it in self._skipped[:_MOST_SKIPPED_NAMED])
        self.summary.setToolTip(plain_tip("\n".join(named)) if self._skipped else "")
        self.table.fill(rows)
        height = min(len(rows), _MOST_ROWS) * self.table.verticalHeader().defaultSectionSize()
        header = self.table.horizontalHeader().sizeHint().height()
        self.table.setFixedHeight(height + header + 2 * self.table.frameWidth())
        self.setVisible(bool(rows))
        self.changed.emit()

    def _show_selected(self) -> None:
        place = next((it.row() for it in self.table.selectionModel().selectedRows()), None)
        if self._batch is None or place is None or place == self._chosen:
            return
        self._chosen, search = None, self._batch.searches[place]
        if search.probe is None:
            self._open_file(search.path)
        else:
            probes = self._session.workspace.probes
            show = partial(self._show_search, search)
            self._session.open_stills(lambda _: probes.open_stills(search), then=show)
        self._choose(place)

    def _choose(self, place: int) -> None:
        self._chosen = place
        self.table.selectRow(place)

    def _show_search(self, search: BatchSearch) -> None:
        session = self._session
        if self._batch and session.probe:  # Its result may have expired meanwhile.
            session.set_query(
                search.query.tags or NO_TAGS, str(search.query.matcher), search.query.top
            )
            session.setup.follows_changes = True
            result = search.result and search.result.of_probe(session.probe)
            session.show_search(result, search.case_probe.id if search.case_probe else None)

    def _follow_probe(self) -> None:
        """Another probe ends a batch that only waits, and puts any other aside."""
        probe = self._session.probe
        if self.waiting and (probe or self._session.is_working):
            self._close()
        elif probe is None and self._chosen is not None:
            self._chosen = None
            self.table.clearSelection()
        elif probe and self._chosen is None and self.is_listed:
            self._is_aside = True
            self._show()

    def _follow_result(self) -> None:
        """Put in the list the first search of a file whose face had to be chosen."""
        session, batch, place = self._session, self._batch, self._chosen
        if not (batch and place is not None and session.probe):
            return
        before = batch.searches[place]
        if before.error and (session.result or session.is_blind_search_done):
            others = [PooledFace.of_probe(it) for it in session.setup.others]
            known = session.case_probe if session.searched_probe_id else None
            setup = session.setup
            query = Query(setup.tags, MatcherChoice.parse(setup.matcher), setup.top)
            batch.searches[place] = BatchSearch(
                before.path, query, session.probe, others, session.result, known
            )
            self._show()
            self._choose(place)
