"""Changes to the gallery, and looks at it. A photo or a queue entry is named by its number."""

from facetool.audit.events.base import Event, Fact


class Enrolled(Event, action="enrol"):
    """A batch of photos was enrolled."""

    first_photo: Fact[int]
    photos: Fact[int]


class PhotoUpdated(Event, action="update-photo"):
    """An enrolled photo's name, tags or address changed."""

    photo: Fact[int]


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
