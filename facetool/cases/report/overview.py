"""The summary that opens a full report: the case's details, and what each probe came to."""

from collections.abc import Iterator, Mapping

from facetool.cases.case import Case, CaseCandidate, CaseProbe
from facetool.cases.report.blocks import Block, heading, paragraph, table
from facetool.cases.report.opinions import keyed_title
from facetool.cases.report.outcomes import leads_of, review_text, why_no_lead
from facetool.cases.report.records import RecordToday
from facetool.cases.summary import odds, standing_conclusions


def summary_blocks(case: Case, records: Mapping[str, RecordToday]) -> Iterator[Block]:
    """Lay out a row for each probe, with its leads, disputes and settlements."""
    if not case.probes:
        yield paragraph("This case has no probe.")
        return
    yield heading(2, "Summary")
    yield table(
        {"Probe": 1.5, "The algorithm": 2.2, "The examiners": 4},
        [
            (
                it.title.removeprefix("Probe "),
                list(map(paragraph, _verdicts(it))) or "Not searched",
                list(_outcome(it, records)),
            )
            for it in case.probes
        ],
    )


def _verdicts(probe: CaseProbe) -> Iterator[str]:
    for it in probe.searches:
        if probe.is_examination:
            rate = odds(it.result.candidates[0]) if it.result else "withheld"
            yield f"False match rate under {it.query.matcher}: {rate}"
        else:
            title = f"Search {it.number}" + (f", with {it.faces_text}" if it.query.pool else "")
            yield f"{title}: {it.result.verdict if it.result else 'withheld'}"
    yield from dict.fromkeys(text for it in probe.searches for text in it.query.cautions)


def _outcome(probe: CaseProbe, records: Mapping[str, RecordToday]) -> Iterator[Block]:
    if not (leads := leads_of(probe)):
        yield paragraph(f"No lead to report: {why_no_lead(probe)}.", "strong")
    for it in [*leads, *(it for it in probe.candidates if it not in leads and _is_notable(it))]:
        if it in leads:
            yield paragraph(f"Lead: {keyed_title(it)}", "strong")
        elif it.is_disputed:
            yield paragraph(f"Disagreement on {keyed_title(it)}", "alarm")
        else:
            yield paragraph(f"No lead: {keyed_title(it)}")
        yield paragraph(f"{'; '.join(standing_conclusions(it))}.")
        if not it.is_disputed and not (probe.is_masked or probe.has_withheld_opinions):
            yield paragraph(review_text(it), "plain" if len(it.standing) > 1 else "alarm")
    corrected = (it for it in probe.candidates if it.key in records and records[it.key].corrections)
    if titles := "; ".join(map(keyed_title, corrected)):
        work = "examination" if probe.is_examination else "search"
        yield paragraph(f"Record corrected after the {work}: {titles}", "alarm")
    if not probe.is_examination and probe.candidates:
        decided = sum(bool(it.decisions) for it in probe.candidates)
        yield paragraph(f"Opinions on {decided} of {len(probe.candidates)} candidates", "faint")


def _is_notable(candidate: CaseCandidate) -> bool:
    is_supported = any((it.opinion.conclusion or 0) > 0 for it in candidate.standing)
    return is_supported or candidate.is_disputed or bool(candidate.settlement)
