"""Choosing a pair's reference from the gallery, and the case that a pair goes into."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gui.session import Session
from facetool.gui.tasks import Lane
from facetool.gui.widgets.controls import combo, label, text_field
from facetool.gui.widgets.dialogs import Dialog, answer_row
from facetool.gui.widgets.layouts import column, grow
from facetool.gui.widgets.tables import TextTable
from facetool.job import Job

_MOST_LISTED = 50


class SubjectDialog(Dialog):
    """Find a subject by ID or name. It shows nothing else of a record, since that could bias."""

    def __init__(
        self, parent: QWidget, gallery: Gallery, lane: Lane, then: Callable[[GalleryPhoto], object]
    ) -> None:
        super().__init__(parent, "Choose a gallery subject")
        self._gallery, self._lane = gallery, lane
        self._listed: list[GalleryPhoto] = []
        self.words, self.table = text_field("ID or name"), TextTable("Subjects")
        self.count = label(role="muted")
        self.use, buttons = answer_row(self, "&Use this subject")
        self.setLayout(column(self.words, grow(self.table), self.count, buttons, margin=10))
        self.resize(460, 420)
        self.words.textChanged.connect(self._find)
        self.table.doubleClicked.connect(self.use.click)
        self.accepted.connect(lambda: then(self._listed[self.table.currentRow()]))
        self.finished.connect(lambda: lane.abandon())
        self._find("")

    def _find(self, words: str) -> None:
        gallery = self._gallery

        def find(job: Job) -> tuple[list[GalleryPhoto], int]:
            listing = gallery.listing(words, job)
            # `S-1` is part of a thousand other IDs, so its own subject goes first.
            exact = gallery.photos_of(gallery.main_id(words.strip()), 1)
            page = (it.photo for it in gallery.page(listing, 0, _MOST_LISTED))
            return [*exact, *(it for it in page if it not in exact)], len(listing)

        self.use.setEnabled(False)  # Or Return would take a row that fits what was typed before.
        self._lane.start("Finding subjects", find, lambda found: self._show(*found))

    def _show(self, listed: list[GalleryPhoto], count: int) -> None:
        self._listed = listed
        self.table.fill(("ID", "Name"), [(it.subject, it.name) for it in listed])
        self.table.selectRow(0)
        self.use.setEnabled(bool(listed))
        more = f"Type more to narrow these {count:,} subjects." if count > len(listed) else ""
        self.count.setText(more if listed else "No subject has that ID or name.")


class CaseDialog(Dialog):
    """Ask which case a pair that has been scored goes into: one that exists, or a new one."""

    def __init__(
        self, parent: QWidget, session: Session, then: Callable[[str, bool], object]
    ) -> None:
        """`then` takes the case's name, and whether it is new."""
        super().__init__(parent, "Record the pair in a case")
        choices = [("A new case", None), *((f"Case {it}", it) for it in session.case_names)]
        self.cases = combo("Case", "The case that the examination goes into", choices)
        self.name = text_field("Name of the new case")
        self.record, buttons = answer_row(self, "&Record")
        advice = (
            "The pair becomes a 1:1 examination, for your checklist, marks and conclusion. You "
            "have seen its score, so even in a blind case your decision will not count as blind."
        )
        self.setLayout(column(label(advice), self.cases, self.name, None, buttons, margin=10))
        self.resize(440, 200)
        self.cases.currentIndexChanged.connect(self._check)
        self.name.textChanged.connect(self._check)
        self.accepted.connect(lambda: then(self._chosen, not self.cases.currentData()))
        self._check()
        self.name.setFocus()

    @property
    def _chosen(self) -> str:
        return self.cases.currentData() or self.name.text().strip()

    def _check(self) -> None:
        self.name.setEnabled(not self.cases.currentData())
        self.record.setEnabled(bool(self._chosen))
