"""Where a search's candidates stand under every other matcher (paper, Fig. 7)."""

from dataclasses import dataclass
from typing import Any

from facetool.audit.events.photos import FileRecord
from facetool.audit.events.searches import RanksViewed
from facetool.errors import FacetoolError
from facetool.extraction.index import all_photos
from facetool.gallery.ranking import Hit, Ranking, ranks_under
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.scan import scan
from facetool.gallery.templates import families_in_use
from facetool.imaging.conditions import GOOD
from facetool.job import Job
from facetool.matching.selection import Selection
from facetool.search.preparation import Prepared, Preparer
from facetool.search.results import SearchResult

BALANCED_MEANING = "The balanced matcher is the one for everyone, and for good photos."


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

    def describe(self, subject: str) -> str:
        """Say in a sentence where the balanced matcher puts the subject."""
        rank = self.ranks[self.balanced][subject]
        return f"The balanced matcher, {self.balanced}, puts them at rank {rank:,}."

    def to_dict(self) -> dict[str, Any]:
        return {"ranks": self.ranks}


def movement_text(places: int) -> str:
    """Put a movement in words, such as `▲ up 12`."""
    return f"▲ up {places:,}" if places > 0 else f"▼ down {-places:,}" if places else "no change"


def rank_changes(preparer: Preparer, result: SearchResult, job: Job) -> RankChanges:
    """Rank under the search's family and any other in use, and record that this was viewed."""
    own, in_use = (
        [it.matcher.family for it in result.parts],
        families_in_use(preparer.gallery.database),
    )
    rankings: dict[str, Ranking] = {}
    for family in dict.fromkeys([*own, *(it for it in preparer.models.families() if it in in_use)]):
        rankings |= _rankings(preparer, family, result, job)
    if len(result.parts) > 1:
        joined = Prepared.of(Selection(result.matcher, ""), result.parts, job)
        templates = result.faces.templates(joined.families, job)
        scanned = scan(
            [result.matcher.scorer],
            [joined.terms],
            templates,
            joined.snapshot,
            result.faces.weights,
        )
        rankings[result.matcher.name] = scanned[0]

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
    return RankChanges(result.matcher.name, own[0], ranks, photos)


def _rankings(
    preparer: Preparer, family: str, result: SearchResult, job: Job
) -> dict[str, Ranking]:
    """Rank under a family's matchers for good probes, and those for this probe's condition."""
    index, faces = preparer.index(family), result.faces
    snapshot, *_ = preparer.templates(index, job)
    conditions = dict.fromkeys([GOOD, faces.best.condition, result.matcher.condition])
    by_condition = {it: preparer.models.matchers(family, it) for it in conditions}
    for part in (it for it in result.parts if it.matcher.family == family):
        snapshot = snapshot.first(len(part.snapshot.photos))  # Others may have enrolled since.
        versions = {it.version for it in by_condition[part.matcher.condition]}
        if index.store.key != part.index.store.key or part.matcher.version not in versions:
            raise FacetoolError("The matchers have changed since this search. Search again.")
    rankings: dict[str, Ranking] = {}
    for condition, matchers in by_condition.items():
        if matchers:
            templates = faces.templates([(index.pipeline, condition)], job)
            terms = [index.store.terms(matcher, snapshot, job) for matcher in matchers]
            found = scan([it.scorer for it in matchers], terms, templates, snapshot, faces.weights)
            rankings |= {matcher.name: it for matcher, it in zip(matchers, found, strict=True)}
    return rankings
