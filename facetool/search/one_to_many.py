"""1:N search: rank the gallery's subjects against a probe."""

from collections.abc import Callable
from dataclasses import replace

from facetool.audit.log import AuditLog
from facetool.audit.queries import LoggedSearch, searches_of_face
from facetool.errors import FacetoolError
from facetool.extraction.index import all_photos
from facetool.extraction.probe import Probe
from facetool.gallery.scan import scan
from facetool.imaging.face import Face, is_same_place
from facetool.job import Job
from facetool.rates.curves import standing_out_line
from facetool.rates.probe_rates import SCORES_NEEDED
from facetool.search.cautions import cautions, enrolled_as, unsearched
from facetool.search.faces import Faces
from facetool.search.pool import Pool
from facetool.search.preparation import Preparer
from facetool.search.query import Query
from facetool.search.rating import confounded_notes, rate_probe
from facetool.search.results import SearchResult


def search_gallery(
    preparer: Preparer,
    probe: Probe,
    query: Query,
    job: Job,
    *,
    pool: Pool | None = None,
    record: Callable[[SearchResult], object] | None = None,
) -> SearchResult:
    """Prepare, extract, scan, rate and record one search.

    `pool` has further faces of the same person, over which each score is then a weighted mean.
    A search within a case passes `record`, which writes its own audit entry.
    """
    gallery, audit = preparer.gallery, preparer.audit

    # Prepare: judge the faces, choose the matcher, and bring the gallery up to date.
    place, tags = probe.face_in_original(), query.tags or probe.tags
    faces = Faces.assess(probe, pool, job)
    prepared = preparer.for_search(query.matcher, tags, faces.best, job)
    matcher, snapshot, index = prepared.matcher, prepared.snapshot, prepared.parts[0].index

    # Extract: a template for each face.
    templates, flaws = faces.templates(prepared.families, job), faces.flaws

    # Scan: score every photo, and rank the subjects.
    (ranking,) = scan([matcher.scorer], [prepared.terms], templates, snapshot, faces.weights)
    hits, histogram = ranking.top_and_histogram(max(query.top, SCORES_NEEDED))

    # Rate: how often an impostor reaches each score, and so who stands out.
    rating = rate_probe(prepared, faces, templates, hits, snapshot.subject_count)
    hits = hits[: max(query.top, rating.standing_out)]
    prepared.require_sound(hits)
    photos = all_photos(gallery, [hit.photo for hit in hits])
    candidates = rating.candidates(hits, photos, index.flaws(photos, job))
    places = [(probe.photo.sha256, place), *((it.sha256, it.face) for it in faces.others)]
    twins = [twin for it in places for twin in enrolled_as(gallery, *it)]
    candidates = [replace(it, is_probe_file=True) if it.photo in twins else it for it in candidates]
    warned = list(cautions(prepared.unread, twins))
    doubts = [pool.caution] if pool and pool.caution else []
    notes = (*map(str, warned), *doubts, *prepared.notes)
    result = SearchResult(
        probe,
        tags,
        matcher,
        prepared.reason,
        notes=(*notes, *confounded_notes(flaws, candidates[: query.top])),
        rates_version=prepared.rates.version if prepared.rates else None,
        curves=rating.search_curves(histogram),
        candidates=candidates[: query.top],
        standing_out=sum(candidate.stands_out for candidate in candidates),
        histogram=histogram,
        gallery_subjects=snapshot.subject_count,
        gallery_photos=snapshot.photo_count,
        gallery_rows=len(prepared.parts[0].snapshot.photos),
        templates_key=index.store.key,
        faces=faces,
        parts=prepared.parts,
        cautions=[it.anonymous for it in warned],
        unsearched=list(unsearched(prepared.unread)),
        stands_out_from=standing_out_line(
            rating.rates, {c.score: c.stands_out for c in candidates}
        ),
    )

    # Record: nobody sees a result that is not in the audit log.
    job.report("Searching", 1, 1)  # The last moment at which it can be cancelled.
    with audit.database.writing():
        if not all(gallery.has_subject(it.subject) for it in result.candidates):
            raise FacetoolError("A candidate was expunged during the search. Search again.")
        if record:
            record(result)
        else:
            audit.record(result.to_event())
        return replace(result, history=search_history(audit, probe.photo.sha256, place))


def search_history(audit: AuditLog, sha256: str, face: Face) -> list[LoggedSearch]:
    """Return a probe's searches, in any case or none. The first is its primary search.

    Two people in one photo are two probes. `face` is in the original's pixels.
    """
    return searches_of_face(audit, sha256, lambda it: is_same_place(Face(**vars(it)), face))
