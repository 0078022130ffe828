"""The probe, its tags and its search, in the open case or in none."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from facetool.cases.searching import CaseSearchResult
from facetool.errors import FacetoolError
from facetool.evaluation.options import StudyOptions
from facetool.extraction.probe import Probe
from facetool.gui.session.casework import Casework
from facetool.gui.session.movement import Movement
from facetool.imaging.decode import decode_photo
from facetool.job import Job
from facetool.search.query import SearchSetup
from facetool.search.results import Candidate, SearchResult
from facetool.tags import Tags
from facetool.workspace.api import Workspace


class Session(Casework):
    """The state that the screens share, with a signal for each part that changes."""

    probe_changed = Signal()
    others_changed = Signal()
    query_changed = Signal()
    search_started = Signal()
    result_changed = Signal()
    selection_changed = Signal()
    gallery_changed = Signal()
    models_changed = Signal()
    subject_expunged = Signal()
    screen_requested = Signal(str)
    """The title of a screen to show. No screen knows another, so each asks through this."""

    pair_requested = Signal(object, str)
    """An enrolled photo to show in Compare, and its heading."""

    results_expired = Signal()
    """The gallery, models, case or examiner has changed, so no earlier result may be shown."""

    log_requested = Signal()
    """The user wants to see the audit log."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(workspace, parent)
        self.setup = SearchSetup()
        self.result: SearchResult | None = None
        self.movement, self._wants_movement = Movement(workspace, self.tasks), False
        self.selected: str | None = None
        self.mate: str | None = None
        """The true match, which only the demo knows."""

        self.first_study: tuple[Path, StudyOptions] | None = None
        """A study that Evaluate runs when it is first shown, as in the demo."""

        self.is_blind_search_done = False
        self.searched_probe_id: str | None = None
        self.problem: str | None = None
        """Why there is no probe, or no result."""

        self._opening, self._searching = self.tasks.lane(), self.tasks.lane()
        for signal in (self.gallery_changed, self.models_changed):
            signal.connect(self.results_expired)
        self.results_expired.connect(self._forget_result)
        self.case_left.connect(self._leave_search)

    @property
    def probe(self) -> Probe | None:
        return self.setup.probe

    @property
    def is_working(self) -> bool:
        return self._opening.is_busy or self._searching.is_busy

    @property
    def candidate(self) -> Candidate | None:
        candidates = self.result.candidates if self.result else []
        return next((c for c in candidates if c.subject == self.selected), None)

    @property
    def blind_search_notes(self) -> Sequence[str]:
        """What the search that has just been done warned of, if its result is withheld."""
        probes = self.case.probes if self.case and self.is_blind_search_done else []
        searched = (it for it in probes if it.id == self.searched_probe_id and it.searches)
        return next((it.searches[-1].notes for it in searched), ())

    def reopen_case_probe(self) -> None:
        """Load the case's probe with its edits, and the stills and choices of its latest search."""
        cases = self.workspace.cases
        if known := self.case_probe:
            self.open_stills(lambda _: [cases.open_probe(known), *cases.open_stills(known)])
            if known.searches:
                last = known.searches[-1]
                self.set_query(last.query.tags, last.matcher_choice)

    def open_probe(
        self, source: Path | Callable[[], bytes], tags: Tags | None = None, mate: str | None = None
    ) -> None:
        """Open a probe from a file, or from a function that reads a pasted image.

        Given `tags`, the search starts at once.
        """

        def work(_: Job) -> list[Probe]:
            photo = decode_photo(source(), "Pasted image") if callable(source) else source
            return [self.workspace.open_probe(photo)]

        self.open_stills(work, tags, mate)

    def open_stills(
        self,
        work: Callable[[Job], list[Probe]],
        tags: Tags | None = None,
        mate: str | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Put aside the probe, and take the one that `work` opens, with any further stills."""

        def show(stills: list[Probe]) -> None:
            if stills:
                self.setup.others = stills[1:]
                self.set_probe(stills[0])
            then()

        self._opening.start("Finding faces", work, show, self._fail)
        self.selected, self.mate, self._wants_movement = None, mate, False
        self.setup.begin(tags)
        self._show_setup()

    def step_to(self, frame: Probe) -> None:
        """Take another frame of the probe's video. It is a new probe, but the tags stay."""
        self.setup.probe, self.setup.others, self.setup.follows_changes = None, (), False
        self.selected = None
        self.set_probe(frame)

    def show_search(self, result: SearchResult | None, probe_id: str | None) -> None:
        """Show a search of the probe that is already on record. A blind case's has no result."""
        if probe_id:
            self.searched_probe_id = probe_id
            self.choose_case_probe(probe_id)
        if result:
            self._show_result(result)
        else:
            self.is_blind_search_done, self._wants_movement = True, False
            self.result_changed.emit()

    def set_probe(self, probe: Probe) -> None:
        """Take a new or corrected probe, and search again if that is due."""
        if self.setup.set_probe(probe) and self.case and not self.case.is_closed:
            self.change_case(lambda name: self.workspace.cases.add_probe(name, probe))
        self._show_setup()
        self._follow()

    def set_others(self, others: Sequence[Probe]) -> None:
        """Change the further stills of the probe's person, and search again if that is due."""
        try:
            has_changed = self.setup.set_others(others)
        except FacetoolError as error:
            self.refuse(str(error))
            return
        if has_changed:
            self._forget_result()
            self.others_changed.emit()
            self._follow()

    def set_query(self, tags: Tags, matcher: str, top: int | None = None) -> None:
        """Change the tags, matcher or list length, and search again if that is due."""
        setup, query = self.setup, (tags, matcher, top or self.setup.top)
        if query != (setup.tags, setup.matcher, setup.top):
            setup.tags, setup.matcher, setup.top = query
            self.query_changed.emit()
            self._follow()

    def search(self) -> None:
        """Search with the probe, within the open case if there is one."""
        probe, tags, matcher, top = self.probe, self.setup.tags, self.setup.matcher, self.setup.top
        if probe is None or probe.face is None:
            return
        self.setup.follows_changes, self.problem = True, None
        workspace, case = self.workspace, self.case_name
        search = partial(workspace.cases.search, case) if case else workspace.search
        work = partial(search, [probe, *self.setup.others], tags, matcher=matcher, top=top)
        self._searching.start("Searching", lambda job: work(job=job), self._show_found, self._fail)
        self.search_started.emit()
        if self.result is None:
            self.result_changed.emit()

    def search_as_group(self, work: Callable[[Job], CaseSearchResult], tags: Tags) -> None:
        """Run a group's search, and show its result.

        A later change of tags does not search again, since that would use the leading face alone.
        """

        def show(found: CaseSearchResult) -> None:
            self.setup.probe = found.opened
            self.probe_changed.emit()
            self._show_found(found)

        self._opening.abandon()
        self.selected, self.mate = None, None
        self.setup = SearchSetup(tags=tags, top=self.setup.top)
        self._show_setup()
        self._searching.start("Searching", work, show, self._fail)
        self.result_changed.emit()

    def show_movement(self) -> None:
        """Fetch `movement` for the search on show or under way, whose record then says so."""
        self._wants_movement = self.is_working
        if self.result and not self.is_working:
            self.movement.fetch(self.result)

    def select(self, subject: str) -> None:
        """Select a subject among the candidates, on every screen."""
        if subject != self.selected:
            self.selected = subject
            self.selection_changed.emit()

    def go_to(self, screen: str) -> None:
        """Show the screen with this title."""
        self.screen_requested.emit(screen)

    def compare_candidate(self) -> None:
        """Show the selected candidate beside the probe that found them."""
        if self.searched_probe_id:  # Another may have been chosen under Cases.
            self.choose_case_probe(self.searched_probe_id)
        if found := self.candidate:
            self.pair_requested.emit(found.photo, f"Rank {found.rank}: {found.photo.title}")
        else:
            self.go_to("Compare")

    def _leave_search(self) -> None:
        # A search that followed by itself could land in the wrong case, or unblind one.
        self.setup.follows_changes = False
        self.results_expired.emit()

    def _show_found(self, found: SearchResult | CaseSearchResult) -> None:
        if isinstance(found, SearchResult):
            self._show_result(found)
            return
        self.case = found.case
        self.reload_case()
        self.show_search(found.result, found.probe.id)

    def _show_setup(self) -> None:
        self._forget_result()
        self.query_changed.emit()
        self.probe_changed.emit()

    def _follow(self) -> None:
        if self.setup.is_due:
            self.search()
        else:
            self._forget_result()

    def _show_result(self, result: SearchResult) -> None:
        self._set_result(result)
        if self.candidate is None:
            listed = [candidate.subject for candidate in result.candidates]
            self.selected = self.mate if self.mate in listed else listed[0]
        self.result_changed.emit()
        self.selection_changed.emit()
        if self._wants_movement:
            self.show_movement()

    def _set_result(self, result: SearchResult | None) -> None:
        self.movement.forget()
        self.result = result

    def _fail(self, problem: str) -> None:
        self._set_result(None)
        self.problem, self._wants_movement = problem, False
        self.result_changed.emit()

    def _forget_result(self) -> None:
        self._searching.abandon()
        self.searched_probe_id = None
        self._set_result(None)
        self.problem, self.is_blind_search_done = None, False
        self.result_changed.emit()
