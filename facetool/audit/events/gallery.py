"""Changes to the gallery, and looks at it. A photo or a queue entry is named by its number."""

from facetool.audit.events.base import Event, Fact


class Enrolled(Event, action="enrol"):
    first_photo: Fact[int]
    photos: Fact[int]


class PhotoUpdated(Event, action="update-photo"):
    photo: Fact[int]


class PhotoViewed(Event, action="view"):
    photo: Fact[int]


class QueuedForReview(Event, action="queue-for-review"):
    entries: Fact[list[int]]


class ReviewViewed(Event, action="review-view"):
    entry: Fact[int]


class ReviewDismissed(Event, action="review-dismiss"):
    entry: Fact[int]


class ReviewEnrolled(Event, action="review-enrol"):
    entry: Fact[int]
    photo: Fact[int]
    eyes_marked_by_hand: Fact[bool]


class Expunged(Event, action="expunge"):
    """Someone was removed. `redacted` has the new digest of each entry that changed, by `uid`."""

    photos: Fact[int]
    redacted: Fact[dict[str, str]]
