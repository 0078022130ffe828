"""The further photos of the probe's person: add them, see them, remove them."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from facetool.errors import FacetoolError
from facetool.extraction.pipeline import thumbnail
from facetool.extraction.probe import Probe
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, named, pixmap_of, plain_tip
from facetool.gui.widgets.dialogs import PHOTO_FILTER, ask_for_files
from facetool.gui.widgets.face_picker import FaceDialog
from facetool.gui.widgets.layouts import column, grow, row
from facetool.job import Job
from facetool.search.pool import MOST_POOLED, TOO_MANY

_ICON = 36
_MOST_ROWS = 2  # More would push Search off a small screen.


class StillList(QWidget):
    """The stills that are searched with the probe, each with its share of the score once known."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self._opened: list[Probe] = []
        self._undecided: list[Probe] = []
        tip = f"Search with up to {MOST_POOLED} photos of the same person together"
        self.add = button("Add pho&tos of this person…", tip, self._ask)
        self.remove = button("Remove", "Leave the selected photo out of the search", self._remove)
        self.list = named(QListWidget(), "Further photos of this person")
        self.list.setIconSize(QSize(_ICON, _ICON))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._dialog: FaceDialog | None = None
        self.setLayout(column(row(grow(self.add), self.remove), self.list))
        session.probe_changed.connect(self._follow_probe)
        session.others_changed.connect(self._show_stills)
        session.result_changed.connect(self._show_shares)
        self._follow_probe()

    def _ask(self) -> None:
        paths = ask_for_files(self, "Add photos of the same person", PHOTO_FILTER)

        def work(job: Job) -> list[Probe]:
            if len(paths) > MOST_POOLED:  # Before they fill the memory.
                raise FacetoolError(TOO_MANY)
            return [self._session.workspace.open_probe(it) for it in job.each("Opening", paths)]

        def take(opened: list[Probe]) -> None:
            self._opened = [it for it in opened if it.face]
            self._undecided = [it for it in opened if not it.face]
            self._settle()

        if paths:
            self._lane.start("Finding faces", work, take, self._session.refuse)

    def _settle(self) -> None:
        """Ask for each face that is not plain, then add them all, so that one search follows."""
        if not self._undecided:
            opened, self._opened = self._opened, []
            self._session.set_others([*self._session.setup.others, *opened])
            return
        if self._dialog is None:
            self._dialog = FaceDialog(self._session, self)
            self._dialog.finished.connect(self._settle, Qt.ConnectionType.QueuedConnection)
        still = self._undecided.pop(0)
        self._dialog.setWindowTitle(f"Choose the face in {Path(still.photo.name).name}")
        self._dialog.ask(still, self._opened.append)

    def _remove(self) -> None:
        others, chosen = self._session.setup.others, self.list.currentRow()
        self._session.set_others([it for place, it in enumerate(others) if place != chosen])

    def _follow_probe(self) -> None:
        self._lane.abandon()  # They were chosen for the probe as it was.
        self.add.setEnabled(bool(self._session.probe and self._session.probe.face))
        self._show_stills()

    def _show_stills(self) -> None:
        others = self._session.setup.others
        self.list.clear()
        for still in others:
            face = pixmap_of(thumbnail(still.photo.pixels, still.required_face()))
            icon = QIcon(face)
            icon.addPixmap(face, QIcon.Mode.Selected)  # Qt would tint it.
            item = QListWidgetItem(icon, "", self.list)
            item.setToolTip(plain_tip(still.photo.name))
        self.list.setCurrentRow(len(others) - 1)
        rows = min(len(others), _MOST_ROWS) * max(self.list.sizeHintForRow(0), 0)
        self.list.setFixedHeight(rows + 2 * self.list.frameWidth())
        for part in (self.list, self.remove):
            part.setVisible(bool(others))
        self._show_shares()

    def _show_shares(self) -> None:
        result, others = self._session.result, self._session.setup.others
        shares = [it.share for it in result.photos[1:]] if result else []
        for place, still in enumerate(others[: self.list.count()]):
            share = f"\n{shares[place]:.0%} of the score" if len(shares) == len(others) else ""
            self.list.item(place).setText(Path(still.photo.name).name + share)
