"""How the work in a report was done, and the scale of its conclusions."""

from collections.abc import Iterator

from facetool.audit.events.opinion import CONCLUSIONS
from facetool.cases.case import Case
from facetool.cases.report.blocks import Block, fields, heading, paragraph
from facetool.rates.impostor_model import FPIR_LIMIT

_SCORING = (
    "Software locates a face and turns it into a list of numbers, and a matcher scores two such "
    "lists. Higher is more alike, and a score is no probability. Any tags, such as gender, come "
    "from the analyst or a record, and only choose the matcher. No rate allows for relatives."
)
_SEARCH = (
    "The probe is scored against the whole gallery, and the highest-scoring subjects are listed, "
    "so there is a list even when the person is not enrolled. How far a stranger gets is estimated "
    "from this probe's runners-up and from searching the gallery against itself. A candidate "
    f"stands out if a stranger would get as far in at most 1 search in {1 / FPIR_LIMIT:.0f}."
)
_EXAMINATION = (
    "A questioned photo is scored against one reference, which a person chose. Its false match "
    "rate is the share of unrelated people like the questioned person who would score as high, "
    "estimated from the gallery."
)
_COMPARISON = (
    "An examiner compares the originals feature by feature, and may use FISWG's checklist and "
    "marks. A decision is blind if the record shows that its author had seen no name, score or "
    "other opinion. It is never edited, only superseded. Names are not authenticated. In the "
    "pictures here, faces are scaled and turned so that the eyes are level. Eye distances are in "
    "the original's pixels: the fewer, the less detail there is to compare."
)
_LEAD = (
    "Every examiner who decided reaches the same conclusion, in support of the same person, and "
    "gives reasons; or a third examiner settles their disagreement that way."
)
_MEANINGS = {
    2: "What was observed is much more likely if the photos show one person than two.",
    1: "It is more likely if they show one person than two.",
    0: "It favours neither, or the photos do not allow a comparison.",
    -1: "It is more likely if they show two people than one.",
    -2: "It is much more likely if they show two people than one.",
}


def method_blocks(case: Case) -> Iterator[Block]:
    """Lay out those parts of the method that the viewer can see used."""
    kinds = {it.is_examination for it in case.probes if any(own.result for own in it.searches)}
    has_opinions = any(it.decisions for probe in case.probes for it in probe.candidates)
    steps = [
        ("Scoring", _SCORING, bool(kinds)),
        ("A search", _SEARCH, False in kinds),
        ("A 1:1 examination", _EXAMINATION, True in kinds),
        ("Comparison", _COMPARISON, has_opinions),
        ("A lead", _LEAD, has_opinions),
    ]
    if kinds or has_opinions:
        yield heading(1, "Method")
        yield fields((label, text) for label, text, applies in steps if applies)
    if has_opinions:
        yield heading(3, "The conclusion scale")
        yield paragraph(
            "A conclusion is an opinion, with no measured error rate. None is an identification."
        )
        yield fields(((CONCLUSIONS[n], text) for n, text in _MEANINGS.items()), label_width=56)
