"""A pair side by side: any two photos with their score, or a case's candidates to adjudicate."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QCursor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from facetool.gallery.records import GalleryPhoto
from facetool.gui.compare.pair_panel import PairPanel
from facetool.gui.compare.pair_view import PairView
from facetool.gui.compare.workbench import Workbench
from facetool.gui.session import Session
from facetool.gui.widgets.dialogs import local_paths
from facetool.gui.widgets.layouts import column, grow, splitter
from facetool.search.results import Verification


class CompareScreen(QWidget):
    """The screen that adjudicates a case's probe, or else takes any two photos."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._case_name = session, session.case_name
        self._is_pairing = False
        """Whether a new pair is being chosen, though the case has a probe to adjudicate."""

        self._awaited: str | None = None
        """The ID of a new examination, until the case has been read back with it."""

        self.pair = PairView(session)
        self.left, self.right = self.pair.sides
        self.workbench = Workbench(session, self.pair, self)
        self.pairing = PairPanel(session, self.pair)
        self.details, self.warning = self.pairing.details, self.pairing.warning
        self._panels = QStackedWidget()
        self._panels.addWidget(self.pairing)
        panes = {self.workbench.sidebar: 240, self.pair: 720, self._panels: 380}
        self.setLayout(column(self.workbench.notes, grow(splitter("compare", panes)), margin=10))

        self.workbench.new_pair.clicked.connect(lambda: self._set_pairing(True))
        self.pairing.back.clicked.connect(lambda: self._set_pairing(False))
        self.pairing.recorded.connect(self._show_examination)
        session.case_changed.connect(self._follow_case)
        session.search_started.connect(lambda: self._set_pairing(False))
        session.subject_expunged.connect(lambda: self._set_mode(False))
        self._set_mode(False)

    @property
    def result(self) -> Verification | None:
        """The quick score on show, if there is one."""
        return self.pairing.result

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_case()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._set_pairing(False)  # Adjudicate, on another screen, must lead to the workbench.

    def show_pair(self, photo: GalleryPhoto, title: str) -> None:
        """Go to an enrolled photo's subject among the candidates, or else put it on the right."""
        session, subjects = self._session, [it.subject for it in self.workbench.model.candidates]
        if photo.subject in subjects:
            self.workbench.model.go_to(subjects.index(photo.subject))
            self._set_pairing(False)
            return
        self._set_pairing(True)
        if session.case_name:
            self.right.open_subject(photo)
        else:
            self.right.open_enrolled(photo, title)
        if (probe := session.probe) and probe.face and session.result:
            self.pairing.show_query(probe, session.setup.tags, session.setup.matcher)
            self.left.show_album([(None, lambda: probe)], f"Probe: {Path(probe.photo.name).name}")
        self.pair.reset()

    def take(self, mime: QMimeData) -> None:
        """Open two dropped files on the two sides, or one on the side under the pointer."""
        is_on_right = self.right.rect().contains(self.right.mapFromGlobal(QCursor.pos()))
        paths = local_paths(mime)
        sides = [self.right] if is_on_right and len(paths) == 1 else self.pair.sides
        for side, path in zip(sides, paths, strict=False):
            self._set_pairing(True)
            side.open(path)

    def _set_pairing(self, is_pairing: bool) -> None:
        self._is_pairing = is_pairing
        self._follow_case()

    def _show_examination(self, case: str, probe_id: str) -> None:
        self._awaited = probe_id
        self._session.open_case(case)
        self._session.choose_case_probe(probe_id)

    def _follow_case(self) -> None:
        """Candidates load only while the screen shows, because viewing them is recorded."""
        session, probe = self._session, self._session.case_probe
        if session.case_name != self._case_name:
            self._change_case()
        if probe and probe.id == self._awaited:
            self._awaited, self._is_pairing = None, False
            self._set_mode(False)
        is_adjudicating = bool(probe) and self.isVisible() and not self._is_pairing
        if is_adjudicating != self.workbench.is_active:
            self._set_mode(is_adjudicating)

    def _change_case(self) -> None:
        """A quick pair may go into a case. One that was chosen in a case must not come out."""
        was_in_case, self._case_name = bool(self._case_name), self._session.case_name
        if was_in_case:  # With no case it would be scored at once, and so unblind the examiner.
            self._set_mode(False)
        elif self.right.enrolled and not self._awaited:
            self.right.open_subject(self.right.enrolled)
        self._is_pairing = self.isVisible() and not all(it.is_empty for it in self.pair.sides)
        self.pairing.follow_pair()

    def _set_mode(self, is_adjudicating: bool) -> None:
        """Clear both sides, and show the workbench or the panel for a new pair."""
        self.pairing.is_active = False
        self.workbench.set_active(is_adjudicating)
        self.workbench.sidebar.setVisible(is_adjudicating)
        self.pairing.is_active = not is_adjudicating
        self.pairing.follow_pair()
        if is_adjudicating and self._panels.count() == 1:  # Up front, it slowed the first show.
            self._panels.addWidget(self.workbench.panel)
        self._panels.setCurrentIndex(int(is_adjudicating))
