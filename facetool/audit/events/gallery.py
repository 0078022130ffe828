"""Changes to the gallery, and looks at it. A photo or a queue entry is named by its number."""

from collections.abc import Sequence

from pydantic import Field

from facetool.audit.events.base import Event, Fact, HiddenFact, Identity, Personal, Record
from facetool.audit.events.photos import Likeness, OrGap


class Change(Record):
    """A name, tags or a date, as it was and as it is now."""

    what: Personal[str]
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.what} from “{self.old}” to “{self.new}”"


class RecordChange(Likeness):
    """What changed in one subject's record."""

    subject: Identity[str]
    changes: Sequence[Change]

    def __str__(self) -> str:
        return f"Subject {self.subject}: {'; '.join(map(str, self.changes))}"


class RecordsSealed(Event, action="seal-records"):
    """Gallery records were tied to the chain. On its own, it is the upgrade of older ones."""

    seals: HiddenFact[dict[str, str]] = Field(default_factory=dict)
    """By each photo's number, a salted hash of its subject's ID and name, its tags and its hash."""


class Enrolled(RecordsSealed, action="enrol"):
    """A batch of photos was enrolled."""

    first_photo: Fact[int]
    photos: Fact[int]


class PhotoUpdated(RecordsSealed, action="update-photo"):
    """An enrolled photo's name, tags or address changed."""

    photo: Fact[int]
    record: OrGap[RecordChange] | None = None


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
