"""The commands of `facetool gallery` that show, correct and merge records."""

from typing import Annotated, Any

import typer

from facetool.cli.command import Call
from facetool.cli.options import TagOptions, argument, eyes_option, option
from facetool.cli.output import Table, agrees
from facetool.errors import FacetoolError
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.subject_record import SubjectRecord
from facetool.wording import counted
from facetool.workspace.records import Records

Subject = Annotated[str, argument("Any of the subject's IDs.")]
Photo = Annotated[int, argument("The photo's number in `gallery show`.")]


def show(call: Call, subject: Subject) -> None:
    """Show a subject's record, with their photos and its corrections."""
    records = call.open(create=False).records
    _show(call, records, records.get(subject))


def correct(
    call: Call,
    subject: Subject,
    name: Annotated[str | None, option("NAME", "The right name.")] = None,
    birth_date: Annotated[str | None, option("YYYY-MM-DD", "The right date of birth.")] = None,
    add_alias: Annotated[list[str] | None, option("NAME", "Another name; repeatable.")] = None,
    drop_alias: Annotated[list[str] | None, option("NAME", "A wrong alias; repeatable.")] = None,
    add_id: Annotated[list[str] | None, option("ID", "Another ID; repeatable.")] = None,
    drop_id: Annotated[list[str] | None, option("ID", "A wrong other ID; repeatable.")] = None,
    *,
    tags: TagOptions,
) -> None:
    """Correct a record's names, IDs or date of birth, or the tags of all its photos."""
    changes: dict[str, Any] = {
        "name": name,
        "birth_date": birth_date,
        "tags": _typed(tags) or None,
        "add_aliases": add_alias,
        "drop_aliases": drop_alias,
        "add_ids": add_id,
        "drop_ids": drop_id,
    }
    if not (given := {key: it for key, it in changes.items() if it is not None}):
        raise typer.BadParameter("say what to correct, such as --name or --add-alias")
    records = call.open(create=False).records
    _show(call, records, records.correct(subject, **given))


def correct_photo(
    call: Call,
    subject: Subject,
    photo: Photo,
    eyes: Annotated[Any, eyes_option("The right eye centres, in the photo's pixels.")] = None,
    *,
    tags: TagOptions,
) -> None:
    """Correct the eyes or the tags of one photo."""
    if not (eyes or _typed(tags)):
        raise typer.BadParameter("say what to correct, such as --eyes or --age")
    records = call.open(create=False).records
    chosen = _photo(records, subject, photo)
    _show(call, records, records.correct_photo(chosen, tags=_typed(tags), eyes=eyes))


def move_photo(
    call: Call,
    subject: Subject,
    photo: Photo,
    to: Annotated[str, option("ID", "Whose photo it is. A new ID makes a new record.")],
    name: Annotated[str, option("NAME", "The name for a new record.")] = "",
) -> None:
    """Move a photo to another subject's record."""
    records = call.open(create=False).records
    _show(call, records, records.move_photo(_photo(records, subject, photo), to, name))


def remove_photo(
    call: Call,
    subject: Subject,
    photo: Photo,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete one photo from a record. A case that lists it keeps its copy."""
    records = call.open(create=False).records
    chosen = _photo(records, subject, photo)
    if not (yes or agrees(f"Remove {chosen.source.name} from {chosen.title} for good?")):
        raise FacetoolError("nothing was removed. Confirm at the prompt, or give --yes.")
    _show(call, records, records.remove_photo(chosen))


def merge(
    call: Call,
    keep: Annotated[str, argument("The record that keeps its ID and name.")],
    other: Annotated[str, argument("The record whose photos, names and IDs join it.")],
) -> None:
    """Make two records of one person into one."""
    records = call.open(create=False).records
    _show(call, records, records.merge(keep, other))


def undo_merge(
    call: Call,
    subject: Annotated[str, argument("The merged record's ID, or the kept one's for its last.")],
) -> None:
    """Part two records that were merged."""
    kept, back = call.open(create=False).records.undo_merge(subject)
    lines = (f"{it.photos[0].title} has {counted(len(it.photos), 'photo')}." for it in (kept, back))
    call.show({"kept": kept.to_dict(), "restored": back.to_dict()}, lines)


def _typed(tags: TagOptions) -> dict[str, str]:
    core = {name: getattr(tags, name) for name in ("gender", "race", "age")}
    further = dict(it.split("=", 1) for it in tags.tag or ())
    return {name: str(it) for name, it in core.items() if it is not None} | further


def _photo(records: Records, subject: str, number: int) -> GalleryPhoto:
    photos = records.get(subject).photos
    if not 1 <= number <= len(photos):
        raise FacetoolError(f"there is no photo {number}: {subject} has {len(photos)}.")
    return photos[number - 1]


def _show(call: Call, records: Records, record: SubjectRecord) -> None:
    corrections = records.corrections(record.subject)
    rows = (
        (n, it.source.name, it.sha256[:12], it.taken or "", str(it.tags))
        for n, it in enumerate(record.photos, 1)
    )
    call.show(
        record.to_dict() | {"corrections": corrections},
        record.photos[0].title,
        (f"{caption}: {text}" for caption, text in record.lines()),
        Table(("Photo", "File", "Hash", "Taken", "Tags"), rows),
        *corrections,
    )


COMMANDS = (show, correct, correct_photo, move_photo, remove_photo, merge, undo_merge)
