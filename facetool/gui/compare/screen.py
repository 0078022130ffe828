"""A pair side by side: any two photos with their score, or a case's candidates to adjudicate."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QCursor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from facetool.gallery.records import GalleryPhoto
from facetool.gui.compare.pair_view import PairView
from facetool.gui.compare.workbench import Workbench
from facetool.gui.session import Session
from facetool.gui.widgets.controls import label
from facetool.gui.widgets.dialogs import local_paths
from facetool.gui.widgets.layouts import OrEmpty, column, frame, grow, panel, scrolling, splitter
from facetool.gui.widgets.plots import ScorePlot
from facetool.gui.widgets.query_form import QueryForm
from facetool.matching.selection import AUTO
from facetool.search.results import Verification
from facetool.tags import NO_TAGS
from facetool.wording import LEAD_NOTICE


class CompareScreen(QWidget):
    """The screen that scores two photos or, while a case has a probe, adjudicates it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self._tagged_photo: str | None = None
        self.result: Verification | None = None
        self.pair = PairView(session)
        self.left, self.right = self.pair.sides
        self.workbench = Workbench(session, self.pair, self)

        self.form, self.plot = QueryForm(session), ScorePlot()
        self.score, self.details, self.notes = label(role="title"), label(), label(role="muted")
        self.warning = label(role="heading")
        words = scrolling(column(self.score, self.warning, self.details, self.notes, None))
        self.evidence = OrEmpty(frame(column(grow(words), grow(self.plot))))
        heading = label("Tags of the first photo", "heading")
        self._panels = QStackedWidget()
        self._panels.addWidget(panel(heading, self.form, grow(self.evidence)))
        panes = {self.workbench.candidates: 240, self.pair: 720, self._panels: 380}
        self.setLayout(column(self.workbench.notes, grow(splitter("compare", panes)), margin=10))

        for side in self.pair.sides:
            side.changed.connect(self._verify)
        self.form.edited.connect(self._verify)
        session.models_changed.connect(self._verify)
        session.case_changed.connect(self._follow_case)
        session.subject_expunged.connect(lambda: self._set_mode(False))
        self._set_mode(False)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_case()

    def show_pair(self, photo: GalleryPhoto, title: str) -> None:
        """Put an enrolled photo on the right, and the searched probe, if any, on the left."""
        session, workspace = self._session, self._session.workspace
        if session.case_probe:
            subjects = [candidate.subject for candidate in self.workbench.model.candidates]
            if photo.subject in subjects:
                self.workbench.model.go_to(subjects.index(photo.subject))
            else:
                session.refuse("While a case's probe is open, Compare shows its candidates only.")
            return
        self._set_mode(False)
        others = [it for it in workspace.gallery.photos_of(photo.subject) if it != photo]
        album = [(it.taken, partial(workspace.open_gallery_photo, it)) for it in (photo, *others)]
        self.right.show_album(album, title)
        if (probe := session.probe) and probe.face and session.result:
            self._tagged_photo = probe.photo.sha256
            self.form.show_query(session.setup.tags, session.setup.matcher)
            self.left.show_album([(None, lambda: probe)], f"Probe: {Path(probe.photo.name).name}")
        self.pair.reset()

    def take(self, mime: QMimeData) -> None:
        """Open two dropped files on the two sides, or one on the side under the pointer."""
        is_on_right = self.right.rect().contains(self.right.mapFromGlobal(QCursor.pos()))
        paths = [] if self.workbench.is_active else local_paths(mime)
        sides = [self.right] if is_on_right and len(paths) == 1 else self.pair.sides
        for side, path in zip(sides, paths, strict=False):
            side.open(path)

    def _follow_case(self) -> None:
        """Candidates load only while the screen shows, because viewing them is recorded."""
        is_in_case = self._session.case_probe is not None
        if is_in_case != self.workbench.is_active:
            self._set_mode(is_in_case and self.isVisible())

    def _set_mode(self, is_in_case: bool) -> None:
        self.workbench.set_active(is_in_case)
        self.workbench.candidates.setVisible(is_in_case)
        if is_in_case and self._panels.count() == 1:  # Styling it up front slowed the first show.
            self._panels.addWidget(self.workbench.panel)
        self._panels.setCurrentIndex(int(is_in_case))

    def hideEvent(self, event: QHideEvent) -> None:
        if self.workbench.is_active and not event.spontaneous():
            self._set_mode(False)

    def _verify(self) -> None:
        self._lane.abandon()
        self.result, first, second = None, self.left.probe, self.right.probe
        if self.workbench.is_active or not (first and first.face and second and second.face):
            advice = "It needs a face on each side. To record an opinion, work in a case."
            self.evidence.show_empty("No score yet", advice)
            return
        tags, matcher = self.form.query
        if self._tagged_photo != first.photo.sha256:
            if self._tagged_photo:  # They described the photo that was here before.
                tags, matcher = NO_TAGS, AUTO
            if tags == NO_TAGS:
                tags = first.tags
        self.form.show_query(tags, matcher)
        self._tagged_photo = first.photo.sha256
        self.evidence.show_empty("Scoring…")
        verify = partial(self._session.workspace.verify, first, second, tags, matcher=matcher)
        fail = partial(self.evidence.show_empty, "No score")
        self._lane.start("Scoring the pair", lambda job: verify(job=job), self._show, fail)

    def _show(self, result: Verification) -> None:
        self.result, meaning = result, result.meaning
        self.score.setText(f"Score {result.score:.2f} with {result.matcher.name}")
        poor = [
            f"The {side} photo is too poor to rely on: {probe.quality.faults}."
            for side, probe in (("first", result.probe), ("second", result.other))
            if probe.quality.faults
        ]
        self.warning.setText(" ".join(poor))
        self.warning.setVisible(bool(poor))
        sentences = (meaning.describe_rate(), meaning.ratio, LEAD_NOTICE)
        self.details.setText(" ".join(str(it) for it in sentences if it))
        self.notes.setText(" ".join([*result.notes, result.reason]))
        self.plot.setVisible(bool(result.curves))
        self.plot.show_scores(result.curves, [result.score])
        self.plot.select(0, "this pair")
        self.evidence.show_content()
