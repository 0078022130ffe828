"""The examiners' part of a report. It holds none of the algorithm's figures."""

from collections.abc import Iterator, Mapping

from facetool.audit.events.base import records_in
from facetool.audit.events.opinion import COMPONENTS, Mark, Observation
from facetool.audit.events.photos import CasePhoto
from facetool.cases.case import CaseCandidate, CaseProbe, Decision
from facetool.cases.report.blocks import (
    Block,
    Cell,
    author,
    heading,
    paragraph,
    side_by_side,
    table,
    warning,
)
from facetool.cases.report.pictures import SMALL, Pictures
from facetool.job import Job
from facetool.wording import qualified

_DISAGREEMENT = "The examiners disagree."


def opinion_blocks(probe: CaseProbe, pictures: Pictures, job: Job) -> Iterator[Block]:
    """Lay out the opinions on a probe's candidates, with the photos compared."""
    yield heading(2, f"Examiners' opinions on probe {probe.number}")
    decided = [candidate for candidate in probe.candidates if candidate.decisions]
    yield paragraph(
        "These are the examiners' own opinions, apart from the algorithm's figures. Photos are "
        "scaled, and turned so that the eyes are level."
        if decided
        else "There is no opinion to show."
    )
    rows: list[list[Cell]] = []
    small_probe = pictures.face(probe.photo, size=SMALL)
    for candidate in job.each("Laying out the comparisons", decided):
        if not candidate.is_expunged and any(map(_has_detail, candidate.decisions)):
            yield from _comparison(probe, candidate, pictures)
        else:
            small = pictures.face(_first_photo(candidate), size=SMALL)
            rows.append([small_probe, small, keyed_title(candidate), _conclusions(candidate)])
    if rows:
        yield heading(3, "Candidates with a conclusion only")
        yield table({"Probe": 0, "Photo": 0, "Candidate": 1, "Opinions": 3.2}, rows)
    undecided = [it for it in probe.candidates if not (it.decisions or probe.has_withheld_opinions)]
    if undecided:
        yield paragraph(f"No opinion was given on: {', '.join(it.key for it in undecided)}.")
    if probe.has_withheld_opinions:
        yield warning("Another examiner's opinions on this probe are withheld.")


def _has_detail(decision: Decision) -> bool:
    opinion = decision.opinion
    findings = (it.finding or it.note for it in opinion.checklist.values())
    return bool(opinion.marks or opinion.note) or any(findings)


def _first_photo(candidate: CaseCandidate) -> CasePhoto | None:
    return next(iter(candidate.photos), None)


def keyed_title(candidate: CaseCandidate) -> str:
    """Name a candidate with their key."""
    return f"{candidate.key}: {candidate.title}" if candidate.subject else candidate.title


def _conclusions(candidate: CaseCandidate) -> list[Block]:
    blocks = [paragraph(_DISAGREEMENT, "alarm")] if candidate.is_disputed else []
    return blocks + [block for it in candidate.decisions for block in _conclusion(it)]


def _conclusion(decision: Decision) -> list[Block]:
    words, exposure = decision.opinion.conclusion_text, decision.entry.event.exposure
    blindness = "blind" if decision.was_blind else qualified("not blind", {str(exposure): exposure})
    return [
        paragraph(f"Superseded: {words}") if decision.is_superseded else paragraph(words, "strong"),
        paragraph(f"{author(decision.entry)}, {blindness}", "faint"),
    ]


def _comparison(probe: CaseProbe, candidate: CaseCandidate, pictures: Pictures) -> Iterator[Block]:
    yield heading(3, keyed_title(candidate))
    if candidate.is_disputed:
        yield warning(_DISAGREEMENT)
    if not any(decision.opinion.marks for decision in candidate.decisions):
        yield _pair(probe, _first_photo(candidate), [], pictures)
    yield table(
        {"Opinion": 0, "Conclusion": 5, "Note": 4},
        [[str(n), _conclusion(it), it.opinion.note] for n, it in enumerate(candidate.decisions, 1)],
    )
    opinions = {
        qualified(f"Opinion {n}, {it.entry.examiner}", {"superseded": it.is_superseded}): it.opinion
        for n, it in enumerate(candidate.decisions, 1)
    }
    photos = {photo.sha256: photo for photo in candidate.photos}
    for _, listed in probe.listings(candidate.key):  # An earlier search may have held others.
        photos = {it.sha256: it for it in records_in(listed, CasePhoto)} | photos
    for label, opinion in opinions.items():
        numbered = list(enumerate(opinion.marks, 1))
        for sha256 in dict.fromkeys(mark.photo for mark in opinion.marks):
            marks = [(n, mark) for n, mark in numbered if mark.photo == sha256]
            yield heading(4, f"Marks of {label[0].lower()}{label[1:]}")
            yield _pair(probe, photos.get(sha256), marks, pictures)
            yield table({"Mark": 0, "Note": 1}, [[str(n), mark.description] for n, mark in marks])
    checklists = [(label, it.checklist) for label, it in opinions.items() if it.checklist]
    for start in range(0, len(checklists), 3):  # More columns would be too narrow to read.
        shown = dict(checklists[start : start + 3])
        yield heading(4, "Checklist")
        yield from _checklist(shown)


def _checklist(by_opinion: dict[str, Mapping[str, Observation]]) -> Iterator[Block]:
    found = {name: [_finding(it.get(name)) for it in by_opinion.values()] for name in COMPONENTS}
    blank = paragraph("not recorded", "faint")
    rows: list[list[Cell]] = [
        [name, *(it or blank for it in own)] for name, own in found.items() if any(own)
    ]
    if rows:
        yield table({"Component": 0} | dict.fromkeys(by_opinion, 1), rows)
    if rest := [name for name, own in found.items() if not any(own)]:
        yield paragraph(f"Not recorded: {', '.join(rest)}.", "faint")


def _finding(observation: Observation | None) -> str:
    return ": ".join(filter(None, [observation.finding, observation.note])) if observation else ""


def _pair(
    probe: CaseProbe, photo: CasePhoto | None, marks: list[tuple[int, Mark]], pictures: Pictures
) -> Block:
    caption = f"Candidate, {photo.date or 'undated'}\n{photo.sha256[:16]}" if photo else "Candidate"
    return side_by_side(*pictures.pair((probe.photo, photo), ("Probe", caption), marks))
