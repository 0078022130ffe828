"""Looking after the workspace as a whole."""

from facetool.audit.events.base import Event, Fact


class Shared(Event, action="share"):
    """The workspace was shared with an OS group, or with None made its owner's alone."""

    group: Fact[str | None]


class BackedUp(Event, action="backup"):
    """A backup was made, whose audit log ends at `head`."""

    head: Fact[str]


class Restored(Event, action="restore"):
    """The workspace was made a copy of the backup whose audit log ends at `head`."""

    head: Fact[str]
    set_aside: Fact[str | None]
    replaced_head: Fact[str | None]
    entries_undone: Fact[int]
    expunges_undone: Fact[int]


class Repaired(Event, action="repair"):
    """A check mended this many faults in each part of the workspace."""

    database: Fact[int] = 0
    audit: Fact[int] = 0
    original: Fact[int] = 0
    thumbnail: Fact[int] = 0
    templates: Fact[int] = 0
    model: Fact[int] = 0
    leftover: Fact[int] = 0
