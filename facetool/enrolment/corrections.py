"""Correcting a record: its names, IDs, tags and eyes, and which photos are in it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from facetool.audit.events.base import records_in
from facetool.audit.events.gallery import (
    MOVED_IN,
    MOVED_OUT,
    REMOVED,
    Change,
    FormerPhoto,
    RecordChange,
    RecordsCorrected,
)
from facetool.audit.log import AuditLog
from facetool.enrolment.changes import Description
from facetool.errors import FacetoolError, FileError
from facetool.extraction.pipeline import Reading
from facetool.gallery.history import merges
from facetool.gallery.particulars import Particulars, write_particulars
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.seals import seal
from facetool.gallery.subject_record import SubjectRecord, required_record, subject_record
from facetool.intake.dates import EITHER_ORDER, age_between, certain_date
from facetool.intake.spelling import composed
from facetool.store.originals import is_intact
from facetool.tags import Tags, slug


@dataclass(frozen=True)
class Correction:
    """What to change in a record. None leaves a value alone, and an empty text clears it."""

    name: str | None = None
    birth_date: str | None = None
    """The age in each dated photo follows it."""

    tags: Mapping[str, str] = field(default_factory=dict)
    """By `gender`, `race`, `age` or a further tag's name, its value in every photo."""

    add_aliases: Sequence[str] = ()
    drop_aliases: Sequence[str] = ()
    add_ids: Sequence[str] = ()
    drop_ids: Sequence[str] = ()


