"""Browse and filter the gallery, enrol into it, and see what failed."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer, Signal
from PySide6.QtGui import QPixmapCache, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from facetool.gallery.records import GalleryPhoto, GallerySubject
from facetool.gui.cards import Card, CardGrid
from facetool.gui.face_picker import FaceDialog
from facetool.gui.session import Session
from facetool.gui.widgets import (
    SOURCE_FILTER,
    OrEmpty,
    TextTable,
    ask_for_folder,
    button,
    column,
    confirm,
    face_choice_combo,
    frame,
    label,
    local_paths,
    row,
    splitter,
)
from facetool.intake.record import Failure
from facetool.intake.sources import Source
from facetool.workspace.enrolment import Enrolment
from facetool.workspace.expunging import Expunction
from facetool.workspace.probe import Probe

_PAGE = 200
_MOST_PROBLEMS_LISTED = 2000
_FOLDER_TIP = "Each subfolder is one subject, and so is each photo that lies loose in the folder"
_FILES_TIP = "Photos, or a CSV manifest with the columns path and subject"


class GalleryScreen(QWidget):
    compare_requested = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._gallery = session, session.workspace.gallery
        self._browsing, self._enrolling, self._opening = (session.tasks.lane() for _ in range(3))
        self._problems: list[tuple[str, Failure]] = []
        self._is_stale, self._removing = True, session.tasks.lane(is_queue=True)
        self.face_dialog = FaceDialog(session, self)

        self.filter = QLineEdit(
            placeholderText="Filter by ID, name or tag", clearButtonEnabled=True
        )
        self.filter.setAccessibleName("Filter")
        self.face = face_choice_combo()
        self.link = QCheckBox("&Link")
        self.link.setToolTip("Leave the originals where they are; do not copy them in")
        self._buttons = (
            button("Enrol a f&older…", _FOLDER_TIP, self.ask_for_folder),
            button("&Enrol files…", _FILES_TIP, self.ask_for_files),
        )
        tools = row(
            self.filter,
            label("Several faces:", wrap=False),
            self.face,
            self.link,
            *self._buttons,
            grow=self.filter,
        )

        self.grid, self.photos = (
            CardGrid("Subjects", self._gallery, 3),
            CardGrid("Photos", self._gallery, 2),
        )
        self.subject, self.count = label("Select a subject", "heading"), label(role="muted")
        self.expunge = button("Expunge…", "Delete this subject for good", self._plan_expunge)
        browser = splitter(
            "gallery",
            {
                self.grid: 1030,
                frame(column(row(self.subject, self.expunge, grow=self.subject), self.photos)): 305,
            },
        )
        self.content = OrEmpty(browser)

        self.summary, self.problems = label(role="heading"), TextTable("What was not enrolled")
        self.fix = button(
            "Choose the f&ace…", "Pick the face or mark the eyes, and enrol the photo", self._fix
        )
        self.report = frame(column(row(self.summary, self.fix, grow=self.summary), self.problems))
        self.problems.setFixedHeight(150)
        self.report.hide()
        self.setLayout(
            column(tools, self.content, self.count, self.report, grow=self.content, margin=10)
        )

        self._typing_pause = QTimer(self, singleShot=True, interval=150)
        self._typing_pause.timeout.connect(self._reload)
        self.filter.textChanged.connect(lambda: self._typing_pause.start())
        self.grid.chosen.connect(self._show_subject)
        for grid in (self.grid, self.photos):
            grid.opened.connect(self.compare_requested)
        self.problems.itemSelectionChanged.connect(
            lambda: self.fix.setEnabled(self._fixable() is not None)
        )
        self.problems.activated.connect(self._fix)
        session.gallery_changed.connect(self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._reload()

    def ask_for_folder(self) -> None:
        if folder := ask_for_folder(self, "Enrol a folder"):
            self.enrol(folder)

    def ask_for_files(self) -> None:
        names = QFileDialog.getOpenFileNames(
            self, "Enrol photos or a manifest", filter=SOURCE_FILTER
        )[0]
        self.enrol(*map(Path, names))

    def take(self, mime: QMimeData) -> None:
        self.enrol(*local_paths(mime))

    def enrol(self, *sources: Source, mending: Failure | None = None) -> None:
        if self._enrolling.is_busy:
            self._session.tasks.failed.emit("An enrolment is running. Wait for it, or cancel it.")
        elif sources:
            face, link = self.face.currentData(), self.link.isChecked()
            self._enrolling.start(
                "Enrolling",
                lambda job: self._session.workspace.enroll(*sources, face=face, link=link, job=job),
                lambda result: self._show_enrolment(result, mending),
            )

    def _show_enrolment(self, result: Enrolment, mended: Failure | None) -> None:
        earlier = (
            [problem for problem in self._problems if problem[1] is not mended] if mended else []
        )
        kinds = {"Failed": result.failed, "Check": result.flagged, "Skipped": result.skipped}
        self._problems = [
            (kind, it) for kind, failures in kinds.items() for it in failures
        ] + earlier
        listed = self._problems[:_MOST_PROBLEMS_LISTED]
        self.problems.fill(
            ("Result", "File", "Reason"), [(kind, f.path, f.reason) for kind, f in listed]
        )
        cut = f" The first {len(listed):,} are listed." if len(listed) < len(self._problems) else ""
        self.summary.setText(f"Last enrolment: {result.summary()}{cut}")
        for widget in (self.problems, self.fix):
            widget.setVisible(bool(listed))
        self.fix.setEnabled(False)
        self.report.show()
        if result.enrolled or result.updated:
            self._session.gallery_changed.emit()

    def _fixable(self) -> Failure | None:
        rows = self.problems.selectionModel().selectedRows()
        failure = self._problems[rows[0].row()][1] if rows else None
        return failure if failure and failure.record and not failure.record.problem else None

    def _fix(self) -> None:
        failure = self._fixable()
        if not (failure and (record := failure.record)):
            return

        def enrol_face(probe: Probe) -> None:
            left, right = map(tuple, probe.required_face().eyes.tolist())
            self.enrol(replace(record, eyes=(left, right)), mending=failure)

        self._opening.start(
            "Finding faces",
            lambda _: self._session.workspace.open_probe(record.path),
            lambda probe: self.face_dialog.ask(probe, enrol_face),
        )

    def _plan_expunge(self) -> None:
        workspace, subject = self._session.workspace, self.photos.cards.cards[0].photo.subject

        def ask(plan: Expunction) -> None:
            if plan.is_blocked:
                self._session.tasks.failed.emit(" ".join(plan.describe()))
            else:
                question = "\n".join(
                    [*plan.describe(), "", "Delete their photos and records for good?"]
                )
                confirm(
                    self,
                    question,
                    "Expunge",
                    lambda: self._removing.start(
                        "Expunging", lambda _: workspace.expunge(subject), done
                    ),
                )

        def done(_: object) -> None:
            QPixmapCache.clear()
            self._session.subject_expunged.emit()
            self._session.gallery_changed.emit()
            self._session.reload_case()

        self._opening.start(
            "Looking through the cases", lambda _: workspace.plan_expunge(subject), ask
        )

    def _reload(self) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self._load_page(self.filter.text(), after=0)

    def _load_page(self, text: str, after: int) -> None:
        self._browsing.start(
            "Reading the gallery",
            lambda _: (self._gallery.subjects(text, after, _PAGE), self._gallery.counts()),
            lambda found: self._show_page(text, after, *found),
        )

    def _show_page(
        self, text: str, after: int, page: list[GallerySubject], counts: tuple[int, int]
    ) -> None:
        cards = [
            Card(
                it.photo,
                (
                    it.photo.title,
                    str(it.photo.tags),
                    f"{it.photo_count} photo" + "s" * (it.photo_count > 1),
                ),
            )
            for it in page
        ]
        if after:
            self.grid.cards.extend(cards)
        else:
            self.grid.cards.replace(cards)
            self.grid.select_subject(page[0].photo.subject if page else None)
        if len(page) == _PAGE:
            self.grid.cards.load_more = lambda: self._load_page(text, page[-1].photo.subject_id)
        self.count.setText("The gallery holds {:,} subjects in {:,} photos.".format(*counts))
        if self.grid.cards.cards:
            self.content.show_content()
        elif counts[0]:
            self.content.show_empty("No subject matches", "Clear or shorten the filter.")
        else:
            advice = f"Drop a folder here, or use the buttons above. {_FOLDER_TIP}. To bring tags "
            advice += "too, enrol a CSV with the columns path, subject, gender, race and age."
            self.content.show_empty("The gallery is empty", advice)

    def _show_subject(self, photo: GalleryPhoto) -> None:
        self.subject.setText(photo.title)
        photos = self._gallery.photos_of(photo.subject)
        self.photos.cards.replace([Card(it, (it.source.name, str(it.tags))) for it in photos])
