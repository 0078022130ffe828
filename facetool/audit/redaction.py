"""Taking one subject out of the audit log's details, and leaving a marked gap."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from facetool.audit.log import Details, Entry
from facetool.cases.case import GAP
from facetool.tags import NO_TAGS

_KEPT_OF_A_GAP = (
    "key",
    "rank",
    "score",
    "fmr",
    "fmr_is_bound",
    "fmr_population",
    "expected_unrelated",
    "fpir",
    "stands_out",
)
_FREE_TEXT = ("text", "note")


@dataclass(frozen=True)
class Person:
    subject: str
    names: Collection[str]
    photos: Collection[str]
    """SHA-256 hashes of the photos that are theirs alone."""

    is_enrolled: bool

    @cached_property
    def mention(self) -> re.Pattern[str]:
        """A whole name in any case; a part of it, or the ID, only as written and if not too short.

        Blanking every "3" or "mark" would spoil what examiners wrote about other people.
        """
        whole = [f"(?i:{re.escape(name)})" for name in self.names if " " in name]
        words = {
            self.subject,
            *(word for name in self.names for word in name.replace(",", " ").split()),
        }
        parts = [re.escape(word) for word in sorted(words, key=len, reverse=True) if len(word) > 2]
        return re.compile(rf"(?<!\w)({'|'.join([*whole, *parts, '(?!)'])})(?!\w)")

    def is_shown_by(self, part: Details, entry: Entry) -> bool:
        """In a case from another workspace, the same ID may be someone else's."""
        is_ours = not (self.is_enrolled and entry.facts.get("imported"))
        return (is_ours and part.get("subject") == self.subject) or any(
            part.get(key) in self.photos for key in ("sha256", "image_sha256")
        )


def redacted(entries: Iterable[Entry], person: Person) -> dict[str, Details]:
    """New details, by `uid`, for each entry that changes. Give a case's entries together."""
    entries = list(entries)
    changed = {entry.uid: _scrubbed(entry.details, entry, person) for entry in entries}
    keys = {
        it["key"] for it in parts_of(list(changed.values())) if it.get("expunged") and "key" in it
    }
    probes = {
        e.facts["probe"]
        for e in entries
        if e.action == "add-probe" and changed[e.uid]["probe"].get("expunged")
    }
    for entry in entries:
        details, is_of_probe = changed[entry.uid], entry.facts.get("probe") in probes
        # Tags and opinions describe the person too. Of an opinion, only the conclusion stays.
        if "tags" in details and any(
            details.get(side, {}).get("expunged") for side in ("probe", "other")
        ):
            details |= {"tags": NO_TAGS.to_dict(), "reason": GAP}
        if "opinion" in details and (is_of_probe or entry.facts["candidate"] in keys):
            details["opinion"] = {"conclusion": details["opinion"]["conclusion"], "note": GAP}
        if entry.action == "note-features" and is_of_probe:
            details["text"] = GAP
        for search in details.get("searches_elsewhere", ()):
            search |= {"tags": NO_TAGS.to_dict()} if search["probe"] in probes else {}
    return {e.uid: changed[e.uid] for e in entries if changed[e.uid] != e.details}


def without_mentions(part: Any, person: Person, key: str = "") -> Any:
    """A copy with the person's name and ID blanked in its free text."""
    if isinstance(part, list):
        return [without_mentions(item, person) for item in part]
    if isinstance(part, dict):
        return {k: without_mentions(value, person, k) for k, value in part.items()}
    return person.mention.sub(GAP, part) if key in _FREE_TEXT and isinstance(part, str) else part


def _scrubbed(details: Details, entry: Entry, person: Person) -> Details:
    def with_gaps(part: Any) -> Any:
        if isinstance(part, list):
            return [with_gaps(item) for item in part]
        if isinstance(part, dict) and person.is_shown_by(part, entry):
            return {k: part[k] for k in _KEPT_OF_A_GAP if k in part} | {"expunged": True}
        return (
            {k: with_gaps(value) for k, value in part.items()} if isinstance(part, dict) else part
        )

    return without_mentions(with_gaps(details), person)


def parts_of(details: Any) -> Iterator[Details]:
    """Every object within an entry's details."""
    if isinstance(details, dict):
        yield details
    if isinstance(details, dict | list):
        for item in details.values() if isinstance(details, dict) else details:
            yield from parts_of(item)