@dataclass(frozen=True)
class Corrector:
    """Check and log corrections. Call it inside `Database.writing`, then `drop_stale_templates`."""

    gallery: Gallery
    audit: AuditLog

    def correct(self, subject: str, correction: Correction) -> None:
        """Change what a record says. A correction that changes nothing is not logged."""
        record = required_record(self.gallery, subject)
        new = self._particulars(record.particulars, correction)
        born = correction.birth_date and certain_date(correction.birth_date)
        changes = []
        if own := record.particulars.changes_to(new):
            write_particulars(self.gallery.database, new)
            changes.append(RecordChange(subject=record.subject, changes=own))
        for photo in record.photos:
            changed = photo if born is None else _born_on(photo, born)
            changed = replace(changed, tags=retagged(changed.tags, correction.tags))
            changes += self._update(photo, changed)
        self.log(changes)

    def correct_photo(
        self, photo: GalleryPhoto, tags: Mapping[str, str], found: tuple[Reading, str] | None
    ) -> None:
        """Change one photo's tags, and its face to that of a reading by the given detector."""
        photo = self._current(photo)[1]
        changed = replace(photo, tags=retagged(photo.tags, tags))
        if found and found[0].face.to_dict() != photo.face.to_dict():
            reading, detector = found
            changed = replace(changed, face=reading.face)
            flaws = reading.quality.flaws
            self.gallery.set_face(photo.id, reading.face, detector, reading.thumbnail, flaws)
        self.log(self._update(photo, changed))

    def move_photo(self, photo: GalleryPhoto, to: str, name: str) -> None:
        """Put a photo in another record, which is made, with this `name`, if the ID is new."""
        record, photo = self._spare(photo)
        if not (to := _typed(to)):
            raise FacetoolError("Give the ID of the subject whose photo it is.")
        target, name = subject_record(self.gallery, to), _typed(name)
        to = target.subject if target else to
        if to == record.subject:
            raise FacetoolError(f"That is an ID of {to}, whose photo it is already.")
        if target and name and not target.particulars.has_name(name):
            raise FacetoolError(f"{to} is on record as {target.name or 'nameless'}, not as {name}.")
        if self.gallery.photo_of(to, photo.sha256):
            raise FacetoolError(f"{to} has this photo already. Remove it from {record.subject}.")
        require_readable([photo])
        self.gallery.move_photo(photo.id, self.gallery.add_subject(to, name))
        moves = ((record.subject, to, MOVED_OUT), (to, record.subject, MOVED_IN))
        self.log(
            [
                RecordChange(
                    subject=subject,
                    other=other,
                    photo=photo.sha256,
                    changes=[Change(what=what, old=record.subject, new=to)],
                )
                for subject, other, what in moves
            ]
        )

    def remove_photo(self, photo: GalleryPhoto) -> None:
        """Delete a photo's record, but not its original."""
        record, photo = self._spare(photo)
        self.gallery.remove_photo(photo.id)
        removal = Change(what=REMOVED, old=photo.source.name, new="")
        change = RecordChange(subject=record.subject, photo=photo.sha256, changes=[removal])
        self.log([change], removed=[photo.id])

    def log(self, changes: Sequence[RecordChange], **more: Any) -> None:
        """Record the changes, and seal the records that they are in, which were found sound."""
        if changes:
            subjects = dict.fromkeys(it.subject for it in changes)
            photos = [photo.id for it in subjects for photo in self.gallery.photos_of(it)]
            seal(self.audit, photos, partial(RecordsCorrected, records=changes, **more))

    def _particulars(self, old: Particulars, correction: Correction) -> Particulars:
        new, subject = old, old.subject
        if correction.name is not None:
            name = _typed(correction.name)
            # An alias that becomes the name changes places with it, so that neither is lost.
            aliases = old.names if old.has_alias(name) else old.aliases
            new = replace(new, name=name, aliases=_without(aliases, name))
        for alias in correction.drop_aliases:
            if not old.has_alias(alias):
                raise FacetoolError(f"{subject} has no alias '{alias}'.")
            new = replace(new, aliases=_without(new.aliases, alias))
        for dropped in map(_typed, correction.drop_ids):
            if dropped not in old.identifiers:
                raise FacetoolError(f"'{dropped}' is not one of the other IDs of {subject}.")
            # While that record's photos are here, an expunge needs it to find its cases.
            merged = records_in(list(merges(self.audit, dropped).values()), FormerPhoto)
            if any(self.gallery.photo_of(subject, str(it.sha256)) for it in merged):
                raise FacetoolError(f"{dropped} is the ID of a merged record. Undo the merge.")
            new = replace(new, identifiers=new.identifiers - {dropped})
        added = [it for it in map(_typed, correction.add_ids) if it]
        for it in added:
            if (owner := self.gallery.particulars(it)) and owner.subject != subject:
                advice = "If they are one person, merge the records"
                raise FacetoolError(f"{it} is an ID of subject {owner.subject}. {advice}.")
        return new.adding(map(_typed, correction.add_aliases), added)

    def _update(self, photo: GalleryPhoto, changed: GalleryPhoto) -> list[RecordChange]:
        change = Description.of(photo).change_to(Description.of(changed), photo.subject)
        if not change:
            return []
        self.gallery.update_photo(changed)
        return [change.model_copy(update={"photo": photo.sha256})]

    def _current(self, photo: GalleryPhoto) -> tuple[SubjectRecord, GalleryPhoto]:
        """Someone else may have changed it since the caller read it."""
        record = required_record(self.gallery, photo.subject)
        for it in record.photos:
            if it.id == photo.id:
                return record, it
        raise FacetoolError(f"That photo is no longer in the record of {photo.subject}.")

    def _spare(self, photo: GalleryPhoto) -> tuple[SubjectRecord, GalleryPhoto]:
        record, photo = self._current(photo)
        if len(record.photos) == 1:
            advice = "Enrol another first, or else merge or expunge the record"
            raise FacetoolError(f"That is the only photo of {record.subject}. {advice}.")
        return record, photo


def require_readable(photos: Iterable[GalleryPhoto]) -> None:
    """Refuse to move a photo whose templates could not be made again for its new record."""
    for photo in photos:
        if not is_intact(photo.path, photo.sha256):
            raise FileError(photo.path, "the photo is missing or has changed. Put it back first")


def retagged(tags: Tags, values: Mapping[str, str]) -> Tags:
    """Return the tags with these values, as typed, in their places."""
    other = {slug(name): value for name, value in values.items()}
    gender, race, age = (other.pop(name, None) for name in ("gender", "race", "age"))
    return tags.overridden(gender, race, age, other)


def _born_on(photo: GalleryPhoto, born: str) -> GalleryPhoto:
    tags = photo.tags
    if born and photo.taken and born != photo.born:
        with suppress(FacetoolError):  # The photo's date gives no certain age.
            tags = tags.overridden(age=age_between(born, photo.taken, EITHER_ORDER))
    return replace(photo, born=born or None, tags=tags)


def _typed(text: str) -> str:
    return composed(" ".join(text.encode(errors="replace").decode().split()))


def _without(names: Iterable[str], name: str) -> frozenset[str]:
    return frozenset(it for it in names if slug(it) != slug(name))
