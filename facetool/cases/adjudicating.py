"""What stands beside a pair while an examiner judges it. Nothing from the record may sway them.

An ID or a file's path can be the name of a folder, such as `burglary`, and a matcher or a
population can be named after a further tag. So these wait for the examiner's own decision, even in
a case that is not blind.
"""

from facetool.audit.events.opinion import CONCLUSIONS, Opinion
from facetool.audit.events.searches import Curve
from facetool.cases import summary
from facetool.cases.case import CaseCandidate, CaseProbe

_SHORT_NAMES = ("Different++", "Different+", "Inconclusive", "Same+", "Same++")
_SHORT: dict[int | None, str] = dict(zip(CONCLUSIONS, _SHORT_NAMES, strict=True))
NO_REASON = "no reason, no lead"


def title_of(probe: CaseProbe, candidate: CaseCandidate) -> str:
    """Name a candidate by their key, until the examiner has decided on them."""
    if candidate.is_expunged or (candidate.own_decision and not probe.is_masked):
        return candidate.title
    return f"{'Reference' if probe.is_examination else 'Candidate'} {candidate.key}"


def state_lines(candidate: CaseCandidate, opinion: Opinion, is_draft: bool) -> list[str]:
    """Say in a line or two where the examiner's `opinion` on a candidate stands."""
    states = {
        "draft": is_draft,
        "disputed": candidate.is_disputed,
        "settled": candidate.settlement,
        "lead": candidate.own_decision and candidate.is_lead,
        "decided": candidate.own_decision,
    }
    state = next((word for word, applies in states.items() if applies), "")
    words = ", ".join(filter(None, [_SHORT.get(opinion.conclusion), state]))
    return [words, NO_REASON] if opinion.lacks_reason else [words]


def warning_lines(probe: CaseProbe) -> list[str]:
    """Return what the searches warned of, less the subjects and paths that follow a caution."""
    cautions = [it for search in probe.searches for it in search.query.cautions]

    def anonymous(line: str) -> str:
        return next((line.partition(it)[0] + it for it in cautions if it in line), line)

    return [anonymous(line) for line in summary.note_lines(probe)]


def figures_of(probe: CaseProbe, candidate: CaseCandidate) -> tuple[str, float, list[Curve]] | None:
    """Return the algorithm's figures in words, the score and its curves, unless withheld."""
    if not (listings := probe.listings(candidate.key)):
        return None
    search, listing = listings[-1]
    matcher, curves = search.matcher, list(search.curves)
    if not candidate.own_decision:
        matcher = matcher.partition("/")[0]
        curves = [it.model_copy(update={"population": "see Cases"}) for it in curves]
    score = f"{listing.score:.2f} with {matcher}."
    if probe.is_examination:
        sentences = [f"Score {score}", summary.rates_text(listing)]
        sentences += [f"The reference is poor: {listing.poor}."] if listing.poor else []
    else:
        rank = summary.marked(f"Rank {listing.rank}", listing)
        sentences = [f"{rank}, score {score}", summary.rates_text(listing), f"{search.verdict}."]
    if probe.photo and probe.photo.quality.warning:
        sentences.append(probe.photo.quality.warning)
    return " ".join(sentences), listing.score, curves
