"""Checking thumbnails and templates, and making them again from the originals."""

from collections.abc import Iterator
from contextlib import suppress

from facetool.cases.unsolved import damaged_readings
from facetool.errors import CancelledError, FacetoolError, FileError
from facetool.extraction.index import Index
from facetool.extraction.pipeline import thumbnail
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.store_files import StoreFiles, all_stores
from facetool.imaging.decode import decode_photo
from facetool.job import Job
from facetool.models.registry import Models
from facetool.store.originals import read_unchanged
from facetool.workspace.upkeep.erasure import erase_files
from facetool.workspace.upkeep.findings import Finding, derivable

_ROWS_A_READ = 1000
_NEEDS_ORIGINAL = "It can be made again only once its original is back"


def check_thumbnails(gallery: Gallery, repair: bool, job: Job) -> Iterator[Finding]:
    """Find thumbnails that fail their checksums, and with `repair` make them again."""
    query = """SELECT id FROM photos LEFT JOIN thumbnails ON photo = id
               WHERE id >= ?1 AND id < ?1 + ?2
               AND crc IS NOT crc32(CAST(coalesce(jpeg, '') AS BLOB))"""
    last = gallery.database.value("SELECT max(id) FROM photos") or 0
    for first in range(1, last + 1, _ROWS_A_READ):
        job.report("Checking thumbnails", first - 1, last)
        for photo in gallery.photos(gallery.database.column(query, first, _ROWS_A_READ)):
            yield _mend_thumbnail(gallery, photo, repair)


def _mend_thumbnail(gallery: Gallery, photo: GalleryPhoto, repair: bool) -> Finding:
    problem = "its thumbnail is damaged or missing"
    try:
        original = decode_photo(read_unchanged(photo.path, photo.sha256), str(photo.path))
    except FileError:
        return Finding("thumbnail", str(photo.path), problem, _NEEDS_ORIGINAL)
    if repair:
        jpeg = thumbnail(original.pixels, photo.face)
        gallery.database.rows(
            "INSERT OR REPLACE INTO thumbnails SELECT id, ?1, crc32(?1) FROM photos WHERE id = ?2",
            jpeg,
            photo.id,
        )
    return derivable("thumbnail", photo.path, problem, "It was made again", repair)


def check_templates(gallery: Gallery, models: Models, repair: bool, job: Job) -> Iterator[Finding]:
    """Find damaged rows in each template store, and with `repair` make them again."""
    database = gallery.database
    for store in job.each("Checking templates", all_stores(database, gallery.templates)):
        with suppress(FileError), database.reading():
            if not store.damage():
                continue
        with database.at_rest():
            if repair:
                erase_files(gallery)
            damage = store.damage()
            if repair:
                store.mend()
        problems = {
            path: f"rows altered or missing: {len(rows):,}" for path, rows in damage.rows.items()
        }
        if damage and not problems:
            problems[store.folder] = f"photos without their template: {len(damage.lost_photos):,}"
        for path, problem in problems.items():
            yield derivable("templates", path, problem, "They are made again", repair)
        if repair and len(damage.lost_photos):
            yield from _make_again(gallery, models, store, job)


def check_unsolved_probes(gallery: Gallery, repair: bool) -> Iterator[Finding]:
    """Find damaged templates of unsolved probes, and with `repair` drop them."""
    if count := damaged_readings(gallery.database, repair):
        problem = f"unsolved probes whose template is damaged: {count:,}"
        remedy = "The next enrolment makes them again"
        yield derivable("templates", gallery.database.path, problem, remedy, repair)


def _make_again(gallery: Gallery, models: Models, store: StoreFiles, job: Job) -> Iterator[Finding]:
    """Make a store's lost templates again, unless its model is no longer in use."""
    try:
        if store.family not in models.families():
            return
        index = Index(gallery, models.pipeline(store.family))
        for failure in index.update(job) if index.store.key == store.key else ():
            problem = f"it has no {store.family} template, so it is not searched"
            yield Finding("templates", failure.path, problem, _NEEDS_ORIGINAL)
    except CancelledError:
        raise
    except FacetoolError as error:
        problem = f"they could not be made again ({error})"
        yield Finding("templates", str(store.folder), problem, "The next search tries again")
