"""Browse and filter the gallery. Enrolling and reviewing start here."""

from functools import cached_property, partial

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from facetool.gallery.listing import Listing
from facetool.gallery.records import GalleryPhoto
from facetool.gui.gallery.duplicates_dialog import DuplicatesDialog
from facetool.gui.gallery.enrolling import EnrolmentPanel
from facetool.gui.gallery.expunge_dialog import ExpungeDialog
from facetool.gui.gallery.grid import SubjectGrid
from facetool.gui.gallery.record_pane import RecordPane
from facetool.gui.gallery.review_dialog import ReviewDialog
from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import button, label, named, text_field
from facetool.gui.widgets.dialogs import (
    SOURCE_FILTER,
    ask_for_files,
    ask_for_folder,
    local_paths,
)
from facetool.gui.widgets.layouts import (
    OrEmpty,
    banner,
    captioned,
    column,
    frame,
    grow,
    row,
    splitter,
)
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.wording import qualified
from facetool.workspace.expunging.plan import Expunction

_MOST_PHOTOS_SHOWN, _MOST_FLAWS_SHOWN = 200, 5
_FOLDER_TIP = "Each subfolder is one subject, and so is each photo that lies loose in the folder"
_FILES_TIP = "Photos, ANSI/NIST records, or a manifest with the columns path and subject"
_REVIEW_TIP = "Choose the face in each photo that shows several"


