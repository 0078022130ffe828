"""One annotated pair as a PNG picture, which `resources/report/pair.typ` lays out."""

from collections.abc import Iterator

from facetool.audit.entry import Entry
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CandidateViewed, Exported
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import CasePhoto
from facetool.cases import summary
from facetool.cases.case import CaseCandidate, CaseProbe
from facetool.cases.report.blocks import Block
from facetool.cases.report.pdf import typeset
from facetool.cases.report.pictures import Pictures
from facetool.cases.store import CaseStore
from facetool.errors import FacetoolError
from facetool.wording import LEAD_NOTICE

_SIDE_MILLIMETRES, _PIXELS_AN_INCH = 85, 300
_LONGEST_NOTE, _LONGEST_REASONS = 120, 1500
_MOST_LINES = 30


class PairPicture:
    """A candidate beside the probe, with one opinion and its marks, as the examiner may see them.

    That is the examiner's draft, or their decision, or else the decision that counts.
    """

    def __init__(self, store: CaseStore, name: str, key: str, photo: int | None) -> None:
        """Read the photos: each that has marks and number `photo`, or else the one that matched."""
        self._store, self._case = store, store.show(name)
        self._probe, self._candidate = probe, candidate = self._case.candidate(key)
        if probe.photo is None or not 0 <= (photo or 0) < len(candidate.photos):
            raise FacetoolError(f"{candidate.title} has no such photo to show beside the probe.")
        opinion, self._verdict = _opinion_on(candidate)
        self._reasons, photos = opinion.note, _photos_of(probe, candidate)
        wanted = [] if photo is None else [candidate.photos[photo].sha256]
        wanted += [it.photo for it in opinion.marks if it.photo in photos]
        self._shown = list(dict.fromkeys(wanted or [candidate.photos[0].sha256]))
        self._pictures = Pictures(lambda it: store.open_photo(it).original.pixels)
        self._pairs = [self._pair(probe.photo, photos[it], opinion) for it in self._shown]

    def recorded(self) -> bytes:
        """Record the export, and return the picture. Call it under the write lock."""
        case, audit, key = self._case, self._store.audit, self._candidate.key
        probe, candidate = self._store.get(case.name).candidate(key)
        if (probe.photo, candidate.photos) != (self._probe.photo, self._candidate.photos):
            raise FacetoolError(f"Case {case.name} changed during the export. Try again.")
        # The export is there for every examiner to see, so only the views say which pair it was.
        for number, it in enumerate(candidate.photos):
            if it.sha256 in self._shown:
                view = CandidateViewed(probe_id=probe.id, candidate=key, photo=number)
                audit.record(view, case.id)
        return self._drawn(audit.record(Exported(kind="picture"), case.id))

    def _pair(self, probe: CasePhoto, photo: CasePhoto, opinion: Opinion) -> Block:
        marks = [(n, it) for n, it in enumerate(opinion.marks, 1) if it.photo == photo.sha256]
        captions = (
            f"Probe {self._probe.number}, {probe.sha256[:16]}",
            f"{self._candidate.title}, {photo.date or 'undated'}, {photo.sha256[:16]}",
        )
        sides = self._pictures.pair((probe, photo), captions, marks, _SIDE_MILLIMETRES)
        for side in sides:
            if "absent" in side:
                raise FacetoolError(f"{side['caption']}: the original is missing or changed.")
            side["caption"] = _drawable(side["caption"], 3 * _LONGEST_NOTE)
        notes = [(str(n), _drawable(it.description, _LONGEST_NOTE)) for n, it in marks]
        return {"sides": sides, "notes": notes}

    def _drawn(self, export: Entry) -> bytes:
        footer = f"Exported by {summary.signature(export)}. Audit head {self._store.audit.head()}"
        content = {
            "notice": LEAD_NOTICE,
            "case": f"Case {self._case.name}",
            "pairs": self._pairs,
            "verdict": [_drawable(it, _LONGEST_REASONS) for it in self._verdict],
            "reasons": _drawable(self._reasons, _LONGEST_REASONS, _MOST_LINES),
            "footer": _drawable(footer, _LONGEST_REASONS),
        }
        return typeset(content, self._pictures.files, "pair", _PIXELS_AN_INCH)


def _opinion_on(candidate: CaseCandidate) -> tuple[Opinion, list[str]]:
    """Return the opinion to draw, and its conclusion with what qualifies that."""
    decision = candidate.own_decision or next(reversed(candidate.finding), None)
    if opinion := candidate.draft:
        lines = [f"Draft, not committed: {opinion.conclusion_text}"]
    elif decision:
        opinion, lines = decision.opinion, summary.decision_lines(decision)[:2]
    else:
        opinion, lines = Opinion(), ["No opinion is shown"]
    return opinion, [*lines, *_qualifications(candidate, opinion)]


def _qualifications(candidate: CaseCandidate, opinion: Opinion) -> Iterator[str]:
    if opinion.lacks_reason:
        yield summary.NO_REASON
    if candidate.is_disputed:
        yield "The examiners disagree."
    if (settlement := candidate.settlement) and settlement.opinion is not opinion:
        yield summary.settlement_text(settlement)


def _photos_of(probe: CaseProbe, candidate: CaseCandidate) -> dict[str, CasePhoto]:
    """An earlier search may have held others, and marks may be on those."""
    listings = [listing for _, listing in probe.listings(candidate.key)]
    return {it.sha256: it for it in records_in([listings, candidate.photos], CasePhoto)}


def _drawable(text: str, longest: int, lines: int = 1) -> str:
    """Keep the picture to a size that opens, and drop controls that would reorder its text."""
    kept = text.strip().split("\n", lines - 1)
    text = "\n".join("".join(c if c.isprintable() else " " for c in line) for line in kept)
    return text if len(text) <= longest else f"{text[:longest]}… (the rest is in the case)"
