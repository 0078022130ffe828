"""The state that the screens share: the probe, its tags, its search and the selected candidate."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from facetool.gui.tasks import Tasks
from facetool.imaging.decode import decode_photo
from facetool.imaging.face import is_same_place
from facetool.job import Job
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.api import Workspace
from facetool.workspace.models import AUTO
from facetool.workspace.probe import Probe
from facetool.workspace.results import Candidate, SearchResult
from facetool.workspace.searching import DEFAULT_TOP


class Session(QObject):
    probe_changed = Signal()
    query_changed = Signal()
    result_changed = Signal()
    selection_changed = Signal()
    gallery_changed = Signal()
    models_changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace, self.tasks = workspace, Tasks(self)
        self.probe: Probe | None = None
        self.tags, self.matcher, self.top = NO_TAGS, AUTO, DEFAULT_TOP
        self.result: SearchResult | None = None
        self.selected: str | None = None
        self.mate: str | None = None
        """The true match, which only the demo knows."""

        self.problem: str | None = None
        """Why there is no probe, or no result."""

        # A probe's first search is its primary one, so it waits until the analyst has tagged it.
        self._follows_changes = False
        self._opening, self._searching = self.tasks.lane(), self.tasks.lane()
        for signal in (self.gallery_changed, self.models_changed):
            signal.connect(self._forget_result)

    @property
    def is_working(self) -> bool:
        return self._opening.is_busy or self._searching.is_busy

    @property
    def candidate(self) -> Candidate | None:
        candidates = self.result.candidates if self.result else []
        return next((c for c in candidates if c.subject == self.selected), None)

    def open_probe(
        self, source: Path | bytes, tags: Tags | None = None, mate: str | None = None
    ) -> None:
        """`source` is a file or a pasted image. Given `tags`, the search starts at once."""

        def work(_: Job) -> Probe:
            photo = decode_photo(source, "Pasted image") if isinstance(source, bytes) else source
            return self.workspace.open_probe(photo)

        self._opening.start("Finding faces", work, self.set_probe, self._fail)
        self.probe, self.selected, self.mate = None, None, mate
        self.tags, self._follows_changes = tags or NO_TAGS, tags is not None
        if "/" in self.matcher and not self.matcher.endswith(f"/{AUTO}"):
            self.matcher = AUTO  # A cohort picked for the last probe says nothing about this one.
        self.query_changed.emit()
        self.probe_changed.emit()
        self._forget_result()

    def set_probe(self, probe: Probe) -> None:
        faces = [it.face_in_original() for it in (self.probe, probe) if it and it.face]
        if len(faces) == 2 and not is_same_place(*faces):
            # Another person in the same photo is a new probe, with no tags and no search yet.
            self.tags, self._follows_changes = NO_TAGS, False
            self.query_changed.emit()
        self.probe = probe
        self._forget_result()
        self.probe_changed.emit()
        self._follow()

    def set_query(self, tags: Tags, matcher: str, top: int | None = None) -> None:
        query = (tags, matcher, top or self.top)
        if query != (self.tags, self.matcher, self.top):
            self.tags, self.matcher, self.top = query
            self.query_changed.emit()
            self._follow()

    def search(self) -> None:
        probe, tags, matcher, top = self.probe, self.tags, self.matcher, self.top
        if probe is None or probe.face is None:
            return
        self._follows_changes, self.problem = True, None
        self._searching.start(
            "Searching",
            lambda job: self.workspace.search(probe, tags, matcher=matcher, top=top, job=job),
            self._show_result,
            self._fail,
        )
        if self.result is None:
            self.result_changed.emit()

    def select(self, subject: str) -> None:
        if subject != self.selected:
            self.selected = subject
            self.selection_changed.emit()

    def _follow(self) -> None:
        if self._follows_changes and self.probe and self.probe.face:
            self.search()
        else:
            self._forget_result()

    def _show_result(self, result: SearchResult) -> None:
        self.result = result
        if self.candidate is None:
            listed = [candidate.subject for candidate in result.candidates]
            self.selected = self.mate if self.mate in listed else listed[0]
        self.result_changed.emit()
        self.selection_changed.emit()

    def _fail(self, problem: str) -> None:
        self.result, self.problem = None, problem
        self.result_changed.emit()

    def _forget_result(self) -> None:
        self._searching.abandon()
        self.result, self.problem = None, None
        self.result_changed.emit()
