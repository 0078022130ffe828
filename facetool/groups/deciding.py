"""An examiner's decisions on a collection's groups.

Each plan checks a decision against the collection as it stands, and `decide` records it. Any
decision holds the groups that it touches: a later grouping can only add to them.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from facetool.audit.entry import entries_of
from facetool.audit.events.groups import (
    NO_GROUP,
    DecisionKind,
    DecisionUndone,
    FacesByGroup,
    FacesGrouped,
    GroupsDecided,
)
from facetool.errors import FacetoolError
from facetool.groups.collecting import Collections
from facetool.groups.collection import MediaCollection
from facetool.job import Job
from facetool.tags import NO_TAGS, Tags


@dataclass(frozen=True)
class Change:
    """A decision about one group, before it is recorded."""

    kind: DecisionKind
    group: int
    moved: Collection[int] = ()
    confirmed: Collection[int] = ()
    tags: Tags | None = None


@dataclass(frozen=True)
class Regrouped:
    """The collection after a decision, and the decision in words."""

    collection: MediaCollection
    group: int | None
    """The group that the decision was about, if it still has faces."""

    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"decision": self.text, "group": self.group} | self.collection.to_dict()


def plan_merge(collection: MediaCollection, groups: Iterable[int]) -> Change:
    """Plan to merge groups into the one with the lowest number."""
    merged = [collection.group(number) for number in sorted(set(groups))]
    if len(merged) < 2:
        raise FacetoolError("A merge takes two or more groups.")
    moved = [face for group in merged[1:] for face in group.faces.tolist()]
    tags = next((it.tags for it in merged if it.tags != NO_TAGS), None)
    return Change("merge", merged[0].number, moved, tags=tags)


def plan_split(collection: MediaCollection, faces: Collection[int]) -> Change:
    """Plan to make a new group of these faces."""
    only, *others = set(collection.labels[collection.rows(faces)].tolist()) or {NO_GROUP}
    if only != NO_GROUP and not others and len(collection.group(only).faces) == len(set(faces)):
        raise FacetoolError(f"Those faces are the whole of group {only} already.")
    return Change("split", collection.decisions.last_group + 1, faces)


def plan_confirm(collection: MediaCollection, group: int, seen: Collection[int] | None) -> Change:
    """Plan to confirm a group's unchecked faces, or only those of them that were `seen`."""
    found = collection.group(group)
    faces = set(found.faces[: found.unchecked].tolist())
    if not (faces := faces if seen is None else faces & set(seen)):
        raise FacetoolError(f"Those faces of group {group} are confirmed already.")
    return Change("confirm", group, confirmed=faces)


def decide(
    collections: Collections, name: str, plan: Callable[[MediaCollection], Change]
) -> Regrouped:
    """Plan and record a decision in one transaction, so that nobody else's comes between."""
    collections.assess(name, Job())
    with collections.database.writing():
        case, before = collections.open(name)
        change, labels = plan(before), before.labels
        is_moved = np.zeros(len(labels), bool)
        is_moved[before.rows(change.moved)] = True
        is_moved &= labels != change.group
        if change.kind in ("split", "move") and not is_moved.any():
            there = "They are there already" if len(change.moved) else "None was given"
            raise FacetoolError(f"There is no face to move. {there}.")
        origins = set(labels[is_moved].tolist())
        touched = list((origins | {change.group}) - {NO_GROUP})
        event = GroupsDecided(
            kind=change.kind,
            group=change.group,
            moved=_by_group(before, is_moved),
            held=_by_group(before, np.isin(labels, touched) & ~before.is_placed & ~is_moved),
            confirmed=tuple(sorted(change.confirmed)),
            tags=change.tags,
        )
        collections.audit.record(event, case.id)
        after = collections.rescore(name, origins, change.group)
    return Regrouped(after, change.group if after.has_group(change.group) else None, str(event))


def undo(collections: Collections, name: str, job: Job) -> Regrouped:
    """Undo the latest decision that stands."""
    collections.assess(name, job)
    with collections.database.writing():
        case, before = collections.open(name)
        if not before.decisions.standing:
            raise FacetoolError("There is no decision on the groups to undo.")
        undone = (entry := before.decisions.standing[-1]).event
        was_built_on = entries_of(before.entries[before.entries.index(entry) :], FacesGrouped)
        regroups = bool(was_built_on and (undone.kind != "tag" or undone.held))
        collections.audit.record(DecisionUndone(decision=entry.uid, regroups=regroups), case.id)
        origins = [group for group, _ in undone.moved]
        rescored = None if regroups else collections.rescore(name, origins, undone.group)
    after = rescored or collections.regroup(name, job)
    shown = next(filter(after.has_group, [undone.group, *origins]), None)
    return Regrouped(after, shown, f"Undid: {undone}")


def _by_group(collection: MediaCollection, is_wanted: np.ndarray) -> FacesByGroup:
    labels, faces = collection.labels[is_wanted], collection.ids[is_wanted]
    return [(group, faces[labels == group].tolist()) for group in np.unique(labels).tolist()]
