"""The algorithm's part of a report on a 1:1 examination, which has no list and no rank."""

from collections.abc import Iterator

from facetool.audit.events.photos import GAP
from facetool.cases.case import CaseProbe, CaseSearch
from facetool.cases.report.blocks import Block, author, fields, heading, warning
from facetool.cases.summary import odds
from facetool.extraction.probe import recorded_edit


def examination_blocks(probe: CaseProbe) -> Iterator[Block]:
    """Lay out the reference, and each time that the pair was scored."""
    yield heading(2, f"The 1:1 examination of probe {probe.number}")
    for reference in probe.candidates:
        kind = "Reference record" if reference.subject else "Reference"
        facts = [(kind, GAP if reference.is_expunged else reference.title)]
        for photo in reference.photos[:1]:
            facts += [("SHA-256", photo.sha256), ("Edit", str(recorded_edit(photo)).capitalize())]
        yield fields(facts)
    for scoring in probe.searches:
        if len(probe.searches) > 1:
            yield heading(3, f"Scoring {scoring.number} of {len(probe.searches)}")
        yield from _scoring(scoring)


def _scoring(scoring: CaseSearch) -> Iterator[Block]:
    query, result = scoring.query, scoring.result
    yield from map(warning, scoring.notes)
    facts = [
        ("Scored by", author(scoring.entry)),
        ("Tags", str(query.tags)),
        ("Matcher", f"{query.matcher}. {query.reason}"),
        ("Matcher version", query.matcher_version),
    ]
    if result is None:
        yield fields(facts)
        yield warning("The case is blind: the reference's name and the score are withheld.")
        return
    (pair,) = result.candidates
    if pair.poor:
        yield warning(f"The reference photo is poor: {pair.poor}.")
    rate = f"{odds(pair).capitalize()}, among {pair.fmr_population}"
    yield fields(
        [
            ("Score", f"{pair.score:.3f}"),
            ("False match rate", rate if pair.fmr else f"None. {pair.why_unrated}"),
            *facts,
            ("Gallery rates version", result.gallery_rates_version or "none"),
            ("Program", f"facetool {result.facetool}"),
        ]
    )
