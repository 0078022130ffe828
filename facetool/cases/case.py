"""A case, as one examiner may see it. It is worked out from the case's entries in the audit log."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from facetool.audit.log import Details, Entry
from facetool.cases.opinion import Opinion
from facetool.errors import FacetoolError
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import Face, is_same_place

GAP = "[expunged]"


@dataclass(frozen=True)
class CasePhoto:
    """`face` has the fields of a `Face`, in the pixels of the untouched original."""

    sha256: str
    original: str | None
    """Its address under `originals/`. None if it was linked and could not be read."""

    face: Details
    date: str | None = None
    edit: Edit = NO_EDIT
    """What was done to it before it was scored."""

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        edit = Edit.from_dict(fields["edit"]) if "edit" in fields else NO_EDIT
        return cls(fields["sha256"], fields["original"], fields["face"], fields.get("date"), edit)


@dataclass(frozen=True)
class Decision:
    entry: Entry
    opinion: Opinion
    was_blind: bool
    is_superseded: bool = False


@dataclass
class CaseCandidate:
    key: str
    """Random, and the same in every search of the probe. A blind list is in its order."""

    subject: str | None = None
    """None while the case is blind, and after an expunge."""

    name: str = ""
    is_expunged: bool = False
    photos: list[CasePhoto] = field(default_factory=list)
    """The one that matched, and then the subject's others."""

    decisions: list[Decision] = field(default_factory=list)
    draft: Opinion | None = None

    @property
    def title(self) -> str:
        if self.subject is None:
            return f"{GAP} {self.key}" if self.is_expunged else f"Candidate {self.key}"
        return f"{self.subject} {self.name}".strip()

    @property
    def standing(self) -> list[Decision]:
        """Each examiner's latest decision."""
        return [decision for decision in self.decisions if not decision.is_superseded]

    @property
    def is_disputed(self) -> bool:
        return len({decision.opinion.conclusion for decision in self.standing}) > 1

    def decision_of(self, examiner: str) -> Decision | None:
        return next(
            (d for d in self.standing if is_same_examiner(d.entry.examiner, examiner)), None
        )


@dataclass(frozen=True)
class CaseSearch:
    """`entry.details` is `SearchResult.to_record()`, or in a blind view a few of its keys."""

    entry: Entry
    new_keys: list[str]
    """The candidates that no earlier search of the probe listed. Empty for the primary search."""

    all_ranks_viewed: bool = False

    @property
    def is_masked(self) -> bool:
        return bool(self.entry.details.get("masked"))

    @property
    def earlier_elsewhere(self) -> int:
        """For a probe's first search in the case, how many came before it outside."""
        return self.entry.facts.get("earlier_searches", 0)

    @property
    def pool(self) -> Details | None:
        """Where a whole group was the probe: its `group`, its `size` and the other `photos`."""
        return self.entry.details.get("pool")

    @property
    def pooled(self) -> list[Details]:
        """The group's other photos, but for any that have been expunged."""
        return [it for it in self.pool["photos"] if "face" in it] if self.pool else []

    @property
    def faces_text(self) -> str:
        if self.pool is None:
            return "this face"
        count, size = 1 + len(self.pool["photos"]), self.pool["size"]
        faces = f"{count} of {size:,} faces" if count < size else f"{count} face{'s' * (count > 1)}"
        return f"group {self.pool['group']} ({faces})"


@dataclass
class CaseProbe:
    id: str
    number: int
    file_name: str
    photo: CasePhoto | None
    """None after an expunge."""

    states: list[Entry] = field(default_factory=list)
    """Its addition and each correction. Their `details["probe"]` has the edit, eyes and quality."""

    features: list[Entry] = field(default_factory=list)
    searches: list[CaseSearch] = field(default_factory=list)
    candidates: list[CaseCandidate] = field(default_factory=list)
    unblindings: list[Entry] = field(default_factory=list)
    has_withheld_opinions: bool = False
    needs_features: bool = False
    """No candidate appears until this examiner has noted the probe's own features."""

    @property
    def is_masked(self) -> bool:
        return any(search.is_masked for search in self.searches)

    @property
    def video(self) -> Details | None:
        """For a frame: its video's `sha256`, and its `timestamp`."""
        return self.states[0].details["probe"].get("video")

    def listings(self, key: str) -> list[tuple[CaseSearch, Details]]:
        """The searches that listed a candidate, each with its rank, score and rates there."""
        return [
            (search, listed)
            for search in self.searches
            for listed in search.entry.details["candidates"]
            if listed["key"] == key and not search.is_masked
        ]


