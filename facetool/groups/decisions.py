"""What examiners have decided about a collection's groups, worked out from the case's audit entries.

A decision says where faces now belong, so undoing one is only leaving it out.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from facetool.audit.log import Entry
from facetool.tags import Tags

NO_GROUP = 0
COLLECTION_ACTIONS = (
    "add-files", "remove-files", "group-faces", "decide-groups", "undo-groups", "examine-group",
)  # fmt: skip


@dataclass
class GroupDecisions:
    standing: list[Entry] = field(default_factory=list)
    """Those that have not been undone, oldest first."""

    placed: dict[int, int] = field(default_factory=dict)
    """The group of each face that no later grouping may move."""

    confirmed: dict[int, int] = field(default_factory=dict)
    """The group in which a face was checked by eye. In any other, it is unchecked."""

    taken_from: set[tuple[int, int]] = field(default_factory=set)
    """Faces, each with a group that it was taken out of."""

    tags: dict[int, Tags] = field(default_factory=dict)
    last_group: int = 0
    """No number is used twice, even after an undo, so that the record stays unambiguous."""


def own_entries(entries: Iterable[Entry]) -> list[Entry]:
    """An imported entry is about a collection that stayed in another workspace."""
    return [e for e in entries if e.action in COLLECTION_ACTIONS and not e.facts.get("imported")]


def fold_decisions(entries: Sequence[Entry]) -> GroupDecisions:
    undone = {entry.facts["decision"] for entry in entries if entry.action == "undo-groups"}
    decided = GroupDecisions(
        [e for e in entries if e.action == "decide-groups" and e.uid not in undone],
        last_group=max((entry.facts.get("last_group", 0) for entry in entries), default=0),
    )
    for entry in decided.standing:
        group, details = entry.facts["group"], entry.details
        for number, faces in details["held"]:
            decided.placed |= dict.fromkeys(faces, number)
        for number, faces in details["moved"]:
            decided.placed |= dict.fromkeys(faces, group)
            for face in faces:
                decided.confirmed.pop(face, None)
            if entry.facts["kind"] != "merge":
                decided.taken_from |= {(face, number) for face in faces}
        decided.confirmed |= dict.fromkeys(details.get("confirmed", ()), group)
        if "tags" in details:
            decided.tags[group] = Tags(**details["tags"])
    return decided


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def describe_decision(entry: Entry) -> str:
    group, moved = entry.facts["group"], entry.details["moved"]
    faces = counted(sum(len(faces) for _, faces in moved), "face")
    origins = " and ".join(f"group {it}" if it else "the ungrouped" for it, _ in moved)
    match entry.facts["kind"]:
        case "merge":
            return f"Merged {origins} into group {group}"
        case "split":
            return f"Made group {group} of {faces} from {origins}"
        case "move" if group == NO_GROUP:
            return f"Took {faces} out of {origins}"
        case "move":
            return f"Moved {faces} from {origins} to group {group}"
        case "confirm":
            checked = counted(len(entry.details.get("confirmed", ())), "face")
            return f"Confirmed {checked} of group {group}"
    return f"Tagged group {group}: {Tags(**entry.details.get('tags', {}))}"


def describe_history(entries: Sequence[Entry]) -> list[tuple[Entry, str]]:
    """All that was done to the collection, here or in another workspace, in order."""
    by_uid = {entry.uid: entry for entry in entries if entry.action == "decide-groups"}
    lines = []
    for entry in (it for it in entries if it.action in COLLECTION_ACTIONS):
        facts = entry.facts
        match entry.action:
            case "add-files":
                sources = [it.get("path", "[expunged]") for it in entry.details["sources"]]
                sources += ["others"] * (facts["sources"] > len(sources))
                text = f"Added {counted(facts['files'], 'file')} from {', '.join(sources)}"
                if "stretch" in entry.details:
                    text += f", with the width stretched by {entry.details['stretch']:g}"
            case "remove-files":
                text = f"Removed {counted(facts['files'], 'file')}"
            case "group-faces":
                made = counted(facts["groups"], "group")
                text = f"Grouped {counted(facts['faces'], 'face')} with {facts['matcher']}: {made}"
            case "examine-group":
                found = counted(facts["suggestions"], "suggestion")
                text = f"Re-examined group {facts['group']} with {facts['matcher']}: {found}"
            case "undo-groups":
                undone = by_uid.get(facts["decision"])
                text = f"Undid: {describe_decision(undone) if undone else 'a decision'}"
            case _:
                text = describe_decision(entry)
        lines.append((entry, text))
    return lines
