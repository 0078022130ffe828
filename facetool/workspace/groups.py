"""`Workspace.groups`: photos and videos grouped by person (the paper's scenario 4)."""

import os
from collections.abc import Collection, Iterable

from facetool.audit.events.groups import NO_GROUP
from facetool.cases.case import CaseProbe
from facetool.cases.group_search import add_face, search_group
from facetool.cases.searching import CaseSearcher, CaseSearchResult
from facetool.extraction.probe import Probe
from facetool.groups import deciding
from facetool.groups.collecting import Addition, Collections
from facetool.groups.collection import CollectedFace, MediaCollection
from facetool.groups.deciding import Change, Regrouped, decide
from facetool.groups.grouping import Grouping, group_files
from facetool.groups.suggesting import Examination, Suggested, examine
from facetool.imaging.face import FaceChoice
from facetool.intake.sources import Source
from facetool.job import Job
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.search.query import DEFAULT_TOP, Query
from facetool.tags import Tags


class Groups:
    """A collection is named by its case, a group by its number, and a face by its ID.

    Grouping uses the preferred family's balanced matcher, and never the gallery.
    """

    def __init__(self, searcher: CaseSearcher) -> None:
        self._searcher = searcher
        self._collections = Collections(
            searcher.store, searcher.store.audit, searcher.preparer.models
        )

    def cluster(
        self,
        *sources: Source,
        face: FaceChoice = None,
        stretch: float | None = None,
        job: Job | None = None,
    ) -> Grouping:
        """Group files outside any case. Nothing of them is kept; the log notes that it was done.

        `stretch` multiplies the width of every photo and frame, to undo a squeeze.
        """
        models, audit = self._collections.models, self._collections.audit
        return group_files(models, audit, sources, face, stretch, job or Job())

    def add(
        self,
        name: str,
        *sources: Source,
        face: FaceChoice = None,
        stretch: float | None = None,
        job: Job | None = None,
    ) -> Addition:
        """Add photos, videos, folders and manifests to a case, and group all that it holds.

        Every face is taken unless `face` chooses one. The files stay where they are. A file that
        is held with another `stretch` is read afresh; with None, it keeps the one that it has.
        """
        return self._collections.add(name, sources, face, stretch, job or Job())

    def get(self, name: str) -> MediaCollection:
        """Return a case's faces and groups as they stand."""
        return self._collections.get(name)

    def regroup(self, name: str, job: Job | None = None) -> MediaCollection:
        """Finish a stopped job, or catch up with a new model. Decisions stand."""
        return self._collections.regroup(name, job or Job())

    def is_outdated(self, collection: MediaCollection) -> bool:
        """Whether the model or the detector has changed since it was grouped."""
        return self._collections.is_outdated(collection)

    def remove(self, name: str, paths: Iterable[str | os.PathLike[str]]) -> int:
        """Take files, or all below a folder, out of the case, and count them. None is deleted."""
        return self._collections.remove(name, paths)

    def thumbnail(self, face: int) -> bytes:
        """Return a face's JPEG portrait, which is empty if the face has been removed."""
        return self._collections.store.thumbnail(face)

    def open_face(self, face: CollectedFace, job: Job | None = None) -> Probe:
        """Open the whole photo, or the exact frame, with its stretch and this face chosen."""
        photo, located = self._collections.read_face(face, job or Job())
        return Probe.of(photo, located, face.file.edit.suiting(photo))

    def merge(self, name: str, groups: Iterable[int]) -> Regrouped:
        """Merge groups into the lowest number. It keeps its tags, or else takes the first met."""
        return decide(self._collections, name, lambda it: deciding.plan_merge(it, groups))

    def split(self, name: str, faces: Collection[int]) -> Regrouped:
        """Make a new group of these faces, from wherever they are."""
        return decide(self._collections, name, lambda it: deciding.plan_split(it, faces))

    def move(self, name: str, faces: Collection[int], to: int | None) -> Regrouped:
        """Move faces to a group. With None, they stay ungrouped until someone moves them again."""
        return decide(
            self._collections,
            name,
            lambda it: Change("move", NO_GROUP if to is None else it.group(to).number, faces),
        )

    def confirm(self, name: str, group: int, seen: Collection[int] | None = None) -> Regrouped:
        """Record that a group's faces were checked by eye, or only those that were `seen`."""
        return decide(self._collections, name, lambda it: deciding.plan_confirm(it, group, seen))

    def tag(self, name: str, group: int, tags: Tags) -> Regrouped:
        """Set the tags that choose the matcher to re-examine a group and to search with it."""
        return decide(
            self._collections, name, lambda it: Change("tag", it.group(group).number, tags=tags)
        )

    def undo(self, name: str, job: Job | None = None) -> Regrouped:
        """Undo the latest decision that stands. Both it and its undoing stay on record."""
        return deciding.undo(self._collections, name, job or Job())

    def examine(self, name: str, group: int, job: Job | None = None) -> Examination:
        """Ask what the matcher for the group's tags would change. It changes nothing itself."""
        return examine(self._collections, name, group, job or Job())

    def accept(self, name: str, suggestion: Suggested) -> Regrouped:
        """Make the decision that `examine` suggested."""
        if suggestion.kind == "split":
            return self.split(name, suggestion.faces)
        if suggestion.other is None:
            return self.move(name, suggestion.faces, suggestion.group)
        return self.merge(name, (suggestion.group, suggestion.other))

    def use_as_probe(self, name: str, face: int, job: Job | None = None) -> CaseProbe:
        """Make a face a probe of the case, which keeps its own copy of the photo or frame."""
        return add_face(self._searcher, self._collections, name, face, job or Job())

    def search(
        self,
        name: str,
        group: int,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        job: Job | None = None,
    ) -> CaseSearchResult:
        """Search the gallery with a group's faces together, under the group's tags."""
        query = Query(None, MatcherChoice.parse(matcher), top)
        return search_group(self._searcher, self._collections, name, group, query, job or Job())
