"""The examiner's decisions on a collection's groups, and the cohort matchers' suggestions for them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from facetool.audit.log import Details
from facetool.errors import FacetoolError
from facetool.groups.clustering import Decisions, member_certainty, suggest
from facetool.groups.collecting import Collections
from facetool.groups.collection import MediaCollection
from facetool.groups.decisions import NO_GROUP, counted, describe_decision
from facetool.groups.grouping import constraints
from facetool.job import Job
from facetool.models.registry import AUTO
from facetool.tags import NO_TAGS, Tags


@dataclass(frozen=True)
class Decided:
    collection: MediaCollection
    group: int | None
    """The group that the decision was about, if it still has faces."""

    text: str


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
    group: int
    matcher: str
    reason: str
    suggestions: list[Suggested]


@dataclass(frozen=True)
class _Change:
    kind: str
    group: int
    moved: Collection[int] = ()
    more: Details | None = None


class GroupDeciding(Collections):
    """Any decision holds the groups that it touches: a later grouping can only add to them."""

    def merge(self, name: str, groups: Iterable[int]) -> Decided:
        """Into the lowest number. It keeps its tags, or else takes the first that it meets."""
        numbers = sorted(set(groups))

        def change(collection: MediaCollection) -> _Change:
            merged = [collection.group(number) for number in numbers]
            if len(merged) < 2:
                raise FacetoolError("A merge takes two or more groups.")
            moved = [face for group in merged[1:] for face in group.faces.tolist()]
            tags = next((it.tags for it in merged if it.tags != NO_TAGS), None)
            return _Change("merge", numbers[0], moved, {"tags": tags.to_dict()} if tags else None)

        return self._decide(name, change)

    def split(self, name: str, faces: Collection[int]) -> Decided:
        """Make a new group of these faces, from wherever they are."""

        def change(collection: MediaCollection) -> _Change:
            origins = set(collection.labels[collection.rows(faces)].tolist())
            if len(origins) == 1 and (only := origins.pop()) != NO_GROUP:  # noqa: SIM102
                if len(collection.group(only).faces) == len(set(faces)):
                    raise FacetoolError(f"Those faces are the whole of group {only} already.")
            return _Change("split", collection.decisions.last_group + 1, faces)

        return self._decide(name, change)

    def move(self, name: str, faces: Collection[int], to: int | None) -> Decided:
        """With None, they stay ungrouped until someone moves them again."""
        return self._decide(
            name,
            lambda collection: _Change(
                "move", NO_GROUP if to is None else collection.group(to).number, faces
            ),
        )

    def confirm(self, name: str, group: int, seen: Collection[int] | None = None) -> Decided:
        """Record that its faces were checked by eye. `seen` leaves out any that came since."""

        def change(collection: MediaCollection) -> _Change:
            found = collection.group(group)
            faces = set(found.faces[: found.unchecked].tolist())
            if not (faces := faces if seen is None else faces & set(seen)):
                raise FacetoolError(f"Those faces of group {group} are confirmed already.")
            return _Change("confirm", group, more={"confirmed": sorted(faces)})

        return self._decide(name, change)

    def tag(self, name: str, group: int, tags: Tags) -> Decided:
        """Tags choose the matcher that re-examines the group, and that searches with it."""
        more = {"tags": tags.to_dict()}
        return self._decide(
            name, lambda collection: _Change("tag", collection.group(group).number, more=more)
        )

    def undo(self, name: str, job: Job | None = None) -> Decided:
        """The latest decision that stands. Both it and its undoing stay on record."""
        with self._database.writing():
            case = self._open(name)
            before = self._collection(case)
            if not before.decisions.standing:
                raise FacetoolError("There is no decision on the groups to undo.")
            undone = before.decisions.standing[-1]
            # A later grouping was built on the decision, so it has to be made again without it.
            since = before.entries[before.entries.index(undone) :]
            regroups = undone.facts["kind"] != "tag" or bool(undone.details["held"])
            regroups &= any(entry.action == "group-faces" for entry in since)
            facts = {"decision": undone.uid, "regroups": regroups}
            self._audit.record("undo-groups", facts, case_id=case.id)
        group, origins = undone.facts["group"], [it for it, _ in undone.details["moved"]]
        collection = self.regroup(name, job) if regroups else self._rescored(name, origins, group)
        shown = next(filter(collection.has_group, [group, *origins]), None)
        return Decided(collection, shown, f"Undid: {describe_decision(undone)}")

    def examine(self, name: str, group: int, job: Job | None = None) -> Examination:
        """What the matcher for the group's tags would change. It changes nothing itself."""
        case, collection = self._open(name), self._assessed(name, job or Job())
        selection = self._models.select(AUTO, collection.group(group).tags)
        if self.is_outdated(collection):
            raise FacetoolError(
                "The model has changed since the collection was grouped. Regroup first."
            )
        faces, templates = self._store.templates(
            collection.ids.tolist(), self._models.pipeline().key
        )
        rows = collection.rows(faces.tolist())
        labels, found = collection.labels[rows] - 1, []
        if group - 1 in labels:
            decisions = Decisions(alone=constraints(collection, rows).alone)
            found = suggest(
                selection.matcher,
                templates,
                labels,
                group - 1,
                collection.appearances(rows),
                decisions,
                job,
            )
        suggestions = [
            Suggested(
                it.kind,
                group,
                tuple(faces[list(it.rows)].tolist()),
                None if it.other is None else int(it.other) + 1,
                float(it.score),
            )
            for it in found
        ]
        suggestions = [it for it in suggestions if not _was_separated(collection, it)]
        facts = {
            "group": group,
            "matcher": selection.matcher.name,
            "matcher_version": selection.matcher.version,
            "suggestions": len(suggestions),
        }
        self._audit.record("examine-group", facts, case_id=case.id)
        return Examination(group, selection.matcher.name, selection.reason, suggestions)

    def accept(self, name: str, suggestion: Suggested) -> Decided:
        if suggestion.kind == "split":
            return self.split(name, suggestion.faces)
        if suggestion.other is None:
            return self.move(name, suggestion.faces, suggestion.group)
        return self.merge(name, (suggestion.group, suggestion.other))

    def _decide(self, name: str, plan: Callable[[MediaCollection], _Change]) -> Decided:
        with self._database.writing():
            case = self._open(name)
            change = plan(collection := self._collection(case))
            is_moved = np.zeros(len(collection.ids), bool)
            is_moved[collection.rows(change.moved)] = True
            is_moved &= collection.labels != change.group
            if change.kind in ("split", "move") and not is_moved.any():
                there = "They are there already" if len(change.moved) else "None was given"
                raise FacetoolError(f"There is no face to move. {there}.")
            origins = set(collection.labels[is_moved].tolist())
            touched = list((origins | {change.group}) - {NO_GROUP})
            is_held = np.isin(collection.labels, touched) & ~collection.is_placed & ~is_moved
            facts = {"kind": change.kind, "group": change.group, "last_group": change.group}
            details = {
                "moved": _by_group(collection, is_moved),
                "held": _by_group(collection, is_held),
            }
            entry = self._audit.record(
                "decide-groups", facts, details | (change.more or {}), case.id
            )
        collection = self._rescored(name, origins, change.group)
        shown = change.group if collection.has_group(change.group) else None
        return Decided(collection, shown, describe_decision(entry))

    def _rescored(self, name: str, origins: Collection[int], group: int) -> MediaCollection:
        """With the certainties of the groups that lost or gained faces worked out afresh."""
        collection = self.get(name)
        if not origins or self.is_outdated(collection):
            return collection
        if collection.predates_flaws:
            collection = self._assessed(name, Job())
        pipeline, matcher = self._tools()
        # The scale of scores comes from the whole collection.
        faces, templates = self._store.templates(collection.ids.tolist(), pipeline.key)
        rows = collection.rows(faces.tolist())
        is_touched = np.isin(collection.labels[rows], [group, *origins])
        labels = np.where(is_touched, collection.labels[rows], NO_GROUP) - 1
        certainty = member_certainty(matcher, templates, labels, collection.appearances(rows))
        with self._database.writing():
            self._store.set_column("certainty", faces[is_touched], certainty[is_touched])
        return self.get(name)


def _by_group(collection: MediaCollection, is_wanted: np.ndarray) -> list[list[object]]:
    labels, faces = collection.labels[is_wanted], collection.ids[is_wanted]
    return [[group, faces[labels == group].tolist()] for group in np.unique(labels).tolist()]


def _was_separated(collection: MediaCollection, suggestion: Suggested) -> bool:
    """What an examiner has taken apart is not proposed to them again."""
    taken, own = collection.decisions.taken_from, collection.group(suggestion.group).faces.tolist()
    return suggestion.kind == "merge" and (
        any((face, suggestion.group) in taken for face in suggestion.faces)
        or any((face, suggestion.other) in taken for face in own)
    )
