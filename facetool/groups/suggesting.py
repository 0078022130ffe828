"""What the cohort matcher for a group's tags would change in that group."""

from dataclasses import asdict, dataclass
from typing import Any

from facetool.audit.events.groups import GroupExamined
from facetool.errors import FacetoolError
from facetool.groups.clustering.suggestions import suggest
from facetool.groups.collecting import Collections
from facetool.groups.collection import GROUP_NOTICE, MediaCollection
from facetool.groups.grouping import constraints
from facetool.job import Job
from facetool.matching.selection import select_by_tags
from facetool.wording import counted


@dataclass(frozen=True)
class Suggested:
    """Split `faces` from `group`, or merge them into it: they are group `other`, or ungrouped."""

    kind: str
    group: int
    faces: tuple[int, ...]
    other: int | None
    score: float

    def __str__(self) -> str:
        faces = counted(len(self.faces), "face")
        if self.kind == "split":
            return f"Split off {faces}"
        return f"Merge with group {self.other} ({faces})" if self.other else f"Add {faces}"


@dataclass(frozen=True)
class Examination:
    """One matcher's suggestions for a group, and why that matcher was chosen."""

    group: int
    matcher: str
    reason: str
    suggestions: list[Suggested]

    def to_dict(self) -> dict[str, Any]:
        return {"notice": GROUP_NOTICE, **asdict(self)}


def examine(collections: Collections, name: str, group: int, job: Job) -> Examination:
    """Re-examine a group, and record that it was done. Nothing is changed."""
    collections.assess(name, job)
    (case, collection), models = collections.open(name), collections.models
    matchers = models.sets.in_use(models.pipeline().extractor)
    selection = select_by_tags(matchers, collection.group(group).tags)
    if collections.is_outdated(collection):
        raise FacetoolError("The model has changed since these faces were grouped. Regroup first.")
    rows, templates = collections.templates(collection, collections.models.pipeline())
    matcher, labels, found = selection.matcher, collection.labels[rows] - 1, []
    if group - 1 in labels:
        places, decided = collection.appearances(rows), constraints(collection, rows)
        found = suggest(matcher, templates, labels, group - 1, places, decided, job)
    suggestions = []
    for it in found:
        faces = tuple(collection.ids[rows[list(it.rows)]].tolist())
        other = None if it.other is None else it.other + 1
        suggestion = Suggested(it.kind, group, faces, other, it.score)
        if not _was_separated(collection, suggestion):
            suggestions.append(suggestion)
    event = GroupExamined(
        group=group,
        matcher=matcher.name,
        matcher_version=matcher.version,
        suggestions=len(suggestions),
    )
    collections.audit.record(event, case.id)
    return Examination(group, matcher.name, selection.reason, suggestions)


def _was_separated(collection: MediaCollection, suggestion: Suggested) -> bool:
    """What an examiner has taken apart is not proposed to them again."""
    taken, own = collection.decisions.taken_from, collection.group(suggestion.group).faces.tolist()
    return suggestion.kind == "merge" and (
        any((face, suggestion.group) in taken for face in suggestion.faces)
        or any((face, suggestion.other) in taken for face in own)
    )
