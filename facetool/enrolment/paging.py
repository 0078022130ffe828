"""Turning the record of a TIFF or a PDF into one for each of its pictures that shows a face."""

from collections.abc import Iterator
from dataclasses import replace

from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.request import Request
from facetool.imaging.pages import may_have_pages
from facetool.intake.record import Failure, Record
from facetool.job import Job
from facetool.kinds import start_of


def by_page(record: Record, pipeline: Pipeline, job: Job) -> Iterator[Record | Failure]:
    """Yield the records to enrol, and a `Failure` for each page that is passed over.

    Where only the file's name says who it shows, each page is a subject, as a loose photo is: a
    scanned stack of photos is seldom one person. Marked eyes are in the first picture.
    """
    if record.problem or not may_have_pages(record.data or start_of(record.path)):
        yield record
        return
    try:
        pages = Request(record.path, data=record.data).pages()
    except FileError as error:
        yield replace(record, problem=error.reason)
        return
    if pages.is_plain:
        yield record
        return
    found: dict[int, Record] = {}
    faceless = []
    for number in pages.numbers[: 1 if record.eyes else None]:
        job.check()
        try:
            photo = pages.photo(number)
        except FileError as error:
            found[number] = replace(record, problem=f"image {number}: {error.reason}")
            continue
        if record.eyes or pipeline.faces_in(photo):
            found[number] = replace(record, data=photo.data)
        else:
            faceless.append(number)
    if not found:
        yield replace(record, problem="no face was found in any of its images")
        return
    for number in faceless:
        yield Failure(str(record.path), f"no face was found in image {number} of {len(pages)}")
    for number, page in found.items():
        if len(found) > 1 and page.data:
            if record.is_named_by_file:
                page = replace(page, subject=f"{record.subject}-{number}")
            note = f"image {number} of {len(pages)} is taken to show {page.subject}"
            page = replace(page, notes=(*page.notes, note))
        yield page
