"""`Workspace.probes`: a video as a probe, and many probes at once."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from facetool.cases.searching import CaseSearcher
from facetool.errors import FacetoolError, FileError
from facetool.extraction.probe import Probe
from facetool.extraction.request import Request
from facetool.groups.footage import Footage
from facetool.imaging.decode import IMAGE_EXTENSIONS
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import FaceChoice
from facetool.imaging.pages import holds_pictures
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Source, gather, is_manifest
from facetool.intake.video import is_video
from facetool.job import Job
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.search.one_to_many import search_gallery
from facetool.search.pool import Pool, open_stills
from facetool.search.query import DEFAULT_TOP, Query
from facetool.search.read_ahead import loaded, read_ahead, without_pixels
from facetool.search.results import SearchResult
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.batch import Batch, BatchSearch


@dataclass(frozen=True)
class _Opened:
    probe: Probe
    pool: Pool | None = None
    warning: str | None = None
    read: Callable[[], bytes] | None = None
    """Gives the probe's file again, if the probe still holds its pixels."""


class Probes:
    """Probes that are more than one photo: a video's frames, and batches of files."""

    def __init__(self, searcher: CaseSearcher) -> None:
        self._searcher, self._preparer = searcher, searcher.preparer

    def open_video(self, path: str | os.PathLike[str], job: Job | None = None) -> Footage:
        """Open a video. Its `frame`, `follow` and `track` give what any search takes."""
        return Footage(self._preparer.models.pipeline(), Path(path), job or Job())

    def find(self, *sources: Source, job: Job | None = None) -> tuple[list[Record], list[Failure]]:
        """List the probes among files and folders, and the files that are passed over."""
        records: list[Record] = []
        skipped: list[Failure] = []
        for source in sources:
            try:
                found, passed_over = _listed(source, job)
            except FileError as error:
                found, passed_over = [Record(Path(error.path), "", problem=error.reason)], []
            records += found
            skipped += passed_over
        return records, skipped

    def search_all(
        self,
        *sources: Source,
        tags: Tags | Callable[[Tags], Tags] = NO_TAGS,
        case: str | None = None,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        face: FaceChoice = None,
        edit: Edit = NO_EDIT,
        job: Job | None = None,
    ) -> Batch:
        """Search with each file, and record each as its own search. A bad file fails alone.

        Each of `tags` takes the place of a transaction's own, or a function turns those into the
        ones to use. A video is searched by its track. If the work is stopped part of the way, the
        batch says so of each file that was left.
        """
        query, job = Query(None, MatcherChoice.parse(matcher), top), job or Job()
        if query.matcher.wants_all_ranks:
            raise FacetoolError("The ranks under all matchers are for one probe at a time.")
        case = self._searcher.open_for_search(case).name if case is not None else None
        records, skipped = self.find(*sources, job=job)
        done: dict[int, BatchSearch] = {}
        try:
            with closing(self._open_all(records, query.matcher, face, edit, job)) as probes:
                for place, opened in probes:
                    job.report("Searching", len(done), len(records))
                    record = records[place]
                    own = tags(record.tags) if callable(tags) else _over(tags, record.tags)
                    done[place] = self._search(record, opened, replace(query, tags=own), case, job)
        except FacetoolError as error:
            if all(it.error for it in done.values()):
                raise
            for place, record in enumerate(records):  # What is on record must still be shown.
                done.setdefault(place, BatchSearch(record.path, query, error=str(error)))
        return Batch([done[place] for place in sorted(done)], skipped, case)

    def open_stills(self, search: BatchSearch) -> list[Probe]:
        """Read the probe of a batch's search again, and any frames that were pooled with it."""
        if search.probe is None:
            raise FileError(search.path, "it was not searched")
        return [loaded(search.probe), *(it.open() for it in search.others)]

    def _open_all(
        self, records: list[Record], choice: MatcherChoice, face: FaceChoice, edit: Edit, job: Job
    ) -> Generator[tuple[int, _Opened | FileError], None, None]:
        """Yield each record's probe by its place. Videos come last, to have the workers in turn."""
        pipelines = [it.pipeline for it in self._preparer.indexes(choice)]
        sound = {place: it for place, it in enumerate(records) if not it.problem}
        photos = {place: it for place, it in sound.items() if not is_video(it.path)}
        requests = (Request(r.path, face, data=r.data, edit=edit) for r in photos.values())
        with closing(read_ahead(pipelines, requests, choice, job)) as probes:
            for place, probe in zip(photos, probes, strict=True):
                yield place, probe if isinstance(probe, FileError) else _Opened(probe)
        for place, record in enumerate(records):
            if record.problem:
                yield place, FileError(record.path, record.problem)
            elif place not in photos:
                yield place, self._open_track(record.path, face, edit, job)

    def _open_track(
        self, path: Path, face: FaceChoice, edit: Edit, job: Job
    ) -> _Opened | FileError:
        try:
            video = self.open_video(path, job)
            stills = video.track(face=face, edit=edit, job=job)
        except FileError as error:
            return error
        probe, pool = open_stills(self._preparer.models.pipeline(), stills, None, job)
        if pool:
            others = [
                replace(it, read=partial(video.frame_file, it.video, it.sha256))
                for it in pool.others
            ]
            pool = replace(pool, others=others)
        read = partial(video.frame_file, probe.video, probe.photo.sha256)
        return _Opened(probe, pool, video.problem, read)

    def _search(
        self, record: Record, opened: _Opened | FileError, query: Query, case: str | None, job: Job
    ) -> BatchSearch:
        if isinstance(opened, FileError):
            return BatchSearch(record.path, query, error=opened.reason)
        probe, pool, known = opened.probe, opened.pool, None
        result: SearchResult | None
        try:
            if case is None:
                result = search_gallery(self._preparer, probe, query, job, pool=pool)
            else:
                found = self._searcher.search(case, probe, query, job, pool)
                result, known = found.result, found.probe
        except FileError as error:
            if error.path != str(record.path):  # The gallery's fault would be every file's.
                raise
            return BatchSearch(record.path, query, error=error.reason)
        if opened.read:
            probe = without_pixels(probe, opened.read)
        others = pool.others if pool else ()
        result = result and result.of_probe(probe)
        return BatchSearch(record.path, query, probe, others, result, known, warning=opened.warning)


def _over(given: Tags, recorded: Tags) -> Tags:
    return recorded.overridden(given.gender, given.race, given.age, dict(given.other))


def _listed(source: Source, job: Job | None) -> tuple[list[Record], list[Failure]]:
    """A table is no source of probes: given beside its photos, it would search each twice."""
    if isinstance(source, Record):
        return [source], []
    if is_manifest(source):
        return [Record(Path(source), "")], []
    intake = gather(
        [source],
        IMAGE_EXTENSIONS,
        looks_like_image=lambda it: is_video(it) or holds_pictures(it),
        names_subjects=False,
        job=job,
    )
    # A transaction is one probe, as it is alone: its most frontal image that is sound.
    files = groupby(intake.records, lambda it: it.path)
    records = [min(images, key=lambda it: bool(it.problem)) for _, images in files]
    table = "it is not a photo or video"
    return records, [
        replace(it, reason=table) if is_manifest(it.path) else it for it in intake.skipped
    ]
