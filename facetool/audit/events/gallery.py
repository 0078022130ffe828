"""Changes to the gallery, and looks at it. A photo or a queue entry is named by its number."""

from collections.abc import Sequence

from pydantic import Field

from facetool.audit.events.base import (
    Event,
    Fact,
    HiddenFact,
    Id,
    Identity,
    Personal,
    Record,
    Sha256,
    StoredTags,
)
from facetool.audit.events.photos import FileRecord, Likeness, OrGap

ALIAS, OTHER_ID, MERGED, UNMERGED = "alias", "ID", "merge", "undone merge"
MOVED_OUT, MOVED_IN, REMOVED = "photo moved out", "photo moved in", "photo removed"
_PHRASES = {
    MERGED: "record {old} was merged into {new}",
    UNMERGED: "the merge of record {new} into {old} was undone",
    MOVED_OUT: "photo {photo} was moved from record {old} to {new}",
    MOVED_IN: "photo {photo} was moved from record {old} to {new}",
    REMOVED: "photo {photo} was removed",
}


class Change(Record):
    """Something in a record, as it was and as it is now."""

    what: Personal[str]
    old: str
    new: str

    def __str__(self) -> str:
        if self.what in (ALIAS, OTHER_ID):
            return f"{self.what} “{self.new or self.old}” was {'added' if self.new else 'removed'}"
        return f"{self.what} from “{self.old}” to “{self.new}”"


class RecordChange(Likeness):
    """What changed in one subject's record."""

    subject: Identity[str]
    changes: Sequence[Change]
    photo: Identity[Sha256 | None] = None
    other: Identity[str | None] = None
    """The other record in a move or a merge."""

    def phrases(self) -> list[str]:
        """Put each change in words. A photo is named by the start of its hash."""
        return [
            _PHRASES[it.what].format(old=it.old, new=it.new, photo=str(self.photo)[:12])
            if it.what in _PHRASES
            else str(it)
            for it in self.changes
        ]

    def __str__(self) -> str:
        return f"Subject {self.subject}: {'; '.join(self.phrases())}"


class FormerPhoto(FileRecord):
    """A photo of a merged record. A twin was in the kept record too, and so lost its own row."""

    is_twin: bool
    tags: StoredTags
    taken: Personal[str | None]
    born: Personal[str | None]


class FormerRecord(Likeness):
    """A record as it was when it was merged `into` another, which gained `new_names` by that."""

    subject: Identity[str]
    into: Identity[str]
    row: int
    name: Personal[str]
    aliases: Personal[Sequence[str]]
    identifiers: Personal[Sequence[str]]
    new_names: Personal[Sequence[str]]
    photos: Sequence[OrGap[FormerPhoto]]


class RecordsSealed(Event, action="seal-records"):
    """Gallery records were tied to the chain. On its own, it is the upgrade of older ones."""

    seals: HiddenFact[dict[str, str]] = Field(default_factory=dict)
    """By each photo's number, a salted hash of its subject's ID and name, its tags and its hash."""


class Enrolled(RecordsSealed, action="enrol"):
    """A batch of photos was enrolled."""

    first_photo: Fact[int]
    photos: Fact[int]


class PhotoUpdated(RecordsSealed, action="update-photo"):
    """Enrolling a source changed a photo's record, or its subject's names or IDs."""

    photo: Fact[int]
    record: OrGap[RecordChange] | None = None


class RecordsCorrected(RecordsSealed, action="correct-records"):
    """Records were corrected, merged or parted, or a photo was moved or removed."""

    records: Sequence[OrGap[RecordChange]]
    former: OrGap[FormerRecord] | None = None
    undoes: HiddenFact[Id | None] = None
    """The `uid` of a merge."""

    removed: HiddenFact[Sequence[int]] = ()
    """The numbers of the photos that left the gallery."""


class WaitingPhotoUpdated(Event, action="update-waiting"):
    """The name or tags of a photo in the review queue changed."""

    entry: Fact[int]
    record: OrGap[RecordChange]


class PhotoViewed(Event, action="view"):
    """An enrolled photo was opened outside any case."""

    photo: Fact[int]


class QueuedForReview(Event, action="queue-for-review"):
    """Photos with several faces joined the review queue."""

    entries: Fact[list[int]]


class ReviewViewed(Event, action="review-view"):
    """A waiting photo was opened."""

    entry: Fact[int]


class ReviewDismissed(Event, action="review-dismiss"):
    """A waiting photo was dropped from the queue."""

    entry: Fact[int]


class ReviewEnrolled(Event, action="review-enrol"):
    """A waiting photo was enrolled with a chosen face."""

    entry: Fact[int]
    photo: Fact[int]
    eyes_marked_by_hand: Fact[bool]


class Expunged(Event, action="expunge"):
    """Someone was removed. `redacted` has the new digest of each entry that changed, by `uid`."""

    photos: Fact[int]
    redacted: Fact[dict[str, str]]
    removed: HiddenFact[Sequence[int]] = ()
    """The numbers of the photos that left the gallery."""