class GalleryScreen(QWidget):
    """The screen that browses, enrols, corrects and expunges subjects."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._gallery = session, session.workspace.gallery
        self._browsing, self._opening = session.tasks.lane(), session.tasks.lane()
        self._assessing = session.tasks.lane()
        self._removing = session.tasks.lane(is_queue=True)
        self._shown_filter = ""

        self.filter = named(text_field("Filter by ID, name or tag"), "Filter")
        self.filter.setClearButtonEnabled(True)
        self.enrolling = EnrolmentPanel(session)
        self.face, self.enrol = self.enrolling.face, self.enrolling.enrol
        tools = row(
            grow(self.filter),
            captioned("Several faces", self.face),
            self.enrolling.link,
            button("Enrol a f&older…", _FOLDER_TIP, self.ask_for_folder),
            button("&Enrol files…", _FILES_TIP, self.ask_for_files),
        )

        self.grid, self.photos = SubjectGrid(self._gallery), CardGrid("Photos", self._gallery, 2)
        self.subject, self.count = label("Select a subject", "heading"), label(role="muted")
        self.expunge = button("Expunge…", "Delete this subject for good", self._plan_expunge)
        self.flaws = label()
        self._caution = banner("caution", self.flaws)
        self._caution.hide()
        heading = row(grow(self.subject), self.expunge)
        self.record = RecordPane(session, self.photos)
        subject = frame(column(heading, self.record, self._caution, grow(self.photos)))
        self.content = OrEmpty(
            splitter("gallery", {self.grid: 1030, subject: 305}),
            button("Enrol a spreadsheet or photos…", _FILES_TIP, self.ask_for_files, "primary"),
            button("Enrol a folder…", _FOLDER_TIP, self.ask_for_folder),
        )
        self.review = button("&Review queue…", _REVIEW_TIP, lambda: self.review_dialog.review())
        tip = "List the records that are probably one person"
        self.duplicates = button("&Duplicates…", tip, lambda: self.duplicates_dialog.review())
        self.enrolling.alerts.duplicates_requested.connect(
            lambda pairs: self.duplicates_dialog.review(pairs)
        )
        footer = row(grow(self.count), self.duplicates, self.review)
        self.setLayout(column(tools, grow(self.content), footer, self.enrolling, margin=10))

        typing_pause = timer(self, 150, self._reload)
        self.filter.textChanged.connect(lambda: typing_pause.start())
        self.grid.subject_chosen.connect(self._show_subject)
        for grid in (self.grid, self.photos):
            grid.opened.connect(lambda photo: session.pair_requested.emit(photo, photo.title))
        self.enrolling.stale.connect(self._reload)
        session.gallery_changed.connect(self._reload)

    @cached_property
    def review_dialog(self) -> ReviewDialog:
        dialog = ReviewDialog(self._session, self)
        dialog.settled.connect(self.enrolling.note_review)
        dialog.finished.connect(self._reload)
        return dialog

    @cached_property
    def duplicates_dialog(self) -> DuplicatesDialog:
        return DuplicatesDialog(self._session, self)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()  # A command may have enrolled since it was last in view.

    def ask_for_folder(self) -> None:
        """Ask for a folder, and enrol it."""
        ask_for_folder(self, "Enrol a folder", self.enrol)

    def ask_for_files(self) -> None:
        """Ask for photos, records or manifests, and enrol them."""
        self.enrol(*ask_for_files(self, "Enrol a spreadsheet or photos", SOURCE_FILTER))

    def take(self, mime: QMimeData) -> None:
        """Enrol dropped files and folders."""
        self.enrol(*local_paths(mime))

    def _plan_expunge(self) -> None:
        subject = self.photos.cards.cards[0].photo.subject
        plan = self._session.workspace.plan_expunge
        self._opening.start(
            "Looking through the cases", lambda _: plan(subject), self._ask_to_expunge
        )

    def _ask_to_expunge(self, plan: Expunction) -> None:
        if plan.is_blocked:
            self._session.refuse(" ".join(plan.describe()))
        else:
            ExpungeDialog(self, self._session, self._removing, plan).open()

    def _reload(self) -> None:
        if self.isVisible():
            gallery, text = self._gallery, self.filter.text().strip()
            self._browsing.start(
                "Reading the gallery",
                lambda job: (gallery.listing(text, job), gallery.counts(), gallery.waiting.count()),
                lambda found: self._show(text, *found),
            )

    def _show(self, text: str, listing: Listing, counts: tuple[int, int], waiting: int) -> None:
        self.photos.cards.replace([])
        self.subject.clear()
        self.record.show_subject(None)
        self._show_flaws([], [])
        self.expunge.setEnabled(False)
        self.grid.show_listing(listing, keep_place=text == self._shown_filter)
        self._shown_filter = text
        held = "Subjects: {:,}. Photos: {:,}.".format(*counts)
        self.count.setText(f"{len(listing):,} match the filter. {held}" if text else held)
        self.review.setText(f"&Review queue ({waiting:,})…")
        if listing:
            self.content.show_content()
        elif counts[0]:
            advice = "Clear or shorten the filter."
            self.content.show_empty("No subject matches", advice, has_actions=False)
        elif self.enrolling.is_running:
            self.content.show_busy("Enrolling…")
        else:
            advice = "A spreadsheet (CSV or XLSX) gives each photo's file and subject, and any of "
            advice += f"gender, race and age. Drop a folder to enrol with no tags. {_FOLDER_TIP}."
            self.content.show_empty("The gallery is empty", advice)

    def _show_subject(self, photo: GalleryPhoto) -> None:
        photos = self._gallery.photos_of(photo.subject, _MOST_PHOTOS_SHOWN + 1)
        cut = {f"the first {_MOST_PHOTOS_SHOWN} photos": len(photos) > _MOST_PHOTOS_SHOWN}
        self.subject.setText(qualified(photo.title, cut))
        self.expunge.setEnabled(bool(photos))
        shown, workspace = photos[:_MOST_PHOTOS_SHOWN], self._session.workspace
        self.photos.cards.replace([Card(it, (it.source.name, str(it.tags))) for it in shown])
        self.record.show_subject(photo.subject)
        self._show_flaws(shown, [it.flaws or {} for it in shown])
        if any(it.flaws is None for it in shown):
            assess, show = partial(workspace.flaws_of, shown), partial(self._show_flaws, shown)
            self._assessing.start("Assessing the photos", assess, show)

    def _show_flaws(self, photos: list[GalleryPhoto], flaws: list[Flaws]) -> None:
        self._assessing.abandon()
        described = zip(photos, map(describe_flaws, flaws), strict=True)
        lines = [f"{photo.source.name}: {words}." for photo, words in described if words]
        if (more := len(lines) - _MOST_FLAWS_SHOWN) > 0:
            lines[_MOST_FLAWS_SHOWN:] = [f"And {more:,} more."]
        self.flaws.setText("\n".join(lines))
        self._caution.setVisible(bool(lines))
