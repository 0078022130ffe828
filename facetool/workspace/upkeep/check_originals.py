"""Checking every photo of the gallery and of the cases against its hash."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from facetool.errors import FileError
from facetool.files import file_sha256, within
from facetool.gallery.records import Gallery
from facetool.job import Job
from facetool.store.originals import read_unchanged, store_original
from facetool.workspace.upkeep.contents import originals_in_use, originals_of_cases
from facetool.workspace.upkeep.findings import Finding, derivable

_ENROL_AGAIN = "It cannot be derived: enrol the same file again, or restore a backup"
_OF_A_CASE = "A case needs it, and it cannot be derived: restore a backup"
_LINKED = "It is linked, so there is no copy: put it back, or enrol it from where it is now"


def check_originals(gallery: Gallery, repair: bool, job: Job) -> Iterator[Finding]:
    """Find photos that fail their hashes, and with `repair` copy them again from their sources."""
    database = gallery.database
    addresses = job.each("Checking originals", sorted(originals_in_use(database)))
    suspects = [it for it in addresses if _problem(within(gallery.originals, it), Path(it).stem)]
    of_cases = originals_of_cases(database) if suspects else set()
    for address in suspects:
        with database.at_rest():
            finding = _check_copy(gallery, address, address in of_cases, repair)
        if finding:
            yield finding

    linked = database.rows("SELECT id FROM photos WHERE original IS NULL")
    for row in job.each("Checking linked photos", linked):
        for photo in gallery.photos(row):
            if problem := _problem(photo.path, photo.sha256):
                yield Finding("original", str(photo.path), problem, _LINKED)


def check_waiting_photos(gallery: Gallery, job: Job) -> Iterator[Finding]:
    """Find photos in the review queue that fail their hashes."""
    for waiting in job.each("Checking the review queue", gallery.waiting.oldest()):
        image, path = gallery.waiting.image(waiting.id), waiting.record.path
        if image is None:
            problem = _problem(path, waiting.sha256)
        else:
            is_whole = hashlib.sha256(image).hexdigest() == waiting.sha256
            problem = None if is_whole else "its copy in the review queue has changed"
        if problem and gallery.waiting.get(waiting.id):
            remedy = f"Enrol it again, or dismiss number {waiting.id} from the review queue"
            yield Finding("original", str(path), problem, remedy)


def _check_copy(gallery: Gallery, address: str, is_of_case: bool, repair: bool) -> Finding | None:
    path = gallery.originals / address
    enrolled = gallery.photos_with_content(path.stem)
    is_in_use = enrolled or (is_of_case and address in originals_of_cases(gallery.database))
    if not (is_in_use and (problem := _problem(path, path.stem))):
        return None
    for source in (photo.source for photo in enrolled if photo.source.is_file()):
        with suppress(FileError):
            data = read_unchanged(source, path.stem)
            if repair:
                store_original(gallery.originals, data, path.stem, path.suffix)
            return derivable("original", path, problem, f"It was copied from {source}", repair)
    if enrolled:
        return Finding("original", str(path), f"{problem} ({enrolled[0].source})", _ENROL_AGAIN)
    return Finding("original", str(path), problem, _OF_A_CASE)


def _problem(path: Path, sha256: str) -> str | None:
    try:
        return None if file_sha256(path) == sha256 else "the photo has changed"
    except FileError as error:
        return error.reason
