"""Making two records one, and parting them again. The merge's audit entry holds what undoes it."""

from dataclasses import replace
from pathlib import Path

from facetool.audit.events.base import records_in
from facetool.audit.events.gallery import (
    MERGED,
    UNMERGED,
    Change,
    FormerPhoto,
    FormerRecord,
    RecordChange,
)
from facetool.enrolment.corrections import Corrector, require_readable
from facetool.errors import FacetoolError
from facetool.gallery.history import merges
from facetool.gallery.particulars import Particulars, write_particulars
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.subject_record import required_record
from facetool.imaging.face import is_same_place
from facetool.intake.record import Record


def merge(corrector: Corrector, keep: str, other: str) -> None:
    """Put `other`'s photos, names and IDs in the record `keep`. It refuses before it writes."""
    gallery = corrector.gallery
    kept, gone = required_record(gallery, keep), required_record(gallery, other)
    if kept.subject == gone.subject:
        raise FacetoolError(f"{keep} and {other} are one record already.")
    twins = {it.sha256: it for it in kept.photos}
    for photo in gone.photos:
        if photo.sha256 in twins and not is_same_place(photo.face, twins[photo.sha256].face):
            both = f"{kept.subject} and {gone.subject} are two faces in {photo.source.name}"
            raise FacetoolError(f"{both}, so they cannot be one person.")
    require_readable(it for it in gone.photos if it.sha256 not in twins)

    for photo in gone.photos:
        if twin := twins.get(photo.sha256):  # A record holds a photo once.
            gallery.remove_photo(photo.id)
            gallery.update_photo(replace(twin, original=twin.original or photo.original))
        else:
            gallery.move_photo(photo.id, kept.photos[0].subject_id)
    gallery.remove_subject(gone.subject)
    old = kept.particulars
    new = old.adding([gone.name, *gone.aliases], gone.particulars.ids)
    write_particulars(gallery.database, new)
    former = FormerRecord(
        subject=gone.subject,
        into=kept.subject,
        row=gone.photos[0].subject_id,
        name=gone.name,
        aliases=gone.aliases,
        identifiers=gone.identifiers,
        new_names=sorted(new.names - old.names),
        photos=[_former(it, it.sha256 in twins) for it in gone.photos],
    )
    change = Change(what=MERGED, old=gone.subject, new=kept.subject)
    removed = [it.id for it in gone.photos if it.sha256 in twins]
    corrector.log(_in_both(former, change, old.changes_to(new)), former=former, removed=removed)


def standing_merges(corrector: Corrector, kept: Particulars) -> dict[str, FormerRecord]:
    """Return the merges into this record that have not been undone, oldest first, by `uid`."""
    found = merges(corrector.audit, kept.subject) if kept.identifiers else {}
    return {uid: it for uid, it in found.items() if it.subject in kept.identifiers}


def undo_merge(corrector: Corrector, subject: str) -> tuple[str, str]:
    """Bring back the record with this ID, or else the last that was merged into it.

    Returns the IDs of the record that stays and of the one that is back. Whatever has been added
    since the merge stays.
    """
    gallery, record = corrector.gallery, required_record(corrector.gallery, subject)
    standing = standing_merges(corrector, record.particulars)
    wanted = [uid for uid, it in standing.items() if subject in (it.subject, it.into)]
    if not wanted:
        advice = "".join(f" Undo the merge of {it.subject} first." for it in standing.values())
        raise FacetoolError(f"No merge of {subject} can be undone.{advice}")
    former = standing.pop(wanted[-1])
    held = {it.sha256: it for it in record.photos}
    own = [it for it in records_in(former.photos, FormerPhoto) if it.sha256 in held]
    # A record that was merged in later may have brought the same photo, or the same name.
    shared = {it.sha256 for rest in standing.values() for it in records_in(rest, FormerPhoto)}
    leaving = {it.sha256 for it in own if not it.is_twin} - shared
    if not own or len(leaving) == len(held):
        empty = record.subject if own else former.subject
        advice = "" if own else " If its ID and name are not this person's, drop them."
        raise FacetoolError(
            f"The merge cannot be undone, since {empty} would have no photo.{advice}"
        )
    require_readable(held[str(it.sha256)] for it in own)

    old = record.particulars
    names = {*former.new_names} - {n for it in standing.values() for n in (it.name, *it.aliases)}
    ids = old.identifiers & {former.subject, *former.identifiers}
    name = "" if old.name in names else old.name
    new = Particulars(old.subject, name, old.aliases - names, old.identifiers - ids)
    write_particulars(gallery.database, new)
    row = gallery.add_subject(former.subject, former.name, former.row)
    back = Particulars(former.subject, former.name, frozenset(former.aliases))
    write_particulars(gallery.database, back.adding(ids=ids))
    for it in own:
        if it.sha256 in leaving:
            gallery.move_photo(held[str(it.sha256)].id, row)
        else:
            _copy(gallery, held[str(it.sha256)], it, row)
    change = Change(what=UNMERGED, old=record.subject, new=former.subject)
    corrector.log(_in_both(former, change, old.changes_to(new)), undoes=wanted[-1])
    return record.subject, former.subject


def _in_both(former: FormerRecord, change: Change, of_kept: list[Change]) -> list[RecordChange]:
    return [
        RecordChange(subject=former.subject, other=former.into, changes=[change]),
        RecordChange(subject=former.into, other=former.subject, changes=[change, *of_kept]),
    ]


def _former(photo: GalleryPhoto, is_twin: bool) -> FormerPhoto:
    return FormerPhoto(
        path=str(photo.source),
        sha256=photo.sha256,
        is_twin=is_twin,
        tags=photo.tags,
        taken=photo.taken,
        born=photo.born,
    )


def _copy(gallery: Gallery, twin: GalleryPhoto, former: FormerPhoto, subject_id: int) -> None:
    # A linked photo is read from where it is known to be.
    source = Path(former.path) if twin.original else twin.source
    record = Record(source, "", tags=former.tags, taken=former.taken, born=former.born)
    found = (twin.face, twin.detector, gallery.thumbnail(twin.id), twin.flaws)
    gallery.add_photo(subject_id, record, twin.sha256, twin.original, *found)
