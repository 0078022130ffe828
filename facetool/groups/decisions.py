"""What examiners have decided about a collection's groups, worked out from the audit entries."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.groups import (
    CollectionEvent,
    DecisionUndone,
    FacesGrouped,
    GroupsDecided,
)
from facetool.tags import Tags


@dataclass
class GroupDecisions:
    """Where the decisions that have not been undone leave each face, by its ID."""

    standing: list[Entry[GroupsDecided]]
    last_group: int
    """No number is used twice, even after an undo, so that the record stays unambiguous."""

    placed: dict[int, int] = field(default_factory=dict)
    """The group of each face that no later grouping may move."""

    confirmed: dict[int, int] = field(default_factory=dict)
    """The group in which a face was checked by eye. In any other, it is unchecked."""

    taken_from: set[tuple[int, int]] = field(default_factory=set)
    """Faces, each with a group that it was taken out of."""

    tags: dict[int, Tags] = field(default_factory=dict)


def fold_decisions(entries: Sequence[Entry]) -> GroupDecisions:
    """Replay a collection's decisions in order, leaving out those that were undone."""
    undone = {entry.event.decision for entry in entries_of(entries, DecisionUndone)}
    made = entries_of(entries, GroupsDecided)
    used = [it.event.last_group for it in entries_of(entries, FacesGrouped)]
    used += [it.event.group for it in made]
    decided = GroupDecisions([it for it in made if it.uid not in undone], max(used, default=0))
    for event in (entry.event for entry in decided.standing):
        for number, faces in event.held:
            decided.placed |= dict.fromkeys(faces, number)
        for number, faces in event.moved:
            decided.placed |= dict.fromkeys(faces, event.group)
            for face in faces:
                decided.confirmed.pop(face, None)
            if event.kind != "merge":
                decided.taken_from |= {(face, number) for face in faces}
        decided.confirmed |= dict.fromkeys(event.confirmed, event.group)
        if event.tags:
            decided.tags[event.group] = event.tags
    return decided


def describe_history(entries: Sequence[Entry]) -> list[tuple[Entry, str]]:
    """Put into words all that was done to a case's collection, here or in another workspace."""
    decisions = {entry.uid: entry.event for entry in entries_of(entries, GroupsDecided)}

    def describe(event: CollectionEvent) -> str:
        if isinstance(event, DecisionUndone):
            return f"Undid: {decisions.get(event.decision, 'a decision')}"
        return str(event)

    return [(entry, describe(entry.event)) for entry in entries_of(entries, CollectionEvent)]
