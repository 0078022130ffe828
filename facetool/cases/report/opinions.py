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
    eyes_apart,
    heading,
    paragraph,
    side_by_side,
    table,
    two_up,
    warning,
)
from facetool.cases.report.outcomes import Outcome, outcome_of, review_text, tally
from facetool.cases.report.pictures import SMALL, Pictures
from facetool.job import Job
from facetool.wording import qualified

# What fits beside a pair, or in a row of small pictures, neither of which can run over a page.
_LONGEST_NAME, _MOST_IN_A_ROW, _LONGEST_IN_A_ROW = 80, 4, 600


def opinion_blocks(probe: CaseProbe, pictures: Pictures, job: Job) -> Iterator[Block]:
    """Lay out the opinions on a probe's candidates, with the photos compared."""
    yield heading(2, f"Examiners' opinions on probe {probe.number}")
    decided = [candidate for candidate in probe.candidates if candidate.decisions]
    if not decided:
        yield paragraph("There is no opinion to show.")
    brief: list[list[Cell]] = []
    for candidate in job.each("Laying out the comparisons", decided):
        if _needs_room(probe, candidate):
            yield from _comparison(probe, candidate, pictures)
        else:
            small = pictures.face(_first_photo(candidate), size=SMALL)
            brief.append(
                [small, [paragraph(keyed_title(candidate)), *_conclusions(probe, candidate)]]
            )
    if brief:
        yield heading(3, "Candidates with no marks, checklist or support")
        yield two_up(brief)
    undecided = [it for it in probe.candidates if not (it.decisions or probe.has_withheld_opinions)]
    if undecided and decided:
        yield paragraph(f"No opinion was given on: {', '.join(it.key for it in undecided)}.")
    if probe.has_withheld_opinions:
        yield warning("Another examiner's opinions on this probe are withheld.")


def _needs_room(probe: CaseProbe, candidate: CaseCandidate) -> bool:
    decisions = candidate.decisions
    notes = "".join(it.opinion.note for it in decisions)
    length = (
        len(candidate.title + notes)
        + 80 * notes.count("\n")
        + sum(len(it.entry.examiner) for it in decisions)
    )
    is_long = len(decisions) > _MOST_IN_A_ROW or length > _LONGEST_IN_A_ROW
    return is_long or probe.is_examination or any(map(_has_detail, decisions))


def _has_detail(decision: Decision) -> bool:
    opinion = decision.opinion
    findings = (it.finding or it.note for it in opinion.checklist.values())
    return bool(opinion.marks) or (opinion.conclusion or 0) > 0 or any(findings)


def _first_photo(candidate: CaseCandidate) -> CasePhoto | None:
    return next(iter(candidate.photos), None)


def keyed_title(candidate: CaseCandidate) -> str:
    """Name a candidate with their key."""
    return f"{candidate.key}: {candidate.title}" if candidate.subject else candidate.title


def _conclusions(probe: CaseProbe, candidate: CaseCandidate) -> list[Block]:
    is_contested = candidate.is_disputed or candidate.settlement
    blocks = _standing(probe, candidate) if is_contested else []
    for it in candidate.decisions:
        blocks += _conclusion(it)
        if it.opinion.note:
            blocks.append(paragraph(it.opinion.note))
    return blocks


def _conclusion(decision: Decision) -> list[Block]:
    exposure = decision.entry.event.exposure
    blindness = "blind" if decision.was_blind else qualified("not blind", {str(exposure): exposure})
    return [_words(decision), paragraph(f"{author(decision.entry)}, {blindness}", "faint")]


def _words(decision: Decision) -> Block:
    words = qualified(
        decision.opinion.conclusion_text, {"settles it": decision.entry.event.settles}
    )
    return (
        paragraph(f"Superseded: {words}") if decision.is_superseded else paragraph(words, "strong")
    )


def _standing(probe: CaseProbe, candidate: CaseCandidate) -> list[Block]:
    """Say where the pair stands, unless what is withheld could make that untrue."""
    if (outcome := outcome_of(probe, candidate)) is Outcome.WITHHELD:
        return []
    is_plain = len(candidate.standing) > 1 and not candidate.is_disputed
    review = paragraph(review_text(candidate), "plain" if is_plain else "alarm")
    if outcome in (Outcome.DISPUTED, Outcome.UNDECIDED):
        return [review]
    return [paragraph(f"Outcome: {outcome.lower()}."), review]


def _comparison(probe: CaseProbe, candidate: CaseCandidate, pictures: Pictures) -> Iterator[Block]:
    title = keyed_title(candidate)
    yield heading(3, f"The reference, {title}" if probe.is_examination else title)
    standing, opinions = _standing(probe, candidate), {}
    photos = {photo.sha256: photo for photo in candidate.photos}
    for _, listed in probe.listings(candidate.key):  # An earlier search may have held others.
        photos = {it.sha256: it for it in records_in(listed, CasePhoto)} | photos
    if not any(decision.opinion.marks for decision in candidate.decisions):
        conclusions = [paragraph(it, "strong") for it in tally(candidate.standing)]
        yield _pair(probe, candidate, _first_photo(candidate), [], conclusions + standing, pictures)
    for number, decision in enumerate(candidate.decisions, 1):
        name = decision.entry.examiner
        name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
        label = qualified(f"Opinion {number}, {name}", {"superseded": decision.is_superseded})
        opinions[label] = decision.opinion
        numbered = list(enumerate(decision.opinion.marks, 1))
        for sha256 in dict.fromkeys(mark.photo for _, mark in numbered):
            marks = [(n, mark) for n, mark in numbered if mark.photo == sha256]
            beside = [paragraph(f"Marks of opinion {number}, {name}"), _words(decision), *standing]
            yield _pair(probe, candidate, photos.get(sha256), marks, beside, pictures)
            yield table({"Mark": 0, "Note": 1}, [[str(n), it.description] for n, it in marks])
    yield table(
        {"Opinion": 0, "Conclusion": 2, "Reasons": 3},
        [
            [str(n), _conclusion(it), it.opinion.note or paragraph("None given", "faint")]
            for n, it in enumerate(candidate.decisions, 1)
        ],
    )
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


def _sides(probe: CaseProbe) -> tuple[str, str]:
    return ("Questioned", "Reference") if probe.is_examination else ("Probe", "Candidate")


def _pair(
    probe: CaseProbe,
    candidate: CaseCandidate,
    photo: CasePhoto | None,
    marks: list[tuple[int, Mark]],
    beside: list[Block],
    pictures: Pictures,
) -> Block:
    left, right = _sides(probe)
    right += f" {candidate.key}"
    if probe.photo:
        left += f": {eyes_apart(probe.photo)}"
    if photo:
        right += f": {eyes_apart(photo)}\n{photo.sha256[:16]}, {photo.date or 'undated'}"
    first, second = pictures.pair((probe.photo, photo), (left, right), marks)
    return side_by_side(first, second, beside)
