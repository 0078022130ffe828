"""What a case's report says, in order. It shows one examiner's view of the case and no more."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.cases import GapLeft, Milestone, PastSearch, ProbeAdded
from facetool.audit.events.photos import GAP, Gap
from facetool.cases.case import Case, CaseProbe
from facetool.cases.report.blocks import (
    Block,
    author,
    fields,
    heading,
    paragraph,
    side_by_side,
    signed,
    table,
    warning,
)
from facetool.cases.report.opinions import keyed_title, opinion_blocks
from facetool.cases.report.pictures import Pictures
from facetool.cases.report.searches import card_blocks, search_blocks
from facetool.cases.summary import examiner_among, import_lines
from facetool.extraction.probe import recorded_edit
from facetool.job import Job
from facetool.wording import spaced

_UNSIGNED = "Nothing shows who made it, or that it had not been changed."


def title_blocks(case: Case, export: Entry, fingerprint: str) -> Iterator[Block]:
    """Lay out the title, who made the report, and who signed what the case has imported."""
    yield {"kind": "title", "text": f"Case {case.name}"}
    yield fields(
        [
            ("Status", case.status),
            ("Opened by", author(case.entries[0])),
            ("Report made by", author(export)),
            ("In workspace", spaced(fingerprint)),
            ("Program", f"facetool {version('facetool')}"),
        ]
    )
    for entry, line in zip(case.imports, import_lines(case), strict=True):
        yield paragraph(line) if entry.event.signer else warning(f"{line} {_UNSIGNED}")


def body_blocks(
    case: Case,
    histories: Mapping[str, Sequence[PastSearch]],
    groups: Sequence[Block],
    pictures: Pictures,
    job: Job,
) -> Iterator[Block]:
    """Lay out all that follows the title. `histories` has each probe's searches, by its ID."""
    if case.has_withheld_parts:
        yield warning(
            f"Parts of this case are withheld from {case.viewer}, and so from this report: a blind "
            "search's names and figures, or other examiners' opinions and notes."
        )
    if entries_of(case.entries, GapLeft):
        yield warning(f"Someone has been expunged from this case. Each gap is marked {GAP}.")
    yield from _summary(case)
    if case.notes:
        yield heading(2, "Notes")
        yield table({"Note": 1}, [[signed(it.event.text, it)] for it in case.notes])
    yield from groups
    for probe in case.probes:
        yield from _probe(probe, pictures)
        yield from search_blocks(probe, histories[probe.id], pictures)
        yield from opinion_blocks(probe, pictures, job)
    yield from card_blocks(case)
    yield from _record(case)


def _summary(case: Case) -> Iterator[Block]:
    if not case.probes:
        yield paragraph("This case has no probe.")
        return
    rows = []
    for probe in case.probes:
        verdicts = []
        for it in probe.searches:
            title = f"Search {it.number}" + (f", with {it.faces_text}" if it.query.pool else "")
            verdicts.append(f"{title}: {it.result.verdict if it.result else 'withheld'}")
            verdicts += it.query.cautions
        decided = sum(bool(it.decisions) for it in probe.candidates)
        opinions = [paragraph(f"Opinions on {decided} of {len(probe.candidates)} candidates")]
        if disputed := [keyed_title(it) for it in probe.candidates if it.is_disputed]:
            opinions.append(paragraph(f"Disagreement on {'; '.join(disputed)}", "alarm"))
        opinions += [
            paragraph(
                f"{keyed_title(it)}: {own.opinion.conclusion_text} "
                f"({examiner_among(own, it.standing)})"
            )
            for it in probe.candidates
            if any((decision.opinion.conclusion or 0) > 0 for decision in it.standing)
            for own in it.standing
        ]
        rows.append((str(probe.number), "\n".join(verdicts) or "Not searched", opinions))
    yield heading(2, "Summary")
    yield table({"Probe": 0, "The algorithm": 2, "The examiners": 3}, rows)


def _probe(probe: CaseProbe, pictures: Pictures) -> Iterator[Block]:
    yield heading(1, f"Probe {probe.number}: {probe.file_name}")
    if probe.photo is None:
        yield warning(f"{GAP} This probe showed someone who has been expunged.")
    else:
        yield side_by_side(
            pictures.whole(probe.photo, "The whole original"),
            pictures.face(probe.photo, "The face, with the eyes level"),
        )
        facts = [("SHA-256", probe.photo.sha256)]
        if probe.video:
            facts.append(("Frame", f"At {probe.video.timestamp}, kept as a PNG"))
            facts.append(("The video's SHA-256", probe.video.sha256))
        yield fields(facts)
        if poor := probe.photo.quality.warning:
            yield warning(poor)
    yield table(
        {"Step": 0, "Edit and eyes (the original is untouched)": 3, "Quality": 2},
        [_state(entry, _step(probe, entry)) for entry in probe.states],
    )
    if probe.features:
        rows = [[signed(it.event.text, it)] for it in probe.features]
        yield table({"Features noted of the probe": 1}, rows)


def _step(probe: CaseProbe, entry: Entry[ProbeAdded]) -> str:
    if entry is probe.states[0]:
        return "Added"
    return "Corrected" if entry in probe.corrections else "Another\ndetector"


def _state(entry: Entry[ProbeAdded], step: str) -> tuple[str, list[Block], str]:
    if isinstance(state := entry.event.probe, Gap):
        return step, signed(GAP, entry), GAP
    edit = str(recorded_edit(state)).capitalize()
    eyes = " and ".join(f"{x:.1f},{y:.1f}" for x, y in state.eyes)
    how = "placed by hand" if state.eyes_marked_by_hand else "found"
    quality = " ".join(filter(None, [state.quality.summary, state.quality.warning]))
    return step, signed(f"{edit}. Eyes {how} at {eyes}.", entry), quality


def _record(case: Case) -> Iterator[Block]:
    yield heading(1, "The record")
    rows = [[str(it.event), author(it)] for it in entries_of(case.entries, Milestone)]
    if rows:
        yield table({"Event": 1, "By": 1}, rows)
    yield paragraph(
        "The foot of each page gives the head of the audit log as this report was made. In the "
        "workspace that made it, check it with: facetool audit verify --head HEAD"
    )
