"""The dialogs that correct a record, and that choose another record beside it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from facetool.errors import FacetoolError
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.subject_record import SubjectRecord, subject_record
from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import button, label, named, text_field
from facetool.gui.widgets.dialogs import Dialog, fit_on_screen, make_default
from facetool.gui.widgets.layouts import banner, column, grow, row
from facetool.tags import Tags

_MOST_COMPARED = 6


class SavingDialog(Dialog):
    """A dialog that stays open, with what was typed, until its change has been saved."""

    def __init__(self, parent: QWidget, session: Session, title: str, verb: str) -> None:
        super().__init__(parent, title)
        self._session, self._records = session, session.workspace.records
        self._saving = session.tasks.lane(is_queue=True)
        self.problem = label()
        self._banner = banner("error", self.problem)
        self.go = button(verb, "Return", self._save, "primary")

    def change(self) -> Callable[[], object]:
        """Return the call that makes the change, with the form's values in it."""
        raise NotImplementedError

    def lay_out(self, *parts: Any, width: int = 560) -> None:
        """Put the parts above the buttons."""
        buttons = row(None, button("Cancel", "Escape", self.reject), self.go)
        self.setLayout(column(*parts, self._banner, buttons, margin=12))
        self._banner.hide()
        make_default(self, self.go)
        fit_on_screen(self, width, 100)

    def reject(self) -> None:
        if not self._saving.is_busy:
            super().reject()

    def _save(self) -> None:
        try:
            change = self.change()
        except FacetoolError as error:
            self._refuse(str(error))
            return
        self.go.setEnabled(False)
        self._saving.start("Saving", lambda _: change(), self._finish, self._refuse)

    def _finish(self, _: object) -> None:
        self.accept()
        self._session.gallery_changed.emit()

    def _refuse(self, problem: str) -> None:
        self.problem.setText(problem[:1].upper() + problem[1:])
        self._banner.show()
        self.go.setEnabled(True)


