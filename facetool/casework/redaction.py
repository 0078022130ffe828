"""Taking one subject out of the audit log's details, and leaving a marked gap."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from facetool.casework.audit import Details, Entry
from facetool.casework.case import GAP

_KEPT_OF_A_GAP = (
    "key",
    "rank",
    "score",
    "fmr",
    "fmr_is_bound",
    "fmr_population",
    "expected_unrelated",
)
_FREE_TEXT = ("text", "note")


@dataclass(frozen=True)
class Person:
    subject: str
    names: Collection[str]
    photos: Collection[str]
    """SHA-256 hashes of the photos that are theirs alone."""

    is_enrolled: bool

    def is_shown_by(self, part: Details, entry: Entry) -> bool:
        """In a case from another workspace, the same ID may be someone else's."""
        is_ours = not (self.is_enrolled and entry.facts.get("imported"))
        return (is_ours and part.get("subject") == self.subject) or any(
            part.get(key) in self.photos for key in ("sha256", "image_sha256")
        )


def redacted(entries: Iterable[Entry], person: Person) -> dict[str, Details]:
    """New details, by `uid`, for each entry that changes. Give a case's entries together."""
    entries = list(entries)
    gaps: set[str] = set()
    words = sorted(filter(None, {person.subject, *person.names}), key=len, reverse=True)
    mention = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)", re.IGNORECASE)

    def scrub(part: Any, entry: Entry, key: str = "") -> Any:
        if isinstance(part, list):
            return [scrub(item, entry) for item in part]
        if isinstance(part, dict) and person.is_shown_by(part, entry):
            gaps.update([part["key"]] if "key" in part else [])
            return {k: part[k] for k in _KEPT_OF_A_GAP if k in part} | {"expunged": True}
        if isinstance(part, dict):
            return {k: scrub(value, entry, k) for k, value in part.items()}
        return mention.sub(GAP, part) if key in _FREE_TEXT and isinstance(part, str) else part

    changed = {entry.uid: scrub(entry.details, entry) for entry in entries}
    for entry in entries:
        if changed[entry.uid].get("probe", {}).get("expunged") and "tags" in entry.details:
            changed[entry.uid] |= {"tags": {}, "reason": GAP}  # They describe the probe.
        # An opinion describes the person's face. Only the conclusion stays.
        if (
            entry.action == "decide"
            and entry.facts["candidate"] in gaps
            and "opinion" in entry.details
        ):
            conclusion = entry.details["opinion"]["conclusion"]
            changed[entry.uid] = {"opinion": {"conclusion": conclusion, "note": GAP}}
    return {e.uid: changed[e.uid] for e in entries if changed[e.uid] != e.details}


def parts_of(details: Any) -> Iterator[Details]:
    """Every object within an entry's details."""
    if isinstance(details, dict):
        yield details
    if isinstance(details, dict | list):
        for item in details.values() if isinstance(details, dict) else details:
            yield from parts_of(item)
