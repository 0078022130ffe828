"""What is done to a collection of photos and videos. Each event describes itself for a report."""

from collections.abc import Sequence
from typing import Literal

from facetool.audit.events.base import CaseEvent, Fact, Id, Public, Shown, StoredTags
from facetool.audit.events.photos import GAP, FileRecord, Gap, OrGap, Stretch
from facetool.audit.events.searches import BatchEvent
from facetool.tags import NO_TAGS
from facetool.wording import counted

NO_GROUP = 0
DecisionKind = Literal["merge", "split", "move", "confirm", "tag"]
FacesByGroup = list[tuple[int, list[int]]]


class FilesGrouped(BatchEvent, action="grouping"):
    """Files were grouped outside any case. They are listed only if one is an enrolled photo."""

    faces: Fact[int]
    matcher_version: Fact[str]
    stretch: Fact[float] = 1.0


class CollectionEvent(CaseEvent):
    """An event in the collection of a case."""


class FilesAdded(CollectionEvent, action="add-files"):
    """Photos and videos were added, from `source_count` files, folders and manifests."""

    files: Fact[int]
    source_count: Fact[int]
    sources: Shown[Sequence[OrGap[FileRecord]]]
    """The first few of them."""

    stretch: Public[Stretch | None] = None

    def __str__(self) -> str:
        sources = [GAP if isinstance(it, Gap) else it.path for it in self.sources]
        if self.source_count > len(sources):
            sources.append("others")
        text = f"Added {counted(self.files, 'file')} from {', '.join(sources)}"
        return f"{text}, with the width stretched by {self.stretch:g}" if self.stretch else text


class FilesRemoved(CollectionEvent, action="remove-files"):
    """Files were taken out of the collection."""

    files: Fact[int]
    sources: Shown[Sequence[OrGap[FileRecord]]]

    def __str__(self) -> str:
        return f"Removed {counted(self.files, 'file')}"


class FacesGrouped(CollectionEvent, action="group-faces"):
    """The collection's faces were clustered."""

    faces: Fact[int]
    flawed: Fact[int | None] = None
    """None in a run by release 0.1.0, which took no account of flaws."""

    groups: Fact[int]
    last_group: Fact[int]
    matcher: Fact[str]
    matcher_version: Fact[str]
    templates: Fact[str]
    basis: Public[str]
    """What the threshold rested on."""

    contents: Public[str]
    """The SHA-256 of the files' sorted SHA-256 hashes, one a line."""

    def __str__(self) -> str:
        faces, groups = counted(self.faces, "face"), counted(self.groups, "group")
        return f"Grouped {faces} with {self.matcher}: {groups}"


class GroupsDecided(CollectionEvent, action="decide-groups"):
    """An examiner's decision. It says where faces now belong, so to undo it is to leave it out."""

    kind: Fact[DecisionKind]
    group: Fact[int]
    moved: Public[FacesByGroup]
    """The faces that joined `group`, by where they were."""

    held: Public[FacesByGroup]
    """The other faces of the groups that it touched, which no later grouping may move."""

    confirmed: Public[Sequence[int]] = ()
    tags: Shown[StoredTags | None] = None

    def __str__(self) -> str:
        faces = counted(sum(len(faces) for _, faces in self.moved), "face")
        origins = " and ".join(f"group {it}" if it else "the ungrouped" for it, _ in self.moved)
        match self.kind:
            case "merge":
                return f"Merged {origins} into group {self.group}"
            case "split":
                return f"Made group {self.group} of {faces} from {origins}"
            case "move" if self.group == NO_GROUP:
                return f"Took {faces} out of {origins}"
            case "move":
                return f"Moved {faces} from {origins} to group {self.group}"
            case "confirm":
                return f"Confirmed {counted(len(self.confirmed), 'face')} of group {self.group}"
        return f"Tagged group {self.group}: {self.tags or NO_TAGS}"


class DecisionUndone(CollectionEvent, action="undo-groups"):
    """The decision with this `uid` was undone."""

    decision: Fact[Id]
    regroups: Fact[bool]
    """A later grouping was built on the decision, and has to be made again."""


class GroupExamined(CollectionEvent, action="examine-group"):
    """A cohort matcher was asked what it would change in a group."""

    group: Fact[int]
    matcher: Fact[str]
    matcher_version: Fact[str]
    suggestions: Fact[int]

    def __str__(self) -> str:
        found = counted(self.suggestions, "suggestion")
        return f"Re-examined group {self.group} with {self.matcher}: {found}"
