"""Where a search's candidates stand under every other matcher (paper, Fig. 7)."""

from dataclasses import dataclass
from typing import Any

from facetool.audit.events.photos import FileRecord
from facetool.audit.events.searches import RanksViewed
from facetool.errors import FacetoolError
from facetool.extraction.index import all_photos
from facetool.extraction.probe import extract_faces
from facetool.gallery.ranking import Hit, Ranking, ranks_under
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.scan import scan
from facetool.gallery.templates import families_in_use
from facetool.job import Job
from facetool.search.preparation import Preparer
from facetool.search.results import SearchResult


@dataclass(frozen=True)
class RankChanges:
    """The ranks of everyone who is on any matcher's list. `chosen` is the search's matcher."""

    chosen: str
    balanced: str
    ranks: dict[str, dict[str, int]]
    """By matcher and then by subject, from 1."""

    photos: dict[str, GalleryPhoto]

    def movement(self, subject: str) -> int:
        """Return the places that the subject rises from the balanced matcher to the chosen one."""
        return self.ranks[self.balanced][subject] - self.ranks[self.chosen][subject]

    def to_dict(self) -> dict[str, Any]:
        return {"ranks": self.ranks}


def rank_changes(preparer: Preparer, result: SearchResult, job: Job) -> RankChanges:
    """Rank under the search's family and any other in use, and record that this was viewed."""
    own, in_use = result.matcher.family, families_in_use(preparer.gallery.database)
    rankings: dict[str, Ranking] = {}
    for family in (own, *(f for f in preparer.models.families() if f != own and f in in_use)):
        rankings |= _rankings(preparer, family, result, job)

    listed: dict[int, Hit] = {}
    for ranking in (rankings[result.matcher.name], *rankings.values()):
        for hit in ranking.top(len(result.candidates)):
            listed.setdefault(hit.subject, hit)
    found = all_photos(preparer.gallery, [hit.photo for hit in listed.values()])
    photos = {photo.subject: photo for photo in found}
    label = dict(zip(listed, photos, strict=True))
    ranks = {
        name: {label[subject]: rank[subject] for subject in listed if subject in rank}
        for name, rank in zip(rankings, ranks_under([*rankings.values()], [*listed]), strict=True)
    }
    job.report("Searching", 1, 1)
    if any(candidate.subject not in photos for candidate in result.candidates):
        raise FacetoolError("A candidate has been expunged since this search. Search again.")
    search, probe = result.history[-1], FileRecord(sha256=result.probe.photo.sha256)
    preparer.audit.record(RanksViewed(search=search.uid, probe=probe), search.case_id)
    return RankChanges(result.matcher.name, own, ranks, photos)


def _rankings(
    preparer: Preparer, family: str, result: SearchResult, job: Job
) -> dict[str, Ranking]:
    index = preparer.index(family)
    snapshot, *_ = preparer.templates(index, job)
    matchers, templates = preparer.matchers(index), result.templates
    if family == result.matcher.family:
        snapshot = snapshot.first(result.gallery_rows)  # Others may have enrolled since.
        versions = {matcher.version for matcher in matchers}
        if index.store.key != result.templates_key or result.matcher.version not in versions:
            raise FacetoolError("The matchers have changed since this search. Search again.")
    else:
        templates, _ = extract_faces(index.pipeline, result.probe, result.others, job)
    terms = [index.store.terms(matcher, snapshot, job) for matcher in matchers]
    rankings = scan([matcher.scorer for matcher in matchers], terms, templates, snapshot)
    return {matcher.name: it for matcher, it in zip(matchers, rankings, strict=True)}