class CorrectionDialog(SavingDialog):
    """Correct a record's names, IDs, birth date and tags, or with `photo` that photo's tags."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        record: SubjectRecord,
        photo: GalleryPhoto | None = None,
    ) -> None:
        title = f"Correct {photo.source.name if photo else record.subject}"
        super().__init__(parent, session, title, "&Save")
        self._record, self._photo = record, photo
        self._tags = tags = photo.tags if photo else record.tags
        photos = [photo] if photo else record.photos
        several = "Separate several with semicolons"
        further = "; ".join(f"{name}={value}" for name, value in tags.other)
        of_record = {
            "Name": (record.name, ""),
            "Also known as": ("; ".join(record.aliases), several),
            "Other IDs": ("; ".join(record.identifiers), several),
            "Date of birth": (record.birth_date or "", "YYYY-MM-DD"),
        }
        self._shown = {
            **({} if photo else of_record),
            "Gender": (_each(it.tags.gender for it in photos), "Unknown"),
            "Race": (_each(it.tags.race for it in photos), "Unknown"),
            **({"Age": ("" if tags.age is None else str(tags.age), "Unknown")} if photo else {}),
            "Further tags": (further, "region=north; unit=7"),
        }
        form, self.fields = QFormLayout(), dict[str, QLineEdit]()
        for caption, (text, hint) in self._shown.items():
            self.fields[caption] = field = named(text_field(hint), caption)
            field.setText(text)
            form.addRow(caption, field)
        scope = "" if photo else " A tag that you change is changed in every photo."
        self.lay_out(form, label(f"Each change is logged with both its values.{scope}", "muted"))

    def change(self) -> Callable[[], object]:
        typed = {
            caption: field.text()
            for caption, field in self.fields.items()
            if field.text() != self._shown[caption][0]
        }
        tags = {it.lower(): typed[it] for it in ("Gender", "Race", "Age") if it in typed}
        if "Further tags" in typed:
            tags |= _further_tags(self._tags, typed["Further tags"])
        if self._photo:
            return partial(self._records.correct_photo, self._photo, tags=tags)
        changes: dict[str, Any] = {"name": typed.get("Name"), "tags": tags}
        changes["birth_date"] = typed.get("Date of birth")
        for caption, what, old in (
            ("Also known as", "aliases", self._record.aliases),
            ("Other IDs", "ids", self._record.identifiers),
        ):
            new = _listed(typed[caption]) if caption in typed else old
            changes[f"add_{what}"] = [it for it in new if it not in old]
            changes[f"drop_{what}"] = [it for it in old if it not in new]
        return partial(self._records.correct, self._record.subject, **changes)


class OtherRecordDialog(SavingDialog):
    """Merge another record into this one, or with `photo` move that photo to another.

    The other record's faces are shown as its ID is typed, since a slip would join two people.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        record: SubjectRecord,
        photo: GalleryPhoto | None = None,
    ) -> None:
        words = ("Move a photo", "&Move") if photo else ("Merge records", "&Merge")
        super().__init__(parent, session, *words)
        self._record, self._photo, self._gallery = record, photo, session.workspace.gallery
        self._finding = session.tasks.lane()
        self.other = named(text_field("The other record's ID"), "The other record's ID")
        self.name = named(text_field("The new record's name"), "The new record's name")
        self.found = label(role="heading")
        own, self.theirs = (
            CardGrid(name, self._gallery, 1) for name in ("This record", "The other record")
        )
        for grid in (own, self.theirs):
            grid.setFixedHeight(grid.tile_size().height() + 16)
        own.cards.replace(_cards([photo] if photo else record.photos))
        advice = f"Its photos, names and IDs join {record.subject}. You can undo this."
        ask = "Move this photo to" if photo else "Merge into this record"
        sides = row(
            grow(column(label(_summary(record), "heading"), None, own)),
            grow(column(self.found, self.name, None, self.theirs)),
        )
        note = label("A new ID makes a new record." if photo else advice, "muted")
        self.lay_out(row(label(ask, wrap=False), grow(self.other)), sides, note, width=980)
        pause = timer(self, 150, self._find)
        self.other.textChanged.connect(lambda: self._show("", None))
        self.other.textChanged.connect(lambda: pause.start())
        self.finished.connect(lambda: self._finding.abandon())
        self._show("", None)

    def change(self) -> Callable[[], object]:
        other = self.other.text().strip()
        if self._photo:
            name = self.name.text() if self.name.isVisible() else ""
            return partial(self._records.move_photo, self._photo, other, name)
        return partial(self._records.merge, self._record.subject, other)

    def _find(self) -> None:
        gallery, typed = self._gallery, self.other.text().strip()
        show = partial(self._show, typed)
        self._finding.start("Finding", lambda _: subject_record(gallery, typed), show, self._refuse)

    def _show(self, typed: str, other: SubjectRecord | None) -> None:
        self._finding.abandon()
        is_new = bool(typed and not other and self._photo)
        nobody = f"Nobody has the ID {typed}" if typed else "Type its ID to see the other record"
        self.found.setText(_summary(other) if other else nobody)
        self.theirs.cards.replace(_cards(other.photos if other else []))
        self.name.setVisible(is_new)
        self.go.setEnabled(is_new or other is not None)


def _summary(record: SubjectRecord) -> str:
    born = f", born {record.birth_date}" if record.birth_date else ""
    return f"{record.photos[0].title}{born}"


def _cards(photos: list[GalleryPhoto]) -> list[Card]:
    return [Card(it, (str(it.tags),)) for it in photos[:_MOST_COMPARED]]


def _each(labels: Iterable[str | None]) -> str:
    """Show that photos disagree, so that typing any one label is a change."""
    return " or ".join(dict.fromkeys(it or "unknown" for it in labels))


def _listed(text: str) -> list[str]:
    return [it.strip() for it in text.split(";") if it.strip()]


def _further_tags(old: Tags, text: str) -> dict[str, str]:
    """Return those that were changed, with an empty value for each that was deleted."""
    if any("=" not in it for it in _listed(text)):
        raise FacetoolError("Write each further tag as NAME=VALUE.")
    new = dict(Tags(other=dict(it.split("=", 1) for it in _listed(text))).other)
    return {name: new.get(name, "") for name, _ in set(old.other) ^ set(new.items())}
