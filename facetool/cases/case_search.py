"""One search as a case recorded it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from facetool.audit.entry import Entry
from facetool.audit.events import cases as events
from facetool.audit.events.base import records_in
from facetool.audit.events.photos import GAP, EvidencePhoto, Gap
from facetool.matching.selection import MatcherChoice
from facetool.search.faces import PhotoShare
from facetool.wording import counted


@dataclass(frozen=True)
class CaseSearch:
    """One search of a probe in a case, or one scoring of a 1:1 examination's pair."""

    entry: Entry[events.CaseQuery]
    number: int
    """Its place among all the probe's searches, which may include some outside the case."""

    new_keys: list[str]
    """The candidates that no earlier search of the probe listed. Empty for the primary search."""

    all_ranks_viewed: bool = False

    @property
    def query(self) -> events.CaseQuery:
        """What was asked, which even a blind examiner may see."""
        return self.entry.event

    @property
    def result(self) -> events.CaseSearched | None:
        """The names and figures, or None if they are withheld from the viewer."""
        return self.query if isinstance(self.query, events.CaseSearched) else None

    @property
    def notes(self) -> Sequence[str]:
        """What the search warned of. While it is blind, only what names nobody."""
        return self.result.notes if self.result else self.query.cautions

    @property
    def matcher_choice(self) -> str:
        """The `--matcher` value that repeats it, in one spelling however it was typed."""
        choice = MatcherChoice.parse(self.query.requested_matcher)
        return str(choice) if choice.is_by_tags else self.query.matcher

    @property
    def pooled(self) -> list[EvidencePhoto]:
        """The photos that were searched with the probe, but for any that have been expunged."""
        return list(records_in(self.query.pool, EvidencePhoto))

    @property
    def shares(self) -> list[PhotoShare]:
        """The file name, hash and share of a score of each face in a pool, the probe's first."""
        if (pool := self.query.pool) is None:
            return []
        probe = self.query.probe
        gap: tuple[str, str | None] = GAP, None
        named = [gap if isinstance(probe, Gap) else (PurePath(probe.path).name, probe.sha256)]
        named += (gap if isinstance(it, Gap) else (it.file_name, it.sha256) for it in pool.photos)
        return [PhotoShare(*it, share) for it, share in zip(named, pool.shares, strict=False)]

    @property
    def faces_text(self) -> str:
        if (pool := self.query.pool) is None:
            return "this face"
        count = 1 + len(pool.photos)
        if pool.group is None:
            return counted(count, "photo")
        faces = f"{count} of {pool.size:,} faces" if count < pool.size else counted(count, "face")
        return f"group {pool.group} ({faces})"

    def to_dict(self) -> dict[str, Any]:
        query, result = self.query, self.result
        return self.entry.signature() | {
            **query.model_dump(include={"tags", "matcher", "matcher_version", "group"}),
            "search_number": self.number,
            "notes": list(self.notes),
            "unsearched_subjects": query.gallery.unsearched_subjects,
            "stands_out": result and result.stands_out,
            "all_ranks_viewed": self.all_ranks_viewed,
            "pooled_faces": 1 + len(query.pool.photos if query.pool else ()),
            "photos": [it._asdict() for it in self.shares],
            "new": self.new_keys if result else [],
        }
