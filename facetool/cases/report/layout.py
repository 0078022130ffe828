"""What a case's full report says, in order. It shows one examiner's view and no more."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.cases import GapLeft, Milestone, PastSearch, ProbeAdded
from facetool.audit.events.photos import GAP, Gap
from facetool.cases.case import Case, CaseProbe
from facetool.cases.details import detail_lines
from facetool.cases.report.blocks import (
    Block,
    author,
    eyes_apart,
    fields,
    heading,
    paragraph,
    side_by_side,
    signed,
    table,
    warning,
    when,
)
from facetool.cases.report.examinations import examination_blocks
from facetool.cases.report.method import method_blocks
from facetool.cases.report.opinions import keyed_title, opinion_blocks
from facetool.cases.report.overview import summary_blocks
from facetool.cases.report.pictures import Pictures
from facetool.cases.report.records import RecordToday
from facetool.cases.report.searches import search_blocks
from facetool.cases.summary import import_lines, unblinding_text
from facetool.extraction.probe import recorded_edit
from facetool.job import Job
from facetool.wording import spaced

_UNSIGNED = "Nothing shows who made it, or that it had not been changed."


def title_blocks(case: Case, states: str, export: Entry, fingerprint: str) -> Iterator[Block]:
    """Lay out the title, the details, the report's author, and who signed each import."""
    yield {"kind": "title", "text": f"Case {case.name}"}
    yield fields(
        [
            ("State", states),
            *detail_lines(case.details),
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
    records: Mapping[str, RecordToday],
    groups: Sequence[Block],
    matchers: Sequence[Block],
    pictures: Pictures,
    job: Job,
) -> Iterator[Block]:
    """Lay out all that follows the title. `histories` has each probe's searches, by its ID."""
    if case.has_withheld_parts:
        yield warning(
            f"Parts of this case are withheld from {case.viewer}, and so from this report: a blind "
            "probe's names and figures, or other examiners' opinions and notes."
        )
    if entries_of(case.entries, GapLeft):
        yield warning(f"Someone has been expunged from this case. Each gap is marked {GAP}.")
    yield from summary_blocks(case, records)
    if case.notes:
        yield heading(2, "Notes")
        yield table({"Note": 1}, [[signed(it.event.text, it)] for it in case.notes])
    yield from groups
    for probe in case.probes:
        yield from _probe(probe, pictures)
        if probe.is_examination:
            yield from examination_blocks(probe)
        else:
            yield from search_blocks(probe, histories[probe.id], pictures)
        yield from _corrections(probe, records)
        yield from opinion_blocks(probe, pictures, job)
    yield from method_blocks(case)
    yield from matchers
    yield from _record(case)


def _probe(probe: CaseProbe, pictures: Pictures) -> Iterator[Block]:
    yield heading(1, probe.title)
    if probe.photo is None:
        yield warning(f"{GAP} This probe showed someone who has been expunged.")
    else:
        facts = [paragraph(eyes_apart(probe.photo), "strong")]
        if poor := probe.photo.quality.warning:
            facts.append(paragraph(poor, "alarm"))
        yield side_by_side(
            pictures.whole(probe.photo, "The whole original"),
            pictures.face(probe.photo, "The face, with the eyes level"),
            facts,
        )
        hashes = [("SHA-256", probe.photo.sha256)]
        if probe.video:
            hashes.append(("Frame", f"At {probe.video.timestamp}, kept as a PNG"))
            hashes.append(("The video's SHA-256", probe.video.sha256))
        yield fields(hashes)
    yield table(
        {"Step": 0, "Edit and eyes (the original is untouched)": 3, "Quality": 2},
        [_state(entry, _step(probe, entry)) for entry in probe.states],
    )
    if probe.features:
        rows = [[signed(it.event.text, it)] for it in probe.features]
        yield table({"Features noted of the probe": 1}, rows)
    for event in (entry.event for entry in probe.unblindings):
        yield warning(f"Unblinding: {unblinding_text(probe, event)}, {when(event.cause_at)}.")


def _corrections(probe: CaseProbe, records: Mapping[str, RecordToday]) -> Iterator[Block]:
    work = "examination" if probe.is_examination else "search"
    for it in probe.candidates:
        if it.key in records and (corrections := " ".join(records[it.key].corrections)):
            yield warning(
                f"The record of {keyed_title(it)} was corrected after the {work}. {corrections}"
            )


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
    flaws = ", ".join(it.words for it in state.quality.findings if it.level != "good")
    quality = f"{eyes_apart(state)}; {flaws or 'no flaw found'}."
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