@dataclass
class Case:
    id: str
    name: str
    is_blind: bool
    opened: Entry
    viewer: str
    is_closed: bool = False
    is_on_hold: bool = False
    is_review_copy: bool = False
    probes: list[CaseProbe] = field(default_factory=list)
    notes: list[Entry] = field(default_factory=list)
    entries: Sequence[Entry] = ()
    """All that the viewer may see, in order."""

    @property
    def status(self) -> str:
        flags = {
            "blind": self.is_blind,
            "legal hold": self.is_on_hold,
            "review copy": self.is_review_copy,
        }
        return ", ".join(
            ["closed" if self.is_closed else "open", *(f for f, on in flags.items() if on)]
        )

    @property
    def has_withheld_parts(self) -> bool:
        return any(probe.is_masked or probe.has_withheld_opinions for probe in self.probes)

    def probe(self, which: str | int) -> CaseProbe:
        """By its ID, or by its number from 1."""
        for probe in self.probes:
            if str(which) in (probe.id, str(probe.number)):
                return probe
        raise FacetoolError(f"Case {self.name} has no probe {which}.")

    def probe_showing(self, sha256: str, face: Face) -> CaseProbe | None:
        """Two people in one photo are two probes. `face` is in the original's pixels."""
        for probe in self.probes:
            photo = probe.photo
            if photo and photo.sha256 == sha256 and is_same_place(Face(**photo.face), face):
                return probe
        return None

    def candidate(self, key: str) -> tuple[CaseProbe, CaseCandidate]:
        for probe in self.probes:
            for candidate in probe.candidates:
                if candidate.key == key.upper():
                    return probe, candidate
        raise FacetoolError(f"Case {self.name} shows no candidate with the key '{key}'.")


def is_same_examiner(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def searched_photos(search: Details) -> Iterator[Details]:
    """The probe and those pooled with it, each with its `sha256` and `face`. No gaps."""
    photos = (search["probe"], *search.get("pool", {}).get("photos", ()))
    return (photo for photo in photos if "face" in photo)


def build_case(entries: Sequence[Entry], viewer: str) -> Case:
    """The first entry opened the case. To leave things out, filter with `blinding` first."""
    opened = entries[0]
    assert opened.case_id
    case = Case(opened.case_id, opened.details["name"], opened.facts["blind"], opened, viewer)
    case.entries, case.is_review_copy = entries, bool(opened.facts.get("review_copy"))
    probes: dict[str, CaseProbe] = {}
    is_held_here = False
    ranks_viewed = {e.facts["search"] for e in entries if e.action == "view-ranks"}
    for entry in entries:
        match entry.action:
            case "close" | "reopen":
                case.is_closed = entry.action == "close"
            case "hold" | "release":
                # A release from another workspace cannot lift a hold that was placed in this one.
                if not entry.facts.get("imported"):
                    is_held_here = entry.action == "hold"
                case.is_on_hold = is_held_here or entry.action == "hold"
            case "note":
                case.notes.append(entry)
            case "add-probe" | "correct-probe":
                _update_probe(probes, entry)
            case "note-features":
                probes[entry.facts["probe"]].features.append(entry)
            case "unblinding":
                probes[entry.facts["probe"]].unblindings.append(entry)
            case "search":
                _add_search(probes[entry.facts["probe"]], entry, entry.uid in ranks_viewed)
            case "decide" if entry.details.get("withheld"):
                probes[entry.facts["probe"]].has_withheld_opinions = True
            case "decide":
                _add_decision(probes[entry.facts["probe"]].candidates, entry)
    case.probes = list(probes.values())
    return case


def _update_probe(probes: dict[str, CaseProbe], entry: Entry) -> None:
    state, probe_id = entry.details["probe"], entry.facts["probe"]
    probe = probes.setdefault(probe_id, CaseProbe(probe_id, len(probes) + 1, GAP, None))
    probe.states.append(entry)
    if not state.get("expunged"):
        probe.file_name, probe.photo = state["file_name"], CasePhoto.from_dict(state)


def _add_search(probe: CaseProbe, entry: Entry, all_ranks_viewed: bool) -> None:
    """The latest search's candidates come first, in its order."""
    earlier = {candidate.key: candidate for candidate in probe.candidates}
    listed = entry.details["candidates"]
    new_keys = [it["key"] for it in listed if it["key"] not in earlier and probe.searches]
    probe.searches.append(CaseSearch(entry, new_keys, all_ranks_viewed))
    probe.candidates = []
    for item in listed:
        candidate = earlier.pop(item["key"], None) or CaseCandidate(item["key"])
        candidate.subject, candidate.name = item.get("subject"), item.get("name", "")
        candidate.is_expunged = bool(item.get("expunged"))
        candidate.photos = [
            CasePhoto.from_dict(photo)
            for photo in item.get("photos", ())
            if not photo.get("expunged")
        ]
        probe.candidates.append(candidate)
    probe.candidates += earlier.values()
    if probe.is_masked:
        probe.candidates.sort(key=lambda candidate: candidate.key)


def _add_decision(candidates: Iterable[CaseCandidate], entry: Entry) -> None:
    (candidate,) = (it for it in candidates if it.key == entry.facts["candidate"])
    candidate.decisions = [
        replace(it, is_superseded=True)
        if is_same_examiner(it.entry.examiner, entry.examiner)
        else it
        for it in candidate.decisions
    ]
    opinion = Opinion.from_dict(entry.details["opinion"])
    candidate.decisions.append(Decision(entry, opinion, entry.facts["blind"]))
